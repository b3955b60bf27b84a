#include "runners/cli/measure.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "runners/cli/commands.h"
#include "runners/measure/begin_run.h"
#include "runners/measure/rounds.h"
#include "runners/process/interrupt.h"

static int show_run(tl_store *store, int64_t run_id, tl_show_run *show, void *context) {
    tl_error err;
    tl_run *run;
    if (!tl_store_load_run(store, run_id, &run, &err)) return tl_complain(&err);
    const int status = show(context, run, &err) ? tl_run_exit_status(run) : tl_complain(&err);
    tl_run_free(run);
    return status;
}

int tl_measure_and_show(tl_worklist *worklist, tl_store *store, const tl_options *options,
                        bool timed, tl_show_run *show, void *context) {
    tl_error err;
    int64_t run_id;
    if (!tl_begin_run(store, &options->origin, (tl_run){.kind = timed ? "run" : "verify"}, &run_id,
                      &err))
        return tl_complain(&err);
    tl_interrupt_catch();
    const bool stored = tl_run_rounds(worklist, timed, store, run_id, &err) &&
                        (tl_interrupted() || tl_store_finish_run(store, run_id, &err));
    const int status = show_run(store, run_id, show, context);
    if (stored && !tl_interrupted()) return tl_complain_also(status, &worklist->absence);
    if (!stored) tl_complain(&err);
    fflush(stdout);
    fprintf(stderr, "trueline: run %lld stopped early; its finished cases are stored\n",
            (long long)run_id);
    return status == TL_EXIT_WRONG ? status : TL_EXIT_UNMEASURED;
}
