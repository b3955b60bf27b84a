/* Building a side. */
#ifndef TL_SIDES_BUILD_H
#define TL_SIDES_BUILD_H

#include "runners/sides/side.h"

/* Installs the harness files in a side that is checked out, and runs its suites' build steps. A
 * base that cannot run a step because the benchmark is new in head is built without it, and gets
 * `lacks_benchmark`. */
bool tl_side_build(tl_gate_side *side, tl_error *err);

/* These tell whether two suites, or two sides, run the same build steps, word for word. */
bool tl_suites_build_alike(const tl_suite *one, const tl_suite *other);
bool tl_sides_build_alike(const tl_gate_side *one, const tl_gate_side *other);

#endif
