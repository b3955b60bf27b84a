/* Google Benchmark's JSON, of any release. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>
#include <string.h>

/* The library counts allocations in a run of its own, of at most this many iterations. */
enum { MOST_MEMORY_ITERATIONS = 16 };

static const char *const USUAL_SUFFIXES[] = {"_mean", "_median", "_stddev", "_cv", NULL};

typedef struct reader {
    json_object *rows;
    tl_benchmarks *all;
    json_object *places; /* From a benchmark's key to its index. */
    size_t fits;         /* Rows of complexity fits. */
    /* Where aggregates are not marked: the name of those that are being read, and their count. */
    const char *stem;
    size_t stem_length;
    double stem_iterations;
} reader;

static bool is_one_of(const char *word, const char *const *words) {
    for (; *words; words++)
        if (strcmp(word, *words) == 0) return true;
    return false;
}

static const char *name_at(const reader *r, size_t index) {
    return tl_json_string(json_object_array_get_idx(r->rows, index), "name");
}

static double iterations_at(const reader *r, size_t index) {
    return tl_json_real(json_object_array_get_idx(r->rows, index), "iterations");
}

static bool continues_aggregates(const reader *r, size_t index) {
    const char *name = name_at(r, index);
    if (!r->stem || strncmp(name, r->stem, r->stem_length + 1) != 0) return false;
    if (strcmp(name, name_at(r, index + 1)) == 0) return false; /* It has repetitions itself. */
    return iterations_at(r, index) == r->stem_iterations ||
           is_one_of(name + r->stem_length, USUAL_SUFFIXES);
}

static bool follows_repetitions(const reader *r, const char *name, size_t stem_length) {
    if (!r->all->count) return false;
    const tl_benchmark *last = &r->all->at[r->all->count - 1];
    return last->count > 1 && strncmp(last->name, name, stem_length) == 0 &&
           !last->name[stem_length];
}

/* Every release gives the mean first, and the standard deviation within the next two rows. */
static bool leads_aggregates(const reader *r, size_t index, size_t stem_length) {
    const char *name = name_at(r, index);
    if (strcmp(name + stem_length, "_mean") != 0) return false;
    for (size_t later = index + 1; later <= index + 2; later++) {
        const char *other = name_at(r, later);
        if (strncmp(name, other, stem_length) != 0) return false;
        if (iterations_at(r, later) != iterations_at(r, index)) return false;
        if (strcmp(other + stem_length, "_stddev") == 0) return true;
    }
    return false;
}

/* Old files and CSV mark an aggregate by a suffix alone, which a benchmark's own name may have too.
 * Aggregates begin with the mean, share their `iterations`, and follow their repetitions if any. */
static const char *guess_aggregate(reader *r, size_t index) {
    const char *name = name_at(r, index), *suffix = strrchr(name, '_');
    if (!suffix) return NULL;
    const bool names_fit = strcmp(suffix, "_BigO") == 0 || strcmp(suffix, "_RMS") == 0;
    if (names_fit && !(iterations_at(r, index) > 0)) return suffix + 1;
    if (continues_aggregates(r, index)) return name + r->stem_length + 1;
    const size_t length = (size_t)(suffix - name);
    const bool begins =
        is_one_of(suffix, USUAL_SUFFIXES) &&
        (follows_repetitions(r, name, length) || leads_aggregates(r, index, length));
    r->stem = begins ? name : NULL;
    r->stem_length = length;
    r->stem_iterations = iterations_at(r, index);
    return begins ? suffix + 1 : NULL;
}

/* Returns the kind of aggregate, "" if the row does not name it, or NULL for a repetition. */
static const char *aggregate_of(reader *r, size_t index) {
    json_object *row = json_object_array_get_idx(r->rows, index);
    const char *type = tl_json_string(row, "run_type");
    const char *named = tl_json_string(row, "aggregate_name");
    if (*named) return named;
    if (!*type) return guess_aggregate(r, index);
    if (strcmp(type, "aggregate") != 0) return NULL;
    const char *suffix = strrchr(name_at(r, index), '_');
    if (!suffix) return "";
    const bool is_known = is_one_of(suffix, USUAL_SUFFIXES) ||
                          is_one_of(suffix, (const char *[]){"_BigO", "_RMS", NULL});
    return is_known ? suffix + 1 : "";
}

/* Returns the length of the row's name without "_" and the kind of aggregate, if it ends so. */
static size_t own_length(json_object *row, const char *aggregate) {
    const char *name = tl_json_string(row, "name"), *run = tl_json_string(row, "run_name");
    const size_t length = strlen(name);
    if (!aggregate) return length;
    if (*run && strncmp(name, run, strlen(run)) == 0) return strlen(run);
    if (!*aggregate || length <= strlen(aggregate) + 1) return length;
    const size_t stem = length - strlen(aggregate) - 1;
    return name[stem] == '_' && strcmp(name + stem + 1, aggregate) == 0 ? stem : length;
}

/* Two functions may have one name. One function with the same arguments twice is one benchmark. */
static tl_benchmark *find_benchmark(reader *r, json_object *row, const char *aggregate,
                                    tl_error *err) {
    char *key;
    if (asprintf(&key, "%g:%.*s", tl_json_real(row, "family_index"),
                 (int)own_length(row, aggregate), tl_json_string(row, "name")) < 0) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    tl_benchmark *found;
    if (tl_json_member(r->places, key)) {
        found = &r->all->at[tl_json_int(r->places, key)];
    } else {
        const char *name = strchr(key, ':') + 1;
        tl_json_put_real(&r->places, key, (double)r->all->count);
        found = tl_benchmarks_add(r->all, name, name, err);
    }
    free(key);
    return found;
}

/* Counters share the row with the library's own members. */
static void add_figures(json_object *row, double per_second, tl_benchmark *benchmark) {
    static const char *const own[] = {"family_index", "per_family_instance_index",
                                      "repetitions",  "repetition_index",
                                      "threads",      "iterations",
                                      "real_time",    "cpu_time",
                                      TL_GOOGLE_LINE, NULL};
    tl_benchmark_add_figure(benchmark, "", TL_CPU_SECONDS,
                            tl_json_real(row, "cpu_time") / per_second);
    json_object_object_foreach(row, key, value) {
        if (!is_one_of(key, own))
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, key, tl_json_number(value));
    }
}

/* The file gives only the total, which would grow as a slow benchmark became faster. */
static void add_bytes_per_iteration(json_object *row, tl_benchmark *benchmark) {
    const double per_thread =
        tl_json_real(row, "iterations") / fmax(1, tl_json_real(row, "threads"));
    if (!(per_thread >= 1)) return;
    tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, "allocated_bytes_per_iter",
                            tl_json_real(row, "total_allocated_bytes") /
                                fmin(per_thread, MOST_MEMORY_ITERATIONS));
}

static void add_aggregate(json_object *row, const char *aggregate, double per_second,
                          tl_benchmark *benchmark) {
    const double seconds = tl_json_real(row, "real_time") / per_second;
    if (benchmark->count || !isfinite(seconds)) return;
    if (strcmp(aggregate, "stddev") == 0) benchmark->spread = seconds / benchmark->summary;
    const bool is_best_so_far = strcmp(aggregate, "median") == 0 ||
                                (strcmp(aggregate, "mean") == 0 && isnan(benchmark->summary));
    if (!is_best_so_far) return;
    benchmark->summary = seconds;
    /* Old releases give the iterations here, later ones the repetitions. */
    const double repetitions = tl_json_real(row, "repetitions");
    benchmark->summarised = repetitions > 0 ? repetitions : tl_json_real(row, "iterations");
    tl_text_set(&benchmark->note, "the file has its %s, but no samples", aggregate);
    add_figures(row, per_second, benchmark);
}

/* A counter may be called "skipped" too, but it is a number. */
static void read_status(json_object *row, tl_benchmark *benchmark) {
    if (tl_json_bool(row, "error_occurred")) {
        benchmark->status = TL_STATUS_FAILED;
        tl_text_set(&benchmark->reason, "it reported an error: %s",
                    tl_json_string(row, "error_message"));
    } else if (tl_json_bool(row, "skipped")) {
        benchmark->status = TL_STATUS_SKIPPED;
        tl_text_set(&benchmark->reason, "it skipped itself: %s",
                    tl_json_string(row, "skip_message"));
    }
}

static bool add_row(json_object *row, const char *aggregate, tl_benchmark *benchmark,
                    tl_error *err) {
    if (benchmark->status == TL_STATUS_OK) read_status(row, benchmark);
    if (benchmark->status != TL_STATUS_OK) return true;
    const char *unit = tl_json_member(row, "time_unit") ? tl_json_string(row, "time_unit") : "ns";
    const double per_second = tl_per_second(unit), time = tl_json_real(row, "real_time");
    if (aggregate) {
        if (per_second) add_aggregate(row, aggregate, per_second, benchmark);
        return true;
    }
    if (!per_second) return tl_fail_broken(err, "'%.40s' is no unit of time", unit);
    if (!isfinite(time / per_second) || time < 0)
        return tl_fail_broken(err, "'real_time' is missing or not a time");
    const int64_t iterations = tl_json_int(row, "iterations");
    if (iterations > 0) benchmark->calls = iterations;
    if (!tl_benchmark_add_sample(benchmark, time / per_second, err)) return false;
    add_figures(row, per_second, benchmark);
    add_bytes_per_iteration(row, benchmark);
    return true;
}

static bool read_row(reader *r, size_t index, tl_error *err) {
    json_object *row = json_object_array_get_idx(r->rows, index);
    if (!*name_at(r, index)) return tl_fail_broken(err, "it has no 'name'");
    const char *aggregate = aggregate_of(r, index);
    if (aggregate && (strcmp(aggregate, "BigO") == 0 || strcmp(aggregate, "RMS") == 0)) {
        r->fits++;
        return true;
    }
    tl_benchmark *benchmark = find_benchmark(r, row, aggregate, err);
    return benchmark && add_row(row, aggregate, benchmark, err);
}

static bool read_rows(reader *r, tl_error *err) {
    for (size_t i = 0; i < tl_json_length(r->rows); i++) {
        if (read_row(r, i, err)) continue;
        const double line = tl_json_real(json_object_array_get_idx(r->rows, i), TL_GOOGLE_LINE);
        if (line > 0) return tl_fail_within(err, "line %.0f", line);
        return tl_fail_within(err, "benchmarks[%zu]", i);
    }
    return true;
}

/* The clock rate is the one at that moment, so it does not describe the machine. */
static void read_context(json_object *context, const tl_import *import, tl_benchmarks *all) {
    tl_benchmarks_date(all, tl_json_string(context, "date"), import);
    tl_json_put_copy(&all->environment, "library_version", context, "library_version");
    tl_json_put_copy(&all->environment, "library_build_type", context, "library_build_type");
    const double cpus = tl_json_real(context, "num_cpus");
    if (!(cpus > 0)) return;
    char machine[256], key[32];
    snprintf(machine, sizeof machine, "%g CPUs", cpus);
    tl_json_put_real(&all->hardware, "threads", cpus);
    json_object *caches = tl_json_member(context, "caches");
    for (size_t i = 0; i < tl_json_length(caches); i++) {
        json_object *cache = json_object_array_get_idx(caches, i);
        const double level = tl_json_real(cache, "level"), size = tl_json_real(cache, "size");
        if (strcmp(tl_json_string(cache, "type"), "Instruction") == 0 || !(level * size > 0))
            continue;
        snprintf(key, sizeof key, "l%g_bytes", level);
        tl_json_put_real(&all->hardware, key, size);
        snprintf(machine + strlen(machine), sizeof machine - strlen(machine), ", L%g %.0f KiB",
                 level, size / 1024);
    }
    tl_text_set(&all->machine, "%s", machine);
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    reader r = {.rows = tl_json_member(root, "benchmarks"), .all = all};
    const bool ok = read_rows(&r, err);
    json_object_put(r.places);
    if (!ok) return false;
    for (size_t i = 0; i < all->count; i++) {
        tl_benchmark *benchmark = &all->at[i];
        if (benchmark->status || benchmark->count || !isnan(benchmark->summary)) continue;
        benchmark->status = TL_STATUS_SKIPPED;
        tl_text_set(&benchmark->reason, "the file has neither its samples nor its median or mean");
    }
    if (r.fits) tl_import_note(import, "skipped %zu rows of complexity fits (BigO, RMS)", r.fits);
    read_context(tl_json_member(root, "context"), import, all);
    return true;
}

const tl_format tl_format_google_benchmark = {.name = "Google Benchmark",
                                              .workload = "google-benchmark",
                                              .list = "benchmarks",
                                              .key = "name",
                                              .read = read_file};
