#include "results/compare/growth.h"
#include <assert.h>

/* The chance, at one look, of naming any function that did not grow. */
static const double RISK = 0.002;

/* Few pairs say little of their own spread. So a function's time is taken to vary by this share
 * between processes, with the weight of so many pairs. */
static const double USUAL_SPREAD = 0.05;
enum { USUAL_PAIRS = 8 };

/* The samples fall on a function as in a binomial draw. */
static double counting_variance(tl_sampled sampled) {
    return sampled.whole > 0 ? sampled.squares * fmax(1 - sampled.seconds / sampled.whole, 0) : 0;
}

void tl_growth_add(tl_growth *growth, tl_sampled base, tl_sampled head) {
    const double difference = head.seconds - base.seconds;
    growth->base += base.seconds;
    growth->head += head.seconds;
    growth->squares += difference * difference;
    growth->counting += counting_variance(base) + counting_variance(head);
}

double tl_growth_reach(size_t pairs, size_t functions) {
    assert(pairs > 0);
    return tl_student_quantile(RISK / fmax((double)functions, 1), pairs - 1 + USUAL_PAIRS);
}

tl_interval tl_growth_interval(const tl_growth *growth, size_t pairs, double reach) {
    assert(pairs > 0);
    const double count = (double)pairs;
    const double mean = (growth->head - growth->base) / count;
    const double counting = growth->counting / count;
    const double spread = USUAL_SPREAD * hypot(growth->base, growth->head) / count;
    const double seen = fmax(growth->squares - count * mean * mean, 0);
    const double assumed = USUAL_PAIRS * (counting + spread * spread);
    const double variance = fmax((seen + assumed) / (count - 1 + USUAL_PAIRS), counting);
    const double margin = reach * sqrt(variance / count);
    return (tl_interval){mean, mean - margin, mean + margin};
}
