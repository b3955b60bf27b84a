/* `run --slurm` and `verify --slurm`, and what they share with `collect`. Each function prints, and
 * returns the exit status. */
#ifndef TL_CLI_SLURM_H
#define TL_CLI_SLURM_H

#include "runners/cli/options.h"
#include "runners/slurm/batch.h"

int tl_slurm_run(const tl_options *options, const char *verb);

/* Waits unless told to detach, cancels what this command submitted if it is interrupted, and
 * stores and shows the results. */
int tl_slurm_follow(tl_batch *batch, const tl_options *options, const char *db);

/* Stores the batch's runs, and shows them and what is missing. */
int tl_slurm_show_results(const tl_batch *batch, const char *db, bool as_json);

#endif
