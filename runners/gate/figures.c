/* Which figures of a trial, other than its time, the gate judges, and by what threshold. */
#include "results/import/meaning.h"
#include "runners/gate/state.h"
#include "runners/trial/external_trial.h"
#include <math.h>
#include <string.h>

static const double LEAST_GROWTH = 1 << 20; /* Bytes. Less is within the loader's own noise. */

static bool count(tl_gate_case *c, const tl_figure_kind *kind, double base, double head,
                  tl_error *err) {
    if (!isfinite(base) || !isfinite(head)) return true;
    tl_gated_figure *figure = tl_evidence_figure(&c->evidence, kind);
    return (figure && tl_gated_figure_add(figure, base, head)) || tl_fail_memory(err);
}

static tl_figure_kind resident_memory(const tl_suite_case *spec, const char *name) {
    return (tl_figure_kind){.name = name,
                            .unit = "bytes",
                            .threshold = spec->settings.memory_threshold,
                            .least_change = LEAST_GROWTH,
                            .is_rough = true};
}

static bool count_memory(tl_gate_case *c, const tl_trial *base, const tl_trial *head,
                         tl_error *err) {
    const tl_figure_kind kind = resident_memory(tl_gate_case_spec(c), TL_MOVED_MEMORY);
    return count(c, &kind, tl_json_real(base->metrics, TL_METRIC_PEAK_BYTES),
                 tl_json_real(head->metrics, TL_METRIC_PEAK_BYTES), err);
}

static double threshold_of_value(const tl_suite_case *spec, const char *name) {
    const tl_figure_threshold *named = tl_suite_case_threshold(spec, name);
    const double own = named ? named->fraction : spec->settings.threshold;
    return spec->as_on_base ? fmin(own, threshold_of_value(spec->as_on_base, name)) : own;
}

static bool count_value(tl_gate_case *c, const tl_trial *base, const tl_trial *head,
                        tl_error *err) {
    const tl_suite_case *spec = tl_gate_case_spec(c);
    const tl_figure_kind kind = {.name = spec->member,
                                 .unit = head->value.unit,
                                 .higher_is_better = head->value.higher_is_better,
                                 .threshold = threshold_of_value(spec, spec->member),
                                 .is_exact = tl_external(spec->workload)->is_exact,
                                 .is_the_case = true};
    return count(c, &kind, base->value.number, head->value.number, err);
}

/* Returns false for a figure that is not judged. More processor time is none of the gate's concern
 * unless the suite says so, since it is the price of more threads. */
static bool find_kind(const tl_suite_case *spec, const char *key, tl_figure_kind *kind) {
    const tl_meaning meaning = tl_meaning_of(key, NULL);
    const tl_figure_threshold *named = tl_suite_case_threshold(spec, meaning.name);
    const bool is_rate = meaning.restates_time && meaning.better == TL_BETTER_HIGHER;
    const bool is_plain = meaning.better != TL_BETTER_UNKNOWN && !meaning.restates_time;
    if (!is_rate && !is_plain && !named) return false;
    *kind = (tl_figure_kind){.name = meaning.name,
                             .unit = "",
                             .higher_is_better = meaning.better == TL_BETTER_HIGHER,
                             .threshold = spec->settings.threshold,
                             .is_rough = meaning.restates_time};
    if (strcasestr(key, "resident") || strcasestr(key, "rss"))
        *kind = resident_memory(spec, meaning.name);
    if (!named) return true;
    kind->threshold = named->fraction;
    kind->higher_is_better |= named->limits_fall;
    return true;
}

/* A figure that base's copy of the suite judges keeps its direction and the stricter threshold. */
static bool find_bound_kind(const tl_suite_case *spec, const char *key, tl_figure_kind *kind) {
    tl_figure_kind on_base;
    const bool is_judged = find_kind(spec, key, kind);
    if (!spec->as_on_base || !find_kind(spec->as_on_base, key, &on_base)) return is_judged;
    if (is_judged) on_base.threshold = fmin(on_base.threshold, kind->threshold);
    *kind = on_base;
    return true;
}

/* A counter may be a total over however many calls the process chose to make, and no file says so.
 * It is one if, since the first run, it has moved less for each call than in all. */
static bool is_total(const tl_gate_case *c, const char *key, const tl_trial *const now[TL_SIDES]) {
    double in_all = 0, for_each = 0;
    for (int side = 0; side < TL_SIDES; side++) {
        const double growth =
            log(tl_json_real(now[side]->metrics, key) / tl_json_real(c->first_metrics[side], key));
        const double more_calls = log((double)now[side]->samples.calls / c->first_calls[side]);
        if (!isfinite(growth + more_calls)) continue;
        in_all += fabs(growth);
        for_each += fabs(growth - more_calls);
    }
    return for_each < in_all;
}

static bool count_reported(tl_gate_case *c, const char *key, const tl_trial *base,
                           const tl_trial *head, tl_error *err) {
    tl_figure_kind kind;
    double before = tl_json_real(base->metrics, key), after = tl_json_real(head->metrics, key);
    if (!isfinite(before) || tl_is_process_metric(key) ||
        !find_bound_kind(tl_gate_case_spec(c), key, &kind))
        return true;
    if (!isfinite(after) && !c->unjudged)
        tl_text_set(&c->unjudged, "head no longer reports %s", kind.name);
    if (!kind.is_rough && is_total(c, key, (const tl_trial *[]){base, head})) {
        before /= (double)base->samples.calls;
        after /= (double)head->samples.calls;
    }
    return count(c, &kind, before, after, err);
}

bool tl_gate_count_figures(tl_gate_case *c, const tl_trial *base, const tl_trial *head,
                           bool with_memory, tl_error *err) {
    if (base->value.is_set && head->value.is_set) return count_value(c, base, head, err);
    if (with_memory && !count_memory(c, base, head, err)) return false;
    if (!tl_gate_case_spec(c)->member || !base->samples.hot_count) return true;
    json_object_iter metric;
    json_object_object_foreachC(base->metrics, metric) {
        if (!count_reported(c, metric.key, base, head, err)) return false;
    }
    return true;
}
