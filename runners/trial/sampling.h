/* Timing a loaded case, with the worker's times checked against the harness's own clock. */
#ifndef TL_TRIAL_SAMPLING_H
#define TL_TRIAL_SAMPLING_H

#include "runners/trial/trial.h"

/* Warms up, then samples for about `budget` seconds; a GPU also gives cold samples. The inputs
 * change on the way, unless the budget is zero. */
bool tl_sample(tl_trial *trial, double budget);

#endif
