/* The probes of one device: running them in workers of their own, and keeping their best rates. */
#ifndef TL_TRIAL_PROBING_H
#define TL_TRIAL_PROBING_H

#include "runners/worker/worker.h"

/* These are the parameters of the probe workload. A number that is 0 keeps its default. */
typedef struct tl_probe {
    const char *kind, *dtype;
    int64_t size, steps, passes;
    int threads;
    bool is_tf32;
} tl_probe;

/* A back end that runs probes. Start with only `backend` set. Without one, it knows only the rates
 * that it is told. */
typedef struct tl_prober {
    const tl_suite_backend *backend;
    tl_worker *worker;
    struct tl_probe_rate *rates;
    bool is_broken;
    tl_error why_not; /* Of the last probe that gave no rate. */
} tl_prober;

/* Returns the probe's best operations or, without any, bytes per second, or NaN if it has none. It
 * is measured in up to three rounds, since noise can only lower it. */
double tl_prober_rate(tl_prober *prober, tl_probe probe);

/* Does the same, but measures once more in any case. */
double tl_prober_rate_anew(tl_prober *prober, tl_probe probe);

/* Tells it of a rate that was reached elsewhere. */
void tl_prober_tell(tl_prober *prober, tl_probe probe, double reached);

/* Returns its worker, which is paused, and starts one if need be. NULL on failure. */
tl_worker *tl_prober_worker(tl_prober *prober, tl_error *err);

void tl_prober_end_round(tl_prober *prober); /* It ends the worker. */
void tl_prober_clear(tl_prober *prober);

#endif
