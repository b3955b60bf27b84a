#include "results/records/figures.h"

#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

double tl_result_metric(const tl_result *result, const char *name) {
    double *values = calloc(result->round_count + 1, sizeof *values);
    if (!values) return NAN;
    for (size_t i = 0; i < result->round_count; i++)
        values[i] = tl_json_real(result->rounds[i].metrics, name);
    const double median = tl_median(values, result->round_count);
    free(values);
    return median;
}

bool tl_result_is_ranked(const tl_result *result) {
    return result && result->status == TL_STATUS_OK && !result->emulated &&
           result->seconds.median > 0;
}

tl_interval tl_result_with_launches(const tl_result *result) {
    return result->held ? result->launched : result->seconds;
}

bool tl_differ_in_launches(const tl_result *a, const tl_result *b) {
    return a && b && a->held != b->held;
}

tl_interval tl_speedup(const tl_result *result, const tl_result *baseline) {
    if (!tl_result_is_ranked(result) || !tl_result_is_ranked(baseline)) return TL_NO_INTERVAL;
    if (result == baseline) return (tl_interval){1, 1, 1};
    if (tl_differ_in_launches(result, baseline))
        return tl_ratio(tl_result_with_launches(baseline), tl_result_with_launches(result));
    return tl_ratio(baseline->seconds, result->seconds);
}

static const struct {
    tl_caution flag;
    const char *metric, *text;
} cautions[] = {
    {TL_CAUTION_HANDICAP, TL_METRIC_HANDICAP, "a library ran without its best kernels"},
    {TL_CAUTION_THREADS, TL_METRIC_TOO_MANY_THREADS, "there were more threads than CPUs to use"},
    {TL_CAUTION_BUSY, TL_METRIC_BUSY, "the machine was busy"},
    {TL_CAUTION_THROTTLED, TL_METRIC_THROTTLED, "the device was throttled"}};

unsigned tl_result_cautions(const tl_result *result) {
    unsigned flags = 0;
    for (size_t i = 0; result && i < TL_COUNT(cautions); i++) {
        size_t struck = 0;
        for (size_t k = 0; k < result->round_count; k++) {
            const json_object *value =
                tl_json_member(result->rounds[k].metrics, cautions[i].metric);
            if (json_object_get_boolean(value)) struck++; /* Text that is not empty is true. */
        }
        if (struck > 0 && 2 * struck >= result->round_count) flags |= cautions[i].flag;
    }
    return flags;
}

const char *tl_caution_text(tl_caution caution) {
    for (size_t i = 0; i < TL_COUNT(cautions); i++)
        if (cautions[i].flag == caution) return cautions[i].text;
    return "";
}

static double share_of_tolerance(tl_figure figure) {
    if (isnan(figure.value)) return INFINITY;
    return figure.value == 0 ? 0 : figure.value / figure.tolerance;
}

bool tl_figure_is_worse(tl_figure a, tl_figure b) {
    if (!a.name || !b.name) return a.name;
    const bool a_limited = isfinite(a.tolerance), b_limited = isfinite(b.tolerance);
    if (a_limited != b_limited) return a_limited;
    if (!a_limited) return a.value > b.value;
    return share_of_tolerance(a) > share_of_tolerance(b);
}

bool tl_result_is_metric(const tl_result *result) {
    return result->workload && strcmp(result->workload, TL_METRIC_WORKLOAD) == 0;
}

tl_figure tl_worst_figure(const tl_result *result) {
    tl_figure worst = {NULL, NAN, NAN};
    if (!json_object_is_type(result->numerics, json_type_object) || tl_result_is_metric(result))
        return worst;
    json_object_object_foreach(result->numerics, name, value) {
        const double tolerance = tl_json_real(result->tolerances, name);
        const tl_figure figure = {name, tl_json_number(value),
                                  isfinite(tolerance) ? tolerance : NAN};
        if (tl_figure_is_worse(figure, worst)) worst = figure;
    }
    return worst;
}

double tl_limit_fraction(const tl_result *result) {
    const double moving = result->bandwidth > 0 ? result->bytes / result->bandwidth : NAN;
    const double computing = result->peak > 0 ? result->flops / result->peak : NAN;
    const double limit = fmax(moving, computing);
    return tl_result_is_ranked(result) && limit > 0 ? limit / result->seconds.median : NAN;
}
