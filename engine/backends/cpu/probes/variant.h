/* The probes' inner loops, for one instruction set and precision. Counts are in elements. */
#ifndef TL_CPU_PROBES_VARIANT_H
#define TL_CPU_PROBES_VARIANT_H

#include <stdint.h>

typedef struct tl_probe_variant {
    double (*read)(const void *x, int64_t count);
    void (*copy)(void *y, const void *x, int64_t count);
    void (*copy_past_caches)(void *y, const void *x, int64_t count);
    void (*update)(void *x, int64_t count);
    void (*multiply_add)(void *y, const void *x, int64_t count, int64_t steps);
} tl_probe_variant;

#endif
