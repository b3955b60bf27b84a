/* A device's limits, measured with the probe workload when a case first needs them. */
#ifndef TL_TRIAL_LIMITS_H
#define TL_TRIAL_LIMITS_H

#include "runners/worker/worker.h"

typedef struct tl_limits {
    struct tl_limit_source *sources; /* Start as {0}. */
} tl_limits;

typedef struct tl_limit {
    double bandwidth, peak; /* Per second; NaN where unknown. */
} tl_limit;

/* Finds the limits that hold for a case on a worker of `backend`. A device that names no probes has
 * none. On failure the limit is NaN. */
bool tl_limits_find(tl_limits *limits, const tl_suite_backend *backend, const tl_worker *worker,
                    const tl_suite_case *c, tl_limit *limit, tl_error *err);

/* Fails for a call's time that is clearly below what memory or arithmetic allows. `limit` is
 * from tl_limits_find, or NaN; this measures what more it needs. */
bool tl_limits_allow(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     tl_limit limit, double seconds, tl_error *err);

/* Ends the probes' workers. Each limit is measured once more when next needed, and the best is
 * kept, since noise can only lower one. */
void tl_limits_end_round(tl_limits *limits);
void tl_limits_clear(tl_limits *limits);

#endif
