/* Stores and runs for the tests of results/ and reports/. A failure ends the test. */
#ifndef TL_RESULTS_TESTS_SUPPORT_H
#define TL_RESULTS_TESTS_SUPPORT_H

#include "results/base/json.h"
#include "results/export/export.h"
#include "results/store/store.h"
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

extern tl_error error;

#define MUST(call) cr_assert(call, "%s: %s", #call, error.cause)
#define REFUSED(call, wanted, words)                                                               \
    do {                                                                                           \
        cr_assert_not(call, "%s succeeded", #call);                                                \
        cr_assert_eq(error.code, wanted, "%s", error.cause);                                       \
        HAS(error.cause, words);                                                                   \
    } while (0)
#define HAS(text, part) cr_assert(strstr(text, part), "no \"%s\" in: %.4000s", part, text)
#define LACKS(text, part) cr_assert_not(strstr(text, part), "\"%s\" in: %.4000s", part, text)
#define NEAR(got, want)                                                                            \
    cr_assert(fabs((got) - (want)) <= 1e-9 * fabs((double)(want)), "%s is %.17g", #got,            \
              (double)(got))

/* Each test works in a folder of its own. What these helpers return lasts until it leaves. */
void enter_scratch(void);
void leave_scratch(void);
#define SCRATCH_SUITE(name)                                                                        \
    TestSuite(name, .init = enter_scratch, .fini = leave_scratch, .timeout = 120)

const char *text_of(const char *format, ...) TL_PRINTF(1, 2);
json_object *json_of(const char *text);
const char *read_file(const char *path, size_t *size); /* `size` may be NULL. */
void write_file(const char *path, const char *text);
size_t count_files(const char *folder);
size_t count_of(const char *text, const char *part);

/* As the sqlite3 shell would print it, without the last newline. */
const char *query(const char *path, const char *sql);

typedef struct writer {
    tl_store *store;
    int64_t run, next;
} writer;

/* Begins a run with the back ends "cpu" and "openblas", the baseline. */
writer begin_run(const char *path, const char *label);
void add_backend(writer *w, tl_run_backend backend);

/* An eigh result that is ok, with a residual of 1.5 where 50 is allowed. */
tl_result eigh_result(const char *backend, int n, int batch, const char *dtype);

/* Puts the next result, with rounds whose medians are `seconds` times 1, 1.01, 0.99, 1.02, ... */
void add_result(writer *w, tl_result result, double seconds, int rounds);

void finish_run(writer *w);
tl_run *open_run(const char *path, const char *name);

/* Markup, quotes, commands, control characters and invalid UTF-8. */
#define AWKWARD "=<b>\"a\",'b'&`touch ran`@x_{y}^\\ %s;\n\033[2J\xff\xc3\xa9"

/* Stores a result with one round, or with none if `round` is NULL. */
bool put_result(tl_store *store, int64_t run_id, int64_t position, const tl_result *result,
                const tl_round *round, tl_error *err);

#endif
