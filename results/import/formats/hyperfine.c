/* What hyperfine's --export-json writes. Version 1 has a list for each figure and no date; version
 * 2 has an object for each run. Neither describes the machine. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/names.h"
#include <stdlib.h>
#include <string.h>

enum { NEWEST_SCHEMA = 2 };

static const char PEAK_MEMORY[] = "peak_resident_bytes";

typedef struct reader {
    tl_benchmarks *all;
    double most_memory; /* Of the commands so far, in version 1. */
    size_t failures;    /* Among the runs of the command at hand. */
} reader;

static bool add_run(tl_benchmark *benchmark, double seconds, const char *list, tl_error *err) {
    if (isfinite(seconds) && seconds >= 0) return tl_benchmark_add_sample(benchmark, seconds, err);
    return tl_fail_broken(err, "%s[%zu] is not a time", list, benchmark->count);
}

/* A run's memory is the most that any process so far has used, those of earlier commands too. So it
 * is known only where it exceeds theirs. */
static bool read_version_1(reader *r, json_object *result, tl_benchmark *benchmark, tl_error *err) {
    json_object *times = tl_json_member(result, "times");
    json_object *memory = tl_json_member(result, "memory_usage_byte");
    const double of_others = r->most_memory;
    for (size_t i = 0; i < tl_json_length(times); i++) {
        if (!add_run(benchmark, tl_json_number(json_object_array_get_idx(times, i)), "times", err))
            return false;
        if (i >= tl_json_length(memory)) continue;
        const double bytes = tl_json_number(json_object_array_get_idx(memory, i));
        if (bytes > of_others)
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, PEAK_MEMORY, bytes);
        r->most_memory = fmax(r->most_memory, bytes);
    }
    json_object *codes = tl_json_member(result, "exit_codes"); /* A signal's is null. */
    for (size_t i = 0; i < tl_json_length(codes); i++)
        r->failures += tl_json_number(json_object_array_get_idx(codes, i)) != 0;
    return benchmark->count || tl_benchmark_summarise(benchmark, result, err);
}

/* Values are in seconds, bytes and counts, whatever units the terminal showed. */
static void add_figures(json_object *run, tl_benchmark *benchmark) {
    json_object_object_foreach(run, name, figure) {
        const double value = tl_json_real(figure, "value");
        if (strcmp(name, "time_cpu") == 0)
            tl_benchmark_add_figure(benchmark, "", TL_CPU_SECONDS, value);
        else if (strcmp(name, "memory_peak_resident") == 0)
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, PEAK_MEMORY, value);
        else if (strncmp(name, "time_", strlen("time_")) != 0)
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, name, value);
    }
}

static bool read_version_2(reader *r, json_object *runs, tl_benchmark *benchmark, tl_error *err) {
    for (size_t i = 0; i < tl_json_length(runs); i++) {
        json_object *run = json_object_array_get_idx(runs, i), *code;
        json_object *time = tl_json_member(run, "time_wall_clock");
        const bool in_seconds = strcmp(tl_json_string(time, "unit"), "second") == 0;
        if (!add_run(benchmark, in_seconds ? tl_json_real(time, "value") : NAN, "measurements",
                     err))
            return false;
        add_figures(run, benchmark);
        if (json_object_object_get_ex(run, "exit_code", &code))
            r->failures += tl_json_number(code) != 0;
    }
    return benchmark->count || tl_fail_broken(err, "it has no measurements");
}

/* Returns them as a new flat object, or NULL if there are none. */
static json_object *read_parameters(json_object *result) {
    json_object *given = tl_json_object(result, "parameters"), *params = NULL;
    if (!given) return NULL;
    json_object_object_foreach(given, key, value) {
        if (json_object_is_type(value, json_type_object))
            tl_json_put_copy(&params, key, value, "value");
        else
            tl_json_put_copy(&params, key, given, key);
    }
    return params;
}

static bool read_result(reader *r, json_object *result, tl_error *err) {
    /* Version 1 writes what --command-name gave in place of the command. */
    const char *command = tl_json_string(result, "name");
    if (!*command) command = tl_json_string(result, "command");
    if (!*command) return tl_fail_broken(err, "it has no 'command'");
    json_object *params = read_parameters(result);
    char *name = tl_name_with_parameters(command, params);
    tl_benchmark *benchmark = name ? tl_benchmarks_add(r->all, name, command, err) : NULL;
    free(name);
    if (!benchmark) {
        json_object_put(params);
        return tl_fail_memory(err);
    }
    benchmark->params = params;
    benchmark->fresh = true;

    r->failures = 0;
    json_object *runs = tl_json_member(result, "measurements");
    const bool ok =
        runs ? read_version_2(r, runs, benchmark, err) : read_version_1(r, result, benchmark, err);
    if (ok && r->failures) {
        benchmark->status = TL_STATUS_FAILED;
        tl_text_set(&benchmark->reason, "%zu of its %zu runs did not exit with 0", r->failures,
                    benchmark->count > r->failures ? benchmark->count : r->failures);
    }
    return ok;
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    const double schema = tl_json_real(root, "schema_version");
    if (schema > NEWEST_SCHEMA)
        return tl_fail(err, TL_E_VERSION, "upgrade Trueline",
                       "it has version %g of hyperfine's format; this release reads up to %d",
                       schema, NEWEST_SCHEMA);
    json_object *metadata = tl_json_member(root, "metadata");
    tl_benchmarks_date(all, tl_json_string(metadata, "start_time"), import);
    tl_json_put_copy(&all->environment, "hyperfine", metadata, "hyperfine_version");
    reader r = {.all = all};
    json_object *results = tl_json_member(root, "results");
    for (size_t i = 0; i < tl_json_length(results); i++)
        if (!read_result(&r, json_object_array_get_idx(results, i), err))
            return tl_fail_within(err, "results[%zu]", i);
    return true;
}

const tl_format tl_format_hyperfine = {.name = "hyperfine",
                                       .workload = TL_HYPERFINE_WORKLOAD,
                                       .list = "results",
                                       .key = "command",
                                       .read = read_file};
