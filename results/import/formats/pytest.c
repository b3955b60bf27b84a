/* What pytest-benchmark's --benchmark-json and --benchmark-save write. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/names.h"
#include <string.h>

static bool is_whole(json_object *data, double rounds) {
    for (size_t i = 0; i < tl_json_length(data); i++)
        if (!isfinite(tl_json_number(json_object_array_get_idx(data, i)))) return false;
    return tl_json_length(data) && !((double)tl_json_length(data) < rounds);
}

static bool read_times(json_object *stats, const tl_import *import, tl_benchmark *benchmark,
                       tl_error *err) {
    const int64_t iterations = tl_json_int(stats, "iterations");
    if (iterations > 0) benchmark->calls = iterations;
    json_object *data = tl_json_member(stats, "data");
    if (!is_whole(data, tl_json_real(stats, "rounds"))) {
        if (tl_json_length(data))
            tl_import_note(import, "the samples of '%.200s' are incomplete; took their summary",
                           benchmark->name);
        return tl_benchmark_summarise(benchmark, stats, err);
    }
    for (size_t i = 0; i < tl_json_length(data); i++) {
        const double seconds = tl_json_number(json_object_array_get_idx(data, i));
        if (!tl_benchmark_add_sample(benchmark, seconds, err)) return false;
    }
    return true;
}

/* `uses` counts the file's short names, by which version 1 of the store went if it could. */
static bool read_entry(json_object *entry, json_object *uses, const tl_import *import,
                       tl_benchmarks *all, tl_error *err) {
    const char *short_name = tl_json_string(entry, "name");
    const char *test = tl_json_string(entry, "fullname");
    const char *name = *test ? test : short_name;
    if (!*name) return tl_fail_broken(err, "it has no 'name'");
    const bool was_short = *short_name && tl_json_int(uses, short_name) == 1;
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, was_short ? short_name : name, err);
    if (!benchmark) return false;
    tl_json_put_text(&benchmark->params, TL_TEST_PARAM, test);
    json_object *extra = tl_json_object(entry, "extra_info");
    if (extra) {
        json_object_object_foreach(extra, key, value) {
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, key, tl_json_number(value));
        }
    }
    return read_times(tl_json_member(entry, "stats"), import, benchmark, err);
}

static void read_machine(json_object *info, tl_benchmarks *all) {
    static const char *const settings[] = {"system", "release", "python_implementation",
                                           "python_version"};
    json_object *cpu = tl_json_member(info, "cpu");
    const char *name = tl_json_string(cpu, "brand_raw");
    if (!*name) name = tl_json_string(cpu, "brand");
    if (!*name) name = tl_json_string(info, "machine");
    tl_benchmarks_set_machine(all, name, tl_json_real(cpu, "count"));
    tl_json_put_copy(&all->hardware, "architecture", info, "machine");
    tl_json_put_copy(&all->hardware, "threads", cpu, "count");
    for (size_t i = 0; i < TL_COUNT(settings); i++)
        tl_json_put_copy(&all->environment, settings[i], info, settings[i]);
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    json_object *entries = tl_json_member(root, "benchmarks"), *uses = NULL;
    for (size_t i = 0; i < tl_json_length(entries); i++) {
        const char *name = tl_json_string(json_object_array_get_idx(entries, i), "name");
        tl_json_put_real(&uses, name, (double)tl_json_int(uses, name) + 1);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < tl_json_length(entries); i++)
        ok = read_entry(json_object_array_get_idx(entries, i), uses, import, all, err) ||
             tl_fail_within(err, "benchmarks[%zu]", i);
    json_object_put(uses);
    json_object *commit = tl_json_member(root, "commit_info");
    const char *id = tl_json_string(commit, "id");
    if (strcmp(id, "unversioned") != 0 && strcmp(id, "unknown") != 0)
        tl_text_set(&all->commit, "%s", id);
    all->dirty = tl_json_bool(commit, "dirty");
    tl_benchmarks_date(all, tl_json_string(root, "datetime"), import);
    read_machine(tl_json_member(root, "machine_info"), all);
    return ok;
}

const tl_format tl_format_pytest_benchmark = {.name = "pytest-benchmark",
                                              .workload = TL_PYTEST_WORKLOAD,
                                              .list = "benchmarks",
                                              .key = "stats",
                                              .read = read_file};
