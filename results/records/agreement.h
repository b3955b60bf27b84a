/* Which results of a run have the very same bits. */
#ifndef TL_RESULTS_RECORDS_AGREEMENT_H
#define TL_RESULTS_RECORDS_AGREEMENT_H

#include "results/records/records.h"

/* Right results count as the same computation if they have the same inputs and differ only in back
 * end or in how the work is arranged: threads, fusion, graph mode.
 *
 * The answer is JSON for the caller to release: each workload, to each way in which a computation's
 * results fell into groups of equal bits, to {"cases": [CASE...], "groups": [[NAME...]...]}.
 * It is NULL if memory ran out. */
json_object *tl_run_agreement(const tl_run *run);

#endif
