/* Measures the candidates for linear against each other, in workers, and chooses among them. */
#ifndef TL_TUNE_TUNER_H
#define TL_TUNE_TUNER_H

#include "engine/products/tuning.h"
#include "runners/measure/live_run.h"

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
typedef struct tl_tuning_case {
    tl_listed_case *c;
    const tl_worklist_entry *entry;
    char key[TL_TUNING_KEY];
    tl_candidate candidates[TL_MOST_CANDIDATES];
    size_t count;
    const tl_candidate *choice; /* The same for all cases of one key. NULL if none was right. */
} tl_tuning_case;

typedef struct tl_tuner {
    tl_live_run run;
    tl_tuning_case *cases;
    size_t count;
    bool lacks_backend; /* One that was required could not start. */
} tl_tuner;

/* Tunes the worklist's cases of linear that pin no kernel, on the back ends that have candidates.
 * Clear the tuner even on failure. */
bool tl_tuner_run(tl_tuner *tuner, tl_worklist *worklist, tl_error *err);
void tl_tuner_clear(tl_tuner *tuner);

/* Merges the choices into the tuning cache at `path`. */
bool tl_tuner_save_choices(const tl_tuner *tuner, const char *path, tl_error *err);

/* Returns TL_EXIT_GOOD only if something was chosen, and no candidate was wrong or failed. */
int tl_tuner_exit_status(const tl_tuner *tuner);

#endif
