/* One case on one worker: checked, timed, and checked again. */
#ifndef TL_MEASURE_TRIAL_H
#define TL_MEASURE_TRIAL_H

#include "results/records.h"
#include "runners/measure/sampling.h"
#include "runners/measure/subject.h"

typedef struct tl_trial {
    tl_status status;
    tl_error why; /* Unless the status is ok. */
    char kernel[256];
    char printed[300];             /* The end of the worker's stray output. */
    const tl_verdict *verdicts[2]; /* Before and after timing; NULL where there is none. */
    json_object *metrics;          /* The caller releases it. */
    tl_samples samples;
} tl_trial;

/* The subject must be prepared. With a budget of zero it is only checked. The worker is left
 * paused, or ended if the trial failed or it wrote where it must not. */
void tl_trial_run(tl_worker *worker, tl_subject *subject, double budget, tl_trial *trial);

#endif
