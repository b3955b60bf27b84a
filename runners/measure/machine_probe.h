/* The machine's part in a result's times: how long it waited for a CPU, and how long a short fixed
 * piece of work took beside it. With these, history tells a slow machine from slow code. */
#ifndef TL_MEASURE_MACHINE_PROBE_H
#define TL_MEASURE_MACHINE_PROBE_H

#include "runners/case/samples.h"
#include <stdbool.h>

/* The latest reading of the probe. It starts as {0}. */
typedef struct tl_machine_probe {
    double seconds;     /* Until the last thread had finished. */
    double cpu_seconds; /* The mean of the threads, which leaves out their wait for a CPU. */
    double stale_at;    /* By tl_now. */
} tl_machine_probe;

/* What the rounds of one result so far say of the machine. It starts as {0}. */
typedef struct tl_machine_share {
    double *unqueued, *probes; /* One for each round, in any order. */
    size_t count;
    bool knows_wait;
} tl_machine_share;

/* Adds a round that has just ended, and probes the machine again if the last reading is stale.
 * `queued` is the mean wait for a CPU in one call, or NaN. It returns false if memory ran out. */
bool tl_machine_share_add(tl_machine_share *share, tl_machine_probe *probe,
                          const tl_samples *samples, double queued);

/* These return the medians across the rounds, or NaN. */
double tl_machine_share_unqueued(const tl_machine_share *share);
double tl_machine_share_probe(const tl_machine_share *share);

void tl_machine_share_clear(tl_machine_share *share);

#endif
