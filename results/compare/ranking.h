/* Machines and back ends side by side: the newest result of each on each case of one suite. */
#ifndef TL_RESULTS_COMPARE_RANKING_H
#define TL_RESULTS_COMPARE_RANKING_H

#include "results/records/cases.h"

/* A place is a machine, or one run of it. */
typedef struct tl_place {
    const tl_run *run; /* The newest. */
    char *name;
} tl_place;

typedef struct tl_ranking {
    const char *suite;
    tl_place *places;
    size_t place_count;
    tl_run merged;          /* It has each back end of each place. */
    size_t *place_of;       /* For each back end. */
    const char **own_names; /* For each back end: its name without its place's. */
    tl_cases cases;
    size_t shared_cases; /* Those that at least two back ends have. */
} tl_ranking;

typedef struct tl_ranking_rules {
    bool each_run_apart;  /* Otherwise a machine's runs are merged. */
    const char *baseline; /* NULL, or a back end's name or a part of it. */
} tl_ranking_rules;

/* Makes a ranking for each suite in which two back ends have the same case. The runs come newest
 * first and must outlive the result. The caller frees it even after a failure. */
bool tl_rankings_make(tl_run *const *runs, size_t run_count, const tl_ranking_rules *rules,
                      tl_ranking **all, size_t *count, tl_error *err);
void tl_rankings_free(tl_ranking *all, size_t count);

#endif
