/* The two sides of a gate together. A gate loads them, and then calls the functions from
 * tl_sides_begin_checks on in their order here. See docs/reference/sides.md. */
#ifndef TL_SIDES_PAIR_SIDES_H
#define TL_SIDES_PAIR_SIDES_H

#include "results/records/comparison.h"
#include "runners/sides/side.h"

/* Gives both sides head's harness files, and binds both by base's copies of the suites. */
void tl_sides_relate(tl_gate_side *base, tl_gate_side *head);

/* Checks out, builds and reads two sides that have been found. The caller has set their
 * `harness_from` and `bound_by`. */
bool tl_sides_load(tl_gate_side *base, const tl_side_request *base_request, tl_gate_side *head,
                   const tl_side_request *head_request, tl_error *err);

/* Loads one more side to compare with a base that is loaded. Its harness files come from the side
 * that base's came from. */
bool tl_sides_load_another(tl_gate_side *side, const tl_gate_side *base, tl_error *err);

/* Loads a side that is to be measured alone, and runs each case once to make sure of its own code
 * in the same way. */
bool tl_side_load_own(tl_gate_side *side, const tl_side_request *request, tl_error *err);

/* Begins to note the files that the sides' untimed runs load. */
bool tl_sides_begin_checks(tl_gate_side *base, tl_gate_side *head, tl_error *err);

/* Makes sure that what has run so far was each side's own code. If it was not, this fails: either
 * with the recipe, or with `*start_over` set when the sides have been changed to mend it. */
bool tl_sides_review(tl_gate_side *base, tl_gate_side *head, bool *start_over, tl_error *err);

/* Reads the sides' suites again, once nothing of the gate points into them any more. */
bool tl_sides_start_over(tl_gate_side *base, tl_gate_side *head, tl_error *err);

/* Stops noting files, and sets each side's code hash. It too may fail with the recipe. */
bool tl_sides_end_checks(tl_gate_side *base, tl_gate_side *head, tl_error *err);

/* conclusion.c: adds to a comparison what only the sides know. It settles the cases that base could
 * not measure or that head retired, and says how the sides were chosen and changed. */
bool tl_sides_conclude(tl_gate_side *base, tl_gate_side *head, tl_comparison *comparison,
                       tl_error *err);

#endif
