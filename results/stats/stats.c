#include "results/stats/stats.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Moves the finite values to the front, sorted, and counts them. */
static size_t sort_finite(double *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        if (!isfinite(value)) continue;
        values[i] = values[kept];
        values[kept++] = value;
    }
    if (kept) qsort(values, kept, sizeof *values, ascending);
    return kept;
}

static double middle(const double *sorted, size_t count) {
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
}

double tl_median(double *values, size_t count) {
    return middle(values, sort_finite(values, count));
}

/* How many values may be dropped from each end so that the rest still span the true median 95% of
 * the time, whatever the distribution: the largest k with P(Binomial(count, 1/2) <= k) <= 2.5%. */
static size_t droppable(size_t count) {
    double log_term = -(double)count * M_LN2, tail = exp(log_term);
    for (size_t k = 0;; k++) {
        log_term += log((double)(count - k) / (double)(k + 1));
        tail += exp(log_term);
        if (tail > 0.025) return k;
    }
}

/* Five values or fewer span the median less than 95% of the time, so their range is widened to hold
 * Student's interval of their logarithms. */
static void widen(tl_interval *interval, const double *values, size_t count) {
    static const double t_975[] = {
        [2] = 12.706204736174694, 4.302652729749462, 3.1824463052837078, 2.7764451051977934};
    const double n = (double)count;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) mean += log(values[i] / interval->median) / n;
    for (size_t i = 0; i < count; i++) squares += pow(log(values[i] / interval->median) - mean, 2);
    const double half_width = t_975[count] * sqrt(squares / (n - 1) / n);
    interval->low = fmin(interval->low, interval->median * exp(mean - half_width));
    interval->high = fmax(interval->high, interval->median * exp(mean + half_width));
}

tl_interval tl_across_rounds(double *values, size_t count) {
    count = sort_finite(values, count);
    const double median = middle(values, count);
    if (count > 5) {
        const size_t dropped = droppable(count);
        return (tl_interval){median, values[dropped], values[count - 1 - dropped]};
    }
    if (count < 2 || values[0] <= 0) return (tl_interval){median, NAN, NAN};
    tl_interval interval = {median, values[0], values[count - 1]};
    widen(&interval, values, count);
    return interval;
}

/* Each side's distance to its own bound adds in quadrature, on a logarithmic scale. */
tl_interval tl_ratio(tl_interval numerator, tl_interval denominator) {
    const tl_interval n = numerator, d = denominator;
    if (!(n.median > 0 && d.median > 0)) return TL_NO_INTERVAL;
    const double ratio = n.median / d.median;
    return (tl_interval){ratio, ratio / exp(hypot(log(n.median / n.low), log(d.high / d.median))),
                         ratio * exp(hypot(log(n.high / n.median), log(d.median / d.low)))};
}

void tl_geomean_add(tl_geomean *mean, double value) {
    if (!isfinite(value) || value <= 0) return;
    mean->least = mean->count ? fmin(mean->least, value) : value;
    mean->most = fmax(mean->most, value);
    mean->log_sum += log(value);
    mean->count++;
}

double tl_geomean_value(const tl_geomean *mean) {
    return mean->count ? exp(mean->log_sum / (double)mean->count) : NAN;
}

void tl_ratio_mean_add(tl_ratio_mean *mean, tl_interval ratio) {
    if (!isfinite(ratio.median) || ratio.median <= 0) return;
    mean->log_sums.median += log(ratio.median);
    mean->log_sums.low += log(ratio.low);
    mean->log_sums.high += log(ratio.high);
    mean->count++;
}

tl_interval tl_ratio_mean_value(const tl_ratio_mean *mean) {
    const tl_interval sums = mean->log_sums;
    const double count = (double)mean->count;
    return mean->count ? (tl_interval){exp(sums.median / count), exp(sums.low / count),
                                       exp(sums.high / count)}
                       : TL_NO_INTERVAL;
}
