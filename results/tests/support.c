#include "results/tests/support.h"

#include "results/base/array.h"
#include "results/export/export.h"
#include <ftw.h>
#include <glob.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

tl_error error;

static char *scratch;
static struct kept {
    char *text;
    json_object *json;
    tl_run *run;
} * kept;
static size_t kept_count;

static struct kept *keep(void) {
    struct kept *slot = tl_append(&kept, &kept_count, sizeof *kept);
    if (!slot) abort();
    return slot;
}

void enter_scratch(void) {
    const char *parent = getenv("TMPDIR");
    cr_assert(asprintf(&scratch, "%s/trueline-test-XXXXXX", parent ? parent : "/tmp") > 0);
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void leave_scratch(void) {
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(scratch);
    for (size_t i = 0; i < kept_count; i++) {
        free(kept[i].text);
        json_object_put(kept[i].json);
        tl_run_free(kept[i].run);
    }
    free(kept);
}

const char *text_of(const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    const int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0) abort();
    return keep()->text = text;
}

json_object *json_of(const char *text) {
    json_object *json = json_tokener_parse(text);
    cr_assert(json, "not JSON: %s", text);
    return keep()->json = json;
}

const char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    cr_assert(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    const size_t length = (size_t)ftell(file);
    char *text = keep()->text = calloc(length + 1, 1);
    cr_assert(text && fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, length, file) == length);
    fclose(file);
    if (size) *size = length;
    return text;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

size_t count_files(const char *folder) {
    glob_t found = {0};
    glob(text_of("%s/*", folder), GLOB_PERIOD, NULL, &found);
    const size_t count = found.gl_pathc - 2; /* "." and ".." */
    globfree(&found);
    return count;
}

size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (const char *end = text + strlen(text);
         (text = memmem(text, end - text, part, strlen(part))); text++)
        count++;
    return count;
}

static int append_row(void *target, int count, char **values, char **names) {
    (void)names;
    const char **rows = target;
    for (int i = 0; i < count; i++)
        *rows = text_of("%s%s%s", *rows, i ? "|" : **rows ? "\n" : "", values[i] ? values[i] : "");
    return 0;
}

const char *query(const char *path, const char *sql) {
    sqlite3 *db;
    const char *rows = "";
    cr_assert(sqlite3_open(path, &db) == SQLITE_OK &&
                  sqlite3_exec(db, sql, append_row, &rows, NULL) == SQLITE_OK,
              "%.200s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
    return rows;
}

writer begin_run(const char *path, const char *label) {
    writer w = {0};
    const tl_run run = {.kind = "run",
                        .label = label,
                        .command = "trueline run quick",
                        .version = "0.1.0",
                        .commit = "0123456789abcdef",
                        .dirty = true,
                        .seed = UINT64_MAX - 1,
                        .machine = "Test CPU, 2 cores",
                        .hardware = json_of("{\"cpu\": \"Test CPU\", \"cores\": 2}"),
                        .environment = json_of("{\"system\": \"Linux\"}")};
    MUST(tl_store_open(path, TL_STORE_WRITE, &w.store, &error));
    MUST(tl_store_begin_run(w.store, &run, &w.run, &error));
    add_backend(&w, (tl_run_backend){.name = "cpu", .device = "Test CPU"});
    add_backend(&w, (tl_run_backend){.name = "openblas",
                                     .baseline = true,
                                     .properties = json_of("{\"version\": \"0.3.21\"}")});
    return w;
}

void add_backend(writer *w, tl_run_backend backend) {
    MUST(tl_store_put_backend(w->store, w->run, &backend, &error));
}

tl_result eigh_result(const char *backend, int n, int batch, const char *dtype) {
    return (tl_result){
        .suite = "quick",
        .case_name = text_of("eigh batch=%d dtype=%s n=%d", batch, dtype, n),
        .workload = "eigh",
        .params = json_of(text_of("{\"n\": %d, \"batch\": %d, \"dtype\": \"%s\", \"vectors\": "
                                  "true, \"input\": \"random\", \"threads\": 1}",
                                  n, batch, dtype)),
        .axis = "n",
        .item = "matrix",
        .items = batch,
        .backend = backend,
        .kernel = "some_kernel",
        .input_hash = "1a",
        .output_hash = "2b",
        .numerics = json_of("{\"orthogonality\": 0.5, \"residual\": 1.5}"),
        .tolerances = json_of("{\"orthogonality\": 50, \"residual\": 50}"),
        .bytes = 8.0 * n * n * batch,
        .flops = 9.0 * n * n * n * batch,
        .bandwidth = 1e10,
        .peak = 1e11};
}

void add_result(writer *w, tl_result result, double seconds, int rounds) {
    if (!rounds) MUST(put_result(w->store, w->run, w->next, &result, NULL, &error));
    for (int i = 0; i < rounds; i++) {
        const int percent = i % 2 ? (i + 1) / 2 : -i / 2;
        const double median = seconds * (1 + 0.01 * percent);
        double hot[] = {9 * median, median, 0.9 * median};
        const tl_round round = {.index = i, .calls = 4, .hot = hot, .hot_count = TL_COUNT(hot)};
        MUST(put_result(w->store, w->run, w->next, &result, &round, &error));
    }
    w->next++;
}

void finish_run(writer *w) {
    MUST(tl_store_finish_run(w->store, w->run, &error));
    tl_store_close(w->store);
}

tl_run *open_run(const char *path, const char *name) {
    tl_run *run;
    MUST(tl_run_open(path, name, NULL, &run, &error));
    return keep()->run = run;
}

bool put_result(tl_store *store, int64_t run_id, int64_t position, const tl_result *result,
                const tl_round *round, tl_error *err) {
    return tl_store_put_rounds(store, run_id, position, result, round, round != NULL, err);
}
