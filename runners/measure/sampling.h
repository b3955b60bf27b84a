/* Timing a loaded case, with the worker's times checked against the harness's own clock. */
#ifndef TL_MEASURE_SAMPLING_H
#define TL_MEASURE_SAMPLING_H

#include "runners/worker/shared_case.h"

enum { TL_MAX_HOT_SAMPLES = 1024, TL_MAX_COLD_SAMPLES = 10 };

/* Times are seconds for one call. */
typedef struct tl_samples {
    int64_t calls; /* In each hot sample. */
    double hot[TL_MAX_HOT_SAMPLES], cold[TL_MAX_COLD_SAMPLES];
    size_t hot_count, cold_count;
} tl_samples;

/* Warms up, then samples for about `budget` seconds; a GPU also gives cold samples. */
bool tl_sample(tl_shared_case *shared, double budget, tl_samples *samples, tl_error *err);

#endif
