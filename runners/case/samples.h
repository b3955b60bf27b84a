/* The times, or the value, that one trial measured. */
#ifndef TL_CASE_SAMPLES_H
#define TL_CASE_SAMPLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_MAX_HOT_SAMPLES = 1024, TL_MAX_COLD_SAMPLES = 10 };

/* Times are seconds for one call. */
typedef struct tl_samples {
    int64_t calls; /* In each hot sample. */
    double hot[TL_MAX_HOT_SAMPLES], cold[TL_MAX_COLD_SAMPLES];
    size_t hot_count, cold_count;
} tl_samples;

/* The result of a case that has no time, such as a size. */
typedef struct tl_value {
    bool is_set, higher_is_better;
    double number;
    char unit[32];
} tl_value;

#endif
