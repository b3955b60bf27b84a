/* The first `count` lanes of a vector, or all if there are fewer, to and from memory. Nothing
 * beyond them is touched, and the other lanes load as zero. */
#ifndef TL_CPU_SIMD_PARTIAL_H
#define TL_CPU_SIMD_PARTIAL_H

#include "real.h"

#if TL_SIMD_BYTES == 64 && !defined(TL_SIMD_PORTABLE)
#define TL_SIMD_MASKS 1

TL_INLINE __mmask16 first_words(int64_t count) {
    return (__mmask16)((1u << count * (TL_REAL_BITS / 32)) - 1);
}
#else
#define TL_SIMD_MASKS 0
#endif

TL_INLINE vec vec_load_some(const real *from, int64_t count) {
    if (count >= LANES) return vec_load(from);
#if TL_SIMD_MASKS
    return (vec)_mm512_maskz_loadu_epi32(first_words(count), from);
#elif TL_SIMD_X86_BYTES == 32
    const vbits mask = vec_less(vec_lane_numbers(), vec_splat((real)count));
    return (vec)_mm256_maskload_ps((const float *)from, (__m256i)mask);
#else
    vec x = vec_zero();
    TL_UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < count) x[i] = from[i];
    return x;
#endif
}

TL_INLINE void vec_store_some(real *to, vec x, int64_t count) {
    if (count >= LANES) {
        vec_store(to, x);
        return;
    }
#if TL_SIMD_MASKS
    _mm512_mask_storeu_epi32(to, first_words(count), (__m512i)x);
#else
    TL_UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < count) to[i] = x[i];
#endif
}

#endif
