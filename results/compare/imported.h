/* Judging what other tools measured, which seldom has more than one process. */
#ifndef TL_RESULTS_COMPARE_IMPORTED_H
#define TL_RESULTS_COMPARE_IMPORTED_H

#include "results/compare/unpaired.h"
#include "results/records/comparison.h"

/* Says whether the result's one round, with samples or their summary, is all that a file had.
 * `result` may be NULL. */
bool tl_is_one_process(const tl_result *result);

/* Sums up such a result by its samples. False if memory ran out. */
bool tl_summarise_process(const tl_result *result, tl_summary *summary);

/* Says whether the result is a number without samples: a metric, or a cell of a plain CSV. */
bool tl_is_bare_value(const tl_result *result);

/* Judges two such results, which must both be ok. The ratio is above 1 when head is worse. */
void tl_change_judge_values(tl_change *change, const tl_result *base, const tl_result *head);

#endif
