/* Running a worklist in rounds. Each round starts one new worker per back end and visits the cases,
 * and each case's back ends, in random order. Every trial is committed as it ends. */
#ifndef TL_MEASURE_ROUNDS_H
#define TL_MEASURE_ROUNDS_H

#include "results/store/store.h"
#include "runners/measure/worklist.h"

/* Measures the worklist in rounds, and stores the trials. Without `timed` there is one round, which
 * only checks. It fails if the store does; an interruption just ends it early. */
bool tl_run_rounds(tl_worklist *worklist, bool timed, tl_store *store, int64_t run_id,
                   tl_error *err);

#endif
