/* The store does not say which file a run came from, except through the command that imported it.
 * So a table counts as a later edition of a stored one if it has several commits, and some of its
 * rows are there already. Only an edition's rows replace rows with other values.
 *
 * The temporary tables are these:
 *   file_runs   the table's runs
 *   file_cases  the names of its cases, with their former names
 *   earlier     other runs of tables that have one of those cases, and may be from this file
 *   pairs       each new run with the earlier one whose place it may take */
#include "results/import/intake/corrections.h"

#include "results/base/json.h"
#include "results/records/renames.h"
#include "results/store/sql.h"
#include <stdlib.h>

static const char make_tables[] =
    "CREATE TEMP TABLE file_runs (id INTEGER PRIMARY KEY, is_new INTEGER);"
    "CREATE TEMP TABLE file_cases (name TEXT PRIMARY KEY);"
    "CREATE TEMP TABLE earlier (id INTEGER PRIMARY KEY, same_name INTEGER);"
    "CREATE TEMP TABLE pairs (new INTEGER PRIMARY KEY, old INTEGER UNIQUE, same_row INTEGER,"
    " agrees INTEGER, chosen INTEGER, shift INTEGER, uuid, started, commit_id, command,"
    " environment)";

static const char drop_tables[] = "DROP TABLE temp.file_runs; DROP TABLE temp.file_cases;"
                                  "DROP TABLE temp.earlier; DROP TABLE temp.pairs";

#define FILE_RUNS "(SELECT * FROM file_runs JOIN runs USING (id))"

/* ?1 is the first protected id, and ?2 the file's name without its folder. */
static const char find_earlier[] =
    "INSERT INTO earlier SELECT id, same_name FROM ("
    " SELECT *, instr(replace(replace(command, '''', ' '), '/', ' ') || ' ', ' ' || ?2 || ' ') > 0"
    "  AS same_name FROM runs WHERE kind = '" TL_IMPORT_KIND "' AND id < ?1)"
    "WHERE id NOT IN (SELECT id FROM file_runs)"
    " AND (same_name OR commit_id IN (SELECT commit_id FROM " FILE_RUNS ")"
    "  OR started IN (SELECT started FROM " FILE_RUNS "))"
    " AND (machine, label) IN (SELECT machine, label FROM " FILE_RUNS ")";

static const char keep_those_with_its_cases[] =
    "INSERT OR IGNORE INTO file_cases SELECT case_name FROM results"
    " WHERE run_id IN (SELECT id FROM file_runs);"
    "INSERT OR IGNORE INTO file_cases SELECT params ->> '$." TL_FORMERLY "[0]' AS former"
    " FROM results WHERE run_id IN (SELECT id FROM file_runs) AND former IS NOT NULL;"
    "DELETE FROM earlier WHERE NOT EXISTS (SELECT 1 FROM results WHERE run_id = earlier.id"
    " AND workload IN ('" TL_CSV_WORKLOAD "', '" TL_METRIC_WORKLOAD "')"
    " AND case_name IN file_cases)";

#define VALUE(result) "coalesce(" result ".median, " result ".numerics ->> 'value')"

/* It holds if each of the earlier run's values for the table's cases is the new run's too. */
#define AGREES                                                                                     \
    "NOT EXISTS (SELECT case_name, " VALUE(                                                        \
        "r") " FROM results r"                                                                     \
             "  WHERE run_id = o.id AND case_name IN file_cases"                                   \
             " EXCEPT SELECT case_name, " VALUE("r") " FROM results r WHERE run_id = n.id"         \
                                                     " EXCEPT SELECT params ->> '$." TL_FORMERLY   \
                                                     "[0]', " VALUE("r") " FROM results r"         \
                                                                         "  WHERE run_id = n.id)"

/* Pairs the runs that are left and are alike in `place`, each side in its order. */
#define PAIR_BY(place, same_row, condition)                                                        \
    "INSERT INTO pairs (new, old, same_row, agrees)"                                               \
    " WITH n AS MATERIALIZED (SELECT *, row_number() OVER (PARTITION BY machine, " place           \
    "  ORDER BY id) AS k FROM " FILE_RUNS " WHERE is_new AND id NOT IN (SELECT new FROM pairs)),"  \
    " o AS MATERIALIZED (SELECT *, row_number() OVER (PARTITION BY machine, " place                \
    "  ORDER BY same_name DESC, id) AS k FROM earlier JOIN runs USING (id)"                        \
    "  WHERE id NOT IN (SELECT old FROM pairs))"                                                   \
    " SELECT n.id, o.id, " same_row ", " AGREES " AS agreeing"                                     \
    " FROM n JOIN o USING (machine, " place ", k) WHERE " condition ";"

static const char pair_undated[] = PAIR_BY("commit_id", "1", "1");

/* A row whose date or commit was corrected is known by its values. */
static const char pair_dated[] = PAIR_BY("commit_id, started", "1", "1")
    PAIR_BY("commit_id", "0", "agreeing") PAIR_BY("started", "0", "agreeing");

#define SAME_NAME "(SELECT same_name FROM earlier WHERE id = old)"

/* The last condition is for a table that has gained its dates. */
static const char is_an_edition[] =
    "SELECT (SELECT count(DISTINCT commit_id) FROM " FILE_RUNS ") > 1"
    " AND (EXISTS (SELECT 1 FROM file_runs WHERE NOT is_new)"
    "  OR EXISTS (SELECT 1 FROM pairs WHERE same_row AND agrees)"
    "  OR 1 < (SELECT count(*) FROM pairs JOIN runs n ON n.id = new JOIN runs o ON o.id = old"
    "   WHERE agrees AND n.commit_id = o.commit_id AND " SAME_NAME "))";

/* ?1 says whether the table is an edition. Whatever the table, a row that only adds to an earlier
 * one replaces it. */
static const char choose[] =
    "UPDATE pairs SET chosen = (same_row AND agrees AND (" SAME_NAME " OR NOT EXISTS ("
    "  SELECT 1 FROM results WHERE run_id = old AND case_name NOT IN file_cases)))"
    " OR (?1 AND (" SAME_NAME " OR (SELECT command FROM runs WHERE id = old) IN ("
    "  SELECT command FROM " FILE_RUNS " WHERE NOT is_new)))";

static const char count_doubtful_commits[] =
    "SELECT count(DISTINCT runs.commit_id) FROM pairs JOIN runs ON runs.id = new"
    " WHERE same_row AND NOT chosen AND " SAME_NAME;

/* The earlier run keeps its id, and so its place, and its values for cases that the table lacks.
 * The new run has to go before the earlier one can take its UUID. */
static const char replace_chosen[] =
    "DELETE FROM pairs WHERE NOT chosen;"
    "UPDATE pairs SET (uuid, started, commit_id, command, environment) ="
    " (SELECT uuid, started, commit_id, command, environment FROM runs WHERE id = new);"
    "DELETE FROM results WHERE run_id IN (SELECT old FROM pairs) AND case_name IN file_cases;"
    "UPDATE pairs SET shift = (SELECT coalesce(max(position) + 1, 0) FROM results"
    " WHERE run_id = old);"
    "UPDATE results SET (run_id, position, backend_id) = (SELECT old, position + shift,"
    "  (SELECT min(id) FROM backends WHERE backends.run_id = old) FROM pairs"
    "  WHERE new = results.run_id) WHERE run_id IN (SELECT new FROM pairs);"
    "DELETE FROM runs WHERE id IN (SELECT new FROM pairs)";

/* ?1 says whether the table has dates. */
static const char rename_replaced[] =
    "UPDATE runs SET (uuid, started, commit_id, command, environment) = (SELECT pairs.uuid,"
    " iif(?1, pairs.started, runs.started), pairs.commit_id, pairs.command,"
    " pairs.environment FROM pairs WHERE old = runs.id) WHERE id IN (SELECT old FROM pairs)";

/* Rows before the table's first or after its last are not missed, as a table may be cut short. */
#define MISSING_RUNS                                                                               \
    "WITH kept AS (SELECT id FROM file_runs WHERE NOT is_new UNION SELECT old FROM pairs)"         \
    " SELECT id FROM earlier WHERE same_name AND id NOT IN (SELECT old FROM pairs)"                \
    " AND id BETWEEN (SELECT min(id) FROM kept) AND (SELECT max(id) FROM kept)"

static bool list_runs(tl_store *store, const tl_table_runs *runs, tl_error *err) {
    sqlite3_stmt *insert;
    if (!tl_sql_prepare(store, "INSERT OR IGNORE INTO file_runs VALUES (?, ?)", 0, &insert, err))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < runs->count; i++) {
        sqlite3_bind_int64(insert, 1, runs->ids[i]);
        sqlite3_bind_int(insert, 2, runs->first_new && runs->ids[i] >= runs->first_new);
        ok = sqlite3_step(insert) == SQLITE_DONE || tl_sql_fail(store, err);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return ok;
}

static bool choose_pairs(tl_store *store, const tl_import *import, bool edition, tl_error *err) {
    int64_t doubtful = 0;
    if (import->table.earlier == TL_EARLIER_REPLACED)
        return tl_sql_run(store, "UPDATE pairs SET chosen = same_row OR ?", edition, NULL, NULL,
                          err);
    if (!tl_sql_run(store, choose, edition, NULL, NULL, err) ||
        !tl_sql_run(store, count_doubtful_commits, 0, NULL, &doubtful, err))
        return false;
    if (doubtful > 1)
        return tl_fail(err, TL_E_INPUT,
                       "if it corrects them, give --earlier replace; if it measures them again, "
                       "give --earlier keep",
                       "the store has other values from a file of this name for %lld of its "
                       "commits, and no row is unchanged",
                       (long long)doubtful);
    if (doubtful)
        tl_import_note(import, "the store has other values for its commit, which count as another "
                               "measurement; --earlier replace makes a file a correction");
    return true;
}

static bool follow_id(tl_store *store, int64_t *id, tl_error *err) {
    return tl_sql_run(store, "SELECT old FROM pairs WHERE new = ?", *id, NULL, id, err);
}

static bool replace(tl_store *store, const tl_table_runs *runs, tl_merged *merged, tl_error *err) {
    int64_t count = 0;
    if (!tl_sql_exec(store, replace_chosen, err) ||
        !tl_sql_run(store, rename_replaced, runs->dated, NULL, NULL, err) ||
        !tl_sql_run(store, "SELECT count(*) FROM pairs", 0, NULL, &count, err))
        return false;
    merged->added -= (size_t)count;
    merged->replaced += (size_t)count;
    return follow_id(store, &merged->first_run, err) && follow_id(store, &merged->last_run, err);
}

static bool settle_missing(tl_store *store, const tl_import *import, tl_error *err) {
    int64_t count = 0;
    if (!tl_sql_run(store, "SELECT count(*) FROM (" MISSING_RUNS ")", 0, NULL, &count, err))
        return false;
    if (!count) return true;
    const bool removes = import->table.earlier == TL_EARLIER_REPLACED;
    tl_import_note(import, "it lacks %lld stored row%s of its earlier edition, %s",
                   (long long)count, count == 1 ? "" : "s",
                   removes ? "now removed" : "which only --earlier replace removes");
    return !removes || tl_sql_exec(store, "DELETE FROM runs WHERE id IN (" MISSING_RUNS ")", err);
}

static bool correct(tl_store *store, const tl_import *import, const tl_table_runs *runs,
                    tl_merged *merged, tl_error *err) {
    int64_t edition = 0;
    if (!tl_sql_exec(store, keep_those_with_its_cases, err) ||
        !tl_sql_exec(store, runs->dated ? pair_dated : pair_undated, err) ||
        !tl_sql_run(store, is_an_edition, 0, NULL, &edition, err) ||
        !choose_pairs(store, import, edition, err) || !replace(store, runs, merged, err))
        return false;
    if (!edition && import->table.earlier != TL_EARLIER_REPLACED) return true;
    return settle_missing(store, import, err);
}

bool tl_correct_environment(tl_store *store, int64_t id, json_object *environment, tl_error *err) {
    if (!environment) return true;
    char *text = tl_json_text(environment);
    if (!text) return tl_fail_memory(err);
    const bool ok =
        tl_sql_run(store, "UPDATE runs SET environment = ?2 WHERE id = ?1", id, text, NULL, err);
    free(text);
    return ok;
}

bool tl_apply_corrections(tl_store *store, const tl_import *import, const tl_table_runs *runs,
                          int64_t protected_from, tl_merged *merged, tl_error *err) {
    if (import->table.earlier == TL_EARLIER_KEPT) return true;
    const char *slash = strrchr(import->path, '/'), *name = slash ? slash + 1 : import->path;
    int64_t candidates = 0;
    if (!tl_sql_exec(store, make_tables, err) || !list_runs(store, runs, err) ||
        !tl_sql_run(store, find_earlier, protected_from, name, NULL, err) ||
        !tl_sql_run(store, "SELECT count(*) FROM earlier", 0, NULL, &candidates, err))
        return false;
    if (candidates && !correct(store, import, runs, merged, err)) return false;
    return tl_sql_exec(store, drop_tables, err);
}
