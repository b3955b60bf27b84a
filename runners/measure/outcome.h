/* What the rounds so far say of one case on one back end, and its way into the store. */
#ifndef TL_MEASURE_OUTCOME_H
#define TL_MEASURE_OUTCOME_H

#include "results/store/store.h"
#include "runners/host/reason.h"
#include "runners/measure/machine_probe.h"
#include "runners/measure/worklist.h"
#include "runners/trial/limits.h"
#include "runners/trial/trial.h"

#define TL_NO_REFERENCE "it has no reference, so nothing says that its result is right"

typedef struct tl_outcome {
    tl_listed_case *c;
    const tl_worklist_entry *entry;
    bool emulated, held;
    tl_status status;   /* Once it is not ok, no further round is run. */
    bool absent;        /* It failed because its program is not there. */
    bool is_unfinished; /* As in tl_trial. */
    const char *reason, *kernel, *printed, *note;
    const tl_verdict *first; /* On its first output. */
    tl_hash output;
    bool bits_vary;
    json_object *numerics; /* The worst of each figure. */
    tl_value value;        /* Of a case that has no time: its latest. */
    double *values;        /* One for each trial. */
    tl_limit limit;
    tl_machine_probe *probe; /* If it is not NULL, each round notes the machine's share. */
    tl_machine_share machine;
    tl_round *rounds; /* Those not stored yet. */
    size_t round_count;
    int trial_count;
} tl_outcome;

/* Returns a new outcome for each of the worklist's entries, or NULL if memory ran out. */
tl_outcome *tl_outcomes_new(const tl_worklist *worklist);
void tl_outcomes_free(tl_outcome *outcomes, const tl_worklist *worklist); /* Takes NULL. */

/* Takes in a trial, and releases its metrics. `limit_note` (may be NULL) says why it has no limit.
 */
bool tl_outcome_add(tl_outcome *outcome, tl_trial *trial, const char *limit_note, tl_error *err);

/* It borrows from the outcome, and has no `params`. */
tl_result tl_outcome_result(const tl_outcome *outcome);

/* Commits it, with the rounds added since the last time. */
bool tl_outcome_store(tl_outcome *outcome, tl_store *store, int64_t run_id, int64_t position,
                      tl_error *err);

#endif
