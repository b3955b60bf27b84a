/* The formulas on vectors, with multiply-adds that are rounded once on every instruction set. */
#ifndef TL_CPU_OPTIMIZERS_NUMBER_H
#define TL_CPU_OPTIMIZERS_NUMBER_H

#include "engine/backends/cpu/simd/real.h"
#include <math.h>

#if TL_REAL_BITS == 32
#define tl_fma fmaf
#define tl_sqrt sqrtf
#else
#define tl_fma fma
#define tl_sqrt sqrt
#endif

#if TL_SIMD_FUSED
#define number_fma vec_fma
#elif TL_REAL_BITS == 32
/* The product is exact in double. Rounding the sum to odd there makes the second rounding right. */
static inline vf64 add_rounding_to_odd(vf64 a, vf64 b) {
    typedef uint64_t words __attribute__((vector_size(TL_SIMD_BYTES)));
    const vf64 sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
    const words inexact = (words)(error * error > 0) & 1;
    const words too_large = ((words)error ^ (words)sum) >> 63 & inexact;
    return (vf64)(((words)sum - too_large) | inexact);
}

static inline vec number_fma(vec a, vec b, vec c) {
    typedef double wide __attribute__((vector_size(2 * TL_SIMD_BYTES)));
    union {
        wide whole;
        vf64 halves[2];
    } x = {__builtin_convertvector(a, wide) * __builtin_convertvector(b, wide)},
      y = {__builtin_convertvector(c, wide)};
    x.halves[0] = add_rounding_to_odd(x.halves[0], y.halves[0]);
    x.halves[1] = add_rounding_to_odd(x.halves[1], y.halves[1]);
    return __builtin_convertvector(x.whole, vec);
}
#else
static inline vec number_fma(vec a, vec b, vec c) {
    for (int lane = 0; lane < LANES; lane++) c[lane] = fma(a[lane], b[lane], c[lane]);
    return c;
}
#endif

/* NaN if either is. */
TL_INLINE vec number_max(vec a, vec b) {
    return vec_select(vec_less(a, b) | ~vec_equal(b, b), b, a);
}

#define TL_NUMBER vec
#define TL_NUMBER_FUNCTION TL_INLINE
#define number_of vec_splat
#define number_sqrt vec_sqrt
#include "engine/formulas/optimizer.h"

#endif
