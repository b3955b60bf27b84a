#include "results/store/sql.h"

#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

static const char *remedy_for(int code) {
    switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR: return "check the disk and its free space; what was stored before is safe";
    case SQLITE_BUSY:
        return "close the program that holds the store open, or name another with --db";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "check that the store's folder exists and that both are writable, or name another "
               "store with --db";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return "restore it from a copy, or try .recover in the sqlite3 shell";
    default: return "";
    }
}

void tl_sql_error(const tl_store *store, tl_error *err) {
    const int code = sqlite3_errcode(store->db);
    const int system = sqlite3_system_errno(store->db);
    const bool detailed = system && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    tl_error_set(err, damaged ? TL_E_INPUT : TL_E_IO, remedy_for(code), "store %s: %s%s%s",
                 store->path, sqlite3_errmsg(store->db), detailed ? ": " : "",
                 detailed ? strerror(system) : "");
}

bool tl_sql_exec(tl_store *store, const char *sql, tl_error *err) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || tl_sql_fail(store, err);
}

bool tl_sql_prepare(tl_store *store, const char *sql, int64_t id, sqlite3_stmt **statement,
                    tl_error *err) {
    if (sqlite3_prepare_v2(store->db, sql, -1, statement, NULL) != SQLITE_OK)
        return tl_sql_fail(store, err);
    if (sqlite3_bind_parameter_count(*statement)) sqlite3_bind_int64(*statement, 1, id);
    return true;
}

bool tl_sql_finish(tl_store *store, sqlite3_stmt *statement, int64_t *value, tl_error *err) {
    int code = sqlite3_step(statement);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement))
        if (value) *value = sqlite3_column_int64(statement, 0);
    const bool ok = code == SQLITE_DONE || tl_sql_fail(store, err);
    sqlite3_finalize(statement);
    return ok;
}

bool tl_sql_run(tl_store *store, const char *sql, int64_t id, const char *text, int64_t *value,
                tl_error *err) {
    sqlite3_stmt *statement;
    if (!tl_sql_prepare(store, sql, id, &statement, err)) return false;
    if (text && !tl_sql_bind_text(statement, 2, text)) {
        sqlite3_finalize(statement);
        return tl_fail_memory(err);
    }
    return tl_sql_finish(store, statement, value, err);
}

bool tl_sql_end(tl_store *store, bool ok, tl_error *err) {
    if (ok && tl_sql_exec(store, "COMMIT", err)) return true;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

void tl_sql_append_columns(sqlite3_str *sql, const char *format, const tl_field *fields) {
    for (const tl_field *field = fields; field->key; field++)
        if (field->column) sqlite3_str_appendf(sql, format, field->column, field->column);
}

bool tl_sql_prepare_built(tl_store *store, sqlite3_str *sql, int64_t id, sqlite3_stmt **statement,
                          tl_error *err) {
    char *text = sqlite3_str_finish(sql);
    const bool ok = text ? tl_sql_prepare(store, text, id, statement, err) : tl_fail_memory(err);
    sqlite3_free(text);
    return ok;
}

bool tl_sql_read_rows(tl_store *store, const tl_field *fields, const char *rest, int64_t id,
                      tl_row_reader *read, void *target, tl_error *err) {
    sqlite3_str *sql = sqlite3_str_new(store->db);
    sqlite3_str_appendall(sql, "SELECT ");
    if (fields) tl_sql_append_columns(sql, "t.%s, ", fields);
    sqlite3_str_appendall(sql, rest);
    sqlite3_stmt *row;
    if (!tl_sql_prepare_built(store, sql, id, &row, err)) return false;
    int code = sqlite3_step(row);
    while (code == SQLITE_ROW && read(store, row, target, err)) code = sqlite3_step(row);
    if (code != SQLITE_ROW && code != SQLITE_DONE) tl_sql_error(store, err);
    sqlite3_finalize(row);
    return code == SQLITE_DONE;
}

const char *tl_sql_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}
