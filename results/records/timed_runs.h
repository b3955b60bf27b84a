/* The plain statistics of a command that `time` ran. Each timed round holds one run. */
#ifndef TL_RESULTS_RECORDS_TIMED_RUNS_H
#define TL_RESULTS_RECORDS_TIMED_RUNS_H

#include "results/records/records.h"

typedef struct tl_timed_runs {
    size_t count;
    size_t failures; /* The runs whose exit code was not 0. */
    double mean, least, most;
    double deviation;    /* The sample's standard deviation. It is NaN for one run. */
    double user, system; /* These are means. */
} tl_timed_runs;

/* A result that is not ok has a count of 0, and no figure that means anything. */
tl_timed_runs tl_timed_runs_of(const tl_result *result);

#endif
