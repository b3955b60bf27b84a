/* Where a case's time goes, and where it grew. See docs/reference/profile.md. */
#ifndef TL_PROFILE_PROFILE_H
#define TL_PROFILE_PROFILE_H

#include "results/records/comparison.h"
#include "runners/measure/group.h"
#include "runners/sides/side.h"

/* A case as one side has it. */
typedef struct tl_profiled {
    const tl_gate_side *side; /* It is NULL for the base of a case that is profiled alone. */
    tl_case_record *record;
    const tl_suite_backend *backend;
} tl_profiled;

typedef struct tl_profile_request {
    tl_profiled sides[TL_SIDES];
    double budget;       /* Seconds. */
    double pair_seconds; /* The least that one run of each side takes, or 0 if that is unknown. */
    double known_growth; /* As a fraction, if a gate has measured it; or else 0. */
} tl_profile_request;

#define TL_PROFILE_SECONDS 15.0

/* Samples fresh processes until the answer is clear, the budget is spent or the user interrupts.
 * It fills the change's `profile` and `stacks`, and says in `profile_note` what they lack and why.
 */
void tl_profile(const tl_profile_request *request, tl_change *change);

/* Profiles each case of a loaded side, alone. The caller frees `*profiles` even on failure. */
bool tl_profile_side(tl_gate_side *side, double budget, tl_comparison **profiles, tl_error *err);

#endif
