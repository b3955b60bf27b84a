#include "reports/plots/scale.h"
#include <assert.h>

static const double MARGIN = 0.04;       /* At each end, as a share of the scale. */
static const double ROUNDING = 1.000001; /* A value this near to a round number is on it. */
static const double NARROWEST = 1e-3; /* A linear scale's least reach, as a share of its values. */
static const double WIDEST_INTERVAL = 30; /* A bound is shown up to this factor from its value. */
/* Errors are shown from this factor below their tolerance to that one above it. */
static const double BELOW_TOLERANCE = 1e4, ABOVE_TOLERANCE = 100;

/* The loops below end only for a finite range that is in order. */
static tl_range within(tl_range seen, tl_range shown) {
    const double low = tl_clamp(seen.low, shown), high = tl_clamp(seen.high, shown);
    return (tl_range){fmin(low, high), fmax(low, high)};
}

/* ... 0.5, 1, 2, 5, 10 ..., with 1 at step 0. */
static double round_number(int step) {
    static const double leading[] = {1, 2, 5};
    const int decade = (int)floor(step / 3.0);
    return leading[step - 3 * decade] * pow(10, decade);
}

tl_scale tl_logarithmic_scale(tl_range seen, int most_ticks) {
    assert(most_ticks > 2 && most_ticks <= TL_MOST_TICKS);
    seen = within(seen, TL_POSITIVE_RANGE);
    int first = 3 * (int)floor(log10(seen.low)), last = 3 * (int)ceil(log10(seen.high));
    while (round_number(first + 1) <= seen.low * ROUNDING) first++;
    while (round_number(last - 1) >= seen.high / ROUNDING) last--;
    if (first >= last) {
        first = last - 1;
        last++;
    }
    int stride = last - first < most_ticks ? 1 : 3;
    while ((last - first) / stride >= most_ticks) stride += 3;
    tl_scale scale = {.range = {round_number(first), round_number(last)}};
    const double margin = pow(scale.range.high / scale.range.low, MARGIN);
    scale.with_margins = (tl_range){scale.range.low / margin, scale.range.high * margin};
    for (int step = first; step <= last; step++)
        if (step % stride == 0) scale.ticks[scale.tick_count++] = round_number(step);
    return scale;
}

tl_scale tl_linear_scale(tl_range seen, int most_ticks) {
    assert(most_ticks > 2 && most_ticks <= TL_MOST_TICKS);
    seen = within(seen, TL_SIGNED_RANGE);
    const double least =
        fmax(fmax(fabs(seen.low), fabs(seen.high)) * NARROWEST, 1 / TL_LARGEST_SHOWN);
    if (seen.high - seen.low < least) seen = (tl_range){seen.low - least, seen.high + least};
    int step = 3 * (int)floor(log10((seen.high - seen.low) / most_ticks));
    while (ceil(seen.high / round_number(step)) - floor(seen.low / round_number(step)) >=
           most_ticks)
        step++;
    const double spacing = round_number(step), first = floor(seen.low / spacing);
    tl_scale scale = {.range = {first * spacing, ceil(seen.high / spacing) * spacing}};
    const double span = scale.range.high - scale.range.low;
    scale.with_margins =
        (tl_range){scale.range.low - MARGIN * span, scale.range.high + MARGIN * span};
    for (; scale.tick_count <= lround(span / spacing); scale.tick_count++)
        scale.ticks[scale.tick_count] = (first + scale.tick_count) * spacing;
    return scale;
}

tl_phrase tl_tick_text(tl_quantity quantity, double value) {
    switch (quantity) {
    case TL_TIME: return tl_format_round_time(value);
    case TL_BYTES: return tl_format_round_bytes(value);
    case TL_SPEEDUP: return tl_phrase_of("%gx", value);
    case TL_FRACTION: return tl_phrase_of("%g%%", 100 * value);
    default: return tl_phrase_of("%g", value);
    }
}

tl_range tl_plot_value_range(const tl_plot *plot) {
    if (plot->most) return (tl_range){plot->least, plot->most};
    tl_range shown = plot->linear ? TL_SIGNED_RANGE : TL_POSITIVE_RANGE;
    if (plot->quantity == TL_ERROR)
        shown = (tl_range){plot->reference / BELOW_TOLERANCE, plot->reference * ABOVE_TOLERANCE};
    tl_range seen = {plot->reference, plot->reference};
    for (size_t i = 0; i < plot->point_count; i++) {
        const tl_interval value = plot->points[i].value;
        const double median = tl_clamp(value.median, shown);
        const tl_range near = {median / WIDEST_INTERVAL, median * WIDEST_INTERVAL};
        seen.low = fmin(seen.low, value.low < median ? tl_clamp(value.low, near) : median);
        seen.high = fmax(seen.high, value.high > median ? tl_clamp(value.high, near) : median);
    }
    for (const tl_guide *g = plot->guides; g < plot->guides + plot->guide_count; g++)
        seen.high = fmax(seen.high, tl_clamp(g->to_value, shown));
    return seen;
}
