#include "reports/plots/scale.h"

/* ... 0.5, 1, 2, 5, 10 ..., with 1 at step 0. */
static double round_number(int step) {
    static const double leading[] = {1, 2, 5};
    const int decade = (int)floor(step / 3.0);
    return leading[step - 3 * decade] * pow(10, decade);
}

tl_scale tl_logarithmic_scale(tl_range seen, int most_ticks) {
    int first = 3 * (int)floor(log10(seen.low)), last = 3 * (int)ceil(log10(seen.high));
    while (round_number(first + 1) <= seen.low * 1.000001) first++;
    while (round_number(last - 1) >= seen.high / 1.000001) last--;
    if (first >= last) first = last - 1, last++;
    int stride = last - first < most_ticks ? 1 : 3;
    while ((last - first) / stride >= most_ticks) stride += 3;
    tl_scale scale = {.range = {round_number(first), round_number(last)}};
    const double margin = pow(scale.range.high / scale.range.low, 0.04);
    scale.with_margins = (tl_range){scale.range.low / margin, scale.range.high * margin};
    for (int step = first; step <= last; step++)
        if (step % stride == 0) scale.ticks[scale.tick_count++] = round_number(step);
    return scale;
}

tl_scale tl_linear_scale(tl_range seen, int most_ticks) {
    const double least = fmax(fmax(fabs(seen.low), fabs(seen.high)) * 1e-3, 1e-30);
    if (seen.high - seen.low < least) seen = (tl_range){seen.low - least, seen.high + least};
    int step = 3 * (int)floor(log10((seen.high - seen.low) / most_ticks));
    while (ceil(seen.high / round_number(step)) - floor(seen.low / round_number(step)) >=
           most_ticks)
        step++;
    const double spacing = round_number(step), first = floor(seen.low / spacing);
    tl_scale scale = {.range = {first * spacing, ceil(seen.high / spacing) * spacing}};
    const double span = scale.range.high - scale.range.low;
    scale.with_margins = (tl_range){scale.range.low - 0.04 * span, scale.range.high + 0.04 * span};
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
    const tl_range shown = plot->quantity == TL_ERROR
                               ? (tl_range){plot->reference / 1e4, plot->reference * 100}
                               : (tl_range){plot->linear ? -1e30 : 1e-30, 1e30};
    tl_range seen = {plot->reference, plot->reference};
    for (size_t i = 0; i < plot->point_count; i++) {
        const tl_interval value = plot->points[i].value;
        const double median = tl_clamp(value.median, shown);
        const tl_range near = {median / 30, median * 30};
        seen.low = fmin(seen.low, value.low < median ? tl_clamp(value.low, near) : median);
        seen.high = fmax(seen.high, value.high > median ? tl_clamp(value.high, near) : median);
    }
    for (const tl_guide *g = plot->guides; g < plot->guides + plot->guide_count; g++)
        seen.high = fmax(seen.high, tl_clamp(g->to_value, shown));
    return seen;
}
