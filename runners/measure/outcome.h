/* What the rounds so far say of one case on one back end, and its way into the store. */
#ifndef TL_MEASURE_OUTCOME_H
#define TL_MEASURE_OUTCOME_H

#include "results/store.h"
#include "runners/measure/limits.h"
#include "runners/measure/lineup.h"
#include "runners/measure/trial.h"

typedef struct tl_outcome {
    bool settled;            /* Wrong, skipped or failed: no further round is run. */
    const tl_verdict *first; /* On its first output. */
    bool bits_vary;
    json_object *numerics; /* The worst of each figure. */
    char *printed;
} tl_outcome;

typedef struct tl_turn {
    const tl_lined_case *c;
    const tl_entrant *entrant;
    int64_t position;
    int round;
    bool emulated;
    tl_trial trial;
    tl_limit limit;
    const char *limit_note; /* Why there is no limit, or NULL. */
} tl_turn;

bool tl_outcome_record(tl_outcome *outcome, const tl_turn *turn, tl_store *store, int64_t run_id,
                       tl_error *err);
void tl_outcome_clear(tl_outcome *outcome);

/* The cause and the remedy in one sentence. */
enum { TL_REASON = sizeof(tl_error) + 2 };
const char *tl_reason(const tl_error *err, char text[TL_REASON]);

#endif
