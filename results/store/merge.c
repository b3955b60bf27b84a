/* The transaction, and runs that come from memory. */
#include "results/store/merger.h"

#include "results/base/json.h"
#include "results/records/cases.h"
#include <time.h>

/* Each row has columns of its own, which are the first parameters, and then a record's. */
static const struct table {
    const char *name, *columns, *values;
    const tl_field *fields;
} tables[TL_RUN_TABLES] = {
    {"runs", "id", "NULLIF(?, 0)", tl_run_fields},
    {"backends", "run_id", "?", tl_backend_fields},
    {"results", "run_id, position, backend_id", "?, ?, ?", tl_result_fields},
    {"rounds", "result_id, hot_median, cold_median", "?, ?, ?", tl_round_fields},
};

static bool prepare_insertion(tl_merger *merger, int index, tl_error *err) {
    const struct table *table = &tables[index];
    sqlite3_str *sql = sqlite3_str_new(merger->store->db);
    sqlite3_str_appendf(sql, "INSERT INTO %s (%s", table->name, table->columns);
    tl_sql_append_columns(sql, ", %s", table->fields);
    sqlite3_str_appendf(sql, ") VALUES (%s", table->values);
    tl_sql_append_columns(sql, ", ?", table->fields);
    sqlite3_str_appendall(sql, ")");
    if (index == TL_RUNS)
        sqlite3_str_appendall(sql, " ON CONFLICT (id) DO UPDATE SET complete = excluded.complete");
    return tl_sql_prepare_built(merger->store, sql, 0, &merger->insert[index], err);
}

bool tl_merger_begin(tl_store *store, tl_merger **merger, tl_error *err) {
    tl_merger *made = calloc(1, sizeof *made);
    *merger = NULL;
    if (!made) return tl_fail_memory(err);
    made->store = store;
    bool ok = tl_sql_exec(store, "BEGIN IMMEDIATE", err) &&
              tl_sql_prepare(store,
                             "SELECT id, complete, CASE WHEN NOT complete THEN " TL_PARTS_SQL
                             " END FROM runs t WHERE uuid = ?",
                             0, &made->find, err);
    for (int i = 0; ok && i < TL_RUN_TABLES; i++) ok = prepare_insertion(made, i, err);
    if (ok)
        *merger = made;
    else
        tl_merger_end(made, false, err);
    return ok;
}

bool tl_merger_end(tl_merger *merger, bool ok, tl_error *err) {
    if (!merger) return ok;
    sqlite3_finalize(merger->find);
    for (int i = 0; i < TL_RUN_TABLES; i++) sqlite3_finalize(merger->insert[i]);
    ok = tl_sql_end(merger->store, ok, err);
    free(merger);
    return ok;
}

bool tl_merger_step(tl_merger *merger, sqlite3_stmt *insertion, int64_t *id, tl_error *err) {
    sqlite3 *db = merger->store->db;
    const int code = sqlite3_step(insertion);
    if (code == SQLITE_CONSTRAINT)
        tl_error_set(err, TL_E_INPUT, "restore it from a copy, or export it again",
                     "it contradicts itself (%s)", sqlite3_errmsg(db));
    else if (code != SQLITE_DONE)
        tl_sql_error(merger->store, err);
    if (id) *id = sqlite3_last_insert_rowid(db);
    sqlite3_reset(insertion);
    return code == SQLITE_DONE;
}

static bool insert(tl_merger *merger, int table, int64_t first, const void *record, int64_t *id,
                   tl_error *err) {
    sqlite3_stmt *insertion = merger->insert[table];
    sqlite3_bind_int64(insertion, 1, first);
    return tl_sql_bind_record(insertion, tables[table].fields, record)
               ? tl_merger_step(merger, insertion, id, err)
               : tl_fail_memory(err);
}

bool tl_merger_admit(tl_merger *merger, const tl_run *run, int64_t parts, int64_t *id,
                     tl_merged *merged, tl_error *err) {
    sqlite3_stmt *find = merger->find;
    sqlite3_bind_text(find, 1, tl_utf8_copy(run->uuid), -1, free);
    const int code = sqlite3_step(find);
    int64_t place = code == SQLITE_ROW ? sqlite3_column_int64(find, 0) : 0;
    const bool is_later = place && !sqlite3_column_int(find, 1) &&
                          (run->complete || parts > sqlite3_column_int64(find, 2));
    bool ok = code == SQLITE_ROW || code == SQLITE_DONE || tl_sql_fail(merger->store, err);
    sqlite3_reset(find);
    *id = 0;
    if (!place) {
        ok = ok && insert(merger, TL_RUNS, 0, run, id, err);
        place = *id;
        merged->added++;
    } else if (is_later) {
        ok = tl_sql_run(merger->store, "DELETE FROM backends WHERE run_id = ?", place, NULL, NULL,
                        err) &&
             insert(merger, TL_RUNS, place, run, NULL, err);
        *id = place;
        merged->replaced++;
    } else {
        merged->known++;
    }
    if (!merged->first_run) merged->first_run = place;
    merged->last_run = place;
    return ok;
}

/* `medians` gets each round's hot one, then each round's cold one; as much again is scratch. */
static bool summarise(tl_result *result, double *medians) {
    const size_t count = result->round_count;
    for (size_t i = 0; i < count; i++) {
        const tl_round *round = &result->rounds[i];
        if (!tl_median_of_copy(round->hot, round->hot_count, &medians[i]) ||
            !tl_median_of_copy(round->cold, round->cold_count, &medians[count + i]))
            return false;
        if (!round->hot_count) medians[i] = tl_json_real(round->metrics, TL_SUMMARY_SECONDS);
    }
    tl_result_forget_times(result);
    double *scratch = memcpy(medians + 2 * count, medians, 2 * count * sizeof *medians);
    result->seconds = tl_across_rounds(scratch, count);
    result->cold_seconds = tl_across_rounds(scratch + count, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = tl_json_real(result->rounds[i].metrics, TL_METRIC_LAUNCHED_SECONDS);
    if (result->held) result->launched = tl_across_rounds(scratch, count);
    result->limit_fraction = tl_limit_fraction(result);
    return true;
}

static bool add_result(tl_merger *merger, int64_t run_id, int64_t position, int64_t backend_id,
                       tl_result result, tl_error *err) {
    if (result.status != TL_STATUS_OK && !tl_result_has_only_flight_records(&result))
        result.round_count = 0;
    double *medians = calloc(4 * result.round_count + 1, sizeof *medians);
    int64_t id = 0;
    sqlite3_bind_int64(merger->insert[TL_RESULTS], 2, position);
    sqlite3_bind_int64(merger->insert[TL_RESULTS], 3, backend_id);
    bool ok = medians && summarise(&result, medians)
                  ? insert(merger, TL_RESULTS, run_id, &result, &id, err)
                  : tl_fail_memory(err);
    for (size_t i = 0; ok && i < result.round_count; i++) {
        sqlite3_bind_double(merger->insert[TL_ROUNDS], 2, medians[i]); /* NaN binds as NULL. */
        sqlite3_bind_double(merger->insert[TL_ROUNDS], 3, medians[result.round_count + i]);
        ok = insert(merger, TL_ROUNDS, id, &result.rounds[i], NULL, err);
    }
    free(medians);
    return ok;
}

bool tl_merger_add_run(tl_merger *merger, const tl_run *run, tl_merged *merged, tl_error *err) {
    if (!*run->uuid || !*run->started)
        return tl_fail(err, TL_E_INPUT, "write it again with 'trueline export'",
                       "its run has no '%s'", *run->uuid ? "started" : "uuid");
    int64_t id, parts = (int64_t)run->result_count;
    for (size_t i = 0; i < run->result_count; i++) parts += (int64_t)run->results[i].round_count;
    if (!tl_merger_admit(merger, run, parts, &id, merged, err)) return false;
    if (!id) return true;
    int64_t *backend_ids = calloc(run->backend_count + 1, sizeof *backend_ids);
    bool ok = backend_ids || tl_fail_memory(err);
    for (size_t i = 0; ok && i < run->backend_count; i++)
        ok = insert(merger, TL_BACKENDS, id, &run->backends[i], &backend_ids[i], err);
    for (size_t i = 0; ok && i < run->result_count; i++)
        ok = add_result(merger, id, (int64_t)i,
                        backend_ids[tl_run_find_backend(run, run->results[i].backend)],
                        run->results[i], err);
    free(backend_ids);
    return ok;
}

bool tl_merger_now(tl_merger *merger, char started[static TL_DATE], tl_error *err) {
    /* A file that is dated far ahead should not drag later imports after it. */
    if (!merger->latest &&
        !tl_sql_run(merger->store,
                    "SELECT strftime('%s', max(started)) FROM runs WHERE kind = 'import' "
                    "AND started < strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '+1 day')",
                    0, NULL, &merger->latest, err))
        return false;
    const time_t now = time(NULL), next = now > merger->latest ? now : merger->latest + 1;
    tl_date_text(next, started);
    merger->latest = next;
    return true;
}
