/* One precision under neutral names, for kernels that are compiled once for each: `real` is float
 * or double as TL_REAL_BITS says, and `vec` is a vector of LANES of them. */
#ifndef TL_CPU_SIMD_REAL_H
#define TL_CPU_SIMD_REAL_H

#include "simd.h"
#include <float.h>

#if TL_REAL_BITS == 32
typedef float real;
typedef vf32 vec;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define vec_fma vf32_fma
#define vec_fnma vf32_fnma
#define vec_sqrt vf32_sqrt
#define vec_rsqrt vf32_rsqrt
#define vec_max vf32_max
#define vec_min vf32_min
#define vec_zip_low vf32_zip_low
#define vec_zip_high vf32_zip_high
#else
typedef double real;
typedef vf64 vec;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define vec_fma vf64_fma
#define vec_fnma vf64_fnma
#define vec_sqrt vf64_sqrt
#define vec_rsqrt vf64_rsqrt
#define vec_max vf64_max
#define vec_min vf64_min
#define vec_zip_low vf64_zip_low
#define vec_zip_high vf64_zip_high
#endif

enum { LANES = TL_SIMD_BYTES / sizeof(real), BLOCK_LANES = SIMD_BLOCK_BYTES / sizeof(real) };

TL_INLINE vec vec_zero(void) { return (vec){0}; }
TL_INLINE vec vec_splat(real x) { return x - vec_zero(); }
TL_INLINE vec vec_load(const real *from) { return (vec)vbits_load(from); }
TL_INLINE void vec_store(real *to, vec x) { vbits_store(to, (vbits)x); }

TL_INLINE vbits vec_less(vec a, vec b) { return (vbits)(a < b); }
TL_INLINE vbits vec_at_most(vec a, vec b) { return (vbits)(a <= b); }
TL_INLINE vbits vec_equal(vec a, vec b) { return (vbits)(a == b); }
TL_INLINE vec vec_keep(vbits mask, vec x) { return (vec)(mask & (vbits)x); } /* Zero elsewhere. */
TL_INLINE vec vec_select(vbits mask, vec yes, vec no) {
    return (vec)vbits_select(mask, (vbits)yes, (vbits)no);
}

/* A lane of a mask, or of a count made by adding masks. */
TL_INLINE int32_t vec_mask_lane(const vbits *mask, ptrdiff_t lane) {
    return (*mask)[lane * (TL_REAL_BITS / 32)];
}

TL_INLINE vbits vec_sign_bit(void) { return (vbits)vec_splat((real)-0.0); }
TL_INLINE vec vec_abs(vec x) { return vec_keep(~vec_sign_bit(), x); }

/* x, negated where `sign` is below zero. Both zeros count as positive. */
TL_INLINE vec vec_times_sign(vec x, vec sign) {
    return (vec)((vbits)x ^ (vec_less(sign, vec_zero()) & vec_sign_bit()));
}

/* The largest power of two that does not exceed |x|; zero if x is subnormal, and Inf for NaN. */
TL_INLINE vec vec_power_of_two(vec x) { return vec_keep((vbits)vec_splat(__builtin_inff()), x); }

/* 0, 1, 2, ... */
TL_INLINE vec vec_lane_numbers(void) {
    static const real numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(numbers);
}

TL_INLINE real vec_sum(vec x) {
    typedef real block __attribute__((vector_size(SIMD_BLOCK_BYTES)));
    const union {
        vec whole;
        block blocks[SIMD_BLOCKS];
    } parts = {x};
    block sum = parts.blocks[0];
    TL_UNROLL
    for (int i = 1; i < SIMD_BLOCKS; i++) sum += parts.blocks[i];
#if TL_REAL_BITS == 32
    sum += (block){sum[2], sum[3], sum[2], sum[3]};
#endif
    return sum[0] + sum[1];
}

/* The greatest lane; unspecified if one is NaN. */
TL_INLINE real vec_greatest(vec x) {
    TL_UNROLL
    for (int round = 1; round < BLOCK_LANES; round *= 2)
        x = vec_max(vec_zip_low(x, x), vec_zip_high(x, x));
    real best = x[0];
    TL_UNROLL
    for (int i = BLOCK_LANES; i < LANES; i += BLOCK_LANES) best = x[i] > best ? x[i] : best;
    return best;
}

/* The first VF64_LANES lanes in double. */
TL_INLINE vf64 vec_widen(vec x) {
#if TL_REAL_BITS == 64
    return x;
#elif TL_SIMD_X86_BYTES == 64
    return _mm512_cvtps_pd(_mm512_castps512_ps256(x));
#elif TL_SIMD_X86_BYTES == 32
    return _mm256_cvtps_pd(_mm256_castps256_ps128(x));
#else
    vf64 wide = {0};
    TL_UNROLL
    for (int lane = 0; lane < VF64_LANES; lane++) wide[lane] = x[lane];
    return wide;
#endif
}

/* The reverse. The other lanes are unspecified. */
TL_INLINE vec vec_round(vf64 wide) {
#if TL_REAL_BITS == 64
    return wide;
#elif TL_SIMD_X86_BYTES == 64
    return _mm512_castps256_ps512(_mm512_cvtpd_ps(wide));
#elif TL_SIMD_X86_BYTES == 32
    return _mm256_castps128_ps256(_mm256_cvtpd_ps(wide));
#else
    vec x = {0};
    TL_UNROLL
    for (int lane = 0; lane < VF64_LANES; lane++) x[lane] = (real)wide[lane];
    return x;
#endif
}

#endif
