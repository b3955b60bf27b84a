/* What every format is read into: one run's benchmarks. */
#ifndef TL_IMPORT_BENCHMARKS_H
#define TL_IMPORT_BENCHMARKS_H

#include "results/base/json.h"
#include "results/import/import.h"
#include <math.h>

/* It owns all that it points to. Texts are set with tl_text_set, and NULL until then. */
typedef struct tl_benchmark {
    const char *name, *reason, *note;
    tl_status status;
    json_object *params, *metrics; /* Flat, or NULL. */
    double *samples;               /* Seconds for one call, unless it is a metric. */
    size_t count;
    int64_t calls;
    bool fresh;  /* Each sample had a process of its own. */
    bool metric; /* Not a time; `params` says what it is. */
    /* Without samples, what the file says about them. See TL_SUMMARY_SECONDS. */
    double summary, spread, summarised;
} tl_benchmark;

typedef struct tl_benchmarks {
    const char *workload;
    tl_benchmark *at;
    size_t count;
    json_object *names; /* How often each was asked for. */
    const char *commit, *machine;
    bool dirty;
    char started[32];
    json_object *hardware, *environment;
} tl_benchmarks;

/* Start as {.workload = ...}. A repeated name gets " #2". The pointer holds until the next. */
tl_benchmark *tl_benchmarks_add(tl_benchmarks *all, const char *name, tl_error *err);
bool tl_benchmark_add_sample(tl_benchmark *benchmark, double value, tl_error *err);
void tl_benchmarks_free(tl_benchmarks *all);

/* For want of samples, takes what `stats` has of median, mean, iqr, stddev and rounds. */
bool tl_benchmark_summarise(tl_benchmark *benchmark, const json_object *stats, tl_error *err);

/* Sets `started` from the file's own date, which may be "", or notes that it cannot. */
void tl_benchmarks_date(tl_benchmarks *all, const char *date, const tl_import *import);

/* Hands those that have a value or a fault to `take`, as one run. `seen`, unless NULL, counts the
 * file's runs by content, so that equal ones stay apart. */
bool tl_benchmarks_deliver(const tl_benchmarks *all, const tl_import *import, json_object *seen,
                           tl_error *err);

/* Each fills `all` from a parsed file. `import` is for notes and side files. */
typedef bool tl_format_reader(json_object *root, const tl_import *import, tl_benchmarks *all,
                              tl_error *err);
tl_format_reader tl_read_google_benchmark, tl_read_hyperfine, tl_read_pytest_benchmark,
    tl_read_nvbench;

void tl_import_note(const tl_import *import, const char *format, ...) TL_PRINTF(2, 3);

#define tl_fail_broken(err, ...)                                                                   \
    tl_fail(err, TL_E_INPUT, "correct the file, or have its tool write it again", __VA_ARGS__)

#endif
