/* The parameters that both kernels of pointwise have. Their local memory holds the registers. */
#include "tensor_tables.h"

#define POINTWISE_PARAMETERS                                                                       \
    TL_PREDICATE, TL_GLOBAL const tl_pointwise_table *table, TL_GLOBAL u8 *out0,                   \
        TL_GLOBAL u8 *out1, TL_GLOBAL u8 *out2, TL_GLOBAL u8 *out3, TL_GLOBAL const u8 *a,         \
        TL_GLOBAL const u8 *b, TL_GLOBAL const u8 *c, TL_GLOBAL const u8 *d,                       \
        TL_GLOBAL const u8 *e, TL_GLOBAL const u8 *f, TL_GLOBAL const u8 *g,                       \
        TL_GLOBAL const u8 *h TL_DYNAMIC_PARAMETER(bytes)

#define ONE_OF_FOUR(n, a, b, c, d) ((n)&2 ? ((n)&1 ? (d) : (c)) : (n)&1 ? (b) : (a))

/* The buffer that has place `n` among the twelve. */
#define OUTPUT(n) ONE_OF_FOUR(n, out0, out1, out2, out3)
#define INPUT(n) ((n) < 8 ? ONE_OF_FOUR(n, a, b, c, d) : ONE_OF_FOUR(n, e, f, g, h))
