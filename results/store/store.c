/* Opening and upgrading a store. Its invariants:
 *
 * 1. A store has our application_id, and its user_version counts the steps in schema/ that it has
 *    been through. An empty file is a store that has been through none.
 * 2. SQLite never opens a file that is not ours or is newer: even a reading connection may replay
 *    a journal or create side files.
 * 3. Reading creates and upgrades nothing on disk. It only undoes the unfinished transaction of a
 *    writer that was killed.
 * 4. Each writing call is one transaction, synced before the call returns. It takes the write lock
 *    at its start, so writers queue and never deadlock.
 * 5. The journal is a rollback journal, so between transactions the store is one file.
 * 6. A run is incomplete until its writer says otherwise, so a crash needs no clean-up.
 * 7. Only a result that is ok has times, and they always follow from its stored rounds. One that
 * was wrong or failed never becomes ok again.
 * 8. All text is valid UTF-8, and all JSON is valid. Secrets are masked on the way in, and again on
 *    the way out, for what an earlier release stored. */
#include "results/store/sql.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { APPLICATION_ID = 0x54724c6e /* "TrLn" */, LOCK_WAIT_MS = 120000 };

static const char schema_1[] = {
#include "schema_1.inc"
};
static const char schema_2[] = {
#include "schema_2.inc"
};
static const char *const schema_steps[] = {schema_1, schema_2};
static const int64_t schema_version = TL_COUNT(schema_steps);

static bool refuse(const char *path, const char *what, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "name another file with --db",
                   "%s is %s, not a Trueline store; it was left untouched", path, what);
}

static bool check_identity(const char *path, int64_t application, int64_t version, tl_error *err) {
    if (application != APPLICATION_ID || version < 1)
        return refuse(path, "another program's SQLite database", err);
    if (version <= schema_version) return true;
    return tl_fail(err, TL_E_VERSION, "upgrade Trueline, or name another file with --db",
                   "%s is from a newer release (store version %" PRId64
                   "; this release reads up to %" PRId64 "); it was left untouched",
                   path, version, schema_version);
}

static int64_t big_endian(const unsigned char *bytes) {
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static bool fail_to_open(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "check the path and its permissions, or name another with --db",
                   "cannot open the store %s: %s", path, strerror(errno));
}

static bool check_header(const char *path, tl_error *err) {
    enum { HEADER_SIZE = 100, USER_VERSION_AT = 60, APPLICATION_ID_AT = 68 };
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_SIZE];
    FILE *file = fopen(path, "rbe");
    if (!file) return fail_to_open(path, err);
    const size_t size = fread(header, 1, sizeof header, file);
    const bool readable = !ferror(file) || fail_to_open(path, err);
    fclose(file);
    if (!readable || size == 0) return readable;
    if (size < sizeof header || memcmp(header, magic, sizeof magic) != 0)
        return refuse(path, "some other kind of file", err);
    return check_identity(path, big_endian(header + APPLICATION_ID_AT),
                          big_endian(header + USER_VERSION_AT), err);
}

static bool check_file(const char *path, tl_store_mode mode, tl_error *err) {
    struct stat status;
    if (!*path) return tl_fail(err, TL_E_INPUT, "name a file with --db", "the store has no name");
    if (stat(path, &status) != 0) {
        if (errno != ENOENT) return fail_to_open(path, err);
        return mode == TL_STORE_WRITE ||
               tl_fail(err, TL_E_INPUT, "make one with 'trueline run', or name another with --db",
                       "there is no store at %s", path);
    }
    if (S_ISDIR(status.st_mode)) return refuse(path, "a directory", err);
    if (!S_ISREG(status.st_mode)) return refuse(path, "a device, pipe or socket", err);
    return check_header(path, err);
}

static bool connect(tl_store *store, tl_store_mode mode, tl_error *err) {
    /* "./" keeps names such as ":memory:" and "file:x" ordinary. */
    char *name = sqlite3_mprintf("%s%s", store->path[0] == '/' ? "" : "./", store->path);
    if (!name) return tl_fail_memory(err);
    /* Readers ask for write access too, to undo a killed writer's transaction. SQLite settles for
     * less if the file is read-only. */
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                      (mode == TL_STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    const int code = sqlite3_open_v2(name, &store->db, flags, NULL);
    sqlite3_free(name);
    if (code != SQLITE_OK) return tl_sql_fail(store, err);
    if (mode == TL_STORE_WRITE && sqlite3_db_readonly(store->db, "main"))
        return tl_fail(err, TL_E_IO, "make it writable, or name another with --db",
                       "the store %s is read-only", store->path);
    sqlite3_busy_timeout(store->db, LOCK_WAIT_MS);
    return tl_sql_exec(store, "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL", err);
}

/* Within a transaction, since another process may have changed the file after check_file. */
static bool read_version(tl_store *store, int64_t *version, tl_error *err) {
    int64_t application = 0, objects = 0;
    if (!tl_sql_run(store, "PRAGMA application_id", 0, NULL, &application, err) ||
        !tl_sql_run(store, "PRAGMA user_version", 0, NULL, version, err) ||
        !tl_sql_run(store, "SELECT count(*) FROM sqlite_master", 0, NULL, &objects, err))
        return false;
    if (!application && !*version && !objects) return true;
    return check_identity(store->path, application, *version, err);
}

static bool apply_steps(tl_store *store, tl_error *err) {
    int64_t version = 0;
    if (!read_version(store, &version, err)) return false;
    if (version == schema_version) return true;
    for (; version < schema_version; version++)
        if (!tl_sql_exec(store, schema_steps[version], err)) return false;
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
             APPLICATION_ID, version);
    return tl_sql_exec(store, stamp, err);
}

static bool upgrade(tl_store *store, tl_error *err) {
    return tl_sql_exec(store, "BEGIN IMMEDIATE", err) &&
           tl_sql_end(store, apply_steps(store, err), err);
}

static bool move_into_memory(tl_store *store, tl_error *err) {
    sqlite3 *file = store->db;
    sqlite3_backup *backup = NULL;
    if (sqlite3_open(":memory:", &store->db) == SQLITE_OK)
        backup = sqlite3_backup_init(store->db, "main", file, "main");
    if (backup) sqlite3_backup_step(backup, -1);
    const bool ok =
        (backup && sqlite3_backup_finish(backup) == SQLITE_OK) || tl_sql_fail(store, err);
    sqlite3_close(file);
    return ok;
}

static bool prepare_to_read(tl_store *store, tl_error *err) {
    int64_t version = 0;
    if (!tl_sql_exec(store, "BEGIN", err) ||
        !tl_sql_end(store, read_version(store, &version, err), err))
        return false;
    if (version < schema_version && !(move_into_memory(store, err) && upgrade(store, err)))
        return false;
    return tl_sql_exec(store, "PRAGMA query_only = ON", err);
}

bool tl_store_open(const char *path, tl_store_mode mode, tl_store **store, tl_error *err) {
    *store = NULL;
    if (!check_file(path, mode, err)) return false;
    tl_store *opened = calloc(1, sizeof *opened);
    if (!opened) return tl_fail_memory(err);
    opened->path = strdup(path);
    if ((opened->path || tl_fail_memory(err)) && connect(opened, mode, err) &&
        (mode == TL_STORE_WRITE ? upgrade(opened, err) : prepare_to_read(opened, err))) {
        *store = opened;
        return true;
    }
    tl_store_close(opened);
    return false;
}

bool tl_store_open_in_memory(tl_store **store, tl_error *err) {
    *store = calloc(1, sizeof **store);
    if (!*store) return tl_fail_memory(err);
    (*store)->path = strdup("in memory");
    if (!(*store)->path) return tl_fail_memory(err);
    if (sqlite3_open(":memory:", &(*store)->db) != SQLITE_OK) return tl_sql_fail(*store, err);
    return tl_sql_exec(*store, "PRAGMA foreign_keys = ON", err) && upgrade(*store, err);
}

void tl_store_close(tl_store *store) {
    if (!store) return;
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}
