/* Windows of every scale propose cuts. The weakest are dropped until each cut is significant
 * between its neighbours. Cuts that lead one way become a drift if a ramp fits them better. */
#include "results/history/shifts.h"

#include "results/history/signal.h"
#include <math.h>
#include <stdlib.h>

enum { SMALLEST_WINDOW = 12, PROPOSING_GAIN = 8, SHORTEST_DRIFT = 10, RAMP_ADVANTAGE = 8 };
enum { MOST_RAMP_PASSES = 4, INFLATION_PASSES = 2 };

/* A stretch with this many times the series' noise is noisy, and its variance is taken to be this
 * many times what its gaps show. */
static const double NOISY = 1.7, VARIANCE_WHERE_NOISY = 1.5;
/* The mean of a few points has the long tail of real timings. A cut of this weight must show twice
 * as much. */
static const double DOUBTED_WEIGHT = 4;
/* A cut that moves the median by less than this share of the mean's move is a cluster of outliers.
 */
static const double LEAST_MEDIAN_SHARE = 0.4;
/* More cuts than this are a curve if less than this share of their rise comes at the cuts. */
static const double MOST_STEPS = 5, MOST_RISE_AT_CUTS = 0.4;
static const double CLEAR_MISFIT = 4;       /* That of one value which is two noises off. */
static const double MOST_CORRELATION = 0.6; /* Between neighbours. */
/* A change must pass the largest z-score that noise gives by this margin. A series of this few
 * points must show twice as much, since its noise is poorly known. */
static const double SCORE_MARGIN = 0.8, FEW_POINTS = 12;

typedef struct finder {
    tl_signal signal;
    size_t *cuts; /* They begin with 0 and end with the length of the series. */
    size_t cut_count;
    double *strengths;
    double needed;    /* The squared z-score of a change. */
    double inflation; /* Of a mean's variance, where neighbouring points move together. */
    tl_shift *shifts;
    size_t shift_count;
} finder;

static double cut_weight(size_t begin, size_t cut, size_t end) {
    return (double)(cut - begin) * (double)(end - cut) / (double)(end - begin);
}

/* The cut that takes most off the scatter, or 0 if there is no room for one. */
static size_t best_cut(const tl_signal *s, size_t begin, size_t end, double *gain) {
    const double mean = tl_signal_mean(s, begin, end);
    const double count = (double)(end - begin);
    double square = -1, weight = count; /* The best gain is kept as a fraction, to save dividing. */
    double left = TL_SHORTEST_LEVEL;
    size_t best = 0;
    for (size_t cut = begin + TL_SHORTEST_LEVEL; cut + TL_SHORTEST_LEVEL <= end; cut++) {
        const double excess = s->sums[cut] - s->sums[begin] - mean * left,
                     own_weight = left * (count - left);
        if (excess * excess * weight > square * own_weight) {
            square = excess * excess;
            weight = own_weight;
            best = cut;
        }
        left++;
    }
    *gain = square * count / weight;
    return best;
}

static void propose_cuts(finder *f) {
    const size_t count = f->signal.count;
    double *proposed = f->strengths, gain;
    for (size_t window = SMALLEST_WINDOW; window / 2 <= count; window *= 2)
        for (size_t begin = 0; begin == 0 || begin + window / 2 < count; begin += window / 2) {
            const size_t end = begin + window < count ? begin + window : count;
            const size_t cut = best_cut(&f->signal, begin, end, &gain);
            if (gain > PROPOSING_GAIN) proposed[cut] = 1;
        }
    for (size_t i = 0; i <= count; i++)
        if (i == 0 || i == count || proposed[i]) f->cuts[f->cut_count++] = i;
}

/* The stretch's own variance where it is long, and that of the series where it is short. */
static double local_variance(const tl_signal *s, size_t begin, size_t end) {
    enum { PRIOR_POINTS = 12 };
    return (tl_signal_scatter(s, begin, end) + PRIOR_POINTS) /
           ((double)(end - begin - 1) + PRIOR_POINTS);
}

/* Of a stretch's mean. Where the machine was much noisier than usual, most points were taken for
 * outliers and smoothed, so their scatter tells too little. */
static double variance_of_mean(const tl_signal *s, size_t begin, size_t end) {
    const double noise = tl_signal_noise_near(s, begin, end);
    const double least = noise > NOISY ? VARIANCE_WHERE_NOISY * noise * noise : 0;
    return fmax(local_variance(s, begin, end), least) / (double)(end - begin);
}

/* Moves a cut to its best place between its neighbours, and gives its squared z-score there. */
static double settle_cut(const finder *f, size_t i) {
    const tl_signal *s = &f->signal;
    const size_t begin = f->cuts[i - 1], end = f->cuts[i + 1];
    double gain;
    const size_t cut = best_cut(s, begin, end, &gain);
    if (!cut) return 0;
    f->cuts[i] = cut;
    const double variance = local_variance(s, begin, cut) / (double)(cut - begin) +
                            local_variance(s, cut, end) / (double)(end - cut);
    const double of_means = tl_signal_mean(s, cut, end) - tl_signal_mean(s, begin, cut);
    const double doubt = 1 + DOUBTED_WEIGHT / cut_weight(begin, cut, end);
    const double strength = of_means * of_means / (variance * f->inflation * doubt);
    if (strength < f->needed) return strength;
    const double of_medians = tl_signal_median(s, cut, end) - tl_signal_median(s, begin, cut);
    if (!(of_medians / of_means > LEAST_MEDIAN_SHARE)) return f->needed / 2;
    return strength * variance / (variance_of_mean(s, begin, cut) + variance_of_mean(s, cut, end));
}

static void drop_weak_cuts(finder *f) {
    for (size_t before = 0; before != f->cut_count;) {
        before = f->cut_count;
        double *strengths = f->strengths;
        strengths[0] = INFINITY;
        strengths[before - 1] = INFINITY;
        for (size_t i = 1; i + 1 < before; i++) strengths[i] = settle_cut(f, i);
        f->cut_count = 1;
        for (size_t i = 1; i < before; i++) {
            if (strengths[i] < f->needed &&
                strengths[i] <= fmin(strengths[i - 1], strengths[i + 1]))
                i++; /* Its neighbour is judged anew without it. */
            f->cuts[f->cut_count++] = f->cuts[i];
        }
    }
}

/* From the correlation of neighbouring residuals, less what chance would give. */
static double measure_inflation(const finder *f) {
    const tl_signal *s = &f->signal;
    double products = 0, squares = 1;
    for (size_t k = 1; k < f->cut_count; k++) {
        const double mean = tl_signal_mean(s, f->cuts[k - 1], f->cuts[k]);
        squares += tl_signal_scatter(s, f->cuts[k - 1], f->cuts[k]);
        for (size_t i = f->cuts[k - 1] + 1; i < f->cuts[k]; i++)
            products += (s->at[i] - mean) * (s->at[i - 1] - mean);
    }
    const double correlation =
        fmin(MOST_CORRELATION, fmax(0, products / squares - 1 / sqrt((double)s->count)));
    return (1 + correlation) / (1 - correlation);
}

/* Level up to point `from`, straight from there to point `to`, and level again. */
typedef struct ramp {
    size_t from, to;
    double before, after, scatter;
} ramp;

/* A stretch, and the ramp that fits it best so far. */
typedef struct fitting {
    const tl_signal *s;
    size_t end;
    double count, mean, scatter;
    ramp best;
} fitting;

static inline void try_ramp(fitting *f, size_t from, size_t to) {
    const tl_signal *s = f->s;
    const double width = (double)(to - from), rest = (double)(f->end - to), slope = 1 / width;
    const double x = (width - 1) / 2 + rest, xx = (width - 1) * (2 - slope) * (1.0 / 6) + rest;
    const double xy =
        (s->moments[to] - s->moments[from] - (double)from * (s->sums[to] - s->sums[from])) * slope +
        s->sums[f->end] - s->sums[to];
    const double together = xy - x * f->mean, spread = xx * f->count - x * x;
    if (together * together * f->count <= (f->scatter - f->best.scatter) * spread) return;
    const double rise = together * f->count / spread, before = f->mean - rise * x / f->count;
    f->best = (ramp){from, to, before, before + rise, f->scatter - rise * together};
}

static ramp best_ramp(const tl_signal *s, size_t begin, size_t end) {
    const double mean = tl_signal_mean(s, begin, end), scatter = tl_signal_scatter(s, begin, end);
    fitting f = {s,    end,     (double)(end - begin),
                 mean, scatter, {begin, end - 1, mean, mean, scatter}};
    for (int pass = 0; pass < MOST_RAMP_PASSES; pass++) {
        const size_t last_to = f.best.to;
        for (size_t from = begin; from < last_to; from++) try_ramp(&f, from, last_to);
        for (size_t to = f.best.from + 1; to < end; to++) try_ramp(&f, f.best.from, to);
        if (f.best.to == last_to) break; /* Another pass would repeat this one. */
    }
    return f.best;
}

static void add_shift(finder *f, size_t first, size_t last, double before, double after) {
    f->shifts[f->shift_count++] = (tl_shift){first, last, tl_signal_value(&f->signal, before),
                                             tl_signal_value(&f->signal, after)};
}

static double rise_at(const finder *f, size_t i) {
    return tl_signal_mean(&f->signal, f->cuts[i], f->cuts[i + 1]) -
           tl_signal_mean(&f->signal, f->cuts[i - 1], f->cuts[i]);
}

/* Whether many cuts follow a curve, so that most of the rise comes between them. */
static bool is_curve(const finder *f, size_t first, size_t after_last) {
    double rise = 0, at_cuts = 0;
    for (size_t i = first; i < after_last; i++) {
        rise += rise_at(f, i);
        at_cuts += f->signal.at[f->cuts[i]] - f->signal.at[f->cuts[i] - 1];
    }
    return (double)(after_last - first) > MOST_STEPS && at_cuts / rise < MOST_RISE_AT_CUTS;
}

static bool add_drift(finder *f, size_t first, size_t after_last) {
    const tl_signal *s = &f->signal;
    const size_t begin = f->cuts[first - 1], end = f->cuts[after_last];
    double of_steps = 0;
    for (size_t i = first; i <= after_last; i++)
        of_steps += tl_signal_scatter(s, f->cuts[i - 1], f->cuts[i]);
    const double variance = fmax(1, of_steps / (double)(end - begin));
    const double allowance = (double)(after_last - first - 1) * f->needed - RAMP_ADVANTAGE;
    const ramp best = best_ramp(s, begin, end);
    if (best.to - best.from >= SHORTEST_DRIFT && best.scatter <= of_steps + allowance * variance)
        add_shift(f, best.from + 1, best.to, best.before, best.after);
    else if (is_curve(f, first, after_last))
        add_shift(f, f->cuts[first], f->cuts[after_last - 1],
                  tl_signal_median(s, begin, f->cuts[first]),
                  tl_signal_median(s, f->cuts[after_last - 1], end));
    else
        return false;
    return true;
}

/* Cuts that all lead one way are one drift, or else the largest is a step. */
static void explain_cuts(finder *f, size_t first, size_t after_last, int depth) {
    enum { MOST_DEPTH = 16 };
    if (first == after_last || (depth < MOST_DEPTH && add_drift(f, first, after_last))) return;
    size_t step = (first + after_last) / 2;
    for (size_t i = first; depth < MOST_DEPTH && i < after_last; i++)
        if (fabs(rise_at(f, i)) > fabs(rise_at(f, step))) step = i;
    const size_t *cut = &f->cuts[step];
    explain_cuts(f, first, step, depth + 1);
    add_shift(f, *cut, *cut, tl_signal_median(&f->signal, cut[-1], *cut),
              tl_signal_median(&f->signal, *cut, cut[1]));
    explain_cuts(f, step + 1, after_last, depth + 1);
}

/* Outliers beside a step tip the medians that replaced them, which moves it. So the values as they
 * were place it, if they clearly put it elsewhere. */
static void place_step(const finder *f, const double *values, size_t index) {
    tl_shift *step = &f->shifts[index];
    size_t begin = index ? step[-1].last + 1 : 1;
    size_t end = index + 1 < f->shift_count ? step[1].first : f->signal.count;
    if (step->first > begin + TL_LONGEST_BURST) begin = step->first - TL_LONGEST_BURST;
    if (step->first + TL_LONGEST_BURST < end) end = step->first + TL_LONGEST_BURST;
    double misfit = 0, least = INFINITY;
    for (size_t cut = begin; cut < end; cut++) {
        const double claim = cut == step->last ? misfit - CLEAR_MISFIT : misfit;
        if (claim <= least) {
            least = claim;
            step->first = cut;
        }
        misfit += tl_signal_misfit(&f->signal, values[cut], step->before) -
                  tl_signal_misfit(&f->signal, values[cut], step->after);
    }
    step->last = step->first;
}

static void find(finder *f, const double *values) {
    const double count = (double)f->signal.count;
    const double score = sqrt(2 * log(count)) + SCORE_MARGIN;
    f->needed = score * score * (1 + FEW_POINTS / count);
    /* A replaced outlier only repeats its neighbours, yet it counts as a point and lowers the
     * scatter. */
    f->needed /= pow(1 - f->signal.outlier_share, 2);
    f->inflation = 1;
    propose_cuts(f);
    drop_weak_cuts(f);
    for (int pass = 0; pass < INFLATION_PASSES && f->cut_count > 2; pass++) {
        f->inflation = measure_inflation(f);
        drop_weak_cuts(f);
    }
    for (size_t first = 1, end = 1; first + 1 < f->cut_count; first = end) {
        while (end + 1 < f->cut_count && (rise_at(f, end) > 0) == (rise_at(f, first) > 0)) end++;
        explain_cuts(f, first, end, 0);
    }
    for (size_t i = 0; i < f->shift_count; i++)
        if (f->shifts[i].first == f->shifts[i].last) place_step(f, values, i);
}

bool tl_find_shifts(const double *values, size_t count, tl_shift **shifts, size_t *shift_count,
                    tl_error *err) {
    *shifts = NULL;
    *shift_count = 0;
    if (count < TL_FEWEST_JUDGED) return true;
    finder f = {.cuts = calloc(count + 1, sizeof *f.cuts),
                .strengths = calloc(count + 1, sizeof *f.strengths),
                .shifts = malloc(count / 2 * sizeof *f.shifts)};
    const bool ok = f.cuts && f.strengths && f.shifts && tl_signal_make(values, count, &f.signal);
    if (ok) find(&f, values);
    tl_signal_free(&f.signal);
    free(f.cuts);
    free(f.strengths);
    *shifts = f.shifts;
    *shift_count = f.shift_count;
    if (ok) return true;
    free(f.shifts);
    *shifts = NULL;
    return tl_fail_memory(err);
}
