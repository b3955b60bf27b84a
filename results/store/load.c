#include "results/store/sql.h"

#include "results/base/members.h"
#include "results/secrets/secrets.h"

#include "results/base/json.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* NULL for SQL's NULL, and for JSON that does not parse. */
static json_object *column_value(sqlite3_stmt *row, int column, tl_field_type type) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL) return NULL;
    switch (type) {
    case TL_FIELD_FLAG: return json_object_new_boolean(sqlite3_column_int(row, column) != 0);
    case TL_FIELD_INT:
    case TL_FIELD_INT64: return json_object_new_int64(sqlite3_column_int64(row, column));
    case TL_FIELD_UINT64:
        return json_object_new_uint64((uint64_t)sqlite3_column_int64(row, column));
    case TL_FIELD_NUMBER: return json_object_new_double(sqlite3_column_double(row, column));
    default: break;
    }
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (!text) return NULL;
    const bool is_json = tl_field_holds_json(type) || type == TL_FIELD_SAMPLES;
    return is_json ? json_tokener_parse(text) : json_object_new_string(text);
}

bool tl_sql_read_record(const tl_store *store, sqlite3_stmt *row, const tl_field *fields,
                        void *record, tl_error *err) {
    int column = 0;
    for (const tl_field *field = fields; field->key; field++) {
        if (!field->column) continue;
        const bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
        json_object *value = column_value(row, column++, field->type);
        const bool ok = value || is_null ? tl_field_set(field, record, value, err)
                                         : tl_fail(err, TL_E_INPUT, "restore it from a copy",
                                                   "cannot read a value of '%s'", field->column);
        json_object_put(value);
        if (!ok) return tl_fail_within(err, "store %s", store->path);
    }
    tl_fields_mask(fields, record);
    return true;
}

static int64_t last_column(sqlite3_stmt *row) {
    return sqlite3_column_int64(row, sqlite3_column_count(row) - 1);
}

static bool read_run(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    return tl_sql_read_record(store, row, tl_run_fields, target, err);
}

static bool read_backend(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    tl_run *run = target;
    tl_run_backend *backend = tl_append(&run->backends, &run->backend_count, sizeof *backend);
    return backend ? tl_sql_read_record(store, row, tl_backend_fields, backend, err)
                   : tl_fail_memory(err);
}

static bool read_round(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    tl_result *result = target;
    tl_round *round = tl_append(&result->rounds, &result->round_count, sizeof *round);
    return round ? tl_sql_read_record(store, row, tl_round_fields, round, err)
                 : tl_fail_memory(err);
}

static bool read_result(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    tl_run *run = target;
    tl_result *result = tl_append(&run->results, &run->result_count, sizeof *result);
    const char *backend = (const char *)sqlite3_column_text(row, sqlite3_column_count(row) - 2);
    if (result && backend) result->backend = strdup(backend);
    if (!result || !result->backend) return tl_fail_memory(err);
    tl_mask((char *)result->backend);
    if (!tl_sql_read_record(store, row, tl_result_fields, result, err)) return false;
    const char *rounds = result->status == TL_STATUS_OK
                             ? "0 FROM rounds t WHERE result_id = ? ORDER BY round"
                             : "0 FROM rounds t WHERE result_id = ? AND hot_median IS NULL AND "
                               "instr(metrics, '" TL_FLIGHT_METRIC "')";
    return tl_sql_read_rows(store, tl_round_fields, rounds, last_column(row), read_round, result,
                            err);
}

static bool load_run(tl_store *store, tl_run *run, tl_error *err) {
    if (!tl_sql_read_rows(store, tl_run_fields, "id FROM runs t WHERE id = ?", run->id, read_run,
                          run, err))
        return false;
    if (!run->uuid)
        return tl_fail(err, TL_E_INPUT, "", "%s has no run %" PRId64, store->path, run->id);
    return tl_sql_read_rows(store, tl_backend_fields,
                            "id FROM backends t WHERE run_id = ? ORDER BY id", run->id,
                            read_backend, run, err) &&
           tl_sql_read_rows(store, tl_result_fields,
                            "b.name, t.id FROM results t JOIN backends b "
                            "ON b.id = t.backend_id AND b.run_id = t.run_id "
                            "WHERE t.run_id = ? ORDER BY position",
                            run->id, read_result, run, err);
}

bool tl_store_load_run(tl_store *store, int64_t run_id, tl_run **run, tl_error *err) {
    *run = calloc(1, sizeof **run);
    if (!*run) return tl_fail_memory(err);
    (*run)->id = run_id;
    if (tl_sql_exec(store, "BEGIN", err) && tl_sql_end(store, load_run(store, *run, err), err))
        return true;
    tl_run_free(*run);
    *run = NULL;
    return false;
}

typedef struct id_list {
    int64_t *ids;
    size_t count;
} id_list;

static bool read_id(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    id_list *list = target;
    int64_t *id = tl_append(&list->ids, &list->count, sizeof *id);
    if (!id) return tl_fail_memory(err);
    *id = last_column(row);
    return true;
}

static bool list_ids(tl_store *store, const char *rows, int64_t parameter, int64_t **ids,
                     size_t *count, tl_error *err) {
    id_list list = {0};
    const bool ok = tl_sql_read_rows(store, NULL, rows, parameter, read_id, &list, err);
    if (!ok) free(list.ids);
    *ids = ok ? list.ids : NULL;
    *count = ok ? list.count : 0;
    return ok;
}

bool tl_store_list_runs(tl_store *store, int64_t **ids, size_t *count, tl_error *err) {
    return list_ids(store, "id FROM runs ORDER BY id", 0, ids, count, err);
}

#define NEWEST_FIRST "iif(kind = '" TL_BACKFILL_KIND "', commit_date, started) DESC, id DESC"

bool tl_store_list_current_runs(tl_store *store, int newest, int64_t **ids, size_t *count,
                                tl_error *err) {
    static const char rows[] =
        "id FROM runs WHERE id IN (SELECT id FROM runs ORDER BY " NEWEST_FIRST " LIMIT ?1)"
        " OR id IN (SELECT id FROM ("
        "  SELECT id, row_number() OVER ("
        "   PARTITION BY machine, suite, kind = 'verify', kind GLOB 'gate-*'"
        "   ORDER BY " NEWEST_FIRST ") AS age"
        "  FROM (SELECT DISTINCT run_id, suite FROM results) JOIN runs ON id = run_id"
        "  WHERE kind <> 'gate-base') WHERE age = 1)"
        " ORDER BY " NEWEST_FIRST " LIMIT 6 * ?1";
    return list_ids(store, rows, newest, ids, count, err);
}

bool tl_store_has_results(tl_store *store, const char *commit, const char *machine,
                          json_object *wanted, bool *has, tl_error *err) {
    static const char count_missing[] =
        "SELECT count(*) FROM ("
        " SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'),"
        "  json_extract(value, '$[2]') FROM json_each(?1)"
        " EXCEPT SELECT suite, case_name, b.name"
        "  FROM runs JOIN backends b ON b.run_id = runs.id JOIN results ON backend_id = b.id"
        "  WHERE commit_id = ?2 AND machine = ?3 AND complete AND NOT dirty"
        "  AND kind IN ('run', '" TL_BACKFILL_KIND "'))";
    sqlite3_stmt *statement;
    if (!tl_sql_prepare(store, count_missing, 0, &statement, err)) return false;
    char *list = tl_json_text(wanted);
    if (!list) {
        sqlite3_finalize(statement);
        return tl_fail_memory(err);
    }
    sqlite3_bind_text(statement, 1, list, -1, free);
    sqlite3_bind_text(statement, 2, commit, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 3, machine, -1, SQLITE_STATIC);
    int64_t missing = 0;
    const bool ok = tl_sql_finish(store, statement, &missing, err);
    *has = ok && !missing;
    return ok;
}

static bool read_sentences(const char *json, bool (*add)(tl_comparison *, const char *, ...),
                           tl_comparison *gate) {
    json_object *array = json_tokener_parse(json);
    bool ok = true;
    for (size_t i = 0; ok && i < tl_json_length(array); i++) {
        json_object *sentence = json_object_array_get_idx(array, i);
        ok = !sentence || add(gate, "%s", json_object_get_string(sentence));
    }
    json_object_put(array);
    return ok;
}

static bool read_gate(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    tl_comparison *gate = target;
    double *const times[] = {&gate->seconds, &gate->budget};
    for (int i = 0; i < 2; i++)
        if (sqlite3_column_type(row, i) != SQLITE_NULL) *times[i] = sqlite3_column_double(row, i);
    tl_text_set(&gate->stopped, "%s", tl_sql_text(row, 4));
    tl_undecided_find(tl_sql_text(row, 5), &gate->undecided);
    return (read_sentences(tl_sql_text(row, 2), tl_comparison_warn, gate) &&
            read_sentences(tl_sql_text(row, 3), tl_comparison_remark, gate)) ||
           tl_fail_memory(err);
}

static bool read_side(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    tl_comparison *gate = target;
    tl_side *side = last_column(row) ? &gate->head : &gate->base;
    const int columns = sqlite3_column_count(row);
    tl_fields_free(tl_side_fields, side);
    *side = (tl_side){.commit = strdup(tl_sql_text(row, columns - 3)),
                      .dirty = sqlite3_column_int(row, columns - 2)};
    return side->commit ? tl_sql_read_record(store, row, tl_side_fields, side, err)
                        : tl_fail_memory(err);
}

static bool read_change(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    tl_comparison *gate = target;
    tl_change *change = tl_append(&gate->changes, &gate->change_count, sizeof *change);
    return change ? tl_sql_read_record(store, row, tl_change_fields, change, err)
                  : tl_fail_memory(err);
}

bool tl_store_load_gate(tl_store *store, const tl_run *head, tl_comparison **gate, tl_error *err) {
    int64_t id = 0;
    *gate = NULL;
    if (!tl_sql_run(store,
                    "SELECT gate_id FROM gate_sides JOIN runs ON id = run_id "
                    "WHERE is_head = ?1 AND uuid = ?2",
                    1, head->uuid, &id, err))
        return false;
    if (!id) return true;
    *gate = tl_comparison_new();
    if (!*gate) return tl_fail_memory(err);
    (*gate)->interleaved = true;
    return tl_sql_read_rows(store, tl_change_fields,
                            "0 FROM gate_cases t WHERE gate_id = ? ORDER BY rowid", id, read_change,
                            *gate, err) &&
           tl_sql_read_rows(store, tl_side_fields,
                            "commit_id, dirty, is_head FROM gate_sides t JOIN runs ON id = run_id "
                            "WHERE gate_id = ?",
                            id, read_side, *gate, err) &&
           tl_sql_read_rows(
               store, NULL,
               "seconds, budget, warnings, remarks, stopped, inconclusive FROM gates WHERE id = ?",
               id, read_gate, *gate, err);
}
