#include "results/store/sql.h"

#include "results/base/json.h"
#include "results/records/figures.h"
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

static bool bind_owned_text(sqlite3_stmt *statement, int index, char *text) {
    return text && sqlite3_bind_text(statement, index, text, -1, free) == SQLITE_OK;
}

/* A row that holds a record after some columns of its own, whose values are the first parameters.
 */
typedef struct row_shape {
    const char *table, *columns, *values;
    const tl_field *fields;
    const char *key; /* A row with the same values in these columns is replaced; may be NULL. */
    const char *also_replace;
} row_shape;

static bool prepare_row(tl_store *store, const row_shape *row, int64_t id, const void *record,
                        sqlite3_stmt **statement, tl_error *err) {
    sqlite3_str *sql = sqlite3_str_new(store->db);
    sqlite3_str_appendf(sql, "INSERT INTO %s (%s", row->table, row->columns);
    tl_sql_append_columns(sql, ", %s", row->fields);
    sqlite3_str_appendf(sql, ") VALUES (%s", row->values);
    tl_sql_append_columns(sql, ", ?", row->fields);
    sqlite3_str_appendall(sql, ")");
    if (row->key) {
        sqlite3_str_appendf(sql, " ON CONFLICT (%s) DO UPDATE SET %s = excluded.%s", row->key,
                            row->also_replace, row->also_replace);
        tl_sql_append_columns(sql, ", %s = excluded.%s", row->fields);
    }
    sqlite3_str_appendall(sql, " RETURNING rowid");
    if (!tl_sql_prepare_built(store, sql, id, statement, err)) return false;
    if (tl_sql_bind_record(*statement, row->fields, record)) return true;
    sqlite3_finalize(*statement);
    return tl_fail_memory(err);
}

bool tl_store_begin_writes(tl_store *store, tl_error *err) {
    if (!store->open_writes && !tl_sql_exec(store, "BEGIN IMMEDIATE", err)) return false;
    store->open_writes++;
    return true;
}

bool tl_store_end_writes(tl_store *store, bool ok, tl_error *err) {
    assert(store->open_writes > 0);
    store->open_writes--;
    return store->open_writes ? ok : tl_sql_end(store, ok, err);
}

void tl_uuid_spell(unsigned char bytes[static TL_UUID_BYTES], tl_uuid_version version,
                   char text[static TL_UUID]) {
    enum { VERSION_BYTE = 6, VARIANT_BYTE = 8 };
    bytes[VERSION_BYTE] = (unsigned char)((bytes[VERSION_BYTE] & 0x0f) | version << 4);
    bytes[VARIANT_BYTE] = (bytes[VARIANT_BYTE] & 0x3f) | 0x80;
    for (int i = 0; i < TL_UUID_BYTES; i++) {
        const bool begins_group = i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, "%s%02x", begins_group ? "-" : "", bytes[i]);
    }
}

bool tl_uuid_make(char text[static TL_UUID], tl_error *err) {
    unsigned char bytes[TL_UUID_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return tl_fail(err, TL_E_IO, "", "cannot get random bytes: %s", strerror(errno));
    tl_uuid_spell(bytes, TL_UUID_RANDOM, text);
    return true;
}

static bool insert_run(tl_store *store, const tl_run *run, int64_t *run_id, tl_error *err) {
    static const row_shape runs = {"runs", "id", "NULLIF(?, 0)", tl_run_fields, NULL, NULL};
    char uuid[TL_UUID], started[TL_DATE];
    tl_date_text(time(NULL), started);
    tl_run fresh = *run;
    fresh.uuid = uuid;
    fresh.started = started;
    fresh.complete = false;
    sqlite3_stmt *statement;
    return tl_uuid_make(uuid, err) && prepare_row(store, &runs, 0, &fresh, &statement, err) &&
           tl_sql_finish(store, statement, run_id, err);
}

bool tl_store_begin_run(tl_store *store, const tl_run *run, int64_t *run_id, tl_error *err) {
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store, insert_run(store, run, run_id, err), err);
}

static bool mark_complete(tl_store *store, int64_t run_id, tl_error *err) {
    return tl_sql_run(store, "UPDATE runs SET complete = 1 WHERE id = ?", run_id, NULL, NULL,
                      err) &&
           (sqlite3_changes(store->db) ||
            tl_fail(err, TL_E_INPUT, "", "%s has no run %" PRId64, store->path, run_id));
}

bool tl_store_finish_run(tl_store *store, int64_t run_id, tl_error *err) {
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store, mark_complete(store, run_id, err), err);
}

bool tl_store_put_backend(tl_store *store, int64_t run_id, const tl_run_backend *backend,
                          tl_error *err) {
    static const row_shape backends = {"backends",        "run_id",       "?",
                                       tl_backend_fields, "run_id, name", "run_id"};
    sqlite3_stmt *statement;
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store,
                               prepare_row(store, &backends, run_id, backend, &statement, err) &&
                                   tl_sql_finish(store, statement, NULL, err),
                               err);
}

static bool bind_median(sqlite3_stmt *statement, int index, const double *samples, size_t count) {
    double median;
    if (!tl_median_of_copy(samples, count, &median)) return false;
    sqlite3_bind_double(statement, index, median); /* NaN binds as NULL. */
    return true;
}

static bool insert_round(tl_store *store, int64_t result_id, const tl_round *round, tl_error *err) {
    static const row_shape rounds = {
        "rounds", "result_id, hot_median, cold_median", "?, ?, ?", tl_round_fields, NULL, NULL};
    sqlite3_stmt *statement;
    if (!prepare_row(store, &rounds, result_id, round, &statement, err)) return false;
    if (bind_median(statement, 2, round->hot, round->hot_count) &&
        bind_median(statement, 3, round->cold, round->cold_count))
        return tl_sql_finish(store, statement, NULL, err);
    sqlite3_finalize(statement);
    return tl_fail_memory(err);
}

typedef struct medians {
    double *at;
    size_t count;
} medians;

static bool read_median(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    medians *all = target;
    double *next = tl_append(&all->at, &all->count, sizeof *next);
    if (!next) return tl_fail_memory(err);
    *next = sqlite3_column_double(row, 0);
    return true;
}

#define MEDIANS(column) column " FROM rounds WHERE result_id = ? AND " column " NOT NULL"
#define LAUNCHED "json_extract(metrics, '$." TL_METRIC_LAUNCHED_SECONDS "')"

static bool summarise(tl_store *store, int64_t result_id, const char *rows, tl_interval *interval,
                      tl_error *err) {
    medians all = {0};
    const bool ok = tl_sql_read_rows(store, NULL, rows, result_id, read_median, &all, err);
    *interval = tl_across_rounds(all.at, all.count);
    free(all.at);
    return ok;
}

static bool write_result(tl_store *store, int64_t run_id, int64_t position, int64_t backend_id,
                         const tl_result *result, int64_t *result_id, tl_error *err) {
    static const row_shape results = {"results",          "run_id, position, backend_id",
                                      "?, ?, ?",          tl_result_fields,
                                      "run_id, position", "backend_id"};
    sqlite3_stmt *statement;
    if (!prepare_row(store, &results, run_id, result, &statement, err)) return false;
    sqlite3_bind_int64(statement, 2, position);
    sqlite3_bind_int64(statement, 3, backend_id);
    return tl_sql_finish(store, statement, result_id, err);
}

static bool has_fault(tl_store *store, int64_t run_id, int64_t position, int64_t *fault,
                      tl_error *err) {
    sqlite3_stmt *statement;
    if (!tl_sql_prepare(store,
                        "SELECT status IN ('wrong', 'failed') FROM results "
                        "WHERE run_id = ? AND position = ?",
                        run_id, &statement, err))
        return false;
    sqlite3_bind_int64(statement, 2, position);
    return tl_sql_finish(store, statement, fault, err);
}

static bool put_result(tl_store *store, int64_t run_id, int64_t position, tl_result result,
                       const tl_round *rounds, size_t count, tl_error *err) {
    const char *backend = result.backend ? result.backend : "";
    int64_t backend_id = 0, result_id = 0, fault = 0;
    if (!has_fault(store, run_id, position, &fault, err) ||
        !tl_sql_run(store, "SELECT id FROM backends WHERE run_id = ? AND name = ?", run_id, backend,
                    &backend_id, err))
        return false;
    if (!backend_id)
        return tl_fail(err, TL_E_INPUT, "", "run %" PRId64 " in %s has no back end '%s'", run_id,
                       store->path, backend);
    if (fault && result.status != TL_STATUS_WRONG && result.status != TL_STATUS_FAILED) return true;

    tl_result_forget_times(&result);
    if (!write_result(store, run_id, position, backend_id, &result, &result_id, err)) return false;
    for (size_t i = 0; i < count; i++)
        if (!insert_round(store, result_id, &rounds[i], err)) return false;
    if (result.status != TL_STATUS_OK) return true;
    if (!summarise(store, result_id, MEDIANS("hot_median"), &result.seconds, err) ||
        !summarise(store, result_id, MEDIANS("cold_median"), &result.cold_seconds, err) ||
        (result.held && !summarise(store, result_id, MEDIANS(LAUNCHED), &result.launched, err)))
        return false;
    result.limit_fraction = tl_limit_fraction(&result);
    return write_result(store, run_id, position, backend_id, &result, NULL, err);
}

bool tl_store_put_rounds(tl_store *store, int64_t run_id, int64_t position, const tl_result *result,
                         const tl_round *rounds, size_t count, tl_error *err) {
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(
               store, put_result(store, run_id, position, *result, rounds, count, err), err);
}

static void bind_sentences(sqlite3_stmt *statement, int index, const char *const *sentences,
                           size_t count) {
    json_object *array = json_object_new_array();
    for (size_t i = 0; array && i < count; i++)
        json_object_array_add(array, json_object_new_string(sentences[i]));
    bind_owned_text(statement, index, tl_json_text(array));
    json_object_put(array);
}

/* A gate that is stored again keeps its id. */
static bool remove_gate(tl_store *store, int64_t head_run, int64_t *gate_id, tl_error *err) {
    return tl_sql_run(store,
                      "DELETE FROM gates WHERE id IN "
                      "(SELECT gate_id FROM gate_sides WHERE is_head AND run_id = ?) RETURNING id",
                      head_run, NULL, gate_id, err);
}

static bool insert_gate(tl_store *store, const tl_comparison *comparison, int64_t *gate_id,
                        tl_error *err) {
    sqlite3_stmt *statement;
    if (!tl_sql_prepare(store,
                        "INSERT INTO gates (id, verdict, seconds, budget, warnings, remarks, "
                        "stopped, inconclusive) VALUES (NULLIF(?, 0), ?, ?, ?, ?, ?, ?, ?) "
                        "RETURNING id",
                        *gate_id, &statement, err))
        return false;
    sqlite3_bind_text(statement, 2, tl_comparison_verdict(comparison), -1, SQLITE_STATIC);
    sqlite3_bind_double(statement, 3, comparison->seconds);
    sqlite3_bind_double(statement, 4, comparison->budget);
    bind_sentences(statement, 5, comparison->warnings, comparison->warning_count);
    bind_sentences(statement, 6, comparison->remarks, comparison->remark_count);
    sqlite3_bind_text(statement, 7, comparison->stopped, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 8, tl_undecided_name(comparison->undecided), -1, SQLITE_STATIC);
    return tl_sql_finish(store, statement, gate_id, err);
}

static bool insert_part(tl_store *store, const row_shape *row, int64_t gate_id, const void *record,
                        tl_error *err) {
    sqlite3_stmt *statement;
    return prepare_row(store, row, gate_id, record, &statement, err) &&
           tl_sql_finish(store, statement, NULL, err);
}

static bool put_gate(tl_store *store, const tl_comparison *comparison, tl_error *err) {
    static const row_shape base = {"gate_sides", "gate_id, is_head", "?, 0",
                                   .fields = tl_side_fields},
                           head = {"gate_sides", "gate_id, is_head", "?, 1",
                                   .fields = tl_side_fields},
                           cases = {"gate_cases", "gate_id", "?", .fields = tl_change_fields};
    int64_t id = 0;
    bool ok = remove_gate(store, comparison->head.run, &id, err) &&
              insert_gate(store, comparison, &id, err) &&
              insert_part(store, &base, id, &comparison->base, err) &&
              insert_part(store, &head, id, &comparison->head, err);
    for (size_t i = 0; ok && i < comparison->change_count; i++)
        ok = insert_part(store, &cases, id, &comparison->changes[i], err);
    return ok;
}

bool tl_store_put_gate(tl_store *store, const tl_comparison *comparison, tl_error *err) {
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store, put_gate(store, comparison, err), err);
}
