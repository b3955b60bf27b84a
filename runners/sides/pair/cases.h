/* One case of a side, outside any gate or run. */
#ifndef TL_SIDES_PAIR_CASES_H
#define TL_SIDES_PAIR_CASES_H

#include "results/records/comparison.h"
#include "runners/sides/side.h"

/* Finds a change's case and back end in a side's worklist. Returns false if it lacks them. */
bool tl_side_find_change(const tl_gate_side *side, const tl_change *change, tl_listed_case **c,
                         const tl_worklist_entry **entry);

/* Runs the case once, untimed, and tells whether it gave a result, right or wrong. */
bool tl_side_try(tl_gate_side *side, tl_listed_case *c, const tl_worklist_entry *entry,
                 tl_error *why);

#endif
