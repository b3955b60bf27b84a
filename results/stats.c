#include "results/stats.h"

#include "results/json.h"
#include <stdlib.h>
#include <string.h>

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

double tl_result_metric(const tl_result *result, const char *name) {
    double *values = calloc(result->round_count + 1, sizeof *values);
    if (!values) return NAN;
    for (size_t i = 0; i < result->round_count; i++)
        values[i] = tl_json_number(tl_json_member(result->rounds[i].metrics, name));
    const double median = tl_median(values, result->round_count);
    free(values);
    return median;
}

bool tl_result_is_ranked(const tl_result *result) {
    return result && result->status == TL_STATUS_OK && !result->emulated &&
           result->seconds.median > 0;
}

tl_interval tl_speedup(const tl_result *result, const tl_result *baseline) {
    if (!tl_result_is_ranked(result) || !tl_result_is_ranked(baseline)) return TL_NO_INTERVAL;
    return result == baseline ? (tl_interval){1, 1, 1}
                              : tl_ratio(baseline->seconds, result->seconds);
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

static double share_of_tolerance(tl_figure figure) {
    if (isnan(figure.value)) return INFINITY;
    return figure.value == 0 ? 0 : figure.value / figure.tolerance;
}

bool tl_figure_is_worse(tl_figure a, tl_figure b) {
    if (!a.name || !b.name) return a.name;
    const bool a_limited = isfinite(a.tolerance), b_limited = isfinite(b.tolerance);
    if (a_limited != b_limited) return a_limited;
    if (!a_limited) return a.value > b.value;
    return share_of_tolerance(a) > share_of_tolerance(b);
}

bool tl_result_is_metric(const tl_result *result) {
    return result->workload && strcmp(result->workload, TL_METRIC_WORKLOAD) == 0;
}

tl_figure tl_worst_figure(const tl_result *result) {
    tl_figure worst = {NULL, NAN, NAN};
    if (!json_object_is_type(result->numerics, json_type_object) || tl_result_is_metric(result))
        return worst;
    json_object_object_foreach(result->numerics, name, value) {
        const double tolerance = tl_json_number(tl_json_member(result->tolerances, name));
        const tl_figure figure = {name, tl_json_number(value),
                                  isfinite(tolerance) ? tolerance : NAN};
        if (tl_figure_is_worse(figure, worst)) worst = figure;
    }
    return worst;
}

double tl_limit_fraction(const tl_result *result) {
    const double moving = result->bandwidth > 0 ? result->bytes / result->bandwidth : NAN;
    const double computing = result->peak > 0 ? result->flops / result->peak : NAN;
    const double limit = fmax(moving, computing);
    return tl_result_is_ranked(result) && limit > 0 ? limit / result->seconds.median : NAN;
}
