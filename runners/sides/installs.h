/* A build in a temporary tree may install that tree, as `pip install -e .` does. */
#ifndef TL_SIDES_INSTALLS_H
#define TL_SIDES_INSTALLS_H

#include "runners/sides/side.h"

/* Makes what still points into the side's tree point to the checkout, before the tree goes. */
void tl_installs_leave_tree(const tl_gate_side *side);

#endif
