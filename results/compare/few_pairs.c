#include "results/compare/few_pairs.h"

#include "results/stats/stats.h"

/* On unchanged code, head's run is taken to exceed base's by `factor` with at most this chance. */
static const struct assumption {
    double factor, chance;
} ASSUMPTIONS[] = {{1.5, 1.0 / 16}, {1.15, 1.0 / 4}};

/* The separation that leans toward worse with one run on each side, two, and more. */
static const double LEANING[] = {1.5, 1.25, 1.1};

static const double STALL = 2; /* Times base's worst run. */

enum { LEAST_FOR_STUDENT = 3, LEAST_STALLS = 3 };

tl_separation tl_separation_of(const tl_sequence *s, double base_check, double head_check) {
    if (!s->count) {
        const double ratio = head_check / base_check;
        return (tl_separation){ratio, ratio, isfinite(ratio)};
    }
    const double worst_base = s->base[s->count - 1];
    const double best_head = fmin(s->head[0], head_check);
    const bool check_agrees = head_check / base_check >= fmin(best_head / worst_base, LEANING[0]);
    return (tl_separation){.least = best_head / worst_base,
                           .most = s->head[s->count - 1] / s->base[0],
                           .runs = s->count + check_agrees};
}

bool tl_separation_decides(tl_separation separation, double threshold, double risk) {
    const size_t count = TL_COUNT(ASSUMPTIONS);
    const double share = risk / (double)count;
    for (const struct assumption *a = ASSUMPTIONS; a < ASSUMPTIONS + count; a++)
        if (separation.least >= fmax(a->factor, 1 + threshold) &&
            pow(a->chance, (double)separation.runs) <= share)
            return true;
    return false;
}

static bool is_separated(tl_separation separation, double threshold) {
    if (!separation.runs) return false;
    const size_t row = separation.runs < TL_COUNT(LEANING) ? separation.runs : TL_COUNT(LEANING);
    return separation.least >= fmax(LEANING[row - 1], 1 + threshold);
}

/* Student's one-sided test, on the logarithms of the ratios. */
static bool is_above_one(const tl_sequence *s, double chance) {
    if (s->count < LEAST_FOR_STUDENT) return false;
    const double count = (double)s->count;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < s->count; i++) mean += log(s->ratios[i]) / count;
    for (size_t i = 0; i < s->count; i++) squares += pow(log(s->ratios[i]) - mean, 2);
    const double error = sqrt(squares / (count - 1) / count);
    return mean > tl_student_quantile(chance, s->count - 1) * error;
}

bool tl_sequence_leans(const tl_sequence *s, tl_separation separation, double threshold,
                       double chance) {
    if (is_separated(separation, threshold)) return true;
    const tl_interval ratio = tl_sequence_ratio(s, chance);
    return ratio.median >= 1 + threshold && (ratio.low > 1 || is_above_one(s, chance));
}

bool tl_only_head_stalls(const tl_sequence *s, double threshold, size_t undecided) {
    const size_t stalls = LEAST_STALLS + (size_t)log2((double)undecided);
    return s->count >= stalls &&
           s->head[s->count - stalls] >= STALL * (1 + threshold) * s->base[s->count - 1];
}
