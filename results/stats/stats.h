/* Statistics. The fresh process is the unit: a round's samples reduce to their median, and
 * intervals are taken across those medians. */
#ifndef TL_RESULTS_STATS_STATS_H
#define TL_RESULTS_STATS_STATS_H

#include <math.h>
#include <stddef.h>

typedef struct tl_interval {
    double median, low, high;
} tl_interval;

#define TL_NO_INTERVAL ((tl_interval){NAN, NAN, NAN})

/* Both reorder `values` and ignore those that are not finite. With none left, all is NaN. */
double tl_median(double *values, size_t count);

/* The median of one time per round, with its 95% interval. One round has no interval (NaN). */
tl_interval tl_across_rounds(double *values, size_t count);

/* numerator / denominator for independent measurements, with its 95% interval. */
tl_interval tl_ratio(tl_interval numerator, tl_interval denominator);

/* Start as {0}. Values that are not finite and positive are left out. */
typedef struct tl_geomean {
    size_t count;
    double log_sum, least, most;
} tl_geomean;

void tl_geomean_add(tl_geomean *mean, double value);
double tl_geomean_value(const tl_geomean *mean);

/* The geometric mean of ratios, and of their bounds. Cases share their processes, so their errors
 * are not taken to cancel. Start as {0}. */
typedef struct tl_ratio_mean {
    size_t count;
    tl_interval log_sums;
} tl_ratio_mean;

void tl_ratio_mean_add(tl_ratio_mean *mean, tl_interval ratio); /* Leaves out an unknown one. */
tl_interval tl_ratio_mean_value(const tl_ratio_mean *mean);

#endif
