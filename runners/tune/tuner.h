/* Measures the candidates for linear against each other, in workers, and chooses among them. */
#ifndef TL_TUNE_TUNER_H
#define TL_TUNE_TUNER_H

#include "engine/products/tuning.h"
#include "runners/measure/slot.h"

enum { TL_MOST_CANDIDATES = 8, TL_MOST_TUNING_ROUNDS = 64 };

typedef struct tl_candidate {
    char name[TL_TUNING_NAME], kernel[96];
    tl_status status;
    char reason[512];
    double seconds[TL_MOST_TUNING_ROUNDS]; /* In each round that it took part in. */
    int rounds;
    double median; /* Of its seconds. */
    double ratio;  /* To the best, from times taken in the same rounds. */
} tl_candidate;

/* One case on one back end. */
typedef struct tl_heat {
    tl_lined_case *c;
    const tl_entrant *entrant;
    char key[TL_TUNING_KEY];
    tl_candidate candidates[TL_MOST_CANDIDATES];
    size_t count;
    const tl_candidate *choice; /* The same for all heats of one key. NULL if none was right. */
} tl_heat;

typedef struct tl_contest {
    tl_lineup *lineup;
    tl_seat *seats;
    tl_heat *heats;
    size_t count;
    bool lacks_backend; /* One that was required could not start. */
} tl_contest;

/* Takes the lineup's cases of linear that pin no kernel, on the back ends that have candidates.
 * Clear the contest even on failure. */
bool tl_contest_run(tl_contest *contest, tl_lineup *lineup, tl_error *err);
void tl_contest_clear(tl_contest *contest);

#endif
