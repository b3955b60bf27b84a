/* What a side changes in the surroundings of its programs and workers. */
#ifndef TL_SIDES_ENVIRONMENT_H
#define TL_SIDES_ENVIRONMENT_H

#include "runners/sides/side.h"

/* Has the side's programs search `folder` first, through a variable such as PATH, once its suites
 * are read again. Returns false if they do so already. */
bool tl_side_search_first(tl_gate_side *side, const char *variable, const char *folder);

/* Gives `copy` the counterparts of the folders that `side` searches first. */
void tl_side_search_like(tl_gate_side *copy, const tl_gate_side *side);

/* Puts the side's folders in the environment of the suite's cases and back ends, and has the side's
 * watch see them. */
bool tl_side_set_environment(const tl_gate_side *side, tl_suite *suite, tl_error *err);

#endif
