/* Statistics. The fresh process is the unit: a round's samples reduce to their median, and
 * intervals are taken across those medians. */
#ifndef TL_RESULTS_STATS_STATS_H
#define TL_RESULTS_STATS_STATS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct tl_interval {
    double median, low, high;
} tl_interval;

#define TL_NO_INTERVAL ((tl_interval){NAN, NAN, NAN})

/* Moves the finite values to the front, in ascending order, and returns their number. */
size_t tl_sort(double *values, size_t count);

/* Returns the value that sorting would put at `place`. The values must be finite, and are
 * reordered. */
double tl_select(double *values, size_t count, size_t place);

/* Returns the median of the finite values, or NaN if there are none. It reorders the values, but
 * does not sort them. */
double tl_median(double *values, size_t count);

/* Gives the same median and leaves the values alone. It returns false if memory ran out. */
bool tl_median_of_copy(const double *values, size_t count, double *median);

/* Returns the median of one time for each round, with its 95% interval, and sorts the times. With
 * one round the bounds are NaN. */
tl_interval tl_across_rounds(double *values, size_t count);

/* Returns the value that Student's t exceeds with the chance `tail`, which is below one half. */
double tl_student_quantile(double tail, size_t degrees);

static inline tl_interval tl_scaled(tl_interval value, double factor) {
    return (tl_interval){value.median * factor, value.low * factor, value.high * factor};
}

/* Returns the ratio of two independent measurements, with its 95% interval. */
tl_interval tl_ratio(tl_interval numerator, tl_interval denominator);

/* A geometric mean starts as {0}. Values that are not finite and positive are left out. */
typedef struct tl_geomean {
    size_t count;
    double log_sum, least, most;
} tl_geomean;

void tl_geomean_add(tl_geomean *mean, double value);
double tl_geomean_value(const tl_geomean *mean);

#endif
