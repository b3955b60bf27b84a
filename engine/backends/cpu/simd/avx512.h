/* AVX-512 (F, BW, DQ and VL). Include simd.h, which describes these. */
#include <immintrin.h>

#define TL_SIMD_FUSED 1
#define TL_SIMD_REGISTERS 32

TL_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
TL_INLINE vf32 vf32_fnma(vf32 a, vf32 b, vf32 c) { return _mm512_fnmadd_ps(a, b, c); }
TL_INLINE vf32 vf32_sqrt(vf32 x) { return _mm512_sqrt_ps(x); }
TL_INLINE vf32 vf32_max(vf32 a, vf32 b) { return _mm512_max_ps(a, b); }
TL_INLINE vf32 vf32_min(vf32 a, vf32 b) { return _mm512_min_ps(a, b); }
TL_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return _mm512_unpacklo_ps(a, b); }
TL_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return _mm512_unpackhi_ps(a, b); }

TL_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return _mm512_fmadd_pd(a, b, c); }
TL_INLINE vf64 vf64_fnma(vf64 a, vf64 b, vf64 c) { return _mm512_fnmadd_pd(a, b, c); }
TL_INLINE vf64 vf64_sqrt(vf64 x) { return _mm512_sqrt_pd(x); }
TL_INLINE vf64 vf64_max(vf64 a, vf64 b) { return _mm512_max_pd(a, b); }
TL_INLINE vf64 vf64_min(vf64 a, vf64 b) { return _mm512_min_pd(a, b); }
TL_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return _mm512_unpacklo_pd(a, b); }
TL_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return _mm512_unpackhi_pd(a, b); }

/* The divider is narrower than the vector, so these refine a 14-bit estimate by Newton's method. */
TL_INLINE vf32 vf32_rsqrt(vf32 x) {
    const vf32 y = _mm512_rsqrt14_ps(x);
    return vf32_fma(vf32_fnma(x * y, y, _mm512_set1_ps(1)), y * 0.5f, y);
}

TL_INLINE vf64 vf64_rsqrt(vf64 x) {
    vf64 y = _mm512_rsqrt14_pd(x);
    y = vf64_fma(vf64_fnma(x * y, y, _mm512_set1_pd(1)), y * 0.5, y);
    return vf64_fma(vf64_fnma(x * y, y, _mm512_set1_pd(1)), y * 0.5, y);
}

TL_INLINE bool vbits_any(vbits mask) { return _mm512_movepi32_mask((__m512i)mask) != 0; }
TL_INLINE void vbits_stream(void *to, vbits x) { _mm512_stream_si512(to, (__m512i)x); }
TL_INLINE void vbits_stream_fence(void) { _mm_sfence(); }

TL_INLINE vbits vbits_load_blocks(const void *const from[SIMD_BLOCKS]) {
    __m512i x = _mm512_castsi128_si512(_mm_loadu_si128(from[0]));
    x = _mm512_inserti32x4(x, _mm_loadu_si128(from[1]), 1);
    x = _mm512_inserti32x4(x, _mm_loadu_si128(from[2]), 2);
    return (vbits)_mm512_inserti32x4(x, _mm_loadu_si128(from[3]), 3);
}

TL_INLINE void vbits_store_blocks(void *const to[SIMD_BLOCKS], vbits x) {
    _mm_storeu_si128(to[0], _mm512_castsi512_si128((__m512i)x));
    _mm_storeu_si128(to[1], _mm512_extracti32x4_epi32((__m512i)x, 1));
    _mm_storeu_si128(to[2], _mm512_extracti32x4_epi32((__m512i)x, 2));
    _mm_storeu_si128(to[3], _mm512_extracti32x4_epi32((__m512i)x, 3));
}
