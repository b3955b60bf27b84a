/* The measuring of `time`: commands in turn, each compared with the first. */
#ifndef TL_TIME_TIMING_H
#define TL_TIME_TIMING_H

#include "results/store/store.h"
#include "runners/measure/worklist.h"

/* Runs `rounds` rounds; if that is 0, until every ratio is decided or the budget is spent. Stores
 * the results, and adds a change for each case after the first. */
bool tl_time_commands(tl_worklist *worklist, int rounds, double budget, tl_store *store,
                      int64_t run_id, tl_comparison *comparison, tl_error *err);

#endif
