/* Timing a loaded case, with the worker's times checked against the harness's own clock. */
#ifndef TL_TRIAL_SAMPLING_H
#define TL_TRIAL_SAMPLING_H

#include "runners/case/samples.h"
#include "runners/worker/shared_case.h"

/* Warms up, then samples for about `budget` seconds; a GPU also gives cold samples. */
bool tl_sample(tl_shared_case *shared, double budget, tl_samples *samples, tl_error *err);

#endif
