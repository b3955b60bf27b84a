/* Each case's values over time, in commit order, and where and why they changed. */
#ifndef TL_RESULTS_HISTORY_HISTORY_H
#define TL_RESULTS_HISTORY_HISTORY_H

#include "results/history/shifts.h"
#include "results/import/meaning.h"
#include "results/store/store.h"

/* A source is one back end in one run. */
typedef struct tl_source {
    int64_t run;
    char *started, *machine, *backend;
    char *commit, *subject, *date; /* Each is "" if it is not known. */
    bool dirty;
    json_object *setting; /* Flat: hardware, system and versions. Equal ones are one object. */
    size_t order, commit_rank;
} tl_source;

typedef struct tl_reading {
    double value; /* A time is without its wait for a CPU, where that is known. */
    const tl_source *source;
    float probe;    /* The seconds of the machine's probe, or NaN. */
    bool disturbed; /* A passing slowness of the machine raised it, so it is not judged. */
} tl_reading;

typedef enum tl_cause {
    TL_CAUSE_CODE,
    TL_CAUSE_ENVIRONMENT, /* The hardware, the system or a version changed with it. */
    TL_CAUSE_MACHINE,     /* The machine's speed changed enough to explain it. */
    TL_CAUSE_UNKNOWN
} tl_cause;

typedef struct tl_change_point {
    tl_shift shift;     /* Its places are those of the series' readings. */
    size_t previous;    /* The last reading that is known to be on the old level. */
    double ratio;       /* After over before; NaN unless both have one sign. */
    double probe_ratio; /* The same for the machine's probe; NaN if a side lacks it. */
    tl_cause cause;
    const char *environment; /* What changed with it besides the code, or NULL. */
    bool code_changed;       /* False if it is known that the commit stayed the same. */
    bool worse;              /* True also where nothing says which way is better. */
    bool confirmed; /* False for a jump in the newest readings, which may yet prove an outlier. */
} tl_change_point;

typedef struct tl_series {
    char *suite, *case_name;
    const char *backend, *machine;
    char *unit;           /* NULL for seconds. */
    tl_better better;     /* As the newest reading has it. */
    size_t newest_order;  /* Of that reading's source. */
    tl_reading *readings; /* Runs of one commit in one setting are one reading: their median. */
    size_t count, disturbed_count;
    tl_change_point *changes; /* They are in order, and only the last can be unconfirmed. */
    size_t change_count;
} tl_series;

typedef struct tl_history_rules {
    const char *const *renames; /* Each is "OLD -> NEW", of a case or a suite. NULL ends them. */
    double threshold;           /* The least change that is reported, as a fraction. */

    /* Says whether a series is wanted. It may be NULL. */
    bool (*selects)(const tl_series *series, const void *context);
    const void *context;

    /* Returns a line "HASH SECONDS SUBJECT" for each commit, parents first, for the caller to free.
     * It may be NULL, or return NULL. */
    char *(*list_commits)(void);

    double least_drift; /* The least gradual drift in a time that is reported, as a fraction. */
} tl_history_rules;

/* No machine's clock and temperature hold a time steadier than this. */
#define TL_DEFAULT_LEAST_DRIFT 0.005

typedef struct tl_history {
    tl_series *series;
    size_t series_count;
    tl_source **sources;
    size_t source_count;
    bool ordered_by_git;
} tl_history;

/* These make the history of a whole store, or of loaded runs, without gates and emulated results.
 * The caller frees it even after a failure. */
bool tl_history_of_store(tl_store *store, const tl_history_rules *rules, tl_history *history,
                         tl_error *err);
bool tl_history_of_runs(tl_run *const *runs, size_t count, const tl_history_rules *rules,
                        tl_history *history, tl_error *err);
void tl_history_free(tl_history *history);

/* Says whether the series has enough undisturbed readings to confirm a change. */
bool tl_series_is_judged(const tl_series *series);

/* Returns the series' unconfirmed change, or NULL. */
const tl_change_point *tl_series_unconfirmed(const tl_series *series);
size_t tl_series_count_confirmed(const tl_series *series);

/* Says whether this is a confirmed change for the worse that later ones have not undone. What the
 * machine's speed explains counts neither way. */
bool tl_change_point_stands(const tl_series *series, const tl_change_point *change);

const char *tl_cause_name(tl_cause cause);

/* Writes the history and flushes `out`. */
bool tl_history_write_json(const tl_history *history, bool with_values, FILE *out, tl_error *err);

#endif
