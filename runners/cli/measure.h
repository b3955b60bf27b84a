/* What `run`, `verify` and `check` share: measuring a worklist, storing it and showing it. */
#ifndef TL_CLI_MEASURE_H
#define TL_CLI_MEASURE_H

#include "runners/cli/options.h"
#include "runners/measure/worklist.h"

typedef bool tl_show_run(void *context, const tl_run *run, tl_error *err);

/* Returns the exit status. `show` gets the run from the store, so that it shows what was kept. */
int tl_measure_and_show(tl_worklist *worklist, tl_store *store, const tl_options *options,
                        bool timed, tl_show_run *show, void *context);

#endif
