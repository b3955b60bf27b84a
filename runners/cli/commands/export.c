#include "results/export/export.h"
#include "reports/comparison/comparison.h"
#include "results/base/json.h"
#include "results/records/profile.h"
#include "results/store/store.h"
#include "runners/cli/commands.h"
#include <stdlib.h>
#include <string.h>

typedef bool run_writer(const tl_run *run, FILE *out, tl_error *err);

static run_writer *find_writer(const char *format, tl_error *err) {
    if (!format || strcmp(format, "json") == 0) return tl_run_write_json;
    if (strcmp(format, "jsonl") == 0) return tl_run_write_json_lines;
    if (strcmp(format, "csv") == 0) return tl_run_write_csv;
    tl_error_set(err, TL_E_INPUT, "use json or csv, or else jsonl or folded", "unknown format '%s'",
                 format);
    return NULL;
}

static bool export_one(const tl_options *options, run_writer *writer, tl_error *err) {
    const char *name = options->operands.count ? options->operands.at[0] : "latest";
    tl_run *run;
    if (!tl_run_open(options->db, name, NULL, &run, err)) return false;
    const bool written = writer(run, stdout, err);
    tl_run_free(run);
    return written;
}

static bool refuse_all(tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "add --format jsonl", "this format holds only one run");
}

static bool export_all(const tl_options *options, run_writer *writer, tl_error *err) {
    if (options->operands.count)
        return tl_fail(err, TL_E_INPUT, "leave one out", "both --all and a run are given");
    if (writer != tl_run_write_json_lines) return refuse_all(err);
    tl_store *store;
    if (!tl_store_open(options->db, TL_STORE_READ, &store, err)) return false;
    int64_t *ids = NULL;
    size_t count = 0;
    bool ok = tl_store_list_runs(store, &ids, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        tl_run *run = NULL;
        ok = tl_store_load_run(store, ids[i], &run, err) && writer(run, stdout, err);
        tl_run_free(run);
    }
    free(ids);
    tl_store_close(store);
    return ok;
}

static bool export_stacks(const tl_options *options, tl_error *err) {
    const char *name = options->operands.count ? options->operands.at[0] : "latest";
    if (options->all) return refuse_all(err);
    tl_run *run = NULL;
    tl_store *store = NULL;
    tl_comparison *gate = NULL;
    const bool has_stacks = tl_run_open(options->db, name, NULL, &run, err) &&
                            tl_store_open(options->db, TL_STORE_READ, &store, err) &&
                            tl_store_load_gate(store, run, &gate, err) &&
                            ((gate && tl_comparison_has_stacks(gate)) ||
                             tl_fail(err, TL_E_INPUT,
                                     "name head's run of a gate that found a case slower, or use "
                                     "'trueline profile --folded'",
                                     "the run '%s' has no profile", name));
    if (has_stacks) tl_report_folded_stacks(gate, stdout);
    tl_comparison_free(gate);
    tl_store_close(store);
    tl_run_free(run);
    return has_stacks && tl_flush(stdout, err);
}

static int export_runs(const tl_options *options) {
    tl_error err;
    if (options->format && strcmp(options->format, "folded") == 0)
        return export_stacks(options, &err) ? TL_EXIT_GOOD : tl_complain(&err);
    run_writer *writer = find_writer(options->format, &err);
    if (!writer) return tl_complain(&err);
    const bool written =
        options->all ? export_all(options, writer, &err) : export_one(options, writer, &err);
    return written ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_export = {
    .name = "export",
    .usage = "[RUN]",
    .summary = "writes stored results to standard output, as JSON, JSON Lines or CSV",
    .most_operands = 1,
    .details = "RUN is an id, a label, an exported file, or latest (the default). The format\n"
               "folded gives the stacks of a gate's profiles, for flame graph tools.\n\n"
               "Examples:\n"
               "  trueline export > run.json\n"
               "  trueline export nightly --format csv > nightly.csv\n"
               "  trueline export --all --format jsonl > results.jsonl\n",
    .run = export_runs};
