/* A run while it is measured: its workers, its cases' inputs, and what it has found so far. */
#ifndef TL_MEASURE_LIVE_RUN_H
#define TL_MEASURE_LIVE_RUN_H

#include "runners/measure/outcome.h"
#include "runners/measure/slot.h"

typedef struct tl_live_run {
    tl_worklist *worklist;
    tl_worker_slot *slots; /* One for each of the worklist's back ends. */
    tl_outcome *outcomes;  /* One for each of its entries. */
    tl_input_cache input_cache;
    tl_limits limits;
    tl_store *store; /* While it is NULL, trials stay in the outcomes. */
    int64_t run_id;
} tl_live_run;

/* `memory` is the bytes that its cases may use. Clear the run even if this fails. */
bool tl_live_run_init(tl_live_run *run, tl_worklist *worklist, double memory, tl_error *err);
void tl_live_run_clear(tl_live_run *run); /* It may also be {0}. */

/* Starts each back end's first worker, to learn whether it is there. */
void tl_live_run_introduce(tl_live_run *run);

/* Stores the back ends and the trials so far under a run that has been begun, to which every later
 * trial goes as it ends. */
bool tl_live_run_attach(tl_live_run *run, tl_store *store, int64_t run_id, tl_error *err);

/* Ends its workers, so that the next trial has fresh ones. */
void tl_live_run_end_round(tl_live_run *run);

tl_worker_slot *tl_live_run_slot(const tl_live_run *run, const tl_outcome *outcome);

/* Commits an outcome of this run, with the rounds added since the last time. */
bool tl_live_run_store(tl_live_run *run, tl_outcome *outcome, tl_error *err);

#endif
