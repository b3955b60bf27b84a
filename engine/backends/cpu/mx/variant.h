/* The MX codecs' inner loops, for one instruction set. */
#ifndef TL_CPU_MX_VARIANT_H
#define TL_CPU_MX_VARIANT_H

#include <trueline/mx.h>

enum { MX_GROUP = 16 }; /* Blocks that the loops take at once. */

/* Whole groups of blocks that lie together in all three tensors. */
typedef struct mx_run {
    tl_mx_format format;
    tl_mx_rule rule;
    tl_dtype dtype;
    bool past_caches; /* x is too large to be found in a cache afterwards. */
    char *x;
    uint8_t *blocks, *scales;
    int64_t count;
} mx_run;

typedef struct mx_loops {
    void (*quantize)(const mx_run *run);
    void (*dequantize)(const mx_run *run);
} mx_loops;

#endif
