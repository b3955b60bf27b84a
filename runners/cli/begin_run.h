/* The start of every stored run. */
#ifndef TL_CLI_BEGIN_RUN_H
#define TL_CLI_BEGIN_RUN_H

#include "results/store/store.h"
#include "runners/cli/options.h"

/* Completes `run` with the command line and the machine. It has its kind; its label and commit
 * default to --label and the working directory's. */
bool tl_begin_run(tl_store *store, const tl_options *options, tl_run run, int64_t *run_id,
                  tl_error *err);

#endif
