/* Plots across all of a run's cases: rooflines, accuracy against speed, error against size, and the
 * spread of samples. */
#include "reports/panels/family.h"

#include "reports/plots/scale.h"
#include "results/base/array.h"
#include "results/base/json.h"
#include <limits.h>
#include <string.h>

enum { MOST_DOTS = 400, MOST_ROOFLINES = 6, NOISY_CASES = 8, SAMPLES_IN_A_STRIP = 60 };

static const double GIGA = 1e9;

static bool add_dot(tl_plot *plot, const tl_entry *entry, double at, double value) {
    return plot->point_count == MOST_DOTS ||
           tl_add_point(plot, entry, tl_clamp(at, TL_POSITIVE_RANGE),
                        (tl_interval){value, NAN, NAN});
}

static tl_plot *add_scatter(const tl_family *all, tl_quantity quantity, double reference,
                            const char *title, const char *axis) {
    tl_plot *plot = tl_add_plot(all, quantity, reference, "%s", title);
    if (!plot) return NULL;
    plot->form = TL_SCATTER;
    plot->axis = axis;
    return plot;
}

static bool has_roof(const tl_entry *entry) {
    const tl_result *r = entry->result;
    return tl_result_is_ranked(r) && r->flops > 0 && r->bytes > 0 && r->peak > 0 &&
           r->bandwidth > 0;
}

/* An export from elsewhere may not say. */
static size_t threads_of(const tl_entry *entry) {
    return (size_t)fmin(fmax(1, tl_param_number(entry, "threads")), INT_MAX);
}

static bool shares_roof(const tl_run *run, const tl_entry *a, const tl_entry *b) {
    return has_roof(b) && threads_of(a) == threads_of(b) &&
           !strcmp(run->backends[a->backend].device, run->backends[b->backend].device);
}

/* In GFLOP/s. Caches and dtypes give a device several limits: the highest and lowest are drawn. */
static bool add_roof(tl_plot *plot, tl_range shown, double bandwidth, double peak) {
    const double ridge = tl_clamp(peak / bandwidth, shown),
                 bottom =
                     tl_logarithmic_scale(tl_plot_value_range(plot), TL_UPRIGHT_TICKS).range.low;
    const double start = tl_clamp(bottom / bandwidth, (tl_range){shown.low, ridge});
    return (ridge == start ||
            tl_add_guide(plot, (tl_guide){start, start * bandwidth, ridge, ridge * bandwidth})) &&
           (ridge == shown.high || tl_add_guide(plot, (tl_guide){ridge, peak, shown.high, peak}));
}

static bool add_roofline(const tl_family *all, const tl_entry *first) {
    const tl_run *run = all->cases->run;
    const tl_phrase title = tl_phrase_of(
        "GFLOP/s on %s, %s", tl_phrase_start(run->backends[first->backend].device, 48).text,
        tl_format_count(threads_of(first), "thread").text);
    tl_plot *plot = add_scatter(all, TL_NUMBER, NAN, title.text, "operations for each byte");
    tl_range bandwidth = {INFINITY, 0}, peak = bandwidth, places = bandwidth;
    for (const tl_entry *e = first; plot && e < all->cases->entries + all->cases->count; e++) {
        if (!shares_roof(run, first, e) || plot->point_count == MOST_DOTS) continue;
        const tl_result *r = e->result;
        if (!add_dot(plot, e, r->flops / r->bytes, r->flops / r->seconds.median / GIGA))
            return false;
        tl_widen(&places, tl_clamp(r->flops / r->bytes, TL_POSITIVE_RANGE));
        tl_widen(&bandwidth, tl_clamp(r->bandwidth / GIGA, TL_POSITIVE_RANGE));
        tl_widen(&peak, tl_clamp(r->peak / GIGA, TL_POSITIVE_RANGE));
    }
    if (!plot) return false;
    const tl_range shown = tl_logarithmic_scale(places, TL_LEVEL_TICKS).range;
    return add_roof(plot, shown, bandwidth.high, peak.high) &&
           add_roof(plot, shown, bandwidth.low, peak.low);
}

static bool add_rooflines(const tl_family *all) {
    const tl_entry *firsts[MOST_ROOFLINES];
    size_t count = 0;
    for (const tl_entry *e = all->cases->entries;
         e < all->cases->entries + all->cases->count && count < MOST_ROOFLINES; e++) {
        bool is_new = has_roof(e);
        for (size_t i = 0; i < count; i++) is_new &= !shares_roof(all->cases->run, firsts[i], e);
        if (!is_new) continue;
        if ((!count &&
             !tl_add_insight(all->panels, "Roofline",
                             "the lines are the highest and the lowest measured limits")) ||
            !add_roofline(all, e))
            return false;
        firsts[count++] = e;
    }
    return true;
}

static bool add_accuracy_against_speed(const tl_family *all) {
    const tl_cases *cases = all->cases;
    tl_plot *plot = NULL;
    for (size_t start = 0, end = 0; start < cases->count; start = end) {
        tl_range times = {INFINITY, 0};
        for (; end < cases->count && cases->entries[end].first == cases->entries[start].first;
             end++)
            if (tl_result_is_ranked(cases->entries[end].result))
                tl_widen(&times, tl_result_with_launches(cases->entries[end].result).median);
        for (const tl_entry *e = cases->entries + start;
             times.low < times.high && e < cases->entries + end; e++) {
            const tl_figure worst = tl_worst_figure(e->result);
            if (!tl_result_is_ranked(e->result) || !(worst.tolerance > 0)) continue;
            if (!plot && tl_add_insight(all->panels, "Accuracy against speed",
                                        "down and to the left is better"))
                plot = add_scatter(all, TL_ERROR, 1, "Error over its tolerance",
                                   "time over that of the case's fastest");
            if (!plot) return false;
            if (!add_dot(plot, e, tl_result_with_launches(e->result).median / times.low,
                         worst.value / worst.tolerance))
                return false;
        }
    }
    return true;
}

/* Each format is named once, at its best dot. */
static bool name_dot(tl_plot *plot, const char *format, double bits, double sqnr) {
    const tl_mark named = {tl_clamp(bits, TL_POSITIVE_RANGE), tl_phrase_start(format, 24),
                           tl_clamp(sqnr, TL_SIGNED_RANGE)};
    for (tl_mark *mark = plot->marks; mark < plot->marks + plot->mark_count; mark++) {
        if (strcmp(mark->name.text, named.name.text) != 0) continue;
        if (sqnr > mark->value) *mark = named;
        return true;
    }
    tl_mark *mark = tl_append(&plot->marks, &plot->mark_count, sizeof *mark);
    if (mark) *mark = named;
    return mark;
}

static bool add_error_against_size(const tl_family *all) {
    tl_plot *plot = NULL;
    for (const tl_entry *e = all->cases->entries; e < all->cases->entries + all->cases->count;
         e++) {
        const double bits = tl_json_real(e->result->numerics, TL_FIGURE_BITS_PER_WEIGHT),
                     sqnr = tl_json_real(e->result->numerics, TL_FIGURE_SQNR_DB);
        if (e->result->status != TL_STATUS_OK || !(bits > 0) || !isfinite(sqnr)) continue;
        if (!plot && tl_add_insight(all->panels, "Error against size",
                                    "higher is less error; a format is named at its best dot"))
            plot = add_scatter(all, TL_NUMBER, NAN, "Signal over quantization noise, in dB",
                               "bits per weight");
        if (!plot) return false;
        plot->linear = true;
        plot->linear_places = true;
        if (plot->point_count == MOST_DOTS) break;
        if (!add_dot(plot, e, bits, sqnr) ||
            !name_dot(plot, tl_param_text(e, "format"), bits, sqnr))
            return false;
    }
    return true;
}

static size_t count_samples(const tl_result *result) {
    size_t count = 0;
    for (size_t i = 0; tl_result_is_ranked(result) && i < result->round_count; i++)
        count += result->rounds[i].hot_count;
    return count;
}

/* Evenly chosen samples, as shares of the median. Those beyond twice it sit at that edge. */
static bool add_strip(tl_plot *plot, const tl_entry *entry) {
    const tl_result *result = entry->result;
    const size_t stride = count_samples(result) / SAMPLES_IN_A_STRIP + 1;
    const tl_entry unnamed = {.backend = entry->backend};
    const double row = tl_row_for(plot, result->case_name);
    size_t seen = 0;
    for (size_t r = 0; r < result->round_count; r++) {
        const tl_round *round = &result->rounds[r];
        for (size_t i = 0; i < round->hot_count; i++, seen++) {
            if (seen % stride) continue;
            const double share = fmin(2, round->hot[i] / result->seconds.median);
            if (!tl_add_point(plot, &unnamed, row, (tl_interval){share, NAN, NAN})) return false;
        }
    }
    return true;
}

static double spread_of(const tl_entry *entry) {
    const tl_result *result = entry->result;
    if (count_samples(result) < 2) return 0;
    tl_range seen = {INFINITY, 0};
    for (const tl_round *round = result->rounds; round < result->rounds + result->round_count;
         round++)
        for (size_t i = 0; i < round->hot_count; i++) tl_widen(&seen, round->hot[i]);
    return isnan(result->seconds.low) ? seen.high / seen.low
                                      : result->seconds.high / result->seconds.low;
}

static bool add_distributions(const tl_family *all) {
    const tl_entry *entries = all->cases->entries, *end = entries + all->cases->count;
    const tl_result *shown[NOISY_CASES] = {0};
    tl_plot *plot = NULL;
    for (size_t count = 0; count < NOISY_CASES; count++) {
        double widest = 0;
        for (const tl_entry *e = entries; e < end; e++) {
            double spread = spread_of(e);
            for (size_t i = 0; i < count; i++) spread = shown[i] == e->first ? 0 : spread;
            if (!(spread > widest)) continue;
            widest = spread;
            shown[count] = e->first;
        }
        if (!widest) break;
        if (!plot && tl_add_insight(all->panels, "Sample distributions",
                                    "the cases with the widest intervals"))
            plot = tl_add_plot(all, TL_FRACTION, 1, "Each sample's time over the median");
        if (!plot) return false;
        plot->form = TL_STRIPS;
        plot->linear = true;
        for (const tl_entry *e = entries; e < end; e++)
            if (e->first == shown[count] && count_samples(e->result) && !add_strip(plot, e))
                return false;
    }
    return true;
}

bool tl_add_insights(const tl_cases *cases, tl_panels *panels) {
    const tl_family all = {.cases = cases, .panels = panels};
    return add_rooflines(&all) && add_accuracy_against_speed(&all) &&
           add_error_against_size(&all) && add_distributions(&all);
}
