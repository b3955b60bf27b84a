/* Runs and gates that come from another store, copied row by row with new ids. */
#include "results/store/merger.h"

#include "results/base/json.h"
#include "results/secrets/secrets.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { BACKENDS, RESULTS, ROUNDS, GATES, SIDES, CASES, TABLES };

/* `rows` reads the other store, for one parent's id. Its first column is the row's id there, and
 * its second, `?2` below, is a name by which to find what the row refers to. The new parent is
 * `?1`. Every further column but `id` and these two is copied as it is. */
static const struct table {
    const char *name, *rows, *parent, *reference, *look_up;
} tables[TABLES] = {
    {"backends", "SELECT id, 0, * FROM backends WHERE run_id = ? ORDER BY id", .parent = "run_id"},
    {"results",
     "SELECT r.id, b.name, r.* FROM results r JOIN backends b ON b.id = r.backend_id "
     "WHERE r.run_id = ? ORDER BY position",
     "run_id", "backend_id", "(SELECT id FROM backends WHERE run_id = ?1 AND name = ?2)"},
    {"rounds", "SELECT 0, 0, * FROM rounds WHERE result_id = ?", .parent = "result_id"},
    {"gates", "SELECT id, 0, * FROM gates WHERE id = ?", .parent = ""},
    {"gate_sides",
     "SELECT 0, uuid, s.* FROM gate_sides s JOIN runs ON runs.id = run_id WHERE gate_id = ?",
     "gate_id", "run_id", "(SELECT id FROM runs WHERE uuid = ?2)"},
    {"gate_cases", "SELECT 0, 0, * FROM gate_cases WHERE gate_id = ? ORDER BY rowid",
     .parent = "gate_id"},
};

#define GATE_KEYS                                                                                  \
    "b.gate_id AS id, (SELECT uuid FROM runs WHERE id = b.run_id) || ' ' || "                      \
    "(SELECT uuid FROM runs WHERE id = h.run_id) FROM gate_sides b JOIN gate_sides h "             \
    "ON h.gate_id = b.gate_id AND h.is_head AND NOT b.is_head ORDER BY b.gate_id"

typedef struct copier {
    tl_merger *merger;
    tl_store *from;
    sqlite3_stmt *read[TABLES], *write[TABLES];
    const tl_run *missing;
    json_object *known_gates; /* By the UUIDs of their two runs. */
    tl_merged *merged;
} copier;

static bool prepare_table(copier *c, int index, tl_error *err) {
    const struct table *table = &tables[index];
    if (!tl_sql_prepare(c->from, table->rows, 0, &c->read[index], err)) return false;
    const int count = sqlite3_column_count(c->read[index]);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT INTO %s (", table->name);
    for (int i = 2; i < count; i++)
        sqlite3_str_appendf(sql, "\"%w\"%s", sqlite3_column_name(c->read[index], i),
                            i + 1 < count ? ", " : ") VALUES (");
    for (int i = 2; i < count; i++) {
        const char *name = sqlite3_column_name(c->read[index], i);
        if (strcmp(name, "id") == 0)
            sqlite3_str_appendall(sql, "NULL");
        else if (strcmp(name, table->parent) == 0)
            sqlite3_str_appendall(sql, "?1");
        else if (table->reference && strcmp(name, table->reference) == 0)
            sqlite3_str_appendall(sql, table->look_up);
        else
            sqlite3_str_appendf(sql, "?%d", i + 1);
        sqlite3_str_appendall(sql, i + 1 < count ? ", " : ")");
    }
    return tl_sql_prepare_built(c->merger->store, sql, 0, &c->write[index], err);
}

static bool is_json_column(const char *name) {
    static const char *const names[] = {"params", "properties", "variables", "warnings"};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* The other store may be an earlier release's, which kept secrets. */
static void learn_secrets(sqlite3_stmt *row) {
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        if (!is_json_column(sqlite3_column_name(row, i))) continue;
        json_object *value = json_tokener_parse(tl_sql_text(row, i));
        tl_secrets_learn_json(value);
        json_object_put(value);
    }
}

/* Binds a column of `read` to the parameter after it. False if memory ran out. */
static bool copy_column(sqlite3_stmt *read, int column, sqlite3_stmt *write) {
    const bool is_text = sqlite3_column_type(read, column) == SQLITE_TEXT;
    if (!is_text || !tl_holds_secret(tl_sql_text(read, column)))
        return sqlite3_bind_value(write, column + 1, sqlite3_column_value(read, column)) !=
               SQLITE_NOMEM;
    const char *text = tl_sql_text(read, column);
    json_object *value = strchr("{[", *text) ? json_tokener_parse(text) : NULL;
    if (!value) return tl_sql_bind_text(write, column + 1, text);
    char *masked = tl_json_text(value);
    json_object_put(value);
    return masked && sqlite3_bind_text(write, column + 1, masked, -1, free) != SQLITE_NOMEM;
}

/* Copies the rows of `old_parent`, and theirs. */
static bool copy_rows(copier *c, int table, int64_t old_parent, int64_t parent, tl_error *err) {
    sqlite3_stmt *read = c->read[table], *write = c->write[table];
    sqlite3_bind_int64(read, 1, old_parent);
    sqlite3_bind_int64(write, 1, parent);
    int code = SQLITE_DONE;
    bool ok = true;
    while (ok) {
        code = sqlite3_step(read);
        if (code != SQLITE_ROW) break;
        learn_secrets(read);
        for (int i = 1; ok && i < sqlite3_column_count(read); i++)
            ok = copy_column(read, i, write) || tl_fail_memory(err);
        const int64_t old_id = sqlite3_column_int64(read, 0);
        int64_t id;
        ok = ok && tl_merger_step(c->merger, write, &id, err) &&
             (table != RESULTS || copy_rows(c, ROUNDS, old_id, id, err)) &&
             (table != GATES ||
              (copy_rows(c, SIDES, old_id, id, err) && copy_rows(c, CASES, old_id, id, err)));
    }
    ok = ok && (code == SQLITE_DONE || tl_sql_fail(c->from, err));
    sqlite3_reset(read);
    return ok;
}

static bool copy_run(tl_store *from, sqlite3_stmt *row, void *target, tl_error *err) {
    copier *c = target;
    const int last = sqlite3_column_count(row) - 1;
    const int64_t old_id = sqlite3_column_int64(row, last);
    tl_run stored = {0};
    int64_t id = 0;
    bool ok = tl_sql_read_record(from, row, tl_run_fields, &stored, err);
    tl_run run = stored;
    if (ok && c->missing) tl_run_supply(&run, c->missing);
    ok = ok &&
         tl_merger_admit(c->merger, &run, sqlite3_column_int64(row, last - 1), &id, c->merged, err);
    tl_fields_free(tl_run_fields, &stored);
    return ok && (!id || (copy_rows(c, BACKENDS, old_id, id, err) &&
                          copy_rows(c, RESULTS, old_id, id, err)));
}

static bool note_gate(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    copier *c = target;
    const char *key = (const char *)sqlite3_column_text(row, 1);
    return !key || json_object_object_add(c->known_gates, key, NULL) == 0 || tl_fail_memory(err);
}

static bool copy_gate(tl_store *store, sqlite3_stmt *row, void *target, tl_error *err) {
    (void)store;
    copier *c = target;
    const char *key = (const char *)sqlite3_column_text(row, 1);
    if (!key || json_object_object_get_ex(c->known_gates, key, NULL)) return true;
    c->merged->gates++;
    return copy_rows(c, GATES, sqlite3_column_int64(row, 0), 0, err);
}

static bool copy_all(copier *c, tl_error *err) {
    static const char runs[] =
        "CASE WHEN NOT complete THEN " TL_PARTS_SQL " END, id FROM runs t ORDER BY id";
    c->known_gates = json_object_new_object();
    bool ok = c->known_gates || tl_fail_memory(err);
    for (int i = 0; ok && i < TABLES; i++) ok = prepare_table(c, i, err);
    ok = ok && tl_sql_read_rows(c->from, tl_run_fields, runs, 0, copy_run, c, err) &&
         tl_sql_read_rows(c->merger->store, NULL, GATE_KEYS, 0, note_gate, c, err) &&
         tl_sql_read_rows(c->from, NULL, GATE_KEYS, 0, copy_gate, c, err);
    for (int i = 0; i < TABLES; i++) {
        sqlite3_finalize(c->read[i]);
        sqlite3_finalize(c->write[i]);
    }
    json_object_put(c->known_gates);

    return ok;
}

bool tl_is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool tl_merger_add_store(tl_merger *merger, const char *path, const tl_run *missing,
                         tl_merged *merged, tl_error *err) {
    if (tl_is_same_file(path, merger->store->path)) {
        int64_t runs = 0;
        const bool ok = tl_sql_run(merger->store, "SELECT count(*) FROM runs", 0, NULL, &runs, err);
        merged->known += (size_t)runs;
        return ok;
    }
    copier c = {.merger = merger, .missing = missing, .merged = merged};
    if (!tl_store_open(path, TL_STORE_READ, &c.from, err))
        return tl_fail(err, err->code, err->code == TL_E_VERSION ? "upgrade Trueline" : "", "%s",
                       err->cause);
    const bool ok = tl_sql_exec(c.from, "BEGIN", err) && tl_sql_end(c.from, copy_all(&c, err), err);
    tl_store_close(c.from);
    return ok || (!strstr(err->cause, path) && tl_fail_within(err, "%s", path));
}

void tl_run_supply(tl_run *run, const tl_run *missing) {
    if (!*run->commit && missing->commit) run->commit = missing->commit;
    if (!*run->machine && missing->machine) run->machine = missing->machine;
    if (!*run->label && missing->label) run->label = missing->label;
}

bool tl_is_database(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    struct stat status;
    /* Reading a pipe would use it up. */
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    const bool found = fread(start, sizeof start, 1, file) && !memcmp(start, magic, sizeof magic);
    fclose(file);
    return found;
}
