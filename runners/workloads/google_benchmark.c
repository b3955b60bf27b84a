/* `google-benchmark`: each benchmark of an executable, run alone in a fresh process. */
#include "runners/external/external.h"
#include "runners/workloads/registry.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 8 };

static const tl_attr_spec params[] = {
    {"run", TL_ATTR_TEXT, .help = "the executable and its arguments, as a list"},
    TL_EXTERNAL_PARAMS,
    {0}};

static bool has_flag(const char *const *words, const char *flag) {
    for (; *words; words++)
        if (strncmp(*words, flag, strcspn(flag, "=") + 1) == 0) return true;
    return false;
}

/* The library takes the last of a repeated flag. `usual` are given only if the case lacks them. */
static bool launch(const tl_job *job, const char *const *usual, const char *const *flags,
                   const char *output, tl_usage *usage, tl_error *err) {
    size_t count = 0;
    while (job->c->run[count]) count++;
    const char **argv = calloc(count + MOST_FLAGS + 1, sizeof *argv);
    if (!argv) return tl_fail_memory(err);
    memcpy(argv, job->c->run, count * sizeof *argv);
    for (; usual && *usual; usual++)
        if (!has_flag(job->c->run, *usual)) argv[count++] = *usual;
    while (*flags) argv[count++] = *flags++;
    const bool ok = tl_launch(job, &(tl_launch_spec){.argv = argv, .output = output}, usage, err);
    free(argv);
    return ok;
}

/* Adds each new line to `seen` and, unless that is NULL, to `names`. */
static void read_lines(const char *path, json_object *seen, json_object *names) {
    FILE *file = fopen(path, "re");
    char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (!line[0] || tl_json_bool(seen, line)) continue;
        tl_json_set_bool(seen, line, true);
        if (names) json_object_array_add(names, json_object_new_string(line));
    }
    free(line);
    if (file) fclose(file);
}

static bool expand(const tl_job *job, json_object *members, tl_error *err) {
    const char *const flags[] = {"--benchmark_filter=^$", "--benchmark_list_tests=true",
                                 "--benchmark_format=console", NULL};
    json_object *seen = json_object_new_object();
    tl_usage usage;
    /* What it prints when nothing matches is its own chatter. Some programs then fail. */
    (void)launch(job, NULL, flags, job->scratch, &usage, err);
    read_lines(job->scratch, seen, NULL);
    const bool ok = launch(job, NULL, flags + 1, job->scratch, &usage, err);
    if (ok) read_lines(job->scratch, seen, members);
    json_object_put(seen);
    return ok;
}

/* The filter is an extended POSIX expression. For the caller to free. */
static char *filter_for(const char *name) {
    static const char start[] = "--benchmark_filter=^";
    char *flag = malloc(sizeof start + 2 * strlen(name) + 1);
    if (!flag) return NULL;
    char *end = stpcpy(flag, start);
    for (; *name; name++) {
        if (strchr(".[\\()*+?{|^$", *name)) *end++ = '\\';
        *end++ = *name;
    }
    memcpy(end, "$", 2);
    return flag;
}

static double seconds_in(const json_object *row, const char *key) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (strcmp(tl_json_string(row, "time_unit"), units[i]) == 0)
            return tl_json_number(tl_json_member(row, key)) / pow(1000, (double)i);
    return NAN;
}

/* Counters follow the unit. */
static void add_metrics(json_object *row, json_object *metrics) {
    tl_json_set_real(metrics, "cpu_seconds_per_call", seconds_in(row, "cpu_time"));
    bool is_counter = false;
    json_object_object_foreach(row, key, value) {
        char name[256];
        snprintf(name, sizeof name, "counter.%s", key);
        if (is_counter && isfinite(tl_json_number(value)))
            tl_json_set_real(metrics, name, tl_json_number(value));
        is_counter = is_counter || strcmp(key, "time_unit") == 0;
    }
}

static bool check_row(const json_object *row, const json_object *first, tl_error *err) {
    if (tl_json_bool(row, "error_occurred"))
        return tl_fail(err, TL_E_DEVICE, "", "it reported an error: %s",
                       tl_json_string(row, "error_message"));
    if (tl_json_bool(row, "skipped"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "it skipped itself: %s",
                       tl_json_string(row, "skip_message"));
    static const char *const places[] = {"family_index", "per_family_instance_index"};
    for (size_t i = 0; i < TL_COUNT(places); i++)
        if (tl_json_int(row, places[i]) != tl_json_int(first, places[i]))
            return tl_fail(err, TL_E_UNSUPPORTED, "give each a name of its own",
                           "several benchmarks have this name");
    return true;
}

/* `aggregate` is "" for the repetitions themselves. With manual time, that is `real_time`. */
static void take_rows(json_object *rows, const char *aggregate, tl_measurement *measurement) {
    tl_samples *samples = &measurement->samples;
    for (size_t i = 0; i < tl_json_length(rows) && samples->hot_count < TL_MAX_HOT_SAMPLES; i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        if (strcmp(tl_json_string(row, "aggregate_name"), aggregate) != 0 ||
            !tl_json_member(row, "real_time"))
            continue;
        samples->hot[samples->hot_count++] = seconds_in(row, "real_time");
        /* An aggregate's count is of repetitions. */
        if (!aggregate[0] && tl_json_int(row, "iterations") > 0)
            samples->calls = tl_json_int(row, "iterations");
        add_metrics(row, measurement->metrics);
    }
}

static bool read_rows(json_object *rows, tl_measurement *measurement, tl_error *err) {
    for (size_t i = 0; i < tl_json_length(rows); i++)
        if (!check_row(json_object_array_get_idx(rows, i), json_object_array_get_idx(rows, 0), err))
            return false;
    take_rows(rows, "", measurement);
    if (!measurement->samples.hot_count) take_rows(rows, "median", measurement);
    return measurement->samples.hot_count ||
           tl_fail(err, TL_E_DEVICE, "pass the program's arguments to benchmark::Initialize",
                   "it wrote no result in Google Benchmark's JSON");
}

static bool run(const tl_job *job, tl_measurement *measurement, tl_error *err) {
    /* Releases before 1.8 refuse a unit here, and later ones do without it. */
    const char *const timed[] = {"--benchmark_min_time=0.01", "--benchmark_repetitions=3", NULL};
    const char *const once[] = {"--benchmark_min_time=1e-9", NULL};
    char out[PATH_MAX + 32], *filter = filter_for(job->c->member);
    if (!filter) return tl_fail_memory(err);
    snprintf(out, sizeof out, "--benchmark_out=%s", job->scratch);
    const char *const flags[] = {filter, out, "--benchmark_out_format=json", NULL};
    const bool ran = launch(job, job->timed ? timed : once, flags, NULL, &measurement->usage, err);
    free(filter);
    json_object *report = ran ? json_object_from_file(job->scratch) : NULL;
    const bool ok = ran && read_rows(tl_json_member(report, "benchmarks"), measurement, err);
    json_object_put(report);
    return ok;
}

const tl_external_workload tl_workload_google_benchmark = {
    .common = {.size = sizeof(tl_workload),
               .abi = TL_WORKLOAD_ABI,
               .name = "google-benchmark",
               .summary = "each benchmark of a Google Benchmark executable; it has no reference",
               .params = params,
               .figures = ""},
    .expand = expand,
    .run = run};
