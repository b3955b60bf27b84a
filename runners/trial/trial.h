/* One case on one worker: checked, then timed and checked on changing inputs. */
#ifndef TL_TRIAL_TRIAL_H
#define TL_TRIAL_TRIAL_H

#include "results/compare/evidence.h"
#include "runners/case/record.h"
#include "runners/case/samples.h"
#include "runners/trial/audit.h"
#include "runners/worker/shared_case.h"

typedef struct tl_trial {
    tl_status status;
    tl_error why; /* Unless the status is ok. */
    char kernel[256];
    char printed[300];             /* The end of the worker's stray output. */
    const tl_verdict *verdicts[2]; /* Before and after timing; NULL where there is none. */
    json_object *metrics;          /* The caller releases it. */
    tl_samples samples;
    bool is_unfinished; /* Its fault is that work goes on after the worker has stopped its clock. */

    /* Of an external workload. */
    tl_hash output;
    tl_value value;
    double wall;         /* The seconds of its whole process, less any wait for a CPU. */
    bool is_wall_time;   /* Its sample is the time of its whole process. */
    bool is_serial;      /* One thread did the work. */
    bool is_one_process; /* As in tl_job. */
    double queued;       /* The mean wait for a CPU in one call, or NaN. */

    /* Between its beginning and its end. */
    tl_shared_case shared;
    tl_case_record *record;
    double first_call;   /* Its seconds, as reported. */
    tl_hash last_output; /* Of the call that was last judged. */
    int64_t last_judged; /* That call's number, from 1. */
    int judged_in_a_row; /* The calls that ended with it. */
    bool is_timed;
    bool is_thorough; /* It is the first in which this kernel is timed on this case. */
    int changes;      /* Of the inputs, between samples. */
    tl_call_times least;
    double longest_wait; /* For a CPU, in any request that was clocked. */
} tl_trial;

/* The record must be prepared. With a budget of zero it is only checked. The worker is left
 * paused, or ended if the trial failed or it wrote where it must not. */
void tl_trial_run(tl_worker *worker, tl_case_record *record, double budget, tl_trial *trial);

/* The same in steps, so that two trials can alternate. The first loads and checks the case, and
 * leaves the worker running. A failure of the caller's own between them goes in `trial->why`. */
bool tl_trial_begin(tl_worker *worker, tl_case_record *record, bool timed, tl_trial *trial);
void tl_trial_end(tl_case_record *record, bool ok_so_far, tl_trial *trial);

/* Comes between two samples, or after the last. It judges the last timed call, and gives the worker
 * other inputs. */
bool tl_trial_change_inputs(tl_trial *trial);

/* Returns the seconds of all its samples together. */
double tl_trial_sampled_seconds(const tl_trial *trial);

/* Adds the times of two trials that ran as a pair, if they have any. Waiting for a CPU is taken off
 * both or neither. */
bool tl_trial_count_pair(const tl_trial *base, const tl_trial *head, bool is_long,
                         tl_evidence *evidence, tl_error *err);

#endif
