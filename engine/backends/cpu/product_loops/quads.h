/* MXINT8 times MXFP4 in 8-bit integers, four elements to a lane.
 *
 * Twice an FP4 element is a whole number from -12 to 12. The processor multiplies unsigned bytes by
 * signed ones, so weights get 12 added, and a block's sum starts from minus what that adds to it.
 * That sum is exact, and so is its product with both scales; only adding it to others rounds. */
#ifndef TL_CPU_PRODUCT_QUADS_H
#define TL_CPU_PRODUCT_QUADS_H

#include "block_dots.h"
#include "finish.h"

#if TL_REAL_BITS == 32 && TL_SIMD_X86_BYTES
#define HAS_INTEGERS 1

enum { QUADS = TL_MX_BLOCK / 4, FP4_BYTES = TL_MX_BLOCK / 2, FP4_OFFSET = 12 };

/* A block of a row. Of each eight elements, the even ones come first, as the nibbles do. */
typedef struct row_block {
    int32_t quads[QUADS];
    int32_t start;
    float factor; /* The scale, over 64 for MXINT8, 2 for FP4 and 4 for a line's factor. */
} row_block;

#if TL_SIMD_X86_BYTES == 64
/* The instruction is AVX512-VNNI's, which the caller must have found. */
TL_INLINE vbits add_quads(vbits sums, vbits weights, vbits x) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(weights), "v"(x));
    return sums;
}

TL_INLINE vec finish_quads(vbits sums) { return _mm512_cvtepi32_ps((__m512i)sums); }
TL_INLINE int32_t start_of(int32_t first, int32_t second) { return first + second; }
#else
/* A lane holds two sums of 16 bits. They may wrap on the way, but each ends within 16 * 12 * 128.
 */
TL_INLINE vbits add_quads(vbits sums, vbits weights, vbits x) {
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)weights, (__m256i)x);
    __asm__("vpaddw %1, %0, %0" : "+x"(sums) : "x"(pairs));
    return sums;
}

TL_INLINE vec finish_quads(vbits sums) {
    return _mm256_cvtepi32_ps((__m256i)vbits_fold16(sums, 0, 0));
}

TL_INLINE int32_t start_of(int32_t first, int32_t second) {
    return (int32_t)((uint16_t)first | (uint32_t)second << 16);
}
#endif

static row_block row_block_of(const char *codes, uint8_t scale) {
    const __m128i order = _mm_setr_epi8(0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15);
    const __m256i quads = _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)codes),
                                              _mm256_broadcastsi128_si256(order));
    const __m256i added = _mm256_maddubs_epi16(_mm256_set1_epi8(FP4_OFFSET), quads);
    __m128i sums = _mm_add_epi16(_mm256_castsi256_si128(added), _mm256_extracti128_si256(added, 1));
    sums = _mm_add_epi16(sums, _mm_srli_si128(sums, 8));
    sums = _mm_add_epi16(sums, _mm_srli_si128(sums, 4));
    row_block block = {.start = start_of(-(int16_t)_mm_extract_epi16(sums, 0),
                                         -(int16_t)_mm_extract_epi16(sums, 1))};
    _mm256_storeu_si256((void *)block.quads, quads);
    /* A block of zeros has the least scale, and some processors are slow with subnormal numbers. */
    if (scale != 0 || !_mm256_testz_si256(quads, quads))
        block.factor = scale_values[scale] * 0x1p-9f;
    return block;
}

TL_INLINE vbits offset_weights(vu32 nibbles) {
    const __m128i table = _mm_setr_epi8(12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0);
    const void *tables[] = {&table, &table, &table, &table};
    return (vbits)X86(shuffle_epi8)((x86_vector)vbits_load_blocks(tables),
                                    (x86_vector)(nibbles & 0x0F0F0F0F));
}

/* Four times each lane's scale, which is Inf just where a weight may not be finite. */
TL_INLINE vec line_factors(vu32 scales) {
    return (vec)((vu32)X86(adds_epu8)((x86_vector)scales, (x86_vector)vbits_splat(2)) << 23);
}

/* A factor may overflow where no term does, and Inf has to meet each element on its own. `sums` has
 * whole vectors, and `spare` room for a decoded row. */
TL_INLINE void remake_unless_finite(const product_job *job, int64_t row, int64_t line,
                                    int64_t lines, real *sums, real *spare) {
    vbits is_finite = vbits_splat(-1);
    for (int64_t j = 0; j < lines; j += LANES)
        is_finite &= vec_at_most(vec_abs(vec_load(sums + j)), vec_splat(REAL_MAX));
    if (!vbits_any(~is_finite)) return;
    read_line(&job->left, row, 0, job->depth, spare);
    for (int64_t j = 0; j < lines; j++)
        if (!__builtin_isfinite(sums[j])) sums[j] = plain_dot(job, spare, line + j, 0);
}

#else
#define HAS_INTEGERS 0
#endif

#endif
