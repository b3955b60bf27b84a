/* The times that one trial measured. */
#ifndef TL_CASE_SAMPLES_H
#define TL_CASE_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

enum { TL_MAX_HOT_SAMPLES = 1024, TL_MAX_COLD_SAMPLES = 10 };

/* Times are seconds for one call. */
typedef struct tl_samples {
    int64_t calls; /* In each hot sample. */
    double hot[TL_MAX_HOT_SAMPLES], cold[TL_MAX_COLD_SAMPLES];
    size_t hot_count, cold_count;
} tl_samples;

#endif
