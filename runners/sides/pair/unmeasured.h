/* A case that base cannot run may be new or mended in head. But base may only lack an input that
 * git ignores, or lie where nothing may be run. Head's own commit, in the same kind of tree as
 * base's, shows which. */
#ifndef TL_SIDES_PAIR_UNMEASURED_H
#define TL_SIDES_PAIR_UNMEASURED_H

#include "results/records/comparison.h"
#include "runners/sides/side.h"

/* Marks as `unproven` each change that base could not measure, unless head is shown to be the
 * reason. */
bool tl_judge_unmeasured(tl_gate_side *base, tl_gate_side *head, tl_comparison *comparison,
                         tl_error *err);

/* After base has failed to build, makes `err` that of a fault of the set-up if head's commit does
 * not build in a temporary tree either. */
void tl_explain_unbuildable(const tl_gate_side *base, tl_gate_side *head, tl_error *err);

#endif
