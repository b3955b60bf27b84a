/* Knowing an installed copy of the project by its contents, whatever its name is. */
#ifndef TL_SIDES_PAIR_COPIES_H
#define TL_SIDES_PAIR_COPIES_H

#include "runners/sides/side.h"

/* Fails with the recipe if a side's build or cases used such a copy, and the sides differ in a file
 * that it is made from. A side that stands alone is both `base` and `head`. */
bool tl_copies_review(const tl_gate_side *base, const tl_gate_side *head, tl_error *err);

#endif
