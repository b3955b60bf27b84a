/* The measuring of `time`: commands in turn, each compared with the first. */
#ifndef TL_TIME_TIMING_H
#define TL_TIME_TIMING_H

#include "results/store/store.h"
#include "runners/measure/worklist.h"
#include "runners/time/commands.h"

/* Measures the worklist, which has an entry for each of `commands`, and stores the results. It adds
 * a change for each case after the first, which has no ratio unless the commands took turns. */
bool tl_time_commands(tl_worklist *worklist, const tl_time_request *request,
                      const tl_timed_command *commands, tl_store *store, int64_t run_id,
                      tl_comparison *comparison, tl_error *err);

/* Gives those changes the plain ratio of the stored medians. They stay inconclusive. */
void tl_time_add_plain_ratios(const tl_run *run, tl_comparison *comparison);

#endif
