/* How much a function's own time grew between two profiles. The unit is a pair of fresh processes,
 * and times are seconds for one call. See docs/reference/profile.md. */
#ifndef TL_RESULTS_COMPARE_GROWTH_H
#define TL_RESULTS_COMPARE_GROWTH_H

#include "results/stats/stats.h"

/* Sums over the pairs. It starts as {0}, and a pair in which the function did not run may be left
 * out. */
typedef struct tl_growth {
    double base, head;
    double squares;  /* Of head's time less base's. */
    double counting; /* The variance that comes of having only so many samples. */
} tl_growth;

/* What one process showed of a function. */
typedef struct tl_sampled {
    double seconds;
    double squares; /* Of its samples' seconds. */
    double whole;   /* The seconds of all functions. */
} tl_sampled;

void tl_growth_add(tl_growth *growth, tl_sampled base, tl_sampled head);

/* Returns by how many standard errors an interval must reach out, so that it holds for all of
 * `functions` at once, and at every look. */
double tl_growth_reach(size_t pairs, size_t functions);

/* Returns the mean growth, with its interval. */
tl_interval tl_growth_interval(const tl_growth *growth, size_t pairs, double reach);

#endif
