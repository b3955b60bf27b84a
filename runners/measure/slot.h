/* A contender while the rounds run: its current worker, and what its first one said. */
#ifndef TL_MEASURE_SLOT_H
#define TL_MEASURE_SLOT_H

#include "results/store.h"
#include "runners/measure/trial.h"
#include "runners/measure/worklist.h"

typedef struct tl_seat {
    tl_worker *worker;
    json_object *hello;
    bool emulated;
    tl_status out; /* Not ok: it could not start, and all its cases get this status. */
    tl_error why_out;
} tl_seat;

/* The cases' inputs that are in memory. */
typedef struct tl_pantry {
    tl_lineup *lineup;
    double memory, kept_bytes;
} tl_pantry;

/* Starts a contender's first worker, to learn whether it is there and what it runs on. */
void tl_seat_introduce(tl_seat *seat, tl_lineup *lineup, size_t index);
bool tl_seat_store(const tl_seat *seat, const tl_contender *contender, tl_store *store,
                   int64_t run_id, tl_error *err);

/* Makes the case's inputs and starts a worker if there is none. If it cannot, `trial` says why. */
bool tl_seat_get_ready(tl_seat *seat, tl_pantry *pantry, tl_subject *subject,
                       const tl_suite_backend *backend, tl_trial *trial);

void tl_seat_dismiss_worker(tl_seat *seat);
void tl_seat_clear(tl_seat *seat);

/* Frees a case's inputs if they are not needed again, or if memory is short. */
void tl_pantry_put_back(tl_pantry *pantry, tl_subject *subject, bool needed_again);

#endif
