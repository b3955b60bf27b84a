/* Reading a history from a store, without loading its runs, or from runs that are loaded. */
#include "results/cases.h"
#include "results/history/gather.h"
#include "results/json.h"
#include "results/sql.h"

static const char source_rows[] =
    "b.id, runs.id, dirty, started, commit_id, machine, version, b.name, device, hardware,"
    " environment, properties "
    "FROM backends b JOIN runs ON runs.id = b.run_id WHERE kind NOT GLOB 'gate-*' ORDER BY b.id";

static const char reading_rows[] =
    "backend_id, suite, case_name, iif(workload = '" TL_METRIC_WORKLOAD
    "', numerics, median), params "
    "FROM results WHERE status = 'ok' AND NOT emulated";

typedef struct stored_source {
    int64_t id;
    const tl_source *source;
} stored_source;

typedef struct scan {
    tl_gathering gathering;
    stored_source *sources; /* By id. */
    size_t count;
    json_object *params; /* Of metrics: each text, to what it says. */
} scan;

static bool read_source(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    scan *s = target;
    const tl_run run = {.id = sqlite3_column_int64(row, 1),
                        .dirty = sqlite3_column_int(row, 2),
                        .started = tl_sql_text(row, 3),
                        .commit = tl_sql_text(row, 4),
                        .machine = tl_sql_text(row, 5),
                        .version = tl_sql_text(row, 6),
                        .hardware = json_tokener_parse(tl_sql_text(row, 9)),
                        .environment = json_tokener_parse(tl_sql_text(row, 10))};
    const tl_run_backend backend = {.name = tl_sql_text(row, 7),
                                    .device = tl_sql_text(row, 8),
                                    .properties = json_tokener_parse(tl_sql_text(row, 11))};
    const tl_source *source = tl_gather_source(&s->gathering, &run, &backend);
    json_object_put(run.hardware);
    json_object_put(run.environment);
    json_object_put(backend.properties);
    stored_source *slot = source ? tl_append(&s->sources, &s->count, sizeof *slot) : NULL;
    if (slot) *slot = (stored_source){sqlite3_column_int64(row, 0), source};
    return slot || tl_fail_memory(err);
}

static int by_id(const void *left, const void *right) {
    const stored_source *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void set_unit(tl_raw_reading *reading, json_object *params) {
    const char *unit = json_object_get_string(tl_json_member(params, "unit"));
    reading->unit = unit ? unit : "";
    reading->better = json_object_get_string(tl_json_member(params, "better"));
}

/* Parsing JSON for each row would take most of the time. */
static void read_metric(const scan *s, const char *numerics, const char *params,
                        tl_raw_reading *reading) {
    static const char key[] = "\"value\":";
    const char *number = strstr(numerics, key);
    char *end = NULL;
    const double value = number ? strtod(number += strlen(key), &end) : NAN;
    reading->value = end == number ? NAN : value;
    json_object *parsed = tl_json_member(s->params, params);
    if (!parsed && (parsed = json_tokener_parse(params)))
        json_object_object_add(s->params, params, parsed);
    set_unit(reading, parsed);
}

static bool read_reading(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    scan *s = target;
    const stored_source key = {.id = sqlite3_column_int64(row, 0)};
    const stored_source *found =
        s->count ? bsearch(&key, s->sources, s->count, sizeof key, by_id) : NULL;
    const int type = sqlite3_column_type(row, 3);
    if (!found || type == SQLITE_NULL) return true;
    tl_raw_reading reading = {.suite = tl_sql_text(row, 1), .case_name = tl_sql_text(row, 2)};
    if (type == SQLITE_TEXT)
        read_metric(s, tl_sql_text(row, 3), tl_sql_text(row, 4), &reading);
    else
        reading.value = sqlite3_column_double(row, 3);
    return tl_gather_reading(&s->gathering, found->source, reading) || tl_fail_memory(err);
}

bool tl_history_of_store(tl_store *store, const tl_history_rules *rules, tl_history *history,
                         tl_error *err) {
    scan s = {.params = json_object_new_object()};
    const bool ok =
        tl_gathering_begin(&s.gathering, rules, history, err) &&
        (s.params || tl_fail_memory(err)) && tl_sql_exec(store, "BEGIN", err) &&
        tl_sql_end(store,
                   tl_sql_read_rows(store, NULL, source_rows, 0, read_source, &s, err) &&
                       tl_sql_read_rows(store, NULL, reading_rows, 0, read_reading, &s, err),
                   err);
    json_object_put(s.params);
    free(s.sources);
    return tl_gathering_end(&s.gathering, ok, err);
}

static tl_raw_reading reading_of(const tl_result *result) {
    tl_raw_reading reading = {result->suite, result->case_name, .value = result->seconds.median};
    if (strcmp(result->workload, TL_METRIC_WORKLOAD) != 0) return reading;
    set_unit(&reading, result->params);
    reading.value = tl_json_number(tl_json_member(result->numerics, "value"));
    return reading;
}

static bool gather_run(tl_gathering *g, const tl_run *run) {
    if (tl_run_is_gate(run)) return true;
    for (size_t b = 0; b < run->backend_count; b++) {
        const tl_source *source = tl_gather_source(g, run, &run->backends[b]);
        if (!source) return false;
        for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
            if (r->status == TL_STATUS_OK && !r->emulated && !strcmp(r->backend, source->backend) &&
                !tl_gather_reading(g, source, reading_of(r)))
                return false;
    }
    return true;
}

bool tl_history_of_runs(tl_run *const *runs, size_t count, const tl_history_rules *rules,
                        tl_history *history, tl_error *err) {
    tl_gathering g;
    bool ok = tl_gathering_begin(&g, rules, history, err);
    for (size_t i = 0; ok && i < count; i++) ok = gather_run(&g, runs[i]) || tl_fail_memory(err);
    return tl_gathering_end(&g, ok, err);
}
