/* A table that is imported again may correct rows that the store has. A run is known by its
 * content, so such a row first arrives as a new run. Here it takes the place of the earlier one. */
#ifndef TL_RESULTS_IMPORT_INTAKE_CORRECTIONS_H
#define TL_RESULTS_IMPORT_INTAKE_CORRECTIONS_H

#include "results/import/import.h"
#include "results/store/merge.h"

/* The runs that one table's rows have in the store. */
typedef struct tl_table_runs {
    int64_t *ids;
    size_t count;
    int64_t first_new; /* Those from this id on were added just now. It is 0 if none was. */
    bool dated;        /* Whether the table gave their dates. */
} tl_table_runs;

/* Replaces the stored rows that the table corrects, within the open transaction, and adjusts
 * `merged`. Only runs below the id `protected_from` can be replaced. It fails if nothing tells a
 * correction from a second measurement of everything. */
bool tl_apply_corrections(tl_store *store, const tl_import *import, const tl_table_runs *runs,
                          int64_t protected_from, tl_merged *merged, tl_error *err);

/* Gives a stored row the environment that its table has now, unless that is NULL. A row's UUID does
 * not cover its columns of text, so a change in those alone leaves it a known row. */
bool tl_correct_environment(tl_store *store, int64_t id, json_object *environment, tl_error *err);

#endif
