#include "result_files.h"

#include "reports/comparison/comparison.h"
#include "reports/history/history.h"
#include "reports/page/html.h"
#include "reports/terminal/run.h"
#include "results/compare/runs.h"
#include "results/export/export.h"
#include "results/import/intake/importer.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INPUTS_PER_GNUPLOT = 32, MOST_RUNS_SHOWN = 3 };

void fuzz_begin_input(const uint8_t *data, size_t size) {
    static char *search_path;
    const char *given = getenv("PATH");
    if (!search_path) search_path = strdup(given ? given : "");
    size_t sum = 0;
    for (size_t i = 0; i < size; i++) sum += data[i];
    setenv("PATH", sum % INPUTS_PER_GNUPLOT ? "/nonexistent" : search_path, 1);
    unlink(FUZZ_STORE);
}

static FILE *nowhere(void) {
    static FILE *file;
    if (!file) file = fopen("/dev/null", "we");
    return file;
}

static void show_run(const tl_run *run) {
    tl_error err = {0};
    tl_report_run(run, nowhere());
    fuzz_require(tl_run_write_csv(run, nowhere(), &err), &err);
    json_object *exported = tl_run_json(run, &err);
    tl_run *again = NULL;
    fuzz_require(exported && tl_run_from_json(exported, &again, &err), &err);
    tl_run_free(again);
    json_object_put(exported);
}

static void show_comparison(const tl_run *base, const tl_run *head) {
    tl_error err = {0};
    tl_comparison *comparison;
    const tl_compare_rules rules = {.threshold = 0.03, .memory_threshold = 0.1};
    fuzz_require(tl_compare_runs(&(tl_run_side){.name = "base", .run = base},
                                 &(tl_run_side){.name = "head", .run = head}, &rules, &comparison,
                                 &err),
                 &err);
    tl_report_comparison(comparison, nowhere());
    tl_report_comparison_junit(comparison, nowhere());
    tl_report_comparison_markdown(comparison, nowhere());
    tl_comparison_free(comparison);
}

static void show(tl_run *const *runs, size_t count, const tl_history *history) {
    tl_error err = {0};
    for (size_t i = 0; i < count; i++) show_run(runs[i]);
    show_comparison(runs[0], runs[count - 1]);
    fuzz_require(tl_history_write_json(history, true, nowhere(), &err), &err);
    fuzz_require(tl_report_history(history, true, nowhere(), &err), &err);
    const tl_report report = {.runs = runs, .run_count = count, .history = history};
    fuzz_require(tl_report_html(&report, "report", &err) || err.code == TL_E_ABSENT, &err);
}

void fuzz_show_runs(tl_run *const *runs, size_t count) {
    tl_error err = {0};
    tl_history history;
    fuzz_require(tl_history_of_runs(runs, count, &(tl_history_rules){0}, &history, &err), &err);
    show(runs, count, &history);
    tl_history_free(&history);
}

void fuzz_show_store(void) {
    tl_error err = {0};
    tl_store *store;
    int64_t *ids = NULL;
    size_t count = 0;
    tl_history history;
    fuzz_require(tl_store_open(FUZZ_STORE, TL_STORE_READ, &store, &err) &&
                     tl_store_list_runs(store, &ids, &count, &err) &&
                     tl_history_of_store(store, &(tl_history_rules){0}, &history, &err),
                 &err);
    tl_run *runs[MOST_RUNS_SHOWN];
    if (count > MOST_RUNS_SHOWN) count = MOST_RUNS_SHOWN;
    for (size_t i = 0; i < count; i++)
        fuzz_require(tl_store_load_run(store, ids[i], &runs[i], &err), &err);
    if (count) show(runs, count, &history);
    for (size_t i = 0; i < count; i++) tl_run_free(runs[i]);
    tl_history_free(&history);
    free(ids);
    tl_store_close(store);
}

static bool import_once(const char *path, const char *commit, tl_merged *merged, tl_error *err) {
    tl_importer importer = {.store_path = FUZZ_STORE, .command = "trueline import input"};
    tl_import import = {.path = path, .commit = commit};
    return tl_importer_end(&importer, tl_importer_add(&importer, &import, merged, err), err);
}

void fuzz_import(const char *path, const char *commit) {
    tl_error err = {0};
    tl_merged first, second;
    if (!import_once(path, commit, &first, &err)) {
        fuzz_require(err.cause[0] && err.code != TL_E_MEMORY && err.code != TL_E_IO, &err);
        return;
    }
    fuzz_require(import_once(path, commit, &second, &err) && !second.added, &err);
    if (first.added) fuzz_show_store();
}
