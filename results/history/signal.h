/* A series made ready for finding changes: on a logarithmic scale if it is positive, without
 * outliers, in units of its noise, and summed so that any stretch is fitted in constant time. */
#ifndef TL_RESULTS_HISTORY_SIGNAL_H
#define TL_RESULTS_HISTORY_SIGNAL_H

#include <stdbool.h>
#include <stddef.h>

/* The median gap between normal variables is this many standard deviations. */
#define TL_MEDIAN_GAP 0.954

typedef struct tl_signal {
    size_t count;
    double *at;
    double *sums, *squares, *moments; /* Of y, y * y and i * y, over the points before each. */
    double *gaps;                     /* Between neighbours, outliers included. */
    double *scratch;
    bool is_logarithmic;
    double origin, noise;
    double outlier_share; /* Of the points. Each was replaced by the median around it. */
} tl_signal;

/* Makes the signal of at least five values. It returns false if memory ran out. */
bool tl_signal_make(const double *values, size_t count, tl_signal *signal);
void tl_signal_free(tl_signal *signal);

/* Returns a level on the series' own scale. */
double tl_signal_value(const tl_signal *signal, double level);

/* Returns the squared distance of a value from a level, both on the series' own scale, in units of
 * the noise. All outliers count alike. */
double tl_signal_misfit(const tl_signal *signal, double value, double level);

double tl_signal_median(const tl_signal *signal, size_t begin, size_t end);

/* Returns the noise in and around a stretch, in units of the series' own. */
double tl_signal_noise_near(const tl_signal *signal, size_t begin, size_t end);

static inline double tl_signal_mean(const tl_signal *s, size_t begin, size_t end) {
    return (s->sums[end] - s->sums[begin]) / (double)(end - begin);
}

/* Returns the sum of squared distances from the mean. */
static inline double tl_signal_scatter(const tl_signal *s, size_t begin, size_t end) {
    const double mean = tl_signal_mean(s, begin, end);
    const double scatter =
        s->squares[end] - s->squares[begin] - mean * mean * (double)(end - begin);
    return scatter > 0 ? scatter : 0;
}

#endif
