/* A case's tensors in a worker's arena. They lie at random distances, so that layout varies from
 * round to round, with guard bytes between them. */
#ifndef TL_WORKER_SHARED_CASE_H
#define TL_WORKER_SHARED_CASE_H

#include "runners/case/case.h"
#include "runners/worker/worker.h"

typedef struct tl_shared_case {
    tl_worker *worker;
    const tl_case *c;
    double timeout;
    char *arena;
    size_t arena_bytes;
    struct tl_placed *placed;
    size_t count;
    char kernel[256];
    double queued;        /* Of the last run's time, what was spent waiting for a CPU; or NaN. */
    double overhead;      /* The least that a run has taken beyond the times that it reported. */
    bool counts_launches; /* The worker is asked not to hold its stream. */
    bool was_held;        /* The last run's times leave launches out. */
    int64_t calls_made;
    double least_call;    /* The least that a run has taken for each of its calls. */
    json_object *metrics; /* From all the worker's replies so far. */
} tl_shared_case;

/* Lays out and loads the case, leaving the worker running. Unload it even if this fails.
 * Failures of this and the following are those of tl_worker_ask. */
bool tl_shared_case_load(tl_shared_case *shared, tl_worker *worker, const tl_case *c, int threads,
                         double timeout, tl_error *err);
bool tl_shared_case_unload(tl_shared_case *shared, tl_error *err);

/* Gives the worker the case's inputs again, and poisoned outputs. The second does so for inputs
 * that are known to be intact, and so writes only those that are changed in place. */
bool tl_shared_case_reset(tl_shared_case *shared, tl_error *err);
bool tl_shared_case_clear_outputs(tl_shared_case *shared, tl_error *err);

/* Both make `c`, which is like the loaded case, the case from now on. The second gives the worker
 * its inputs too, while the outputs keep the last answer: unlike poison, that does not show that it
 * is out of date. */
void tl_shared_case_adopt(tl_shared_case *shared, const tl_case *c);
bool tl_shared_case_change_inputs(tl_shared_case *shared, const tl_case *c, tl_error *err);

/* Overwrites what the last run only read with the inputs of `decoy`, a case like the loaded one,
 * without telling the worker. New inputs must follow the next download. */
void tl_shared_case_withdraw_inputs(const tl_shared_case *shared, const tl_case *decoy);

/* Fills `seconds` with the total time of each sample, and `*elapsed` by the harness's clock. */
bool tl_shared_case_run(tl_shared_case *shared, int64_t calls, size_t samples, bool cold,
                        double *seconds, double *elapsed, tl_error *err);

/* Has the worker copy its inputs and outputs back to the arena. */
bool tl_shared_case_download(tl_shared_case *shared, tl_error *err);

/* These three look at what was last downloaded. They hash the outputs, copy them into the case's
 * own, and return the name of one that was never written, or NULL. */
tl_hash tl_shared_case_output_hash(const tl_shared_case *shared);
void tl_shared_case_copy_outputs(const tl_shared_case *shared);
const char *tl_shared_case_unwritten(const tl_shared_case *shared);

/* Fails if the back end changed an input or wrote next to a tensor. */
bool tl_shared_case_is_intact(const tl_shared_case *shared, tl_error *err);

#endif
