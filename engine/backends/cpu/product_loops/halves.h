/* FP8 and FP6 by way of f16, sixteen at a time. Their fields fit into an f16's, subnormal numbers
 * included, and the difference of the biases joins the scale in one factor. */
#ifndef TL_CPU_PRODUCT_HALVES_H
#define TL_CPU_PRODUCT_HALVES_H

#include "lines.h"

#if TL_REAL_BITS == 32 && TL_SIMD_X86_BYTES
#define HAS_HALVES 1
enum { HALVES_VECTORS = 16 / LANES };

/* NaN where the factor would overflow. A sum that is NaN has to be made again in the plain way. */
static float halves_factors[TL_MX_FORMAT_COUNT][256];

static void halves_set(int format, int scale) {
    const float factor = tl_mx_scale(scale) * tl_mx_power_of_two(15 - tl_mx_bias(format));
    halves_factors[format][scale] = factor <= FLT_MAX ? factor : __builtin_nanf("");
}

TL_INLINE __m256i halves_of_fp6(int format, const char *block, int part) {
    /* The second twelve bytes are loaded with the four before them, to stay within the block. */
    const __m256i places =
        _mm256_add_epi8(_mm256_setr_epi8(0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6, 7,
                                         7, 8, 8, 8, 9, 9, 9, 10, 10, 11, 11, 11),
                        _mm256_set1_epi8((char)(4 * part)));
    const __m256i bytes =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(block + 8 * part)));
    const __m256i at_top = _mm256_mullo_epi16(_mm256_shuffle_epi8(bytes, places),
                                              _mm256_set1_epi64x(0x0001004000100004));
    const int down = format == TL_MXFP6_E2M3 ? 3 : 2;
    return _mm256_srai_epi16(at_top, down) & _mm256_set1_epi16((short)(0x8000 | 0x7C00 >> down));
}

TL_INLINE __m256i halves_of_fp8(int format, const char *block, int part) {
    const __m256i codes = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)(block + 16 * part)));
    if (format == TL_MXFP8_E5M2) return _mm256_slli_epi16(codes, 8);
    /* The bit below the sign repeats it, and is to be set only for NaN, which alone carries. */
    const __m256i shifted = _mm256_slli_epi16(codes, 7);
    return shifted ^
           (_mm256_add_epi16(shifted, _mm256_set1_epi16(0x80)) & _mm256_set1_epi16(0x4000));
}

/* Half `part` of a block. */
TL_INLINE void halves_decode(int format, const char *block, int part, uint8_t scale,
                             vec weights[HALVES_VECTORS]) {
    __m256i halves = tl_mx_bits(format) == 6 ? halves_of_fp6(format, block, part)
                                             : halves_of_fp8(format, block, part);
    if (HALVES_VECTORS > 1) __asm__("" : "+m"(halves)); /* Converting from memory is quicker. */
    TL_UNROLL
    for (int v = 0; v < HALVES_VECTORS; v++)
        weights[v] =
            vf32_load_f16((const char *)&halves + 2 * LANES * v) * halves_factors[format][scale];
}
#else
#define HAS_HALVES 0
#endif

/* The format whose elements an encoding has, if they take this way; otherwise -1. */
TL_INLINE int halves_format(int encoding) {
    const int format = encoding == ENCODING_E4M3   ? TL_MXFP8_E4M3
                       : encoding == ENCODING_E5M2 ? TL_MXFP8_E5M2
                                                   : encoding - ENCODING_MX;
    return format > TL_MXFP4 && format < TL_MXINT8 && HAS_HALVES ? format : -1;
}

#endif
