#include "results/compare/sequence.h"

#include "results/base/array.h"
#include "results/stats/stats.h"

static const double QUARTILES_IN_DEVIATIONS = 1.349; /* Of a normal distribution. */
static const double MARGIN = 0.75; /* Without it, half of all forecasts would fall short. */
static const double MOST_PAIRS = 1e9, GROWTH_OF_PAIRS = 1.05; /* These bound and step a forecast. */

static bool insert_sorted(double **values, size_t count, double value) {
    size_t at = count;
    if (!tl_append(values, &count, sizeof value)) return false;
    for (; at > 0 && (*values)[at - 1] > value; at--) (*values)[at] = (*values)[at - 1];
    (*values)[at] = value;
    return true;
}

bool tl_sequence_add(tl_sequence *s, double base, double head) {
    const bool ok = insert_sorted(&s->base, s->count, base) &&
                    insert_sorted(&s->head, s->count, head) &&
                    insert_sorted(&s->ratios, s->count, head / base);
    s->count += ok;
    return ok;
}

void tl_sequence_clear(tl_sequence *s) {
    free(s->base);
    free(s->head);
    free(s->ratios);
    *s = (tl_sequence){0};
}

double tl_sequence_risk(size_t cases) { return TL_FALSE_FAILURES / (2 * (double)cases); }

/* The gambler has split the unit between several fixed stakes. */
double tl_sequence_evidence(double pairs, double faster) {
    static const double stakes[] = {0.04, 0.1, 0.2, 0.35, 0.55, 0.8, 0.95, 1};
    enum { BETS = TL_COUNT(stakes) };
    static _Thread_local double won[BETS], lost[BETS];
    for (size_t i = 0; !won[BETS - 1]; i++) {
        won[i] = log1p(stakes[i]);
        lost[i] = log1p(-stakes[i]);
    }
    double total = 0;
    for (size_t i = 0; i < BETS; i++)
        total += exp((pairs - faster) * won[i] + (faster ? faster * lost[i] : 0));
    return total / BETS;
}

/* The bounds are this many values in from each end, counting from 1; 0 if there are none yet. */
static size_t depth(size_t pairs, double risk) {
    size_t rejected = 0, kept = pairs / 2;
    while (rejected < kept) {
        const size_t below = (rejected + kept) / 2;
        if (tl_sequence_evidence((double)pairs, (double)below) >= 1 / risk)
            rejected = below + 1;
        else
            kept = below;
    }
    return rejected;
}

/* Of sorted values, interpolated on a logarithmic scale so that swapping the sides inverts it. */
static double quantile(const double *sorted, size_t count, double share) {
    if (!count) return NAN;
    const double at = share * (double)(count - 1), lower = sorted[(size_t)at];
    return lower * pow(sorted[(size_t)ceil(at)] / lower, at - floor(at));
}

/* A gate passes wrongly only if the bound of the very case that regressed is wrong, so that chance
 * need not be shared among the cases. */
tl_interval tl_sequence_ratio(const tl_sequence *s, double risk) {
    const double estimate = quantile(s->ratios, s->count, 0.5);
    const size_t in = depth(s->count, risk);
    if (!in) return (tl_interval){estimate, NAN, NAN};
    const double high = s->ratios[s->count - depth(s->count, fmax(risk, TL_FALSE_PASSES))];
    return (tl_interval){estimate, s->ratios[in - 1],
                         fmax(high, fmin(s->ratios[s->count - in], 1))};
}

double tl_sequence_median(const tl_sequence *s, bool of_head) {
    return quantile(of_head ? s->head : s->base, s->count, 0.5);
}

static double deviation(const double *sorted, size_t count) {
    if (count < 2) return NAN;
    return log(quantile(sorted, count, 0.75) / quantile(sorted, count, 0.25)) /
           QUARTILES_IN_DEVIATIONS;
}

void tl_change_judge_times(tl_change *change, const tl_sequence *times, double risk) {
    change->ratio = tl_sequence_ratio(times, risk);
    change->verdict = tl_finding_of_ratio(change->ratio, change->threshold);
    change->base_seconds = tl_sequence_median(times, false);
    change->head_seconds = tl_sequence_median(times, true);
    change->pairs = (int)times->count;
    change->spread = deviation(times->base, times->count);
}

bool tl_sequence_is_settled(tl_interval ratio, double threshold) {
    const tl_finding finding = tl_finding_of_ratio(ratio, threshold);
    return finding != TL_FINDING_INCONCLUSIVE &&
           (finding != TL_FINDING_SAME || ratio.median > 1 / (1 + threshold));
}

double tl_sequence_pairs_needed(const tl_sequence *s, double risk, double threshold) {
    /* A bound must come within `gap` of the estimate, of which only what exceeds its own error is
     * believed. Close under the threshold, the estimate will rather cross it. */
    const double noise = deviation(s->ratios, s->count), limit = log1p(threshold);
    const double seen = log(quantile(s->ratios, s->count, 0.5));
    const double estimate =
        copysign(fmax(fabs(seen) - 2 * noise / sqrt((double)s->count), 0), seen);
    const double gap = estimate >= limit ? estimate : fmax(limit - estimate, limit / 3);
    const double beyond = noise > 0 ? erfc(MARGIN * gap / noise / M_SQRT2) / 2 : 0;
    double pairs = (double)s->count + 1;
    const double wanted = 1 / (estimate >= limit ? risk : TL_FALSE_PASSES);
    while (pairs < MOST_PAIRS && (tl_sequence_evidence(pairs, beyond * pairs) < wanted ||
                                  tl_sequence_evidence(pairs, 0) < 1 / risk))
        pairs = ceil(GROWTH_OF_PAIRS * pairs);
    return pairs;
}

double tl_undisturbed_time(double *samples, size_t count) {
    tl_sort(samples, count);
    return count ? samples[(count - 1) / 4] : NAN;
}
