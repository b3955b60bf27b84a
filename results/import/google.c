/* Google Benchmark's JSON, of any release. */
#include "results/base/text.h"
#include "results/import/benchmarks.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    json_object *rows;
    tl_benchmarks *all;
    json_object *places; /* From a benchmark's key to its index. */
    size_t fits;
    /* Where aggregates are not marked: the name of those that are being read, and their count. */
    const char *stem;
    size_t stem_length;
    double stem_iterations;
} reader;

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(word, *words) != 0) words++;
    return *words;
}

static bool is_set(const json_object *row, const char *key) {
    return json_object_get_boolean(tl_json_member(row, key));
}

/* Old files and CSV mark an aggregate by a suffix alone, which a benchmark's own name may have too.
 * Aggregates begin with the mean, share their `iterations`, and follow their repetitions if any. */
static const char *guess_aggregate(reader *r, size_t index) {
    static const char *const usual[] = {"_mean", "_median", "_stddev", "_cv", NULL};
    json_object *row = json_object_array_get_idx(r->rows, index);
    json_object *next = json_object_array_get_idx(r->rows, index + 1);
    const char *name = tl_json_string(row, "name"), *suffix = strrchr(name, '_');
    const char *next_name = tl_json_string(next, "name");
    const double iterations = tl_json_real(row, "iterations");
    if (!suffix) return NULL;
    if ((!strcmp(suffix, "_BigO") || !strcmp(suffix, "_RMS")) && !(iterations > 0))
        return suffix + 1;
    if (r->stem && !strncmp(name, r->stem, r->stem_length + 1) && strcmp(name, next_name) != 0 &&
        (iterations == r->stem_iterations || is_one_of(name + r->stem_length, usual)))
        return name + r->stem_length + 1;
    const size_t length = (size_t)(suffix - name);
    const tl_benchmark *last = r->all->count ? &r->all->at[r->all->count - 1] : NULL;
    const bool follows =
        last && last->count > 1 && !strncmp(last->name, name, length) && !last->name[length];
    const bool leads = !strcmp(suffix, "_mean") && !strncmp(name, next_name, length) &&
                       is_one_of(next_name + length, usual + 1) &&
                       iterations == tl_json_real(next, "iterations");
    r->stem = is_one_of(suffix, usual) && (follows || leads) ? name : NULL;
    r->stem_length = length;
    r->stem_iterations = iterations;
    return r->stem ? suffix + 1 : NULL;
}

/* NULL for a repetition. */
static const char *aggregate_of(reader *r, size_t index) {
    json_object *row = json_object_array_get_idx(r->rows, index);
    const char *type = tl_json_string(row, "run_type"),
               *named = tl_json_string(row, "aggregate_name");
    if (*named) return named;
    if (!*type) return guess_aggregate(r, index);
    const char *suffix = strrchr(tl_json_string(row, "name"), '_');
    return strcmp(type, "aggregate") != 0 ? NULL : suffix ? suffix + 1 : "";
}

static tl_benchmark *find_benchmark(reader *r, json_object *row, const char *aggregate,
                                    tl_error *err) {
    const char *name = tl_json_string(row, "name");
    size_t length = strlen(name);
    if (aggregate && length > strlen(aggregate)) length -= strlen(aggregate) + 1;
    char *key;
    if (asprintf(&key, "%g %g:%.*s", tl_json_real(row, "family_index"),
                 tl_json_real(row, "per_family_instance_index"), (int)length, name) < 0) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    const double place = tl_json_real(r->places, key);
    if (isnan(place)) tl_json_put_real(&r->places, key, (double)r->all->count);
    tl_benchmark *found = isnan(place) ? tl_benchmarks_add(r->all, strchr(key, ':') + 1, err)
                                       : &r->all->at[(size_t)place];
    free(key);
    return found;
}

/* Counters follow the unit. */
static void add_metrics(json_object *row, double per_second, tl_benchmark *benchmark) {
    tl_json_put_real(&benchmark->metrics, "cpu_seconds_per_call",
                     tl_json_real(row, "cpu_time") / per_second);
    bool is_counter = false;
    json_object_object_foreach(row, key, value) {
        char name[256];
        snprintf(name, sizeof name, "counter.%s", key);
        if (is_counter) tl_json_put_real(&benchmark->metrics, name, tl_json_number(value));
        is_counter = is_counter || strcmp(key, "time_unit") == 0;
    }
}

static void add_aggregate(json_object *row, const char *aggregate, double per_second,
                          tl_benchmark *benchmark) {
    const double seconds = tl_json_real(row, "real_time") / per_second;
    if (benchmark->count || !isfinite(seconds)) return;
    if (strcmp(aggregate, "stddev") == 0) benchmark->spread = seconds / benchmark->summary;
    if (strcmp(aggregate, "median") != 0 &&
        (strcmp(aggregate, "mean") != 0 || !isnan(benchmark->summary)))
        return;
    benchmark->summary = seconds;
    /* Old releases give the iterations here, later ones the repetitions. */
    const double repetitions = tl_json_real(row, "repetitions");
    benchmark->summarised = repetitions > 0 ? repetitions : tl_json_real(row, "iterations");
    tl_text_set(&benchmark->note, "the file has its %s, but no samples", aggregate);
    add_metrics(row, per_second, benchmark);
}

static bool add_row(json_object *row, const char *aggregate, tl_benchmark *b, tl_error *err) {
    if (b->status != TL_STATUS_OK) return true;
    if (is_set(row, "error_occurred") || is_set(row, "skipped")) {
        const bool failed = is_set(row, "error_occurred");
        b->status = failed ? TL_STATUS_FAILED : TL_STATUS_SKIPPED;
        tl_text_set(&b->reason, "%s: %s", failed ? "it reported an error" : "it skipped itself",
                    tl_json_string(row, failed ? "error_message" : "skip_message"));
        return true;
    }
    const char *unit = tl_json_member(row, "time_unit") ? tl_json_string(row, "time_unit") : "ns";
    const double per_second = tl_per_second(unit), time = tl_json_real(row, "real_time");
    if (aggregate) {
        if (per_second) add_aggregate(row, aggregate, per_second, b);
        return true;
    }
    if (!per_second) return tl_fail_broken(err, "'%.40s' is no unit of time", unit);
    if (!isfinite(time) || time < 0)
        return tl_fail_broken(err, "'real_time' is missing or not a time");
    const int64_t iterations = json_object_get_int64(tl_json_member(row, "iterations"));
    if (iterations > 0) b->calls = iterations;
    add_metrics(row, per_second, b);
    return tl_benchmark_add_sample(b, time / per_second, err);
}

static bool read_row(reader *r, size_t index, tl_error *err) {
    json_object *row = json_object_array_get_idx(r->rows, index);
    if (!*tl_json_string(row, "name")) return tl_fail_broken(err, "it has no 'name'");
    const char *aggregate = aggregate_of(r, index);
    if (aggregate && (!strcmp(aggregate, "BigO") || !strcmp(aggregate, "RMS"))) return ++r->fits;
    tl_benchmark *benchmark = find_benchmark(r, row, aggregate, err);
    return benchmark && add_row(row, aggregate, benchmark, err);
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

bool tl_read_google_benchmark(json_object *root, const tl_import *import, tl_benchmarks *all,
                              tl_error *err) {
    reader r = {.rows = tl_json_member(root, "benchmarks"), .all = all};
    bool ok = true;
    for (size_t i = 0; ok && i < tl_json_length(r.rows); i++) {
        if ((ok = read_row(&r, i, err))) continue;
        const double line = tl_json_real(json_object_array_get_idx(r.rows, i), "line");
        if (line > 0)
            tl_error_prefix(err, "line %.0f", line);
        else
            tl_error_prefix(err, "benchmarks[%zu]", i);
    }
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
