/* The Bencher Metric Format: {benchmark: {measure: {"value": number}}}. It has no units, but those
 * of the built-in measures are known. */
#include "results/import/formats/formats.h"
#include "results/import/names.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>

static const char *unit_of(const char *measure) {
    static const char *const units[][2] = {{"latency", "ns"},
                                           {"throughput", "ops/s"},
                                           {"build[- ]time", "s"},
                                           {"file[- ]size", "bytes"},
                                           {"allocated", "bytes"}};
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (tl_spelt_like(units[i][0], measure)) return units[i][1];
    return "";
}

static bool read_measure(const char *owner, const char *measure, double value, tl_benchmarks *all,
                         tl_error *err) {
    const bool is_latency = tl_spelt_like("latency", measure);
    char *name = tl_text_of("%s%s%s", owner, is_latency ? "" : "/", is_latency ? "" : measure);
    if (!name) return tl_fail_memory(err);
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    free(name);
    if (!benchmark) return false;
    const char *unit = unit_of(measure);
    if (!tl_per_second(unit)) return tl_benchmark_add_value(benchmark, measure, unit, value, err);
    if (!isfinite(value) || value < 0) return tl_fail_broken(err, "its value is no time");
    return tl_benchmark_add_sample(benchmark, value / tl_per_second(unit), err);
}

static bool read_benchmark(const char *name, json_object *measures, tl_benchmarks *all,
                           tl_error *err) {
    if (!*name || !json_object_is_type(measures, json_type_object))
        return tl_fail_broken(err, "'%.200s' is no benchmark with measures", name);
    json_object_object_foreach(measures, measure, metric) {
        if (!read_measure(name, measure, tl_json_real(metric, "value"), all, err))
            return tl_fail_within(err, "'%.200s', '%.60s'", name, measure);
    }
    return true;
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    (void)import;
    json_object_object_foreach(root, name, measures) {
        if (!read_benchmark(name, measures, all, err)) return false;
    }
    return true;
}

static json_object *first_member(json_object *object) {
    if (!json_object_is_type(object, json_type_object)) return NULL;
    const struct lh_entry *first = lh_table_head(json_object_get_object(object));
    return first ? lh_entry_v(first) : NULL;
}

static bool fits(json_object *root) {
    return json_object_object_get_ex(first_member(first_member(root)), "value", NULL);
}

const tl_format tl_format_bencher = {
    .name = "Bencher", .workload = TL_BENCHER_WORKLOAD, .fits = fits, .read = read_file};
