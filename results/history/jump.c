/* A large jump in the newest values, which are too few to be a level yet. */
#include "results/history/shifts.h"

#include "results/history/signal.h"
#include "results/stats/stats.h"

static const double LEAST_JUMP = 0.095; /* The logarithm of a rise by a tenth. */
/* A jump is not shown if the series' earlier outliers would give it with more than this chance. */
static const double MOST_CHANCE = 0.01;
/* An earlier outlier counts if it went this share of the jump's way. */
static const double SHARE_OF_A_PRECEDENT = 0.5;

enum { LEAST_NOISES = 6, VALUES_OF_THE_LEVEL = 5, MOST_GAPS = 30, FEWEST_PRECEDENTS = 2 };

/* The way from one value to another, free of their scale. */
static double distance(double from, double to) {
    if (from > 0 && to > 0) return log(to) - log(from);
    const double size = fmax(fabs(from), fabs(to));
    return size > 0 ? to / size - from / size : 0;
}

static double noise_before(const double *values, size_t first) {
    double gaps[MOST_GAPS];
    size_t count = 0;
    for (size_t i = first - 1; i > 0 && count < MOST_GAPS; i--)
        gaps[count++] = fabs(distance(values[i - 1], values[i]));
    return tl_median(gaps, count) / TL_MEDIAN_GAP;
}

/* The values are few, so this takes no memory. */
static double median_between(const double *values, size_t begin, size_t end) {
    double median = NAN;
    tl_median_of_copy(values + begin, end - begin, &median);
    return median;
}

/* Whether the series has often gone half as far for one value, and come back. */
static bool is_habit(const double *values, size_t first, size_t length, double jump) {
    size_t outliers = 0;
    for (size_t i = 1; i + 1 < first; i++)
        outliers += distance(values[i - 1], values[i]) / jump >= SHARE_OF_A_PRECEDENT &&
                    distance(values[i + 1], values[i]) / jump >= SHARE_OF_A_PRECEDENT;
    const double chance = pow((double)outliers / (double)first, (double)length);
    return outliers >= FEWEST_PRECEDENTS && chance > MOST_CHANCE;
}

static bool jumps_at(const double *values, size_t count, size_t level, size_t first,
                     tl_shift *shift) {
    const size_t begin = first - level > VALUES_OF_THE_LEVEL ? first - VALUES_OF_THE_LEVEL : level;
    const double before = median_between(values, begin, first);
    const double after = median_between(values, first, count);
    const double jump = distance(before, after);
    if (fabs(jump) < LEAST_JUMP) return false;
    const double least = fmax(LEAST_JUMP, LEAST_NOISES * noise_before(values, first));
    for (size_t i = first; i < count; i++)
        if (distance(before, values[i]) * copysign(1, jump) < least) return false;
    *shift = (tl_shift){first, first, before, after};
    return true;
}

bool tl_find_jump(const double *values, size_t count, size_t level, tl_shift *shift) {
    for (size_t length = TL_LONGEST_BURST; length > 0; length--) {
        if (count < length + TL_SHORTEST_LEVEL || count - length <= level) continue;
        if (jumps_at(values, count, level, count - length, shift))
            return !is_habit(values, shift->first, length, distance(shift->before, shift->after));
    }
    return false;
}
