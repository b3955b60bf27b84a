#include "results/stats/stats.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const double TAIL = 0.025; /* On each side of a 95% interval. */

/* The range of fewer values than this spans their true median less than 95% of the time. */
enum { FEWEST_THAT_SPAN = 6 };

static int ascending(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Moves the finite values to the front, and counts them. */
static size_t gather_finite(double *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        if (!isfinite(value)) continue;
        values[i] = values[kept];
        values[kept++] = value;
    }
    return kept;
}

size_t tl_sort(double *values, size_t count) {
    count = gather_finite(values, count);
    if (count) qsort(values, count, sizeof *values, ascending);
    return count;
}

/* Hoare's selection. No value before `place` ends up greater than the one there. */
double tl_select(double *values, size_t count, size_t place) {
    assert(place < count);
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        const double pivot = values[place];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (values[j] > pivot) j--;
            if (i > j) break;
            const double kept = values[i];
            values[i++] = values[j];
            values[j--] = kept;
        }
        if (j < (ptrdiff_t)place) low = i;
        if ((ptrdiff_t)place < i) high = j;
    }
    return values[place];
}

double tl_median(double *values, size_t count) {
    count = gather_finite(values, count);
    if (!count) return NAN;
    const double upper = tl_select(values, count, count / 2);
    if (count % 2) return upper;
    double lower = values[0];
    for (size_t i = 1; i < count / 2; i++)
        if (values[i] > lower) lower = values[i];
    return lower / 2 + upper / 2;
}

bool tl_median_of_copy(const double *values, size_t count, double *median) {
    enum { FEW = 32 }; /* An import comes here millions of times, mostly with one value. */
    double few[FEW];
    double *copy = count <= FEW ? few : calloc(count, sizeof *copy);
    if (!copy) return false;
    if (count) memcpy(copy, values, count * sizeof *copy);
    *median = tl_median(copy, count);
    if (copy != few) free(copy);
    return true;
}

/* The chance of |t| <= sqrt(degrees) tan(angle), by the finite series for whole degrees. */
static double chance_within(double angle, size_t degrees) {
    const bool odd = degrees % 2;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1, sum = 0;
    for (size_t k = 2 + odd; k <= degrees; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k - 1) / (double)k;
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double tl_student_quantile(double tail, size_t degrees) {
    enum { HALVINGS = 50 };
    assert(tail > 0 && tail < 0.5);
    double low = 0, high = M_PI_2;
    for (int step = 0; step < HALVINGS; step++) {
        const double middle = (low + high) / 2;
        if (chance_within(middle, degrees) < 1 - 2 * tail)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees) * tan(high);
}

/* How many values may be dropped from each end so that the rest still span the true median 95% of
 * the time, whatever the distribution: the largest k with P(Binomial(count, 1/2) <= k) <= 2.5%. */
static size_t droppable(size_t count) {
    double log_term = -(double)count * M_LN2, tail = exp(log_term);
    for (size_t k = 0;; k++) {
        log_term += log((double)(count - k) / (double)(k + 1));
        tail += exp(log_term);
        if (tail > TAIL) return k;
    }
}

/* Widens the range of a few values to hold Student's interval of their logarithms. */
static void widen(tl_interval *interval, const double *values, size_t count) {
    const double n = (double)count;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) mean += log(values[i] / interval->median) / n;
    for (size_t i = 0; i < count; i++) squares += pow(log(values[i] / interval->median) - mean, 2);
    const double half_width = tl_student_quantile(TAIL, count - 1) * sqrt(squares / (n - 1) / n);
    interval->low = fmin(interval->low, interval->median * exp(mean - half_width));
    interval->high = fmax(interval->high, interval->median * exp(mean + half_width));
}

tl_interval tl_across_rounds(double *values, size_t count) {
    const double median = tl_median(values, count);
    count = tl_sort(values, count);
    if (count >= FEWEST_THAT_SPAN) {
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
