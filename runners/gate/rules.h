/* The user's rules for turning a comparison's verdicts into an exit status. */
#ifndef TL_GATE_RULES_H
#define TL_GATE_RULES_H

#include "results/records/comparison.h"

typedef struct tl_verdict_rules {
    const char *const *accept; /* Patterns of cases that cannot fail. The list ends with NULL. */
    /* Lines of the form "[SOURCE: ]Trueline-Accept[-Wrong]: PATTERN". The list ends with NULL. */
    const char *const *intended;
    tl_undecided undecided;
} tl_verdict_rules;

void tl_verdict_rules_apply(const tl_verdict_rules *rules, tl_comparison *comparison);

#endif
