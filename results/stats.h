/* Statistics. The fresh process is the unit: a round's samples reduce to their median, and
 * intervals are taken across those medians. */
#ifndef TL_RESULTS_STATS_H
#define TL_RESULTS_STATS_H

#include "results/records.h"
#include <math.h>

#define TL_NO_INTERVAL ((tl_interval){NAN, NAN, NAN})

/* Both reorder `values` and ignore those that are not finite. With none left, all is NaN. */
double tl_median(double *values, size_t count);

/* The median of one time per round, with its 95% interval. One round has no interval (NaN). */
tl_interval tl_across_rounds(double *values, size_t count);

/* numerator / denominator for independent measurements, with its 95% interval. */
tl_interval tl_ratio(tl_interval numerator, tl_interval denominator);

/* The median of one of its rounds' metrics; NaN if none has it. */
double tl_result_metric(const tl_result *result, const char *name);

/* Whether a result has a time that says something about hardware: ok, timed and not emulated. */
bool tl_result_is_ranked(const tl_result *result);

bool tl_result_is_metric(const tl_result *result); /* See TL_METRIC_WORKLOAD. */

/* What a result's `limit_fraction` should be, given its other members. */
double tl_limit_fraction(const tl_result *result);

/* How many times faster `result` is than `baseline`. NaN unless both are ranked; either may be
 * NULL. */
tl_interval tl_speedup(const tl_result *result, const tl_result *baseline);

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

/* One error figure of a result. The tolerance is NaN where there is none. */
typedef struct tl_figure {
    const char *name; /* NULL if the result has no figures. */
    double value, tolerance;
} tl_figure;

/* Whether `a` uses more of its tolerance than `b`. NaN is worst of all, and a figure without a
 * tolerance comes after all that have one. */
bool tl_figure_is_worse(tl_figure a, tl_figure b);
tl_figure tl_worst_figure(const tl_result *result);

#endif
