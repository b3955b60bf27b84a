/* How `gate` and `compare` end. */
#ifndef TL_CLI_VERDICT_H
#define TL_CLI_VERDICT_H

#include "results/records/comparison.h"
#include "runners/cli/options.h"

/* Refuses a bad value of --accept, --inconclusive, --junit or --markdown, before any time is spent.
 */
bool tl_verdict_check_options(const tl_options *options, tl_error *err);

/* Applies --accept and --inconclusive. */
void tl_verdict_apply_options(tl_comparison *comparison, const tl_options *options);

/* Writes the outputs that the options ask for, and returns the exit status. */
int tl_verdict_show(const tl_comparison *comparison, const tl_options *options);

#endif
