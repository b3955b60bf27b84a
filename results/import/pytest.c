/* What pytest-benchmark's --benchmark-json and --benchmark-save write. */
#include "results/base/text.h"
#include "results/import/benchmarks.h"
#include <string.h>

static bool is_whole(json_object *data, double rounds) {
    for (size_t i = 0; i < tl_length_of(data); i++)
        if (!isfinite(tl_json_number(json_object_array_get_idx(data, i)))) return false;
    return tl_length_of(data) && !((double)tl_length_of(data) < rounds);
}

static bool read_entry(json_object *entry, json_object *uses, const tl_import *import,
                       tl_benchmarks *all, tl_error *err) {
    const char *name = tl_text_at(entry, "name"), *full = tl_text_at(entry, "fullname");
    if (*full && (!*name || tl_number_at(uses, name) > 1)) name = full;
    if (!*name) return tl_fail_broken(err, "it has no 'name'");
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, err);
    if (!benchmark) return false;
    tl_put_text(&benchmark->params, "test", full);
    json_object *stats = tl_json_member(entry, "stats"), *data = tl_json_member(stats, "data");
    const int64_t iterations = json_object_get_int64(tl_json_member(stats, "iterations"));
    if (iterations > 0) benchmark->calls = iterations;
    if (!is_whole(data, tl_number_at(stats, "rounds"))) {
        if (tl_length_of(data))
            tl_import_note(import, "the samples of '%.200s' are incomplete; took their summary",
                           name);
        return tl_benchmark_summarise(benchmark, stats, err);
    }
    for (size_t i = 0; i < tl_length_of(data); i++)
        if (!tl_benchmark_add_sample(benchmark, tl_json_number(json_object_array_get_idx(data, i)),
                                     err))
            return false;
    return true;
}

static void read_machine(json_object *info, tl_benchmarks *all) {
    static const char *const settings[] = {"system", "release", "python_implementation",
                                           "python_version"};
    json_object *cpu = tl_json_member(info, "cpu");
    const char *name = tl_text_at(cpu, "brand_raw");
    if (!*name) name = tl_text_at(cpu, "brand");
    if (!*name) name = tl_text_at(info, "machine");
    tl_put_text(&all->hardware, "cpu", name);
    tl_put_copy(&all->hardware, "architecture", info, "machine");
    tl_put_copy(&all->hardware, "threads", cpu, "count");
    if (*name && tl_number_at(cpu, "count") > 0)
        tl_text_set(&all->machine, "%s, %g CPUs", name, tl_number_at(cpu, "count"));
    else
        tl_text_set(&all->machine, "%s", name);
    for (size_t i = 0; i < TL_COUNT(settings); i++)
        tl_put_copy(&all->environment, settings[i], info, settings[i]);
}

bool tl_read_pytest_benchmark(json_object *root, const tl_import *import, tl_benchmarks *all,
                              tl_error *err) {
    json_object *entries = tl_json_member(root, "benchmarks"), *uses = NULL;
    for (size_t i = 0; i < tl_length_of(entries); i++) {
        const char *name = tl_text_at(json_object_array_get_idx(entries, i), "name");
        tl_put_number(&uses, name, fmax(0, tl_number_at(uses, name)) + 1);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < tl_length_of(entries); i++)
        ok = read_entry(json_object_array_get_idx(entries, i), uses, import, all, err) ||
             tl_fail_within(err, "benchmarks[%zu]", i);
    json_object_put(uses);
    json_object *commit = tl_json_member(root, "commit_info");
    const char *id = tl_text_at(commit, "id");
    if (strcmp(id, "unversioned") != 0 && strcmp(id, "unknown") != 0)
        tl_text_set(&all->commit, "%s", id);
    all->dirty = json_object_get_boolean(tl_json_member(commit, "dirty"));
    tl_benchmarks_date(all, tl_text_at(root, "datetime"), import);
    read_machine(tl_json_member(root, "machine_info"), all);
    return ok;
}
