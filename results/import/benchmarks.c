#include "results/import/benchmarks.h"

#include "results/base/array.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include "results/stats/stats.h"
#include <stdarg.h>

tl_benchmark *tl_benchmarks_add(tl_benchmarks *all, const char *name, const char *first_name,
                                tl_error *err) {
    tl_benchmark *benchmark = tl_append(&all->at, &all->count, sizeof *benchmark);
    if (benchmark) {
        *benchmark = (tl_benchmark){.calls = 1, .summary = NAN, .spread = NAN, .summarised = NAN};
        /* Names that differ only in what is masked are namesakes too. */
        const char *masked = NULL;
        tl_text_set(&masked, "%s", first_name);
        const char *key = masked ? masked : first_name;
        const int64_t use = tl_json_int(all->first_names, key) + 1;
        tl_json_put_real(&all->first_names, key, (double)use);
        free((char *)masked);
        if (use > 1)
            tl_text_set(&benchmark->first_name, "%s #%lld", first_name, (long long)use);
        else if (strcmp(name, first_name) != 0)
            tl_text_set(&benchmark->first_name, "%s", first_name);
        tl_text_set(&benchmark->name, "%s", name);
        if (benchmark->name) return benchmark;
    }
    (void)tl_fail_memory(err);
    return NULL;
}

void tl_benchmarks_free(tl_benchmarks *all) {
    for (size_t i = 0; i < all->count; i++) {
        const tl_benchmark *benchmark = &all->at[i];
        free((char *)benchmark->name);
        free((char *)benchmark->first_name);
        free((char *)benchmark->reason);
        free((char *)benchmark->note);
        free(benchmark->samples);
        free(benchmark->cpu_samples);
        json_object_put(benchmark->params);
        json_object_put(benchmark->figures);
        json_object_put(benchmark->metrics);
    }
    free(all->at);
    free((char *)all->commit);
    free((char *)all->machine);
    json_object_put(all->first_names);
    json_object_put(all->positions);
    json_object_put(all->hardware);
    json_object_put(all->environment);
}

tl_benchmark *tl_benchmarks_named(tl_benchmarks *all, const char *name, tl_error *err) {
    if (tl_json_member(all->positions, name)) return &all->at[tl_json_int(all->positions, name)];
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    if (benchmark) tl_json_put_real(&all->positions, name, (double)(all->count - 1));
    return benchmark;
}

bool tl_benchmark_add_value(tl_benchmark *benchmark, const char *subject, const char *unit,
                            double value, tl_error *err) {
    if (!isfinite(value)) return tl_fail_broken(err, "its value is not a number");
    benchmark->metric = true;
    tl_json_put_text(&benchmark->params, "unit", unit);
    tl_json_put_text(&benchmark->params, "better",
                     tl_better_name(tl_meaning_of(subject, unit).better));
    return tl_benchmark_add_sample(benchmark, value, err);
}

void tl_benchmark_end(tl_benchmark *benchmark, tl_status status, const char *reason) {
    benchmark->status = status;
    tl_text_set(&benchmark->reason, "%s", reason);
}

bool tl_benchmark_add_times(tl_benchmark *benchmark, const json_object *times, double per_second,
                            tl_error *err) {
    for (size_t i = 0; i < tl_json_length(times); i++) {
        const double time = tl_json_number(tl_json_item(times, i));
        if (!isfinite(time) || time < 0) return tl_fail_broken(err, "sample %zu is no time", i + 1);
        if (!tl_benchmark_add_sample(benchmark, time / per_second, err)) return false;
    }
    return true;
}

bool tl_benchmark_add_sample(tl_benchmark *benchmark, double value, tl_error *err) {
    double *sample = tl_append(&benchmark->samples, &benchmark->count, sizeof *sample);
    if (!sample) return tl_fail_memory(err);
    *sample = value;
    return true;
}

void tl_benchmark_add_figure(tl_benchmark *benchmark, const char *prefix, const char *name,
                             double value) {
    if (!isfinite(value)) return;
    char key[256];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    if (!benchmark->count) {
        tl_json_put_real(&benchmark->metrics, key, value);
        return;
    }
    if (!benchmark->figures) benchmark->figures = json_object_new_object();
    json_object *list = tl_json_member_for(benchmark->figures, key, json_object_new_array);
    if (list) json_object_array_put_idx(list, benchmark->count - 1, json_object_new_double(value));
}

bool tl_benchmark_summarise(tl_benchmark *benchmark, const json_object *stats, tl_error *err) {
    const char *kind = tl_json_member(stats, "median") ? "median" : "mean";
    /* A few interrupted samples can make the standard deviation many times the usual scatter. */
    const double from_quartiles = tl_json_real(stats, "iqr") / TL_IQR_PER_DEVIATION;
    const double deviation = from_quartiles > 0 ? from_quartiles : tl_json_real(stats, "stddev");
    return tl_benchmark_set_summary(benchmark, kind, tl_json_real(stats, kind), deviation,
                                    tl_json_real(stats, "rounds"), err);
}

bool tl_benchmark_set_summary(tl_benchmark *benchmark, const char *kind, double seconds,
                              double deviation, double count, tl_error *err) {
    benchmark->summary = seconds;
    benchmark->spread = deviation / seconds;
    benchmark->summarised = count;
    tl_text_set(&benchmark->note, "the file has its %s, but no samples", kind);
    if (isfinite(seconds) && seconds >= 0) return true;
    return tl_fail_broken(err, "its %s is missing or not a time", kind);
}

void tl_benchmarks_set_machine(tl_benchmarks *all, const char *cpu, double threads) {
    tl_json_put_text(&all->hardware, "cpu", cpu);
    if (*cpu && threads > 0)
        tl_text_set(&all->machine, "%s, %g CPUs", cpu, threads);
    else
        tl_text_set(&all->machine, "%s", cpu);
}

void tl_benchmarks_date(tl_benchmarks *all, const char *date, const tl_import *import) {
    int64_t day_first, month_first;
    const bool by_day = tl_read_date(date, true, &day_first);
    const bool by_month = tl_read_date(date, false, &month_first);
    if (by_day != by_month || (by_day && day_first == month_first))
        tl_date_text(by_day ? day_first : month_first, all->started);
    else if (*date)
        tl_import_note(import, "its date '%.60s' is unclear, so the run is dated now", date);
}

void tl_import_note(const tl_import *import, const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (import->note) import->note(text, import->context);
}

/* Returns the list's numbers for the caller to free, or NULL if memory ran out. `*whole` says
 * whether each of `count` samples has one. */
static double *numbers_of(json_object *list, size_t count, bool *whole) {
    double *numbers = calloc(count, sizeof *numbers);
    *whole = true;
    for (size_t i = 0; numbers && i < count; i++) {
        numbers[i] = tl_json_number(json_object_array_get_idx(list, i));
        if (isnan(numbers[i])) *whole = false;
    }
    return numbers;
}

/* Derives `metrics` and `cpu_samples` from the figures of the samples. */
static bool settle_figures(tl_benchmark *benchmark) {
    if (!benchmark->figures) return true;
    json_object_object_foreach(benchmark->figures, key, list) {
        bool whole;
        double *numbers = numbers_of(list, benchmark->count, &whole);
        if (!numbers) return false;
        tl_json_put_real(&benchmark->metrics, key, tl_median(numbers, benchmark->count));
        free(numbers);
        if (!whole || strcmp(key, TL_CPU_SECONDS) != 0) continue;
        benchmark->cpu_samples = numbers_of(list, benchmark->count, &whole);
        if (!benchmark->cpu_samples) return false;
    }
    return true;
}

static bool settle_all(tl_benchmarks *all, tl_error *err) {
    for (; all->settled < all->count; all->settled++)
        if (!settle_figures(&all->at[all->settled])) return tl_fail_memory(err);
    return true;
}

bool tl_format_read(const tl_format *format, json_object *root, const tl_import *import,
                    tl_benchmarks *all, tl_error *err) {
    all->workload = format->workload;
    return format->read(root, import, all, err) && settle_all(all, err);
}

bool tl_format_read_lines(const tl_format *format, const tl_lines *lines, tl_benchmarks *all,
                          tl_error *err) {
    all->workload = format->workload;
    return format->read_lines(lines, all, err) && settle_all(all, err);
}

bool tl_read_side_file(const tl_import *import, const char *relative, json_object **root,
                       tl_error *err) {
    const char *slash = strrchr(import->path, '/');
    const int folder_length = slash ? (int)(slash + 1 - import->path) : 0;
    char *path = tl_text_of("%.*s%s", folder_length, import->path, relative), *text = NULL;
    *root = NULL;
    if (!path) return tl_fail_memory(err);
    const bool ok =
        tl_text_file_read(path, NULL, &text, err) && tl_text_parse_json(text, root, err);
    free(text);
    free(path);
    return ok || tl_fail_within(err, "%s", relative);
}
