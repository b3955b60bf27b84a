#include "results/compare/mean.h"

#include <assert.h>
#include <math.h>

/* Logarithms of ratios. A bet on large differences alone is not worn down by everyday noise. */
static const double SIZES[TL_MEAN_SIZES] = {0, 0.1, 0.3, 0.6, 1.2, 2.4};

/* An estimate is trusted once this many standard errors above it stay within the allowance, or
 * within the threshold if that is larger. No mean of noisy times can be bounded much closer. */
static const double ERRORS = 2.9, ALLOWANCE = 0.1;

/* One stall among so many pairs may be the machine's, unless it moves the mean by this much. */
static const double PAIRS_FOR_ONE_STALL = 20, MOST_FOR_ONE_STALL = 0.25;

bool tl_mean_add(tl_mean *mean, double base, double head, double threshold) {
    assert(base > 0 && head > 0);
    if (!tl_sequence_add(&mean->means, base, head)) return false;
    if (mean->means.count == 1 || head - base > mean->worst_head - mean->worst_base) {
        mean->worst_base = base;
        mean->worst_head = head;
    }
    mean->base += base;
    mean->head += head;
    mean->base_squares += base * base;
    mean->head_squares += head * head;
    mean->products += base * head;
    const double excess = log(head / base) - log1p(threshold);
    for (size_t i = 0; i < TL_MEAN_SIZES && fabs(excess) > SIZES[i]; i++) {
        mean->pairs[i]++;
        mean->faster[i] += excess < 0;
    }
    return true;
}

void tl_mean_clear(tl_mean *mean) {
    tl_sequence_clear(&mean->means);
    *mean = (tl_mean){0};
}

double tl_mean_ratio(const tl_mean *mean) {
    return mean->means.count ? mean->head / mean->base : NAN;
}

double tl_mean_evidence(const tl_mean *mean) {
    double total = 0;
    for (size_t i = 0; i < TL_MEAN_SIZES; i++)
        total += tl_sequence_evidence(mean->pairs[i], mean->faster[i]);
    return total / TL_MEAN_SIZES;
}

/* The chance that at most `tails` of so many fair coins fall tails. */
static double binomial_tail(double coins, double tails) {
    double total = 0;
    for (int k = 0; k <= (int)tails; k++)
        total += exp(lgamma(coins + 1) - lgamma(k + 1) - lgamma(coins - k + 1) - coins * M_LN2);
    return total;
}

double tl_mean_chance(const tl_mean *mean) {
    double least = 1;
    for (size_t i = 0; i < TL_MEAN_SIZES; i++)
        least = fmin(least, binomial_tail(mean->pairs[i], mean->faster[i]));
    return least;
}

static double standard_error(const tl_mean *mean) {
    if (mean->means.count < 2) return INFINITY;
    const double ratio = tl_mean_ratio(mean), count = (double)mean->means.count;
    const double squares =
        mean->head_squares - 2 * ratio * mean->products + ratio * ratio * mean->base_squares;
    return sqrt(fmax(squares, 0) * count / (count - 1)) / mean->base;
}

static bool rests_on_one_stall(const tl_mean *mean, double threshold) {
    const double without = (mean->head - mean->worst_head) / (mean->base - mean->worst_base);
    return (double)mean->means.count >= PAIRS_FOR_ONE_STALL && without < 1 + threshold &&
           tl_mean_ratio(mean) < without + MOST_FOR_ONE_STALL;
}

bool tl_mean_is_in_doubt(const tl_mean *mean, double threshold, bool is_watched) {
    if (!mean->means.count) return false;
    const double ratio = tl_mean_ratio(mean);
    if (is_watched) return ratio >= 1 + threshold && !rests_on_one_stall(mean, threshold);
    return ratio >= 1 + threshold ||
           ratio + ERRORS * standard_error(mean) >= 1 + fmax(threshold, ALLOWANCE);
}
