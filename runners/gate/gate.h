/* Measuring two sides against each other. See docs/reference/gate.md. */
#ifndef TL_GATE_GATE_H
#define TL_GATE_GATE_H

#include "runners/gate/rules.h"
#include "runners/measure/begin_run.h"
#include "runners/sides/pair/sides.h"

typedef struct tl_gate_settings {
    double budget;   /* Seconds. */
    int least_pairs; /* 0: as each case says. */
    bool profiles;   /* The worst cases are profiled, after the verdict. */
    tl_verdict_rules rules;
    tl_run_origin origin; /* Its label goes to head's run, and with "-base" to base's. */
} tl_gate_settings;

/* Compares two loaded sides, and stores the comparison and a run for each side. If an interruption,
 * a closed output or a failure of the store ends it early, the comparison has the verdicts so far
 * and says why it was stopped. The caller frees `*comparison` even on failure. */
bool tl_gate_run(tl_gate_side *base, tl_gate_side *head, const tl_gate_settings *settings,
                 tl_store *store, tl_comparison **comparison, tl_error *err);

/* Checks two loaded sides in the same way, and then only profiles each case, for at most the
 * budget. The changes have no verdicts. The caller frees `*profiles` even on failure. */
bool tl_gate_profile(tl_gate_side *base, tl_gate_side *head, const tl_gate_settings *settings,
                     tl_comparison **profiles, tl_error *err);

#endif
