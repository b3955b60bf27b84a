/* `run --commits`. */
#ifndef TL_CLI_BACKFILL_H
#define TL_CLI_BACKFILL_H

#include "runners/cli/options.h"

/* Measures the commits, prints a line for each, and returns the exit status. */
int tl_run_commits(const tl_options *options);

#endif
