/* What nvbench's --json and --jsonbin write, in version 1 of its format. */
#include "results/import/formats/formats.h"
#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_DEVICES = 64, MOST_SIDE_FILE_BYTES = 512 << 20 };

/* In order of preference. Like nvbench's own comparison, ours uses the isolated launches: they
 * alone come with their noise, and many benchmarks turn batches off. */
static const struct measure {
    const char *name, *time, *count;
} measures[] = {{"cold", "nv/cold/time/gpu", "nv/cold/sample_size"},
                {"cpu_only", "nv/cpu_only/time/cpu", "nv/cpu_only/sample_size"},
                {"batch", "nv/batch/time/gpu", "nv/batch/sample_size"}};

static json_object *find(json_object *array, const char *key, const char *wanted) {
    for (size_t i = 0; i < tl_json_length(array); i++)
        if (strcmp(tl_json_string(json_object_array_get_idx(array, i), key), wanted) == 0)
            return json_object_array_get_idx(array, i);
    return NULL;
}

static json_object *datum(json_object *summary, const char *name) {
    return find(tl_json_member(summary, "data"), "name", name);
}

/* Numbers are written as strings. */
static double value_of(json_object *named) {
    const char *text = tl_json_string(named, "value");
    char *end;
    const double number = strtod(text, &end);
    return *text && !*end ? number : tl_json_real(named, "value");
}

static json_object *find_tag(json_object *summaries, const char *start, const char *end) {
    char tag[96];
    snprintf(tag, sizeof tag, "%s%s", start, end);
    return find(summaries, "tag", tag);
}

static double figure(json_object *summaries, const char *start, const char *end) {
    return value_of(datum(find_tag(summaries, start, end), "value"));
}

/* Looks only in the folder NAME-bin beside the JSON, wherever the two were first written. */
static FILE *open_side_file(const char *json_path, const char *written, double count) {
    static const char ending[] = "-bin/";
    const char *last_slash = strrchr(written, '/');
    if (!last_slash || (size_t)(last_slash + 1 - written) < strlen(ending)) return NULL;
    const char *folder = last_slash + 1 - strlen(ending);
    if (strncmp(folder, ending, strlen(ending)) != 0) return NULL;
    while (folder > written && folder[-1] != '/') folder--;
    const char *slash = strrchr(json_path, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - json_path) : 0, json_path,
             folder);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    if (status.st_size > MOST_SIDE_FILE_BYTES || (double)status.st_size != count * sizeof(float))
        return NULL;
    return fopen(path, "rbe");
}

static bool read_samples(json_object *summary, const tl_import *import, tl_benchmark *benchmark,
                         tl_error *err) {
    const char *name = tl_json_string(datum(summary, "filename"), "value");
    FILE *file = open_side_file(import->path, name, value_of(datum(summary, "size")));
    if (!file) {
        tl_import_note(import, "%.300s is missing or incomplete; took its summary", name);
        return true;
    }
    bool ok = true;
    for (uint32_t bits; ok && fread(&bits, sizeof bits, 1, file);) {
        float seconds;
        bits = le32toh(bits);
        memcpy(&seconds, &bits, sizeof seconds);
        if (isfinite(seconds) && seconds >= 0)
            ok = tl_benchmark_add_sample(benchmark, seconds, err);
        else
            ok = tl_fail_broken(err, "%.300s holds something other than times", name);
    }
    fclose(file);
    return ok;
}

static bool read_times(json_object *summaries, const tl_import *import, tl_benchmark *benchmark,
                       tl_error *err) {
    const struct measure *m = measures;
    while (m < measures + TL_COUNT(measures) && !find_tag(summaries, m->time, "/mean")) m++;
    if (m == measures + TL_COUNT(measures)) return tl_fail_broken(err, "it has no mean time");
    tl_json_put_text(&benchmark->params, "measure", m->name);
    for (size_t i = 0; i < tl_json_length(summaries); i++) {
        json_object *summary = json_object_array_get_idx(summaries, i);
        tl_json_put_real(&benchmark->metrics, tl_json_string(summary, "tag"),
                         value_of(datum(summary, "value")));
    }
    json_object *side = find(summaries, "hint", "file/sample_times"), *stats = NULL;
    if (side && !read_samples(side, import, benchmark, err)) return false;
    if (benchmark->count) return true;
    const double mean = figure(summaries, m->time, "/mean");
    tl_json_put_real(&stats, "mean", mean);
    tl_json_put_real(&stats, "median", figure(summaries, m->time, "/median"));
    tl_json_put_real(&stats, "iqr", figure(summaries, m->time, "/iqr/absolute"));
    tl_json_put_real(&stats, "stddev", mean * figure(summaries, m->time, "/stdev/relative"));
    tl_json_put_real(&stats, "rounds", figure(summaries, m->count, ""));
    const bool ok = tl_benchmark_summarise(benchmark, stats, err);
    json_object_put(stats);
    return ok;
}

static bool read_state(const char *family, json_object *state, const tl_import *import,
                       tl_benchmarks *all, tl_error *err) {
    const char *name = NULL, *own = tl_json_string(state, "name");
    tl_text_set(&name, "%s%s%s", family, *own ? "/" : "", own);
    if (!name) return tl_fail_memory(err);
    tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
    free((char *)name);
    if (!benchmark) return false;
    json_object *axes = tl_json_member(state, "axis_values");
    for (size_t i = 0; i < tl_json_length(axes); i++) {
        json_object *axis = json_object_array_get_idx(axes, i);
        tl_json_put_copy(&benchmark->params, tl_json_string(axis, "name"), axis, "value");
    }
    if (!tl_json_bool(state, "is_skipped"))
        return read_times(tl_json_member(state, "summaries"), import, benchmark, err);
    /* An exception is recorded as a skip with this reason. */
    const char *reason = tl_json_string(state, "skip_reason");
    benchmark->status = strstr(reason, "Unexpected error") ? TL_STATUS_FAILED : TL_STATUS_SKIPPED;
    tl_text_set(&benchmark->reason, "%s", reason);
    return true;
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    json_object *version = tl_json_member(tl_json_member(root, "meta"), "version");
    const double major = tl_json_real(tl_json_member(version, "json"), "major");
    if (major > 1)
        return tl_fail(err, TL_E_VERSION, "upgrade Trueline",
                       "it has version %g of nvbench's format; this release reads 1", major);
    tl_json_put_copy(&all->environment, "nvbench", tl_json_member(version, "nvbench"), "string");
    json_object *devices = tl_json_member(root, "devices");
    for (size_t i = 0; i < tl_json_length(devices) && i < MOST_DEVICES; i++)
        tl_text_add(&all->machine, "%s",
                    tl_json_string(json_object_array_get_idx(devices, i), "name"));
    tl_json_put_text(&all->hardware, "gpus", all->machine);
    json_object *families = tl_json_member(root, "benchmarks");
    for (size_t i = 0; i < tl_json_length(families); i++) {
        json_object *family = json_object_array_get_idx(families, i);
        json_object *states = tl_json_member(family, "states");
        if (!*tl_json_string(family, "name") ||
            (states && !json_object_is_type(states, json_type_array)))
            return tl_fail_broken(err, "benchmarks[%zu] has no 'name', or no list of 'states'", i);
        for (size_t k = 0; k < tl_json_length(states); k++)
            if (!read_state(tl_json_string(family, "name"), json_object_array_get_idx(states, k),
                            import, all, err))
                return tl_fail_within(err, "benchmarks[%zu].states[%zu]", i, k);
    }
    return true;
}

const tl_format tl_format_nvbench = {.name = "nvbench",
                                     .workload = "nvbench",
                                     .list = "benchmarks",
                                     .key = "states",
                                     .read = read_file};
