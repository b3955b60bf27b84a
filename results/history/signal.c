#include "results/history/signal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 5, OUTLIER_NOISES = 3, CLEANING_PASSES = 2 };

/* Quickselect. It reorders the values. */
static double nth_smallest(double *values, size_t count, size_t n) {
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        const double pivot = values[n];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (values[j] > pivot) j--;
            if (i > j) break;
            const double kept = values[i];
            values[i++] = values[j];
            values[j--] = kept;
        }
        if (j < (ptrdiff_t)n) low = i;
        if ((ptrdiff_t)n < i) high = j;
    }
    return values[n];
}

double tl_signal_median(const tl_signal *signal, size_t begin, size_t end) {
    const size_t count = end - begin;
    memcpy(signal->scratch, signal->at + begin, count * sizeof *signal->at);
    const double upper = nth_smallest(signal->scratch, count, count / 2);
    return count % 2 ? upper : (upper + nth_smallest(signal->scratch, count, count / 2 - 1)) / 2;
}

double tl_signal_noise_near(const tl_signal *signal, size_t begin, size_t end) {
    enum { FEWEST_GAPS = 20 };
    const size_t all = signal->count - 1, own = end - begin - 1;
    const size_t count = own > FEWEST_GAPS ? own : FEWEST_GAPS;
    if (all <= FEWEST_GAPS) return 1;
    const size_t margin = (count - own) / 2, centred = begin > margin ? begin - margin : 0;
    const size_t first = centred + count > all ? all - count : centred;
    memcpy(signal->scratch, signal->gaps + first, count * sizeof *signal->gaps);
    /* The median gap between normal variables is 0.954 standard deviations. */
    return nth_smallest(signal->scratch, count, count / 2) / 0.954 / signal->noise;
}

/* From the differences of neighbours, which steps and drift hardly touch. */
static double estimate_noise(const tl_signal *s) {
    const size_t count = s->count - 1;
    double smallest = INFINITY, largest = 0, squares = 0, kept = 0, unequal = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = s->gaps[i] = s->scratch[i] = fabs(s->at[i + 1] - s->at[i]);
        if (gap > 0) smallest = fmin(smallest, gap), unequal++;
        largest = fmax(largest, gap);
    }
    if (!unequal) return 1;
    /* Three times the upper quartile of a normal variable's size is 3.45 standard deviations. */
    const double usual = 3 * nth_smallest(s->scratch, count, (count - 1) * 3 / 4);
    for (size_t i = 0; i < count; i++)
        if (s->scratch[i] <= usual) squares += pow(s->scratch[i] / largest, 2), kept++;
    /* A coarse clock hides the noise, but the more often it ticks over, the more there is. */
    const double of_rounding = smallest * fmin(0.4, unequal * unequal / 100);
    return fmax(fmax(largest * sqrt(squares / kept / 2), of_rounding), largest * 1e-4);
}

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

/* The least and the greatest of the first four cannot be it, which leaves three. */
static double median_of_five(const double *v) {
    const double a = greater(lesser(v[0], v[1]), lesser(v[2], v[3])),
                 b = lesser(greater(v[0], v[1]), greater(v[2], v[3]));
    return greater(lesser(a, b), lesser(greater(a, b), v[4]));
}

static void remove_outliers(const tl_signal *s) {
    double *medians = s->sums;
    for (size_t i = 0; i < s->count; i++) {
        const size_t centred = i < WINDOW / 2 ? 0 : i - WINDOW / 2;
        const size_t begin = centred + WINDOW > s->count ? s->count - WINDOW : centred;
        medians[i] = median_of_five(s->at + begin);
    }
    for (size_t i = 0; i < s->count; i++)
        if (fabs(s->at[i] - medians[i]) > OUTLIER_NOISES * s->noise) s->at[i] = medians[i];
}

bool tl_signal_make(const double *values, size_t count, tl_signal *signal) {
    const size_t room = count + 1;
    double *all = calloc(6 * room, sizeof *all);
    if (!all) return false;
    tl_signal s = {count,          all,
                   all + room,     all + 2 * room,
                   all + 3 * room, all + 4 * room,
                   all + 5 * room, .is_logarithmic = true};
    for (size_t i = 0; i < count; i++) s.is_logarithmic &= values[i] > 0;
    /* Quartered, no difference of two values overflows. */
    for (size_t i = 0; i < count; i++) s.at[i] = s.is_logarithmic ? log(values[i]) : values[i] / 4;
    s.noise = estimate_noise(&s);
    for (int pass = 0; pass < CLEANING_PASSES; pass++) remove_outliers(&s);
    s.origin = tl_signal_median(&s, 0, count);
    s.sums[0] = 0;
    for (size_t i = 0; i < count; i++) {
        const double y = s.at[i] = (s.at[i] - s.origin) / s.noise;
        s.sums[i + 1] = s.sums[i] + y;
        s.squares[i + 1] = s.squares[i] + y * y;
        s.moments[i + 1] = s.moments[i] + (double)i * y;
    }
    *signal = s;
    return true;
}

void tl_signal_free(tl_signal *signal) { free(signal->at); }

double tl_signal_value(const tl_signal *signal, double level) {
    const double scaled = signal->origin + level * signal->noise;
    return signal->is_logarithmic ? exp(scaled) : scaled * 4;
}
