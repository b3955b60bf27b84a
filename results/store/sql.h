/* Statements and transactions on a store. Private to results/. */
#ifndef TL_RESULTS_STORE_SQL_H
#define TL_RESULTS_STORE_SQL_H

#include "results/records/fields.h"
#include "results/store/store.h"
#include <sqlite3.h>

struct tl_store {
    sqlite3 *db;
    char *path;
    int open_writes; /* Calls of tl_store_begin_writes that have not been ended. */
};

/* Explains SQLite's latest error. */
void tl_sql_error(const tl_store *store, tl_error *err);
#define tl_sql_fail(store, err) (tl_sql_error(store, err), tl_false())

bool tl_sql_exec(tl_store *store, const char *sql, tl_error *err);

/* Binds `id` to the first parameter, if there is one. */
bool tl_sql_prepare(tl_store *store, const char *sql, int64_t id, sqlite3_stmt **statement,
                    tl_error *err);

/* Runs a statement to its end and finalizes it. `*value`, unless NULL, gets the first column of the
 * last row, and stays as it is if there are no rows. */
bool tl_sql_finish(tl_store *store, sqlite3_stmt *statement, int64_t *value, tl_error *err);

/* Does both of the above, with `text`, unless NULL, as the second parameter. */
bool tl_sql_run(tl_store *store, const char *sql, int64_t id, const char *text, int64_t *value,
                tl_error *err);

/* Commits if `ok`, and otherwise rolls back and leaves `err` as it is. */
bool tl_sql_end(tl_store *store, bool ok, tl_error *err);

/* Appends `format` once for each of the record's columns, with the column's name for each %s. */
void tl_sql_append_columns(sqlite3_str *sql, const char *format, const tl_field *fields);

/* Binds a copy of the text as the store keeps it: valid, and masked. False if memory ran out. */
bool tl_sql_bind_text(sqlite3_stmt *statement, int index, const char *text);

/* Binds the record's columns to the statement's last parameters. The record must stay until the
 * statement has run. False if memory ran out. */
bool tl_sql_bind_record(sqlite3_stmt *statement, const tl_field *fields, const void *record);

/* Reads a zeroed record from the first columns of a row. */
bool tl_sql_read_record(const tl_store *store, sqlite3_stmt *row, const tl_field *fields,
                        void *record, tl_error *err);

/* Prepares and frees `sql`. */
bool tl_sql_prepare_built(tl_store *store, sqlite3_str *sql, int64_t id, sqlite3_stmt **statement,
                          tl_error *err);

typedef bool tl_row_reader(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err);

/* Runs "SELECT <the record's columns of table t>, <rest>". */
bool tl_sql_read_rows(tl_store *store, const tl_field *fields, const char *rest, int64_t id,
                      tl_row_reader *read, void *target, tl_error *err);

/* Returns the column's text, which is "" for NULL. */
const char *tl_sql_text(sqlite3_stmt *row, int column);

#endif
