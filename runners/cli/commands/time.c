/* `time`: the command workload without a suite. */
#include "reports/terminal/time.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/measure/begin_run.h"
#include "runners/process/interrupt.h"
#include "runners/time/commands.h"
#include "runners/time/timing.h"

static const double USUAL_BUDGET = 30;

static bool measure(tl_worklist *worklist, const tl_options *options, double budget,
                    tl_store *store, tl_comparison *comparison, tl_run **run, tl_error *err) {
    int64_t run_id;
    tl_interrupt_catch();
    return tl_begin_run(store, &options->origin, (tl_run){.kind = "time"}, &run_id, err) &&
           tl_time_commands(worklist, options->rounds, budget, store, run_id, comparison, err) &&
           (tl_interrupted() || tl_store_finish_run(store, run_id, err)) &&
           tl_store_load_run(store, run_id, run, err);
}

static int time_commands(const tl_options *options) {
    tl_suite *suite = NULL;
    tl_comparison *comparison = tl_comparison_new();
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    tl_run *run = NULL;
    tl_error err;
    const tl_selection all = tl_options_selection(options);
    const double budget = options->budget > 0 ? options->budget : USUAL_BUDGET;
    const bool ok = (comparison || tl_fail_memory(&err)) &&
                    tl_suite_of_commands(options->operands.at, options->prepare, &suite, &err) &&
                    tl_worklist_make(&suite, 1, &all, &worklist, &err) &&
                    tl_store_open(options->db, TL_STORE_WRITE, &store, &err) &&
                    measure(&worklist, options, budget, store, comparison, &run, &err) &&
                    (options->json ? tl_time_write_json(run, comparison, stdout, &err)
                                   : tl_report_time(run, comparison, stdout, &err));
    const int status = ok ? tl_run_exit_status(run) : tl_complain(&err);
    tl_run_free(run);
    tl_store_close(store);
    tl_worklist_clear(&worklist);
    tl_comparison_free(comparison);
    tl_suite_free(suite);
    return status;
}

const tl_command tl_command_time = {
    .name = "time",
    .usage = "CMD...",
    .summary = "times commands in turn, and compares each with the first",
    .most_operands = SIZE_MAX,
    .details =
        "Each CMD is one argument. It is split at spaces, or given to sh if it has a shell's\n"
        "special characters. After one untimed run, they run in random order until every\n"
        "ratio is decided or the budget (default 30s) is spent; --rounds fixes the count.\n\n"
        "Examples:\n"
        "  trueline time './old input.txt' './new input.txt'\n"
        "  trueline time --prepare 'make clean' 'make -j1' 'make -j8'\n",
    .run = time_commands};
