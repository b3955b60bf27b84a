/* Axes with round ends and ticks. */
#ifndef TL_REPORTS_PLOTS_SCALE_H
#define TL_REPORTS_PLOTS_SCALE_H

#include "reports/plots/plot.h"

enum { TL_MOST_TICKS = 12, TL_UPRIGHT_TICKS = 7, TL_LEVEL_TICKS = 6, TL_TICKS_UNDER_ROWS = 5 };

typedef struct tl_range {
    double low, high;
} tl_range;

typedef struct tl_scale {
    tl_range range, with_margins;
    double ticks[TL_MOST_TICKS];
    int tick_count;
} tl_scale;

/* No scale goes beyond this size, and no logarithmic one comes nearer to zero than its inverse. */
#define TL_LARGEST_SHOWN 1e30
#define TL_POSITIVE_RANGE ((tl_range){1 / TL_LARGEST_SHOWN, TL_LARGEST_SHOWN})
#define TL_SIGNED_RANGE ((tl_range){-TL_LARGEST_SHOWN, TL_LARGEST_SHOWN})

/* These return a scale that holds as much of `seen` as can be shown. It may be any two numbers. */
tl_scale tl_logarithmic_scale(tl_range seen, int most_ticks);
tl_scale tl_linear_scale(tl_range seen, int most_ticks);
tl_phrase tl_tick_text(tl_quantity quantity, double value);

/* Returns what is worth showing: a wild interval or value must not squeeze all else into a line. */
tl_range tl_plot_value_range(const tl_plot *plot);

static inline double tl_clamp(double value, tl_range within) {
    return isnan(value) ? within.high : fmax(within.low, fmin(within.high, value));
}

static inline void tl_widen(tl_range *range, double value) {
    *range = (tl_range){fmin(range->low, value), fmax(range->high, value)};
}

#endif
