/* Collecting a history's readings from any source. This is private to its folder. */
#ifndef TL_RESULTS_HISTORY_GATHER_H
#define TL_RESULTS_HISTORY_GATHER_H

#include "results/history/history.h"

typedef struct tl_gathering {
    tl_history *history;
    const tl_history_rules *rules;
    json_object *renamed; /* Each old name, to its new one. */
    json_object *used;    /* The old names that some result had. */
    json_object
        *stated; /* What the results say of their old names; see results/records/renames.h. */
    json_object *settings; /* Each setting's text, to the setting. */
    json_object *places;   /* Each series' key, to its index. */
    size_t next;           /* The series after the one that got the last reading. */

} tl_gathering;

/* A gathering must be ended even if it failed to begin. All sources come first, and are then put in
 * order. Ending it joins renamed cases, puts the readings in order and finds the changes. */
bool tl_gathering_begin(tl_gathering *g, const tl_history_rules *rules, tl_history *history,
                        tl_error *err);
bool tl_gathering_end(tl_gathering *g, bool ok_so_far, tl_error *err);

/* These return NULL or false if memory ran out. */
const tl_source *tl_gather_source(tl_gathering *g, const tl_run *run, const tl_run_backend *backend,
                                  json_object *known_setting);

typedef struct tl_raw_reading {
    const char *suite, *case_name;
    const char *unit, *better; /* NULL for a time. */
    double value;
    double probe; /* It is unknown unless it is above 0. */

    json_object *params; /* May be NULL unless it has old names. */
} tl_raw_reading;

bool tl_gather_reading(tl_gathering *g, const tl_source *source, tl_raw_reading reading);

/* These two return false if memory ran out. The first also fills in what git knows of commits. */
bool tl_history_order_sources(tl_history *history, const tl_history_rules *rules);
bool tl_series_put_in_order(tl_series *series);

/* Marks the disturbed readings of a series that is in order, and finds its changes. */
bool tl_series_find_changes(tl_series *series, const tl_history_rules *rules, tl_error *err);
void tl_series_drop_changes(tl_series *series);

#endif
