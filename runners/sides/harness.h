/* The files that a suite's `harness` names: they belong to the benchmark and not to the code under
 * test, so both sides get the same. */
#ifndef TL_SIDES_HARNESS_H
#define TL_SIDES_HARNESS_H

#include "runners/sides/side.h"

/* Makes the side's harness files equal to those of `harness_from`, or else to those beside the
 * suite. It changes only a temporary tree, and fails if a directory would have to change. */
bool tl_harness_install(tl_gate_side *side, tl_error *err);

/* Tells whether an absolute glob declares that the sides share this file on purpose. */
bool tl_harness_shares(const tl_gate_side *side, const char *path);

#endif
