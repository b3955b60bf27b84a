/* What JMH writes with -rf json. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>
#include <string.h>

/* Returns the seconds for one operation, from a unit such as "ns/op" or "ops/ms", or NaN. */
static double seconds_of(double score, const char *unit) {
    const char *period = tl_after(unit, "ops/");
    const char *time = period ? period : unit;
    const double per_second =
        tl_spelt_like("min?(/op)", time) ? 1.0 / 60 : tl_unit_named(time).per_second;
    if (!per_second) return NAN;
    return (period ? 1 / score : score) / per_second;
}

/* The profilers' rates and totals grow with the speed, so only figures for one operation count. */
static void read_figures(json_object *metrics, tl_benchmark *benchmark) {
    if (!metrics) return;
    json_object_object_foreach(metrics, key, metric) {
        const char *unit = tl_json_string(metric, "scoreUnit");
        const char *name = tl_after(key, "\u00b7") ? tl_after(key, "\u00b7") : key;
        if (!tl_spelt_like("*/op", unit) || tl_unit_named(unit).per_second) continue;
        if (strcmp(name, "gc.alloc.rate.norm") == 0) {
            /* The harness's own allocations leave fractions of a byte. */
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, TL_ALLOCATED_BYTES,
                                    round(tl_json_real(metric, "score")));
        } else if (!tl_after(name, "gc.")) {
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, name,
                                    tl_json_real(metric, "score"));
        }
    }
}

/* `rawData` has a list of iterations for each fork. */
static bool read_times(json_object *metric, tl_benchmark *benchmark, tl_error *err) {
    const char *unit = tl_json_string(metric, "scoreUnit");
    if (isnan(seconds_of(1, unit))) return tl_fail_broken(err, "'%.40s' is no unit of time", unit);
    json_object *forks = tl_json_member(metric, "rawData");
    for (size_t i = 0; i < tl_json_length(forks); i++) {
        json_object *scores = tl_json_item(forks, i);
        for (size_t k = 0; k < tl_json_length(scores); k++) {
            const double seconds = seconds_of(tl_json_number(tl_json_item(scores, k)), unit);
            if (!isfinite(seconds) || seconds < 0)
                return tl_fail_broken(err, "rawData[%zu][%zu] is no time", i, k);
            if (!tl_benchmark_add_sample(benchmark, seconds, err)) return false;
        }
    }
    return benchmark->count ||
           tl_benchmark_set_summary(benchmark, "mean",
                                    seconds_of(tl_json_real(metric, "score"), unit), NAN, NAN, err);
}

static int by_text(const void *a, const void *b) {
    return strcmp(json_object_get_string(*(json_object *const *)a),
                  json_object_get_string(*(json_object *const *)b));
}

/* Adds "/key=value" to the name for each parameter, in the order of the keys. */
static void add_parameters(const char **name, json_object *params) {
    if (!params) return;
    json_object *keys = json_object_new_array();
    json_object_iter param;
    json_object_object_foreachC(params, param) {
        json_object_array_add(keys, json_object_new_string(param.key));
    }
    json_object_array_sort(keys, by_text);
    for (size_t i = 0; *name && i < tl_json_length(keys); i++) {
        const char *key = json_object_get_string(tl_json_item(keys, i));
        tl_text_set(name, "%s/%s=%s", *name, key, tl_json_string(params, key));
    }
    json_object_put(keys);
}

static bool read_entry(json_object *entry, tl_benchmarks *all, tl_error *err) {
    const char *method = tl_json_string(entry, "benchmark"), *name = NULL;
    if (!*method) return tl_fail_broken(err, "it has no 'benchmark'");
    tl_text_set(&name, "%s/%s", method, tl_json_string(entry, "mode"));
    add_parameters(&name, tl_json_object(entry, "params"));
    if (!name) return tl_fail_memory(err);
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    free((char *)name);
    if (!benchmark) return false;
    tl_json_put_text(&benchmark->params, TL_TEST_PARAM, method);
    tl_json_put_copy(&all->environment, "library_version", entry, "jmhVersion");
    tl_json_put_copy(&all->environment, "jdk_version", entry, "jdkVersion");
    read_figures(tl_json_object(entry, "secondaryMetrics"), benchmark);
    return read_times(tl_json_member(entry, "primaryMetric"), benchmark, err);
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    (void)import;
    for (size_t i = 0; i < tl_json_length(root); i++)
        if (!read_entry(tl_json_item(root, i), all, err)) return tl_fail_within(err, "[%zu]", i);
    return true;
}

const tl_format tl_format_jmh = {
    .name = "JMH", .workload = "jmh", .list = "", .key = "primaryMetric", .read = read_file};
