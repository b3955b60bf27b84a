/* Plain C of any width: the baseline of other processors, and a way to test kernels at a width
 * that the host lacks. Include simd.h, which describes these. */
#include <math.h>
#include <string.h>

#define TL_SIMD_FUSED 0
#define TL_SIMD_REGISTERS 16

TL_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return a * b + c; }
TL_INLINE vf32 vf32_fnma(vf32 a, vf32 b, vf32 c) { return c - a * b; }
TL_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return a * b + c; }
TL_INLINE vf64 vf64_fnma(vf64 a, vf64 b, vf64 c) { return c - a * b; }

static inline vf32 vf32_sqrt(vf32 x) {
    for (int lane = 0; lane < VF32_LANES; lane++) x[lane] = sqrtf(x[lane]);
    return x;
}

static inline vf64 vf64_sqrt(vf64 x) {
    for (int lane = 0; lane < VF64_LANES; lane++) x[lane] = sqrt(x[lane]);
    return x;
}

TL_INLINE vf32 vf32_rsqrt(vf32 x) { return 1 / vf32_sqrt(x); }
TL_INLINE vf64 vf64_rsqrt(vf64 x) { return 1 / vf64_sqrt(x); }

static inline vf32 vf32_max(vf32 a, vf32 b) {
    for (int lane = 0; lane < VF32_LANES; lane++) a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return a;
}

static inline vf32 vf32_min(vf32 a, vf32 b) {
    for (int lane = 0; lane < VF32_LANES; lane++) a[lane] = a[lane] < b[lane] ? a[lane] : b[lane];
    return a;
}

static inline vf64 vf64_max(vf64 a, vf64 b) {
    for (int lane = 0; lane < VF64_LANES; lane++) a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return a;
}

static inline vf64 vf64_min(vf64 a, vf64 b) {
    for (int lane = 0; lane < VF64_LANES; lane++) a[lane] = a[lane] < b[lane] ? a[lane] : b[lane];
    return a;
}

static inline vf32 vf32_zip_half(vf32 a, vf32 b, int half) {
    vf32 x = {0};
    for (int lane = 0; lane < VF32_LANES; lane++)
        x[lane] = (lane % 2 ? b : a)[lane / 4 * 4 + half * 2 + lane % 4 / 2];
    return x;
}

static inline vf64 vf64_zip_half(vf64 a, vf64 b, int half) {
    vf64 x = {0};
    for (int lane = 0; lane < VF64_LANES; lane++) x[lane] = (lane % 2 ? b : a)[lane / 2 * 2 + half];
    return x;
}

TL_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return vf32_zip_half(a, b, 0); }
TL_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return vf32_zip_half(a, b, 1); }
TL_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return vf64_zip_half(a, b, 0); }
TL_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return vf64_zip_half(a, b, 1); }

static inline bool vbits_any(vbits mask) {
    int32_t any = 0;
    for (int lane = 0; lane < VF32_LANES; lane++) any |= mask[lane];
    return any != 0;
}

TL_INLINE void vbits_stream(void *to, vbits x) { memcpy(to, &x, sizeof x); }
TL_INLINE void vbits_stream_fence(void) {}

static inline vbits vbits_load_blocks(const void *const from[SIMD_BLOCKS]) {
    vbits x;
    for (size_t block = 0; block < SIMD_BLOCKS; block++)
        memcpy((char *)&x + block * SIMD_BLOCK_BYTES, from[block], SIMD_BLOCK_BYTES);
    return x;
}

static inline void vbits_store_blocks(void *const to[SIMD_BLOCKS], vbits x) {
    for (size_t block = 0; block < SIMD_BLOCKS; block++)
        memcpy(to[block], (char *)&x + block * SIMD_BLOCK_BYTES, SIMD_BLOCK_BYTES);
}
