/* The probes' inner loops, for one instruction set and precision. Counts are in elements. */
#ifndef TL_CPU_PROBES_VARIANT_H
#define TL_CPU_PROBES_VARIANT_H

#include <stdint.h>

/* Where the working set lives. Each has its own fastest way to stream. */
typedef enum probe_reach { PROBE_NEAR_CACHE, PROBE_LAST_CACHE, PROBE_MEMORY } probe_reach;

typedef struct probe_loops {
    double (*read)(void *x, int64_t count, probe_reach reach);
    void (*copy)(void *y, void *x, int64_t count, probe_reach reach);
    void (*update)(void *x, int64_t count, probe_reach reach);
    void (*multiply_add)(void *y, const void *x, int64_t count, int64_t steps);
} probe_loops;

#endif
