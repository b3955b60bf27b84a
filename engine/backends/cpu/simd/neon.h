/* NEON, the baseline of AArch64. Include simd.h, which describes these. */
#include <arm_neon.h>

#define TL_SIMD_FUSED 1
#define TL_SIMD_REGISTERS 32

TL_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
TL_INLINE vf32 vf32_fnma(vf32 a, vf32 b, vf32 c) { return vfmsq_f32(c, a, b); }
TL_INLINE vf32 vf32_sqrt(vf32 x) { return vsqrtq_f32(x); }
TL_INLINE vf32 vf32_rsqrt(vf32 x) { return 1 / vf32_sqrt(x); }
TL_INLINE vf32 vf32_max(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
TL_INLINE vf32 vf32_min(vf32 a, vf32 b) { return vminq_f32(a, b); }
TL_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return vzip1q_f32(a, b); }
TL_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return vzip2q_f32(a, b); }

TL_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return vfmaq_f64(c, a, b); }
TL_INLINE vf64 vf64_fnma(vf64 a, vf64 b, vf64 c) { return vfmsq_f64(c, a, b); }
TL_INLINE vf64 vf64_sqrt(vf64 x) { return vsqrtq_f64(x); }
TL_INLINE vf64 vf64_rsqrt(vf64 x) { return 1 / vf64_sqrt(x); }
TL_INLINE vf64 vf64_max(vf64 a, vf64 b) { return vmaxq_f64(a, b); }
TL_INLINE vf64 vf64_min(vf64 a, vf64 b) { return vminq_f64(a, b); }
TL_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return vzip1q_f64(a, b); }
TL_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return vzip2q_f64(a, b); }

TL_INLINE bool vbits_any(vbits mask) { return vmaxvq_u32((uint32x4_t)mask) != 0; }

/* These cores notice a run of whole-line stores and stop allocating by themselves. */
TL_INLINE void vbits_stream(void *to, vbits x) { vst1q_u8(to, (uint8x16_t)x); }
TL_INLINE void vbits_stream_fence(void) {}

TL_INLINE vbits vbits_load_blocks(const void *const from[SIMD_BLOCKS]) {
    return (vbits)vld1q_u8(from[0]);
}

TL_INLINE void vbits_store_blocks(void *const to[SIMD_BLOCKS], vbits x) {
    vst1q_u8(to[0], (uint8x16_t)x);
}
