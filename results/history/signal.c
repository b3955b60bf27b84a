#include "results/history/signal.h"

#include "results/history/shifts.h"
#include "results/stats/stats.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 5, OUTLIER_NOISES = 3 };

/* Gaps above three times their upper quartile, or 3.45 standard deviations, are not noise. */
static const double USUAL_GAP_IN_QUARTILES = 3;
/* A coarse clock hides up to this share of a tick in noise; so many changes would mean a whole
 * tick. */
static const double NOISE_OF_A_TICK = 0.4, CHANGES_OF_A_NOISY_CLOCK = 10;
static const double LEAST_NOISE = 1e-4; /* As a share of the largest gap. */
/* A series may expect this many bursts of outliers that are taken for a level. */
static const double TOLERATED_BURSTS = 0.005;

double tl_signal_median(const tl_signal *signal, size_t begin, size_t end) {
    const size_t count = end - begin;
    memcpy(signal->scratch, signal->at + begin, count * sizeof *signal->at);
    return tl_median(signal->scratch, count);
}

double tl_signal_noise_near(const tl_signal *signal, size_t begin, size_t end) {
    enum { FEWEST_GAPS = 20 };
    const size_t all = signal->count - 1, own = end - begin - 1;
    const size_t count = own > FEWEST_GAPS ? own : FEWEST_GAPS;
    if (all <= FEWEST_GAPS) return 1;
    const size_t margin = (count - own) / 2, centred = begin > margin ? begin - margin : 0;
    const size_t first = centred + count > all ? all - count : centred;
    memcpy(signal->scratch, signal->gaps + first, count * sizeof *signal->gaps);

    return tl_select(signal->scratch, count, count / 2) / TL_MEDIAN_GAP / signal->noise;
}

/* From the differences of neighbours, which steps and drift hardly touch. */
static double estimate_noise(const tl_signal *s) {
    const size_t count = s->count - 1;
    double smallest = INFINITY, largest = 0, squares = 0, kept = 0, unequal = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = fabs(s->at[i + 1] - s->at[i]);
        s->gaps[i] = gap;
        if (gap == 0) continue;
        smallest = fmin(smallest, gap);
        largest = fmax(largest, gap);
        unequal++;
    }
    if (!unequal) return 1;
    memcpy(s->scratch, s->gaps, count * sizeof *s->gaps);
    const double usual = USUAL_GAP_IN_QUARTILES * tl_select(s->scratch, count, (count - 1) * 3 / 4);
    for (size_t i = 0; i < count; i++) {
        if (s->gaps[i] > usual) continue;
        squares += pow(s->gaps[i] / largest, 2);
        kept++;
    }
    /* The more often a coarse clock ticks over, the more noise it hides. */
    const double of_rounding =
        smallest * fmin(NOISE_OF_A_TICK, pow(unequal / CHANGES_OF_A_NOISY_CLOCK, 2));
    return fmax(fmax(largest * sqrt(squares / kept / 2), of_rounding), largest * LEAST_NOISE);
}

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

/* The least and the greatest of the first four cannot be it, which leaves three. */
static double median_of_five(const double *v) {
    const double a = greater(lesser(v[0], v[1]), lesser(v[2], v[3])),
                 b = lesser(greater(v[0], v[1]), greater(v[2], v[3]));
    return greater(lesser(a, b), lesser(greater(a, b), v[4]));
}

/* The start of the window of that width which is centred on a point, or as near as the ends allow.
 */
static size_t window_around(const tl_signal *s, size_t point, size_t width) {
    const size_t centred = point < width / 2 ? 0 : point - width / 2;
    return centred + width > s->count ? s->count - width : centred;
}

static bool is_far(const tl_signal *s, double value, double level) {
    return fabs(value - level) > OUTLIER_NOISES * s->noise;
}

static void find_medians_of_five(const tl_signal *s, double *medians) {
    for (size_t i = 0; i < s->count; i++)
        medians[i] = median_of_five(s->at + window_around(s, i, WINDOW));
}

static void replace_outliers(const tl_signal *s, const double *medians) {
    for (size_t i = 0; i < s->count; i++)
        if (is_far(s, s->at[i], medians[i])) s->at[i] = medians[i];
}

/* The share of the points that are lone outliers, on the side that has more. One says nothing. */
static double outlier_share(const tl_signal *s, const double *medians) {
    size_t above = 0, below = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (!is_far(s, s->at[i], medians[i])) continue;
        above += s->at[i] > medians[i];
        below += s->at[i] < medians[i];
    }
    return fmax(0, (double)(above > below ? above : below) - 1) / (double)s->count;
}

/* The narrowest window in which outliers are unlikely ever to be the majority. */
static size_t window_for(const tl_signal *s, double share) {
    size_t burst = WINDOW / 2;
    for (; burst < TL_LONGEST_BURST && 2 * burst + 3 <= s->count; burst++) {
        /* A burst begins with an outlier, and has `burst` more among the next 2 * burst points. */
        double expected = (double)s->count * share;
        for (size_t i = 1; i <= burst; i++) expected *= share * (double)(burst + i) / (double)i;
        if (expected <= TOLERATED_BURSTS) break;
    }
    return 2 * burst + 1;
}

static void find_wide_medians(const tl_signal *s, size_t width, double *medians) {
    for (size_t i = 0; i < s->count; i++) {
        const size_t begin = window_around(s, i, width), last = begin + width - 1;
        const bool is_plain = begin < i && i < last && !is_far(s, s->at[i], s->at[begin]) &&
                              !is_far(s, s->at[i], s->at[last]);
        if (!is_plain) medians[i] = tl_signal_median(s, begin, begin + width);
    }
}

/* Where outliers are common, chance puts several in a row, and only a wider window sees past them.
 */
static void remove_outliers(tl_signal *s, double *medians) {
    find_medians_of_five(s, medians);
    s->outlier_share = outlier_share(s, medians);
    const size_t width = window_for(s, s->outlier_share);
    if (width > WINDOW) find_wide_medians(s, width, medians);
    replace_outliers(s, medians);
    find_medians_of_five(s, medians);
    replace_outliers(s, medians);
}

/* Quartered, no difference of two values overflows. */
static double scaled(const tl_signal *s, double value) {
    return s->is_logarithmic ? log(value) : value / 4;
}

double tl_signal_misfit(const tl_signal *signal, double value, double level) {
    const double noises = fabs(scaled(signal, value) - scaled(signal, level)) / signal->noise;
    return pow(fmin(noises, OUTLIER_NOISES), 2);
}

bool tl_signal_make(const double *values, size_t count, tl_signal *signal) {
    enum { ARRAYS = 6 };
    assert(count >= WINDOW);
    const size_t room = count + 1;
    double *all = calloc(ARRAYS * room, sizeof *all);
    if (!all) return false;
    tl_signal s = {.count = count,
                   .at = all,
                   .sums = all + room,
                   .squares = all + 2 * room,
                   .moments = all + 3 * room,
                   .gaps = all + 4 * room,
                   .scratch = all + 5 * room,
                   .is_logarithmic = true};
    for (size_t i = 0; i < count; i++) s.is_logarithmic &= values[i] > 0;
    for (size_t i = 0; i < count; i++) s.at[i] = scaled(&s, values[i]);
    s.noise = estimate_noise(&s);
    remove_outliers(&s, s.sums); /* The sums are not yet in use. */
    s.origin = tl_signal_median(&s, 0, count);
    s.sums[0] = 0;
    for (size_t i = 0; i < count; i++) {
        const double y = (s.at[i] - s.origin) / s.noise;
        s.at[i] = y;
        s.sums[i + 1] = s.sums[i] + y;
        s.squares[i + 1] = s.squares[i] + y * y;
        s.moments[i + 1] = s.moments[i] + (double)i * y;
    }
    *signal = s;
    return true;
}

void tl_signal_free(tl_signal *signal) { free(signal->at); }

double tl_signal_value(const tl_signal *signal, double level) {
    const double place = signal->origin + level * signal->noise;
    return signal->is_logarithmic ? exp(place) : place * 4;
}
