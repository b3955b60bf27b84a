/* Adding whole runs to a store. A run is known by its UUID, so adding it again changes nothing,
 * except that an incomplete run is replaced, under the same id, by a later state of itself. */
#ifndef TL_RESULTS_STORE_MERGE_H
#define TL_RESULTS_STORE_MERGE_H

#include "results/store/store.h"

typedef struct tl_merged {
    size_t added, replaced, known; /* Runs. */
    size_t gates;                  /* Added. */
    int64_t first_run, last_run;   /* Ids in the receiving store, whichever of the three; or 0. */
} tl_merged;

/* Says whether the file begins as an SQLite database does. */
bool tl_is_database(const char *path);

/* Closing a file drops the locks on it, so never read the receiving store during a transaction. */
bool tl_is_same_file(const char *one, const char *other);

/* Lends `run` the `commit`, `machine` and `label` of `missing` where it has none. */
void tl_run_supply(tl_run *run, const tl_run *missing);

/* A merger is one transaction for any number of additions. Each of them adds to `*merged`. */
typedef struct tl_merger tl_merger;

bool tl_merger_begin(tl_store *store, tl_merger **merger, tl_error *err);

/* Commits if `ok`, and otherwise leaves the store and `err` as they were. Takes NULL. */
bool tl_merger_end(tl_merger *merger, bool ok, tl_error *err);

/* Takes the run's `uuid`, `started` and `complete` as given, and its times from its rounds. */
bool tl_merger_add_run(tl_merger *merger, const tl_run *run, tl_merged *merged, tl_error *err);

/* Adds another store's runs, with all their rounds, and its gates. `missing` is NULL, or as for
 * tl_run_supply. */
bool tl_merger_add_store(tl_merger *merger, const char *path, const tl_run *missing,
                         tl_merged *merged, tl_error *err);

/* Gives the present as a run's `started`, moved on if need be to follow that of earlier imports. */
bool tl_merger_now(tl_merger *merger, char started[static TL_DATE], tl_error *err);

#endif
