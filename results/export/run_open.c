/* From what a user calls a run to the run. */
#include "results/export/export.h"
#include "results/store/sql.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The newest run that answers to `name`, by the first of these meanings that has one. */
static const char find_run[] =
    "SELECT coalesce((SELECT max(id) FROM runs WHERE ?2 = 'latest'),"
    "                (SELECT id FROM runs WHERE CAST(id AS TEXT) = ?2),"
    "                (SELECT id FROM runs WHERE uuid = lower(?2)),"
    "                (SELECT max(id) FROM runs WHERE label = ?2 AND label <> ''), 0)";

static bool fail_unknown(tl_store *store, const char *name, tl_error *err) {
    int64_t latest = 0;
    if (!tl_sql_run(store, find_run, 0, "latest", &latest, err)) return false;
    if (!latest)
        return tl_fail(err, TL_E_INPUT,
                       "make one with 'trueline run', or name another store with --db",
                       "%s holds no runs", store->path);
    return tl_fail(err, TL_E_INPUT, "give a run's id, UUID or label, 'latest', or an exported file",
                   "'%s' is neither a file nor a run in %s, whose latest run is %" PRId64, name,
                   store->path, latest);
}

bool tl_run_open(const char *store_path, const char *name, const char *encoding, tl_run **run,
                 tl_error *err) {
    *run = NULL;
    struct stat status;
    const bool is_file = stat(name, &status) == 0 && !S_ISDIR(status.st_mode);
    if (is_file && stat(store_path, &status) != 0)
        return tl_run_read_json(name, encoding, run, err);

    tl_store *store;
    if (!tl_store_open(store_path, TL_STORE_READ, &store, err)) return false;
    int64_t id = 0;
    bool ok = tl_sql_run(store, find_run, 0, name, &id, err);
    if (ok && id)
        ok = tl_store_load_run(store, id, run, err);
    else if (ok)
        ok = is_file ? tl_run_read_json(name, encoding, run, err) : fail_unknown(store, name, err);
    tl_store_close(store);
    return ok;
}
