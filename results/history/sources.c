/* Reading a history from a store, without loading its runs, or from runs that are loaded. Parsing
 * JSON for each row would take most of the time, so what repeats is parsed once. */
#include "results/base/json.h"
#include "results/history/gather.h"
#include "results/import/names.h"
#include "results/records/cases.h"
#include "results/records/renames.h"
#include "results/secrets/secrets.h"
#include "results/store/sql.h"

enum {
    BACKEND_ID,
    RUN_ID,
    DIRTY,
    STARTED,
    COMMIT,
    MACHINE,
    VERSION,
    BACKEND,
    DEVICE,
    HARDWARE,
    ENVIRONMENT,
    PROPERTIES,
    SUBJECT,
    DATE,
    WHOLE_SETTING,
    COMMAND
};
static const char source_rows[] =
    "b.id, runs.id, dirty, started, commit_id, machine, version, b.name, device, hardware,"
    " environment, properties, commit_subject, commit_date,"
    " quote(version) || quote(device) || hardware || environment || properties, command "
    "FROM backends b JOIN runs ON runs.id = b.run_id WHERE kind NOT GLOB 'gate-*' ORDER BY b.id";

/* An aggregate gets rows sooner than a caller does, and a small cache touches fewer pages. */
enum { SOURCE_ID, SUITE, CASE, VALUE, PARAMS, PROBE, WORKLOAD, READING_COLUMNS };
static const char reading_rows[] = "PRAGMA cache_size = 16;"
                                   "SELECT gather(backend_id, suite, case_name,"
                                   " CASE workload WHEN '" TL_METRIC_WORKLOAD
                                   "' THEN numerics ELSE iif(unqueued > 0, unqueued, median) END,"
                                   " params, probe, workload) "
                                   "FROM results WHERE status = 'ok' AND NOT emulated;"
                                   "PRAGMA cache_size = -2000";

typedef struct stored_source {
    int64_t id;
    const tl_source *source;
} stored_source;

typedef struct scan {
    tl_gathering gathering;
    stored_source *sources; /* By id. */
    size_t count;
    json_object *parsed; /* Each text of parameters or of a setting, to what it says. */

    /* Of the rows before. */
    const stored_source *source;
    const char *params;
    tl_raw_reading meaning;
} scan;

static bool read_source(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    scan *s = target;
    const char *whole = tl_sql_text(row, WHOLE_SETTING);
    tl_secrets_learn_text(tl_sql_text(row, COMMAND));
    json_object *known = tl_json_member(s->parsed, whole);
    tl_run run = {.id = sqlite3_column_int64(row, RUN_ID),
                  .dirty = sqlite3_column_int(row, DIRTY),
                  .started = tl_sql_text(row, STARTED),
                  .commit = tl_sql_text(row, COMMIT),
                  .commit_subject = tl_sql_text(row, SUBJECT),
                  .commit_date = tl_sql_text(row, DATE),
                  .machine = tl_sql_text(row, MACHINE),
                  .version = tl_sql_text(row, VERSION)};
    tl_run_backend backend = {.name = tl_sql_text(row, BACKEND),
                              .device = tl_sql_text(row, DEVICE)};
    if (!known) {
        run.hardware = json_tokener_parse(tl_sql_text(row, HARDWARE));
        run.environment = json_tokener_parse(tl_sql_text(row, ENVIRONMENT));
        backend.properties = json_tokener_parse(tl_sql_text(row, PROPERTIES));
    }
    const tl_source *source = tl_gather_source(&s->gathering, &run, &backend, known);
    json_object_put(run.hardware);
    json_object_put(run.environment);
    json_object_put(backend.properties);
    if (source && !known && !json_object_object_add(s->parsed, whole, source->setting))
        json_object_get(source->setting);
    stored_source *slot = source ? tl_append(&s->sources, &s->count, sizeof *slot) : NULL;
    if (slot) *slot = (stored_source){sqlite3_column_int64(row, BACKEND_ID), source};
    return slot || tl_fail_memory(err);
}

static int by_id(const void *left, const void *right) {
    const stored_source *a = left, *b = right;
    return TL_ORDER(a->id, b->id);
}

static tl_raw_reading meaning_of(json_object *params) {
    const char *unit = json_object_get_string(tl_json_member(params, "unit"));
    return (tl_raw_reading){.unit = unit ? unit : "",
                            .better = json_object_get_string(tl_json_member(params, "better")),
                            .params = tl_former_name(params, 0) ? params : NULL};
}

static tl_raw_reading read_params(scan *s, const char *text) {
    if (s->params && strcmp(s->params, text) == 0) return s->meaning;
    json_object *params = tl_json_member(s->parsed, text);
    if (!params) {
        params = json_tokener_parse(text);
        tl_secrets_learn_json(params);
        tl_mask_json(params);
        json_object_object_add(s->parsed, text, params);
    }
    const struct lh_entry *entry = lh_table_lookup_entry(json_object_get_object(s->parsed), text);
    s->params = entry ? lh_entry_k(entry) : NULL;
    s->meaning = meaning_of(params);
    return s->meaning;
}

static double read_value(const char *numerics) {
    static const char key[] = "\"value\":";
    const char *found = *numerics && !strncmp(numerics + 1, key, strlen(key))
                            ? numerics + 1
                            : strstr(numerics, key);
    return found ? tl_number_read(found + strlen(key)) : NAN;
}

static const char *text_of(sqlite3_value *value) {
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? text : "";
}

/* Gathers a reading under the name that its case has today. */
static bool gather_as_named_now(tl_gathering *g, const tl_source *source, tl_raw_reading reading,
                                const char *workload, json_object *params) {
    if (!tl_may_have_earlier_name(workload)) return tl_gather_reading(g, source, reading);
    char *name = tl_present_name(workload, reading.case_name, params);
    reading.case_name = name;
    const bool ok = name && tl_gather_reading(g, source, reading);
    free(name);
    return ok;
}

static void gather_row(sqlite3_context *context, int count, sqlite3_value **row) {
    (void)count;
    scan *s = sqlite3_user_data(context);
    const stored_source key = {.id = sqlite3_value_int64(row[SOURCE_ID])};
    if (s->count && (!s->source || s->source->id != key.id))
        s->source = bsearch(&key, s->sources, s->count, sizeof key, by_id);
    const int type = sqlite3_value_type(row[VALUE]);
    if (!s->source || type == SQLITE_NULL) return;
    const char *params = text_of(row[PARAMS]);
    tl_raw_reading reading = {0};
    if (type == SQLITE_TEXT)
        reading = read_params(s, params);
    else if (strstr(params, "\"" TL_FORMERLY "\""))
        reading.params = read_params(s, params).params;
    /* Only its parameters show where a secret in a case's name ends. */
    if (strstr(text_of(row[CASE]), "env=")) read_params(s, params);
    reading.probe = sqlite3_value_double(row[PROBE]);
    reading.suite = text_of(row[SUITE]);
    reading.case_name = text_of(row[CASE]);
    reading.value =
        type == SQLITE_TEXT ? read_value(text_of(row[VALUE])) : sqlite3_value_double(row[VALUE]);
    const char *workload = text_of(row[WORKLOAD]);
    json_object *parsed = NULL;
    if (tl_may_have_earlier_name(workload)) {
        read_params(s, params);
        parsed = tl_json_member(s->parsed, params);
    }
    if (!gather_as_named_now(&s->gathering, s->source->source, reading, workload, parsed))
        sqlite3_result_error_nomem(context);
}

static bool read_readings(tl_store *store, scan *s, tl_error *err) {
    if (sqlite3_create_function(store->db, "gather", READING_COLUMNS,
                                SQLITE_UTF8 | SQLITE_DIRECTONLY, s, NULL, gather_row,
                                sqlite3_result_null) != SQLITE_OK)
        return tl_sql_fail(store, err);
    const bool ok = tl_sql_exec(store, reading_rows, err);
    sqlite3_create_function(store->db, "gather", READING_COLUMNS, SQLITE_UTF8, NULL, NULL, NULL,
                            NULL);
    return ok;
}

static bool read_all(tl_store *store, scan *s, tl_error *err) {
    if (!tl_sql_read_rows(store, NULL, source_rows, 0, read_source, s, err)) return false;
    if (!tl_history_order_sources(s->gathering.history, s->gathering.rules))
        return tl_fail_memory(err);
    return read_readings(store, s, err);
}

bool tl_history_of_store(tl_store *store, const tl_history_rules *rules, tl_history *history,
                         tl_error *err) {
    scan s = {.parsed = json_object_new_object()};
    bool ok = tl_gathering_begin(&s.gathering, rules, history, err) &&
              (s.parsed || tl_fail_memory(err)) && tl_sql_exec(store, "BEGIN", err);
    if (ok) ok = tl_sql_end(store, read_all(store, &s, err), err);
    json_object_put(s.parsed);
    free(s.sources);
    return tl_gathering_end(&s.gathering, ok, err);
}

static tl_raw_reading reading_of(const tl_result *result) {
    tl_raw_reading reading = {
        .params = result->params, .value = result->seconds.median, .probe = result->probe};
    if (result->unqueued > 0 && reading.value > 0) reading.value = result->unqueued;
    if (tl_result_is_metric(result)) {
        reading = meaning_of(result->params);
        reading.value = tl_json_real(result->numerics, "value");
    }
    reading.suite = result->suite;
    reading.case_name = result->case_name;
    return reading;
}

typedef struct loaded_source {
    const tl_run *run;
    const tl_source *source;
} loaded_source;

static bool gather_results(tl_gathering *g, loaded_source from) {
    for (size_t i = 0; i < from.run->result_count; i++) {
        const tl_result *r = &from.run->results[i];
        if (r->status == TL_STATUS_OK && !r->emulated &&
            !strcmp(r->backend, from.source->backend) &&
            !gather_as_named_now(g, from.source, reading_of(r), r->workload, r->params))
            return false;
    }
    return true;
}

static bool gather_runs(tl_gathering *g, tl_run *const *runs, size_t run_count) {
    loaded_source *all = NULL;
    size_t count = 0;
    bool ok = true;
    for (tl_run *const *run = runs; run < runs + run_count; run++)
        for (size_t b = 0; ok && !tl_run_is_gate(*run) && b < (*run)->backend_count; b++) {
            const tl_source *source = tl_gather_source(g, *run, &(*run)->backends[b], NULL);
            loaded_source *slot = source ? tl_append(&all, &count, sizeof *all) : NULL;
            ok = slot != NULL;
            if (ok) *slot = (loaded_source){*run, source};
        }
    ok = ok && tl_history_order_sources(g->history, g->rules);
    for (size_t i = 0; ok && i < count; i++) ok = gather_results(g, all[i]);
    free(all);
    return ok;
}

bool tl_history_of_runs(tl_run *const *runs, size_t count, const tl_history_rules *rules,
                        tl_history *history, tl_error *err) {
    tl_gathering g;
    const bool ok = tl_gathering_begin(&g, rules, history, err) &&
                    (gather_runs(&g, runs, count) || tl_fail_memory(err));
    return tl_gathering_end(&g, ok, err);
}
