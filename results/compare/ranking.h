/* Machines and back ends side by side: the newest result of each on each case of one suite. */
#ifndef TL_RESULTS_COMPARE_RANKING_H
#define TL_RESULTS_COMPARE_RANKING_H

#include "results/records/cases.h"

/* A place is a machine, or one run of it. */
typedef struct tl_place {
    const tl_run *run; /* The newest. */
    char *name;
} tl_place;

/* A piece of hardware is ranked by its fastest right result on each of the cases that all of them
 * have. */
typedef struct tl_ranked_device {
    size_t place;
    const char *device;
    size_t mostly;        /* The back end that was its fastest most often. */
    bool portable_only;   /* Nothing tuned for it ran. */
    tl_interval speed;    /* Over the baseline's device. */
    double allowed_speed; /* The same ratio of the least times that their limits allow. */
    double limit_fraction;
} tl_ranked_device;

typedef struct tl_ranking {
    const char *suite;
    tl_place *places;
    size_t place_count;
    tl_run merged;    /* It has each back end of each place. */
    size_t *place_of; /* For each back end. */
    tl_cases cases;
    tl_ranked_device *devices;         /* The fastest first. */
    size_t device_count, common_cases; /* Those that every device has. */
    size_t shared_cases;               /* Those that at least two back ends have. */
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

bool tl_ranking_rank_devices(tl_ranking *ranking); /* False if memory ran out. */

/* Returns a back end's speed over the baseline, on the cases that both have. */
tl_interval tl_ranking_speed(const tl_ranking *ranking, size_t backend, size_t *cases);

#endif
