/* What hyperfine's --export-json writes. It has no date and no machine. */
#include "results/base/text.h"
#include "results/import/benchmarks.h"

static void check_exits(json_object *codes, tl_benchmark *benchmark) {
    size_t failures = 0;
    for (size_t i = 0; i < tl_json_length(codes); i++)
        failures += tl_json_number(json_object_array_get_idx(codes, i)) != 0; /* Null: a signal. */
    if (!failures) return;
    benchmark->status = TL_STATUS_FAILED;
    tl_text_set(&benchmark->reason, "%zu of its %zu runs did not exit with 0", failures,
                tl_json_length(codes));
}

static bool read_result(json_object *result, tl_benchmarks *all, tl_error *err) {
    const char *command = tl_json_string(result, "command");
    if (!*command) return tl_fail_broken(err, "it has no 'command'");
    tl_benchmark *benchmark = tl_benchmarks_add(all, command, err);
    if (!benchmark) return false;
    benchmark->fresh = true;
    json_object *times = tl_json_member(result, "times");
    for (size_t i = 0; i < tl_json_length(times); i++) {
        const double seconds = tl_json_number(json_object_array_get_idx(times, i));
        if (!isfinite(seconds) || seconds < 0)
            return tl_fail_broken(err, "times[%zu] is not a time", i);
        if (!tl_benchmark_add_sample(benchmark, seconds, err)) return false;
    }
    json_object *parameters = tl_json_member(result, "parameters");
    if (json_object_is_type(parameters, json_type_object)) {
        json_object_object_foreach(parameters, key, value) {
            if (value) tl_json_put_copy(&benchmark->params, key, parameters, key);
        }
    }
    check_exits(tl_json_member(result, "exit_codes"), benchmark);
    return benchmark->count || tl_benchmark_summarise(benchmark, result, err);
}

bool tl_read_hyperfine(json_object *root, const tl_import *import, tl_benchmarks *all,
                       tl_error *err) {
    (void)import;
    json_object *results = tl_json_member(root, "results");
    for (size_t i = 0; i < tl_json_length(results); i++)
        if (!read_result(json_object_array_get_idx(results, i), all, err))
            return tl_fail_within(err, "results[%zu]", i);
    return true;
}
