/* What `vitest bench --outputJson` writes. Its times are in milliseconds. */
#include "results/import/formats/formats.h"
#include <stdlib.h>

/* A sample is one call, which may be as short as the clock's step, so only the mean is precise. */
static bool read_entry(json_object *entry, const char *group, tl_benchmarks *all, tl_error *err) {
    if (!*tl_json_string(entry, "name")) return tl_fail_broken(err, "it has no 'name'");
    char *name = tl_text_of("%s > %s", group, tl_json_string(entry, "name"));
    if (!name) return tl_fail_memory(err);
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    free(name);
    if (!benchmark) return false;
    if (tl_json_member(entry, "mean"))
        return tl_benchmark_set_summary(benchmark, "mean", 1e-3 * tl_json_real(entry, "mean"),
                                        1e-3 * tl_json_real(entry, "sd"),
                                        tl_json_real(entry, "sampleCount"), err);
    tl_benchmark_end(benchmark, TL_STATUS_FAILED, "it has no result");
    return true;
}

static bool read_group(json_object *group, tl_benchmarks *all, tl_error *err) {
    const char *name = tl_json_string(group, "fullName");
    json_object *entries = tl_json_member(group, "benchmarks");
    for (size_t i = 0; i < tl_json_length(entries); i++)
        if (!read_entry(tl_json_item(entries, i), name, all, err))
            return tl_fail_within(err, "'%.200s', benchmarks[%zu]", name, i);
    return true;
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    (void)import;
    json_object *files = tl_json_member(root, "files");
    for (size_t i = 0; i < tl_json_length(files); i++) {
        json_object *groups = tl_json_member(tl_json_item(files, i), "groups");
        for (size_t k = 0; k < tl_json_length(groups); k++)
            if (!read_group(tl_json_item(groups, k), all, err)) return false;
    }
    return true;
}

const tl_format tl_format_vitest = {
    .name = "vitest", .workload = "vitest", .list = "files", .key = "groups", .read = read_file};
