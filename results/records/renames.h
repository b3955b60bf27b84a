/* Cases that say what they were called before. */
#ifndef TL_RESULTS_RECORDS_RENAMES_H
#define TL_RESULTS_RECORDS_RENAMES_H

#include "results/records/records.h"

/* This is the one member of a result's `params` that is no parameter: a list of the case's old
 * names. */
#define TL_FORMERLY "formerly"

bool tl_is_formerly(const char *key, json_object *value);

/* Returns one of a case's old names, or NULL past the last. */
const char *tl_former_name(json_object *params, size_t index);

/* Adds a renaming to `renames`, which starts as an empty object. `when` grows with time. It returns
 * false if memory ran out. */
bool tl_renames_add(json_object *renames, const char *suite, const char *old, const char *name,
                    size_t when);

/* Returns today's name of what was called `name` at that time. A renaming holds only for what came
 * before its last mention, so a name can be used again. */
const char *tl_renames_follow(json_object *renames, const char *suite, const char *name,
                              size_t when);

/* These are runs with each case under its newest name. They borrow all else from the originals. */
typedef struct tl_renamed_runs {
    tl_run **runs;
    size_t count;
    json_object *renames;
} tl_renamed_runs;

/* Renames runs that come newest first. It returns false if memory ran out; the caller frees the
 * result even then. */
bool tl_rename_runs(tl_run *const *runs, size_t count, tl_renamed_runs *renamed);
void tl_renamed_runs_free(tl_renamed_runs *renamed);

#endif
