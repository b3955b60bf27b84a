/* One case on one worker: checked, timed, and checked again. */
#ifndef TL_MEASURE_TRIAL_H
#define TL_MEASURE_TRIAL_H

#include "results/compare/sequence.h"
#include "runners/case/record.h"
#include "runners/measure/sampling.h"

typedef struct tl_trial {
    tl_status status;
    tl_error why; /* Unless the status is ok. */
    char kernel[256];
    char printed[300];             /* The end of the worker's stray output. */
    const tl_verdict *verdicts[2]; /* Before and after timing; NULL where there is none. */
    json_object *metrics;          /* The caller releases it. */
    tl_samples samples;

    /* Of an external workload. */
    tl_hash output;
    bool is_serial; /* One thread did the work. */
    double queued;  /* The part of its sample spent waiting for a CPU, or NaN. */

    tl_shared_case shared; /* Between its beginning and its end. */
} tl_trial;

/* The record must be prepared. With a budget of zero it is only checked. The worker is left
 * paused, or ended if the trial failed or it wrote where it must not. */
void tl_trial_run(tl_worker *worker, tl_case_record *record, double budget, tl_trial *trial);

/* The same in steps, so that two trials can take turns. The first loads and checks the case, and
 * leaves the worker running. A failure of the caller's own between them goes in `trial->why`. */
bool tl_trial_begin(tl_worker *worker, tl_case_record *record, bool timed, tl_trial *trial);
void tl_trial_end(tl_case_record *record, bool ok_so_far, tl_trial *trial);

/* Adds the times of two trials that ran as a pair, if they have any. Waiting for a CPU is taken off
 * both or neither. */
bool tl_trial_count_pair(const tl_trial *base, const tl_trial *head, tl_sequence *times,
                         tl_error *err);

#endif
