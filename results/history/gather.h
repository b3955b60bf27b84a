/* Collecting a history's readings from any source. Private to this folder. */
#ifndef TL_RESULTS_GATHER_H
#define TL_RESULTS_GATHER_H

#include "results/history/history.h"

typedef struct tl_gathering {
    tl_history *history;
    const tl_history_rules *rules;
    json_object *renamed;  /* Each old name, to its new one. */
    json_object *used;     /* The old names that some result had. */
    json_object *settings; /* Each setting's text, to the setting. */
    json_object *places;   /* Each series' key, to its index, or to -1 if it is not wanted. */
    size_t next;           /* The series after the one that got the last reading. */
    char *key;
    size_t key_room;
} tl_gathering;

/* End a gathering even if it failed to begin. Ending it puts the readings in order and finds the
 * turns. */
bool tl_gathering_begin(tl_gathering *g, const tl_history_rules *rules, tl_history *history,
                        tl_error *err);
bool tl_gathering_end(tl_gathering *g, bool ok_so_far, tl_error *err);

/* These return NULL or false if memory ran out. */
const tl_source *tl_gather_source(tl_gathering *g, const tl_run *run,
                                  const tl_run_backend *backend);

typedef struct tl_raw_reading {
    const char *suite, *case_name;
    const char *unit, *better; /* NULL for a time. */
    double value;
} tl_raw_reading;

bool tl_gather_reading(tl_gathering *g, const tl_source *source, tl_raw_reading reading);

bool tl_history_put_in_order(tl_history *history, const tl_history_rules *rules);
bool tl_series_find_turns(tl_series *series, double threshold, tl_error *err);

#endif
