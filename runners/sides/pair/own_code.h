/* Making sure that each side runs its own code, and not the other's or one installed copy. */
#ifndef TL_SIDES_PAIR_OWN_CODE_H
#define TL_SIDES_PAIR_OWN_CODE_H

#include "runners/sides/side.h"

/* Looks at what the sides have loaded so far. If a search path can lead them to their own code, it
 * is changed and `*redirected` is set: their suites must then be read and run again. If none can,
 * this fails with the recipe. A side that stands alone is both `base` and `head`. */
bool tl_own_code_review(tl_gate_side *base, tl_gate_side *head, bool *redirected, tl_error *err);

/* For sides whose code hashes are equal: fails if they differ in their sources, but ran nothing of
 * their own in place of an installed program. */
bool tl_own_code_review_equal(tl_gate_side *base, tl_gate_side *head, tl_error *err);

/* Remembers what a side has just built, in a directory in which the other is about to build. */
void tl_own_code_remember_build(tl_gate_side *side);

#endif
