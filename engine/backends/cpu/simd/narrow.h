/* Vectors of f32 to and from VF32_LANES neighbouring bf16 or f16 numbers in memory, with the
 * rounding of engine/formulas/narrow.h. */
#ifndef TL_CPU_SIMD_NARROW_H
#define TL_CPU_SIMD_NARROW_H

#include "engine/formulas/narrow.h"
#include "simd.h"

typedef uint32_t vu32 __attribute__((vector_size(TL_SIMD_BYTES)));
typedef uint16_t vhalves __attribute__((vector_size(TL_SIMD_BYTES / 2), aligned(1), may_alias));

TL_INLINE vf32 vf32_load_bf16(const void *from) {
    const vhalves halves = *(const vhalves *)from;
#if TL_SIMD_X86_BYTES == 64
    return (vf32)((vu32)_mm512_cvtepu16_epi32((__m256i)halves) << 16);
#elif TL_SIMD_X86_BYTES == 32
    return (vf32)((vu32)_mm256_cvtepu16_epi32((__m128i)halves) << 16);
#else
    return (vf32)(__builtin_convertvector(halves, vu32) << 16);
#endif
}

/* Each lane's bf16 in its upper half; the lower half means nothing. */
TL_INLINE vu32 vf32_round_bf16(vf32 x) {
    const vu32 bits = (vu32)x;
#if TL_SIMD_X86_BYTES == 64
    const __m512i below = (__m512i)(bits + 0x7FFFu), quiet = _mm512_set1_epi32(0x400000);
    const __mmask16 is_odd = _mm512_test_epi32_mask((__m512i)bits, _mm512_set1_epi32(0x10000));
    const __m512i rounded = _mm512_mask_add_epi32(below, is_odd, below, _mm512_set1_epi32(1));
    return (vu32)_mm512_mask_or_epi32(rounded, _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q),
                                      (__m512i)bits, quiet);
#else
    return (vu32)vbits_select((vbits)(x <= __builtin_inff()),
                              (vbits)(bits + 0x7FFFu + (bits >> 16 & 1)),
                              (vbits)(bits | 0x400000u));
#endif
}

TL_INLINE void vf32_store_bf16(void *to, vf32 x) {
    const vu32 low = vf32_round_bf16(x) >> 16;
#if TL_SIMD_X86_BYTES == 32
    *(vhalves *)to = (vhalves)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)low),
                                               _mm256_extracti128_si256((__m256i)low, 1));
#elif TL_SIMD_X86_BYTES == 64
    *(vhalves *)to = (vhalves)_mm512_cvtepi32_epi16((__m512i)low);
#else
    *(vhalves *)to = __builtin_convertvector(low, vhalves);
#endif
}

/* Two vectors side by side, which AVX-512 packs with one instruction. */
TL_INLINE void vf32_store_bf16_pair(void *to, vf32 first, vf32 second) {
#if TL_SIMD_X86_BYTES == 64
    const vu32 lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const vu32 upper_halves = lanes * 0x40004u + 0x30001u;
    vbits_store(to, (vbits)_mm512_permutex2var_epi16((__m512i)vf32_round_bf16(first),
                                                     (__m512i)upper_halves,
                                                     (__m512i)vf32_round_bf16(second)));
#else
    vf32_store_bf16(to, first);
    vf32_store_bf16((uint16_t *)to + VF32_LANES, second);
#endif
}

TL_INLINE vf32 vf32_load_f16(const void *from) {
    const vhalves halves = *(const vhalves *)from;
#if TL_SIMD_X86_BYTES == 64
    return _mm512_cvtph_ps((__m256i)halves);
#elif TL_SIMD_X86_BYTES == 32
    return _mm256_cvtph_ps((__m128i)halves);
#elif defined(__aarch64__) && !defined(TL_SIMD_PORTABLE)
    return vcvt_f32_f16((float16x4_t)halves);
#else
    vf32 x = {0};
    for (int lane = 0; lane < VF32_LANES; lane++) x[lane] = tl_f32_of_f16(halves[lane]);
    return x;
#endif
}

TL_INLINE void vf32_store_f16(void *to, vf32 x) {
#if TL_SIMD_X86_BYTES == 64
    *(vhalves *)to = (vhalves)_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif TL_SIMD_X86_BYTES == 32
    *(vhalves *)to = (vhalves)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__) && !defined(TL_SIMD_PORTABLE)
    *(vhalves *)to = (vhalves)vcvt_f16_f32(x);
#else
    vhalves halves = {0};
    for (int lane = 0; lane < VF32_LANES; lane++) halves[lane] = tl_f16_of_f32(x[lane]);
    *(vhalves *)to = halves;
#endif
}

/* The same for the first `count` numbers of bf16, or else f16, or a vector of them if there are
 * more. Nothing beyond them is touched, and the other lanes load as zero. */
TL_INLINE vf32 vf32_load_halves(bool is_bf16, const void *from, int64_t count) {
    vhalves some = {0};
    if (count >= VF32_LANES) {
        some = *(const vhalves *)from;
    } else {
#if TL_SIMD_X86_BYTES == 64
        some = (vhalves)_mm256_maskz_loadu_epi16((__mmask16)((1u << count) - 1), from);
#else
        __builtin_memcpy(&some, from, (size_t)count * sizeof(uint16_t));
#endif
    }
    return is_bf16 ? vf32_load_bf16(&some) : vf32_load_f16(&some);
}

TL_INLINE void vf32_store_halves(bool is_bf16, void *to, vf32 x, int64_t count) {
    vhalves some;
    if (is_bf16)
        vf32_store_bf16(&some, x);
    else
        vf32_store_f16(&some, x);
    if (count >= VF32_LANES) {
        *(vhalves *)to = some;
        return;
    }
#if TL_SIMD_X86_BYTES == 64
    _mm256_mask_storeu_epi16(to, (__mmask16)((1u << count) - 1), (__m256i)some);
#else
    __builtin_memcpy(to, &some, (size_t)count * sizeof(uint16_t));
#endif
}

#endif
