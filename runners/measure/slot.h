/* A back end's slot while the rounds run: its current worker, and what its first one said. */
#ifndef TL_MEASURE_SLOT_H
#define TL_MEASURE_SLOT_H

#include "results/store/store.h"
#include "runners/measure/worklist.h"
#include "runners/trial/trial.h"

typedef struct tl_worker_slot {
    tl_worker *worker;
    json_object *hello;
    bool emulated;
    tl_status out; /* Not ok: it could not start, and all its cases get this status. */
    tl_error why_out;
} tl_worker_slot;

/* The cases' inputs that are in memory. */
typedef struct tl_input_cache {
    tl_worklist *worklist;
    double memory, kept_bytes;
} tl_input_cache;

/* Starts a back end's first worker, to learn whether it is there and what it runs on. */
void tl_slot_introduce(tl_worker_slot *slot, tl_worklist *worklist, size_t index);

/* Stores what the first worker said, or why there was none. */
bool tl_slot_store(const tl_worker_slot *slot, const tl_listed_backend *listed, tl_store *store,
                   int64_t run_id, tl_error *err);

/* Makes the case's inputs and starts a worker if there is none. If it cannot, `trial` says why. */
bool tl_slot_get_ready(tl_worker_slot *slot, tl_input_cache *input_cache, tl_case_record *record,
                       const tl_suite_backend *backend, tl_trial *trial);

/* Ends the current worker, so that the next trial starts a fresh one. */
void tl_slot_dismiss_worker(tl_worker_slot *slot);
void tl_slot_clear(tl_worker_slot *slot);

/* Frees a case's inputs if they are not needed again, or if memory is short. */
void tl_input_cache_put_back(tl_input_cache *input_cache, tl_case_record *record,
                             bool needed_again);

#endif
