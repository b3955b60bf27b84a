/* A packed MX block as vectors of f32. `format` should be a constant. */
#ifndef TL_CPU_MX_DECODE_H
#define TL_CPU_MX_DECODE_H

#include "engine/backends/cpu/simd/bytes.h"
#include "engine/formulas/mx.h"

enum { MX_VECTORS = TL_MX_BLOCK / VF32_LANES }; /* In a block. */

/* Finite codes that stand at the top of their lanes, by the method of tl_mx_element. */
TL_INLINE vf32 mx_decode_fields(int format, vu32 codes) {
    const int size_bits = tl_mx_bits(format) - 1, fraction = tl_mx_fraction_bits(format);
    const vu32 size = codes >> (8 - size_bits + fraction) & ((1u << size_bits) - 1)
                                                                << (23 - fraction);
    const vf32 v = (vf32)(size + ((uint32_t)(127 - tl_mx_bias(format)) << 23));
    const vf32 least = (vf32){0} + tl_mx_power_of_two(1 - tl_mx_bias(format));
    return (vf32)((vu32)vf32_min(v, vf32_fma(v, (vf32){0} + 2, -least)) | (codes & 0x80000000u));
}

TL_INLINE vf32 mx_decode_fp4(const uint8_t *from) {
#if TL_SIMD_X86_BYTES == 64
    const vf32 values = {0, 0.5f, 1, 1.5f, 2, 3, 4, 6, -0.0f, -0.5f, -1, -1.5f, -2, -3, -4, -6};
    return _mm512_permutexvar_ps((__m512i)(vbits_load_fields(from, 4) >> 28), values);
#elif TL_SIMD_X86_BYTES == 32
    /* Each entry has its index mixed in, so one exclusive or removes that and sets the sign. */
    const vu32 lane = {0, 1, 2, 3, 4, 5, 6, 7};
    const vu32 sizes = (vu32)(vf32){0, 0.5f, 1, 1.5f, 2, 3, 4, 6} ^ lane << 28;
    const vu32 codes = (vu32)vbits_splat(load_i32(from)) >> lane * 4;
    return (vf32)((vu32)_mm256_permutevar8x32_epi32((__m256i)sizes, (__m256i)codes) ^ codes << 28);
#else
    return mx_decode_fields(TL_MXFP4, vbits_load_fields(from, 4));
#endif
}

#if TL_SIMD_X86_BYTES || defined(TL_SIMD_NEON)
/* E5M2 is the upper byte of an f16. E4M3, one bit lower, is 256 times that f16. */
TL_INLINE vf32 mx_decode_fp8(int format, const uint8_t *from) {
#if TL_SIMD_X86_BYTES == 64
    vhalves halves = (vhalves)_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from));
#elif TL_SIMD_X86_BYTES == 32
    vhalves halves = (vhalves)_mm_cvtepi8_epi16(_mm_loadl_epi64((const void *)from));
#else
    vhalves halves = (vhalves)vget_low_s16(vmovl_s8((int8x8_t)vdup_n_s32(load_i32(from))));
#endif
    if (format == TL_MXFP8_E5M2) {
        halves <<= 8;
        return vf32_load_f16(&halves);
    }
    /* The bit below the sign repeats it, and is to be set only when all seven below it are. */
    halves <<= 7;
    halves ^= (halves + 0x80) & 0x4000;
    return vf32_load_f16(&halves) * 256;
}
#else
TL_INLINE vf32 mx_decode_fp8(int format, const uint8_t *from) {
    const vbits codes = vbits_load_i8(from), size = codes & 0x7F;
    const vbits finite = (vbits)mx_decode_fields(format, (vu32)codes << 24);
    const vbits other = (codes & INT32_MIN) | 0x7F800000 | ((size != 0x7C) & 0x400000);
    return (vf32)vbits_select(size > tl_mx_max_code(format), other, finite);
}
#endif

/* Elements [index * VF32_LANES, (index + 1) * VF32_LANES) of a block, without its scale. NaN and
 * Inf codes give NaN and Inf. Only the block's own bytes are read. */
TL_INLINE vf32 mx_decode(int format, const uint8_t *block, int index) {
    const uint8_t *from = block + index * VF32_LANES * tl_mx_bits(format) / 8;
    if (format == TL_MXFP4) return mx_decode_fp4(from);
    if (format == TL_MXINT8) return __builtin_convertvector(vbits_load_i8(from), vf32) * 0x1p-6f;
    if (tl_mx_bits(format) == 8) return mx_decode_fp8(format, from);
    return mx_decode_fields(format, vbits_load_fields(from, 6));
}

#endif
