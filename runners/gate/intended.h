/* Regressions that a change declares as intended, in a commit's trailer or a label. */
#ifndef TL_GATE_INTENDED_H
#define TL_GATE_INTENDED_H

#include "results/records/comparison.h"

/* Heeds a line of the form "[SOURCE: ]KEY: PATTERN". The key Trueline-Accept covers the cases that
 * are slower or undecided, and Trueline-Accept-Wrong those that are wrong. What it accepts becomes
 * the first remark, and a line that accepts nothing becomes a warning. */
void tl_accept_intended(tl_comparison *comparison, const char *line);

#endif
