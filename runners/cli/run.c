/* `run` and `verify`. */
#include "reports/terminal.h"
#include "results/export.h"
#include "runners/cli/begin_run.h"
#include "runners/cli/commands.h"
#include "runners/cli/suites.h"
#include "runners/measure/rounds.h"
#include "runners/process/interrupt.h"

/* From the store, so that what is shown is what was kept. */
static int show_run(tl_store *store, int64_t run_id, const tl_options *options) {
    tl_error err;
    tl_run *run;
    if (!tl_store_load_run(store, run_id, &run, &err)) return tl_complain(&err);
    int status = tl_run_exit_status(run);
    if (!options->json)
        tl_report_terminal(run, stdout);
    else if (!tl_run_write_json(run, stdout, &err))
        status = tl_complain(&err);
    tl_run_free(run);
    return status;
}

static int run_and_show(tl_lineup *lineup, tl_store *store, const tl_options *options, bool timed) {
    tl_error err;
    int64_t run_id;
    if (!tl_begin_run(store, options, (tl_run){.kind = timed ? "run" : "verify"}, &run_id, &err))
        return tl_complain(&err);
    tl_interrupt_catch();
    const bool stored = tl_run_rounds(lineup, timed, store, run_id, &err) &&
                        (tl_interrupted() || tl_store_finish_run(store, run_id, &err));
    const int status = show_run(store, run_id, options);
    if (stored && !tl_interrupted()) return status;
    if (!stored) tl_complain(&err);
    fflush(stdout);
    fprintf(stderr, "trueline: run %lld stopped early; its finished cases are stored\n",
            (long long)run_id);
    return status == TL_EXIT_WRONG ? status : TL_EXIT_UNMEASURED;
}

static int measure(const tl_options *options, bool timed) {
    const char *const quick[] = {"quick", NULL};
    const tl_selection selection = {options->backends.at, options->filters.at, options->rounds,
                                    options->seed};
    tl_suites suites;
    tl_lineup lineup = {0};
    tl_store *store = NULL;
    tl_error err;
    const bool ready = tl_suites_load(options->operands.count ? options->operands.at : quick,
                                      options, &suites, &err) &&
                       tl_lineup_make(suites.at, suites.count, &selection, &lineup, &err) &&
                       tl_store_open(options->db, TL_STORE_WRITE, &store, &err);
    const int status = ready ? run_and_show(&lineup, store, options, timed) : tl_complain(&err);
    if (ready) tl_store_close(store);
    tl_lineup_clear(&lineup);
    tl_suites_clear(&suites);
    return status;
}

static int run(const tl_options *options) { return measure(options, true); }

static int verify(const tl_options *options) { return measure(options, false); }

#define SHARED_OPTIONS "backend filter threads rounds set seed build label machine db json"

const tl_command tl_command_run = {
    .name = "run",
    .usage = "[SUITE...]",
    .summary = "verifies, times and stores suites",
    .options = SHARED_OPTIONS,
    .most_operands = SIZE_MAX,
    .details = "SUITE is a file or a built-in name; the default is quick.\n\n"
               "Examples:\n"
               "  trueline run\n"
               "  trueline run eigh --backend cpu --backend openblas --filter '*/n=32'\n"
               "  trueline run bench.yaml --set python=.venv/bin/python --label nightly --json\n",
    .run = run};

const tl_command tl_command_verify = {
    .name = "verify",
    .usage = "[SUITE...]",
    .summary = "verifies and stores suites, without timing",
    .options = SHARED_OPTIONS,
    .most_operands = SIZE_MAX,
    .details = "SUITE is a file or a built-in name; the default is quick. Each case runs once,\n"
               "whatever --rounds says.\n\n"
               "Examples:\n"
               "  trueline verify conformance\n"
               "  trueline verify conformance --backend ./libmine.so --seed 7\n",
    .run = verify};
