/* What merge.c and merge_store.c share. */
#ifndef TL_RESULTS_STORE_MERGER_H
#define TL_RESULTS_STORE_MERGER_H

#include "results/store/merge.h"
#include "results/store/sql.h"

enum { TL_RUNS, TL_BACKENDS, TL_RESULTS, TL_ROUNDS, TL_RUN_TABLES };

struct tl_merger {
    tl_store *store;
    sqlite3_stmt *find, *insert[TL_RUN_TABLES];
    int64_t latest; /* What tl_merger_now last gave, in seconds since 1970; or 0. */
};

/* This counts how far the run `t` had come: its results, and the rounds of those that are ok. */
#define TL_PARTS_SQL                                                                               \
    "(SELECT count(*) + total((SELECT count(*) FROM rounds WHERE result_id = results.id "          \
    "AND status = 'ok')) FROM results WHERE run_id = t.id)"

/* Stores `run` without its back ends and results, unless the store knows as much of it already.
 * `*id` is then 0. */
bool tl_merger_admit(tl_merger *merger, const tl_run *run, int64_t parts, int64_t *id,
                     tl_merged *merged, tl_error *err);

/* Runs an insertion and resets it. `*id`, unless NULL, gets the new row's. */
bool tl_merger_step(tl_merger *merger, sqlite3_stmt *insertion, int64_t *id, tl_error *err);

#endif
