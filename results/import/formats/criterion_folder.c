/* target/criterion, where each benchmark's folder `new` has its latest samples. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/names.h"

/* `sizes` says how many bytes or elements one call works on. */
static bool read_samples(json_object *root, json_object *sizes, tl_benchmark *benchmark,
                         tl_error *err) {
    json_object *calls = tl_json_member(root, "iters"), *times = tl_json_member(root, "times");
    if (!tl_json_length(times)) return tl_fail_broken(err, "it has no 'times'");
    const double bytes = fmax(tl_json_real(sizes, "Bytes"), tl_json_real(sizes, "BytesDecimal"));
    for (size_t i = 0; i < tl_json_length(times); i++) {
        const double seconds =
            1e-9 * tl_json_number(tl_json_item(times, i)) / tl_json_number(tl_json_item(calls, i));
        if (!isfinite(seconds) || seconds < 0)
            return tl_fail_broken(err, "sample %zu is no time", i + 1);
        if (!tl_benchmark_add_sample(benchmark, seconds, err)) return false;
        tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, "bytes_per_second", bytes / seconds);
        tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, "items_per_second",
                                tl_json_real(sizes, "Elements") / seconds);
    }
    return true;
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    json_object *about;
    if (!tl_read_side_file(import, "benchmark.json", &about, err)) return false;
    const char *name = tl_json_string(about, "full_id");
    tl_benchmark *benchmark = *name ? tl_benchmarks_add(all, name, name, err) : NULL;
    if (!*name) (void)tl_fail_broken(err, "benchmark.json has no 'full_id'");
    if (benchmark) {
        tl_json_put_text(&benchmark->params, TL_TEST_PARAM, name);
        tl_json_put_text(&benchmark->params, TL_HARNESS_PARAM, TL_CRITERION);
    }
    const bool ok =
        benchmark && read_samples(root, tl_json_member(about, "throughput"), benchmark, err);
    json_object_put(about);
    return ok;
}

static bool fits(json_object *root) {
    return tl_json_member(root, "iters") && tl_json_member(root, "times");
}

const tl_format tl_format_criterion_folder = {.name = "criterion",
                                              .workload = TL_CARGO_WORKLOAD,
                                              .fits = fits,
                                              .read = read_file,
                                              .in_folder = "?(*/)new/sample.json",
                                              .is_folder_one_run = true};
