/* The limits that hold for a case, measured with the probe workload when it first needs them. */
#ifndef TL_TRIAL_LIMITS_H
#define TL_TRIAL_LIMITS_H

#include "runners/trial/rates.h"

typedef struct tl_limits {
    tl_rate_source *sources; /* Start as {0}. */
} tl_limits;

typedef struct tl_limit {
    double bandwidth, peak; /* Per second; NaN where unknown. */
} tl_limit;

/* Tells of a back end of the run. If it is PyTorch, its products count towards its device's peaks.
 */
void tl_limits_meet(tl_limits *limits, const tl_worker *worker);

/* Finds the limits that hold for a case on a worker, measuring again any that a call of `seconds`
 * has passed. A device that names no probes has none. On failure the limit is NaN. */
bool tl_limits_find(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                    double seconds, tl_limit *limit, tl_error *err);

/* Fails for a call's time that is clearly below what memory or arithmetic allows. `limit` is
 * from tl_limits_find, or NaN; this measures what more it needs. */
bool tl_limits_allow(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     tl_limit limit, double seconds, tl_error *err);

/* Takes a right time that was allowed. If it is that of a product or a probe on a built-in back end
 * or PyTorch, it raises `*limit`, and later ones, to the rate that it shows to be possible. */
void tl_limits_learn(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     double seconds, tl_limit *limit);

/* Returns the paused worker of the probes on the same device as `worker`, or NULL on failure. It
 * belongs to `limits`. */
tl_worker *tl_limits_worker(tl_limits *limits, const tl_worker *worker, tl_error *err);

/* Ends the probes' workers. Each limit is measured once more when next needed, and the best is
 * kept, since noise can only lower one. */
void tl_limits_end_round(tl_limits *limits);
void tl_limits_clear(tl_limits *limits);

#endif
