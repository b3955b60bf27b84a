/* Regressions that a change declares as intended, in a commit's trailer or a label. */
#ifndef TL_GATE_INTENDED_H
#define TL_GATE_INTENDED_H

#include "results/records/comparison.h"

/* Names have brackets and stars too, as in "sort<int*>". So a pattern that spells out any case's
 * name, or whole parts of it, is no glob. This returns the test for the comparison's cases. */
typedef bool tl_pattern_test(const char *pattern, const char *identity);
tl_pattern_test *tl_pattern_test_for(const tl_comparison *comparison, const char *pattern);

/* Heeds a line of the form "[SOURCE: ]KEY: PATTERN". The key Trueline-Accept covers the cases that
 * are slower or undecided, and Trueline-Accept-Wrong those that are wrong. What it accepts becomes
 * the first remark, and a line that accepts nothing becomes a warning. */
void tl_accept_intended(tl_comparison *comparison, const char *line);

/* Returns the pattern of a line whose key is Trueline-Accept-Wrong, for the caller to free. It
 * returns NULL for any other line. */
char *tl_pattern_of_wrong_results(const char *line);

/* Says, in the first remark, that the line has accepted these cases. */
void tl_remark_on_intended(tl_comparison *comparison, const char *line, const char *cases);

#endif
