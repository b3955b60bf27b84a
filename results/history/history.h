/* Each case's values over time, in commit order, and where they changed. */
#ifndef TL_RESULTS_HISTORY_HISTORY_H
#define TL_RESULTS_HISTORY_HISTORY_H

#include "results/history/shifts.h"
#include "results/store/store.h"

/* One back end in one run. */
typedef struct tl_source {
    int64_t run;
    char *started, *commit, *machine, *backend;
    bool dirty;
    json_object *setting; /* Flat: hardware, system and versions. Equal ones are one object. */
    size_t order, commit_rank;
} tl_source;

typedef struct tl_reading {
    double value;
    const tl_source *source;
} tl_reading;

typedef struct tl_change_point {
    tl_shift shift;
    double ratio;            /* After over before; NaN unless both have one sign. */
    const char *environment; /* What changed with it besides the code, or NULL. */
    bool code_changed;       /* False if it is known that the commit stayed the same. */
    bool worse;
} tl_change_point;

typedef struct tl_series {
    char *suite, *case_name;
    const char *backend, *machine;
    char *unit; /* NULL for seconds. */
    bool higher_is_better;
    tl_reading *readings; /* Runs of one commit in one setting are one reading: their median. */
    size_t count;
    tl_change_point *changes;
    size_t change_count;
} tl_series;

typedef struct tl_history_rules {
    const char *const *renames; /* Each "OLD -> NEW", of a case or a suite. Ends with NULL. */
    double threshold;           /* The least change that is reported, as a fraction. */

    /* Optional. Whether a series is wanted. */
    bool (*selects)(const tl_series *series, const void *context);
    const void *context;

    /* Optional. Commits' hashes, one on each line and parents first, for the caller to free. */
    char *(*list_commits)(void);
} tl_history_rules;

typedef struct tl_history {
    tl_series *series;
    size_t series_count;
    tl_source **sources;
    size_t source_count;
    bool ordered_by_git;
} tl_history;

/* Of a whole store, or of loaded runs. Gates and emulated results are left out. Free the history
 * even after a failure. */
bool tl_history_of_store(tl_store *store, const tl_history_rules *rules, tl_history *history,
                         tl_error *err);
bool tl_history_of_runs(tl_run *const *runs, size_t count, const tl_history_rules *rules,
                        tl_history *history, tl_error *err);
void tl_history_free(tl_history *history);

/* Whether the series ends worse than it was before this change. */
bool tl_change_point_stands(const tl_series *series, const tl_change_point *change);

bool tl_history_write_json(const tl_history *history, bool with_values, FILE *out, tl_error *err);

#endif
