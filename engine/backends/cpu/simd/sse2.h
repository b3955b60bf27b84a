/* SSE2, the baseline of x86-64. Include simd.h, which describes these. */
#include <emmintrin.h>

#define TL_SIMD_FUSED 0
#define TL_SIMD_REGISTERS 16

TL_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return a * b + c; }
TL_INLINE vf32 vf32_fnma(vf32 a, vf32 b, vf32 c) { return c - a * b; }
TL_INLINE vf32 vf32_sqrt(vf32 x) { return _mm_sqrt_ps(x); }
TL_INLINE vf32 vf32_rsqrt(vf32 x) { return 1 / vf32_sqrt(x); }
TL_INLINE vf32 vf32_max(vf32 a, vf32 b) { return _mm_max_ps(a, b); }
TL_INLINE vf32 vf32_min(vf32 a, vf32 b) { return _mm_min_ps(a, b); }
TL_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return _mm_unpacklo_ps(a, b); }
TL_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return _mm_unpackhi_ps(a, b); }

TL_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return a * b + c; }
TL_INLINE vf64 vf64_fnma(vf64 a, vf64 b, vf64 c) { return c - a * b; }
TL_INLINE vf64 vf64_sqrt(vf64 x) { return _mm_sqrt_pd(x); }
TL_INLINE vf64 vf64_rsqrt(vf64 x) { return 1 / vf64_sqrt(x); }
TL_INLINE vf64 vf64_max(vf64 a, vf64 b) { return _mm_max_pd(a, b); }
TL_INLINE vf64 vf64_min(vf64 a, vf64 b) { return _mm_min_pd(a, b); }
TL_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return _mm_unpacklo_pd(a, b); }
TL_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return _mm_unpackhi_pd(a, b); }

TL_INLINE bool vbits_any(vbits mask) { return _mm_movemask_ps((__m128)mask) != 0; }
TL_INLINE void vbits_stream(void *to, vbits x) { _mm_stream_si128(to, (__m128i)x); }
TL_INLINE void vbits_stream_fence(void) { _mm_sfence(); }

TL_INLINE vbits vbits_load_blocks(const void *const from[SIMD_BLOCKS]) {
    return (vbits)_mm_loadu_si128(from[0]);
}

TL_INLINE void vbits_store_blocks(void *const to[SIMD_BLOCKS], vbits x) {
    _mm_storeu_si128(to[0], (__m128i)x);
}
