/* MXFP4 and MXFP8 in 16-bit lanes, which takes a quarter fewer instructions than encode.h's way.
 *
 * A "short" is an element's exponent, seven bits of its fraction, and a bit that says whether any
 * of the rest is set. It rounds, and chooses a scale, just as the element does. */
#ifndef TL_CPU_MX_ENCODE_AVX2_H
#define TL_CPU_MX_ENCODE_AVX2_H

#include "encode.h"

enum { BINADE = 256 }; /* In a short. */

/* Each vector alternates between two runs of eight elements. */
typedef struct mx_shorts {
    __m256i sizes[2], signs;
} mx_shorts;

TL_INLINE bool suits_shorts(int format) {
    return format == TL_MXFP4 || format == TL_MXFP8_E4M3 || format == TL_MXFP8_E5M2;
}

/* Loads that are off by two bytes stand in for shifts. */
TL_INLINE __m256i alternate_halves(const char *first) {
    return _mm256_blend_epi16((__m256i)vbits_load(first), (__m256i)vbits_load(first + 30), 0xAA);
}

/* Returns the larger of its two vectors. */
TL_INLINE __m256i shorten_block(const float *x, mx_shorts *to) {
    __m256i high[2], sizes[2];
    TL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const char *from = (const char *)(x + 16 * i);
        high[i] = alternate_halves(from + 2);
        to->sizes[i] = sizes[i] = _mm256_add_epi16(high[i], high[i]) |
                                  _mm256_min_epu16(alternate_halves(from), _mm256_set1_epi16(1));
    }
    to->signs = _mm256_packs_epi16(high[0], high[1]);
    return _mm256_max_epu16(sizes[0], sizes[1]);
}

#define MERGE(width, a, b)                                                                         \
    _mm256_max_epu16(_mm256_unpacklo_epi##width(a, b), _mm256_unpackhi_epi##width(a, b))

TL_INLINE void find_eight_largest(const __m256i *pairs, int32_t *largest) {
    const __m256i low = MERGE(32, pairs[0], pairs[1]), high = MERGE(32, pairs[2], pairs[3]);
    const __m256i all = MERGE(64, low, high);
    const __m128i each =
        _mm_max_epu16(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
    vbits_store(largest, (vbits)_mm256_cvtepu16_epi32(each) << 15);
}

/* Unrolled, it would have its prefetches gathered into bursts. */
TL_INLINE void shorten_group(const float *x, mx_shorts *to, mx_ranges *ranges, mx_ahead ahead) {
    __m256i pairs[MX_GROUP / 2];
    for (size_t block = 0; block < MX_GROUP; block += 2) {
        fetch_ahead(ahead, 0, block / 2, 0);
        const __m256i a = shorten_block(x + block * TL_MX_BLOCK, to + block);
        fetch_ahead(ahead, 0, block / 2, 1);
        const __m256i b = shorten_block(x + (block + 1) * TL_MX_BLOCK, to + block + 1);
        pairs[block / 2] = MERGE(16, a, b);
    }
    TL_UNROLL
    for (size_t block = 0; block < MX_GROUP; block += 8)
        find_eight_largest(pairs + block / 2, ranges->largest + block);
}

#undef MERGE

/* A rank counts quarters of a binade, with 1 for 0.25, and the next one up for all but a tie that
 * goes down. Every rank lies between two of the format's thresholds. */
TL_INLINE __m256i round_fp4(const mx_shorts *from, __m256i base) {
    __m256i quarters[2], rests[2];
    TL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        quarters[i] = _mm256_srli_epi16(_mm256_subs_epu16(from->sizes[i], base), 6);
        rests[i] = from->sizes[i] & _mm256_set1_epi16(0xBF);
    }
    const __m256i one = _mm256_set1_epi8(1);
    const __m256i rank =
        _mm256_add_epi8(_mm256_packus_epi16(quarters[0], quarters[1]),
                        _mm256_min_epu8(_mm256_packus_epi16(rests[0], rests[1]), one));
    const __m256i above_half =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 6));
    const __m256i size = _mm256_sub_epi8(
        _mm256_shuffle_epi8(above_half, _mm256_subs_epu8(rank, _mm256_set1_epi8(6))),
        _mm256_cmpgt_epi8(rank, one));
    return size | (_mm256_srli_epi16(from->signs, 4) & _mm256_set1_epi8(8));
}

/* Rounds as if there were normal numbers all the way down, and fails where that matters. */
TL_INLINE bool round_fp8(int format, const mx_shorts *from, __m256i base, __m256i *codes) {
    const int fraction = tl_mx_fraction_bits(format), dropped = 8 - fraction;
    __m256i steps[2];
    TL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const __m256i odd = _mm256_srli_epi16(from->sizes[i], dropped) & _mm256_set1_epi16(1);
        steps[i] = _mm256_srli_epi16(_mm256_subs_epu16(_mm256_add_epi16(from->sizes[i], odd), base),
                                     dropped);
    }
    /* The first binade of steps rounds to zero, and the next fraction + 1 are subnormal. */
    const __m256i all = _mm256_packus_epi16(steps[0], steps[1]);
    const int subnormal = (fraction + 1) << fraction;
    const __m256i size = _mm256_min_epu8(_mm256_subs_epu8(all, _mm256_set1_epi8((char)subnormal)),
                                         _mm256_set1_epi8((char)tl_mx_max_code(format)));
    *codes = size | (from->signs & _mm256_set1_epi8(INT8_MIN));
    const __m256i moved =
        _mm256_add_epi8(all, _mm256_set1_epi8((char)(128 - (1 << fraction) - subnormal)));
    return !_mm256_movemask_epi8(
        _mm256_cmpgt_epi8(moved, _mm256_set1_epi8((char)(127 - subnormal))));
}

/* How far below the least normal element each way of rounding starts to count. */
TL_INLINE int base_depth(int format) {
    const int fraction = tl_mx_fraction_bits(format);
    return format == TL_MXFP4 ? 2 * BINADE + BINADE / 4
                              : (fraction + 2) * BINADE + (BINADE / 2 >> fraction) - 1;
}

/* As encode_vectors. */
TL_INLINE vu8 encode_block(int format, const float *x, const mx_shorts *shorts,
                           const mx_ranges *ranges, size_t block, int32_t bases) {
    const __m256i base = (__m256i)vbits_splat(bases);
    __m256i codes;
    if (format == TL_MXFP4) {
        codes = round_fp4(shorts + block, base);
    } else if (__builtin_expect(!round_fp8(format, shorts + block, base, &codes), 0)) {
        mx_halves halves[2];
        round_block(format, x + block * TL_MX_BLOCK, ranges->least[block], halves);
        return encode_vectors(format, halves, ranges, 2 * block);
    }
    const __m256i unzip = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15));
    return (vu8)_mm256_shuffle_epi8(codes, unzip);
}

/* As encode_group. */
TL_INLINE void encode_shorts(int format, const float *x, const mx_shorts *shorts,
                             const mx_ranges *ranges, uint8_t *blocks, mx_ahead ahead,
                             bool streams) {
    _Alignas(32) int32_t bases[MX_GROUP];
    TL_UNROLL
    for (size_t i = 0; i < MX_GROUP; i += VF32_LANES) {
        const vu32 base =
            ((vu32)vbits_load(ranges->least + i) >> 15) - (uint32_t)base_depth(format);
        vbits_store(bases + i, (vbits)(base | base << 16));
    }
    for (size_t block = 0; block < MX_GROUP; block += 2) {
        vu8 codes[2];
        TL_UNROLL
        for (size_t i = 0; i < 2; i++) {
            fetch_ahead(ahead, 1, block / 2, i);
            codes[i] = encode_block(format, x, shorts, ranges, block + i, bases[block + i]);
        }
        pack_codes(tl_mx_bits(format), codes, blocks + block * tl_mx_block_bytes(format), streams);
    }
}

#endif
