/* What BenchmarkDotNet's JSON exporters write. Its times are in nanoseconds. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include <stdlib.h>
#include <string.h>

/* DisplayInfo is as in "Type.Method: Job-QXKDTB(Runtime=.NET 8.0) [N=10]". A job's own name may be
 * made up for the run, so its settings stand for it. The caller frees the result. */
static char *name_of(json_object *entry) {
    const char *full = tl_json_string(entry, "FullName");
    const char *shown = tl_json_string(entry, "DisplayInfo");
    const char *title = strstr(shown, tl_json_string(entry, "MethodTitle"));
    const char *job = title ? title + strlen(tl_json_string(entry, "MethodTitle")) : shown;
    job = strstr(job, ": ");
    if (!job) return strdup(full);
    job += strlen(": ");
    const char *end = strstr(job, " [");
    if (!end) end = strchr(job, '\0');
    const char *settings = memchr(job, '(', (size_t)(end - job));
    if (settings && end[-1] == ')')
        return tl_text_of("%s [%.*s]", full, (int)(end - settings) - 2, settings + 1);
    if (tl_after(job, "DefaultJob") || tl_after(job, "Job-")) return strdup(full);
    return tl_text_of("%s [%.*s]", full, (int)(end - job), job);
}

static void read_figures(json_object *entry, tl_benchmark *benchmark) {
    json_object *memory = tl_json_member(entry, "Memory");
    tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, TL_ALLOCATED_BYTES,
                            tl_json_real(memory, "BytesAllocatedPerOperation"));
    json_object *metrics = tl_json_member(entry, "Metrics");
    for (size_t i = 0; i < tl_json_length(metrics); i++) {
        json_object *metric = tl_json_item(metrics, i);
        const char *name = tl_json_string(tl_json_member(metric, "Descriptor"), "Id");
        if (*name && strcmp(name, "Allocated Memory") != 0)
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, name,
                                    tl_json_real(metric, "Value"));
    }
}

static bool read_entry(json_object *entry, tl_benchmarks *all, tl_error *err) {
    if (!*tl_json_string(entry, "FullName")) return tl_fail_broken(err, "it has no 'FullName'");
    char *name = name_of(entry);
    if (!name) return tl_fail_memory(err);
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    free(name);
    if (!benchmark) return false;
    json_object *stats = tl_json_member(entry, "Statistics");
    if (!stats) {
        tl_benchmark_end(benchmark, TL_STATUS_FAILED, "it has no result");
        return true;
    }
    read_figures(entry, benchmark);
    if (!tl_benchmark_add_times(benchmark, tl_json_member(stats, "OriginalValues"), 1e9, err))
        return false;
    return benchmark->count ||
           tl_benchmark_set_summary(benchmark, "median", 1e-9 * tl_json_real(stats, "Median"),
                                    1e-9 * tl_json_real(stats, "StandardDeviation"),
                                    tl_json_real(stats, "N"), err);
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    (void)import;
    json_object *host = tl_json_member(root, "HostEnvironmentInfo");
    tl_benchmarks_set_machine(all, tl_json_string(host, "ProcessorName"),
                              tl_json_real(host, "LogicalCoreCount"));
    tl_json_put_copy(&all->environment, "library_version", host, "BenchmarkDotNetVersion");
    tl_json_put_copy(&all->environment, "runtime", host, "RuntimeVersion");
    json_object *entries = tl_json_member(root, "Benchmarks");
    for (size_t i = 0; i < tl_json_length(entries); i++)
        if (!read_entry(tl_json_item(entries, i), all, err))
            return tl_fail_within(err, "Benchmarks[%zu]", i);
    return true;
}

const tl_format tl_format_benchmark_dot_net = {.name = "BenchmarkDotNet",
                                               .workload = "benchmarkdotnet",
                                               .list = "Benchmarks",
                                               .key = "DisplayInfo",
                                               .read = read_file,
                                               .in_folder = "*-report*([-a-z]).json"};
