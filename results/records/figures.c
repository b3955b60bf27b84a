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

tl_interval tl_speedup(const tl_result *result, const tl_result *baseline) {
    if (!tl_result_is_ranked(result) || !tl_result_is_ranked(baseline)) return TL_NO_INTERVAL;
    return result == baseline ? (tl_interval){1, 1, 1}
                              : tl_ratio(baseline->seconds, result->seconds);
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
