/* A file of asv's results folder, in its version 2. A benchmark has a row of columns, and most
 * columns have an entry for each combination of the benchmark's parameters. */
#include "results/import/formats/formats.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>
#include <string.h>

enum { VERSION = 2, MOST_COMBINATIONS = 100000 };
static const double LATEST_DATE = 1e11; /* Seconds, far beyond any commit. */

typedef struct row {
    const char *name, *unit;
    json_object *headings, *cells;
} row;

static json_object *column(const row *r, const char *heading) {
    for (size_t i = 0; i < tl_json_length(r->headings); i++) {
        const char *text = json_object_get_string(tl_json_item(r->headings, i));
        if (text && strcmp(text, heading) == 0) return tl_json_item(r->cells, i);
    }
    return NULL;
}

static double number_in(const row *r, const char *heading, size_t combination) {
    return tl_json_number(tl_json_item(column(r, heading), combination));
}

/* A function's name says what asv measures of it. Only benchmarks.json has a tracked one's unit. */
static const char *unit_of(const char *name, json_object *listed) {
    const char *dot = strrchr(name, '.'), *function = dot ? dot + 1 : name;
    const char *unit = tl_json_string(tl_json_member(listed, name), "unit");
    if (*unit) return strcmp(unit, "unit") == 0 ? "" : unit;
    if (tl_spelt_like("time*", function)) return "seconds";
    return tl_spelt_like("?(peak)mem*", function) ? "bytes" : "";
}

/* Returns asv's own name, as in "Sort.time_sorted(10, 'up')", for the caller to free. The last
 * parameter changes fastest. */
static char *name_of(const row *r, size_t combination, size_t count) {
    json_object *params = column(r, "params");
    const char *name = NULL;
    tl_text_set(&name, "%s", r->name);
    for (size_t i = 0; name && i < tl_json_length(params); i++) {
        json_object *values = tl_json_item(params, i);
        count /= tl_json_length(values);
        const char *value = json_object_get_string(
            tl_json_item(values, combination / count % tl_json_length(values)));
        tl_text_set(&name, "%s%s%s%s", name, i ? ", " : "(", value ? value : "",
                    i + 1 == tl_json_length(params) ? ")" : "");
    }
    return (char *)name;
}

/* A result of null is a failure, and one of NaN was skipped or not chosen. */
static bool read_result(const row *r, size_t index, tl_benchmark *benchmark, tl_error *err) {
    json_object *result = tl_json_item(column(r, "result"), index);
    const double value = tl_json_number(result);
    if (!result) {
        tl_benchmark_end(benchmark, TL_STATUS_FAILED, "it failed");
        return true;
    }
    if (json_object_is_type(result, json_type_double) && isnan(value)) {
        tl_benchmark_end(benchmark, TL_STATUS_SKIPPED, "asv skipped it");
        return true;
    }
    if (strcmp(r->unit, "seconds") != 0)
        return tl_benchmark_add_value(benchmark, strcmp(r->unit, "bytes") == 0 ? "" : r->name,
                                      r->unit, value, err);
    const int64_t calls = json_object_get_int64(tl_json_item(column(r, "stats_number"), index));
    if (calls > 0) benchmark->calls = calls;
    if (!tl_benchmark_add_times(benchmark, tl_json_item(column(r, "samples"), index), 1, err))
        return false;
    const double range = number_in(r, "stats_q_75", index) - number_in(r, "stats_q_25", index);
    return benchmark->count ||
           tl_benchmark_set_summary(benchmark, "median", value, range / TL_IQR_PER_DEVIATION,
                                    number_in(r, "stats_repeat", index), err);
}

static bool read_row(const row *r, tl_benchmarks *all, tl_error *err) {
    json_object *params = column(r, "params"), *results = column(r, "result");
    size_t count = 1;
    for (size_t i = 0; count <= MOST_COMBINATIONS && i < tl_json_length(params); i++)
        count *= tl_json_length(tl_json_item(params, i));
    if (count > MOST_COMBINATIONS)
        return tl_fail_broken(err, "it has over %d combinations of parameters", MOST_COMBINATIONS);
    if (results && tl_json_length(results) != count)
        return tl_fail_broken(err, "its results do not match its parameters");
    for (size_t i = 0; i < count; i++) {
        char *name = name_of(r, i, count);
        if (!name) return tl_fail_memory(err);
        tl_benchmark *benchmark = tl_benchmarks_add(all, name, name, err);
        if (benchmark) tl_json_put_text(&benchmark->params, TL_TEST_PARAM, name);
        free(name);
        if (!benchmark || !read_result(r, i, benchmark, err)) return false;
    }
    return true;
}

static void read_context(json_object *root, tl_benchmarks *all) {
    json_object *machine = tl_json_member(root, "params");
    tl_benchmarks_set_machine(all, tl_json_string(machine, "cpu"),
                              tl_any_number(tl_json_string(machine, "num_cpu")));
    tl_json_put_copy(&all->hardware, "architecture", machine, "arch");
    tl_json_put_copy(&all->environment, "python_version", root, "python");
    /* Each environment has a file of its own for one commit, and a history must keep them apart. */
    const char *environment = tl_json_string(root, "env_name");
    if (all->machine && *environment && !tl_after(environment, "existing"))
        tl_text_set(&all->machine, "%s%s%s", all->machine, *all->machine ? ", " : "", environment);
    tl_text_set(&all->commit, "%s", tl_json_string(root, "commit_hash"));
    const double date = 1e-3 * tl_json_real(root, "date");
    if (date > 0 && date < LATEST_DATE) tl_date_text((int64_t)date, all->started);
}

static bool read_file(json_object *root, const tl_import *import, tl_benchmarks *all,
                      tl_error *err) {
    if (tl_json_int(root, "version") != VERSION)
        return tl_fail(err, TL_E_INPUT, "'asv update' converts older files",
                       "only version %d of asv's results is read", VERSION);
    read_context(root, all);
    json_object *listed;
    (void)tl_read_side_file(import, "../benchmarks.json", &listed, &(tl_error){0});
    bool ok = true;
    json_object_object_foreach(tl_json_object(root, "results"), name, cells) {
        const row r = {name, unit_of(name, listed), tl_json_member(root, "result_columns"), cells};
        /* asv adds to the file that it has for a commit. */
        if (1e-3 * tl_json_number(column(&r, "started_at")) < import->since) continue;
        ok = ok && (read_row(&r, all, err) || tl_fail_within(err, "'%.200s'", name));
    }
    json_object_put(listed);
    return ok;
}

static bool fits(json_object *root) {
    return tl_json_object(root, "results") && tl_json_member(root, "commit_hash");
}

const tl_format tl_format_asv = {.name = "asv",
                                 .workload = "asv",
                                 .fits = fits,
                                 .read = read_file,
                                 .in_folder =
                                     "*/[0-9a-f][0-9a-f][0-9a-f][0-9a-f]+([0-9a-f])-*([!/]).json"};
