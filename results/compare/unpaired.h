/* The test for two runs whose rounds did not alternate. See `compare` in
 * docs/reference/commands.md. */
#ifndef TL_RESULTS_COMPARE_UNPAIRED_H
#define TL_RESULTS_COMPARE_UNPAIRED_H

#include "results/records/records.h"

/* This sums up one value for each round of a run, on a logarithmic scale. */
typedef struct tl_summary {
    size_t count, kept; /* Before and after the extremes were trimmed. */
    double centre;      /* NaN without values. */
    double variance;    /* Of one value. NaN with fewer than two. */
    double drift;       /* From the run's start to its end, if there is a clear trend; else 0. */
} tl_summary;

/* Sums up `values`, which are in the order of their rounds, and are overwritten. Those not above
 * zero are left out. */
tl_summary tl_summarise(double *values, size_t count);

/* Returns head's over base's. Each bound errs with the chance `risk`. Neither side's variance is
 * taken to be below `least_variance`. */
tl_interval tl_unpaired_ratio(tl_summary base, tl_summary head, double least_variance, double risk);

#endif
