/* The probes' inner loops, for one instruction set and precision. Counts are in elements. */
#ifndef TL_CPU_PROBES_VARIANT_H
#define TL_CPU_PROBES_VARIANT_H

#include <stdint.h>

/* Ways to go through memory, from 0 to PROBE_WAYS. Which is fastest depends on the processor and on
 * where the working set lives. The first is the plainest, and suits the near caches. */
enum { PROBE_WAYS = 6 };

/* The instructions that multiply narrow operands. */
typedef enum probe_unit { PROBE_BF16_PAIRS, PROBE_VNNI, PROBE_BYTE_PAIRS } probe_unit;

typedef struct probe_loops {
    double (*read)(void *x, int64_t count, int way);
    void (*copy)(void *y, void *x, int64_t count, int way);
    void (*copy_past_caches)(void *y, void *x, int64_t count, int way);
    void (*update)(void *x, int64_t count, int way);
    void (*multiply_add)(void *y, const void *x, int64_t count, int64_t steps);
    /* It is NULL but for f32 with AVX2 or AVX-512. The processor must have the unit. */
    void (*dot)(float *y, const float *x, int64_t count, int64_t steps, probe_unit unit);
} probe_loops;

#endif
