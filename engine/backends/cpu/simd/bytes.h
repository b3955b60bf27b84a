/* Between vectors of 32-bit lanes and narrower integers.
 *
 *   vbits_max(a, b)           of signed 32-bit lanes
 *   vbits_max_across_blocks   likewise among the 16-byte blocks of one vector, left in the first
 *   vbytes_min(a, b)          of unsigned bytes
 *   vbits_pack16(a, b)        in each 16-byte block, a's lanes and then b's, saturated to i16
 *   vbits_pack8(a, b)         likewise from 16-bit lanes to i8
 *   vbits_order_pairs(x)      puts the result of one packing in order: all of a, then all of b
 *   vbits_order_quads(x)      likewise pack8(pack16(a, b), pack16(c, d))
 *   vbits_fold16(x, l, h)     (low half << l) + (high half << h), for halves below 2^15
 *   vbits_load_i8(from)       VF32_LANES bytes, sign-extended
 *   vbits_load_fields         VF32_LANES packed fields of 4 or 6 bits, each at the top of its lane
 *                             with anything below it; reads no byte outside them
 *   vbits_store_triples       lanes below 2^24 as three bytes each */
#ifndef TL_CPU_SIMD_BYTES_H
#define TL_CPU_SIMD_BYTES_H

#include "narrow.h"

typedef uint16_t vu16 __attribute__((vector_size(TL_SIMD_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(TL_SIMD_BYTES)));

/* X86(name) is the intrinsic of this width. */
#if TL_SIMD_X86_BYTES == 64
#define X86(name) _mm512_##name
typedef __m512i x86_vector;
#elif TL_SIMD_X86_BYTES == 32
#define X86(name) _mm256_##name
typedef __m256i x86_vector;
#elif defined(__x86_64__) && !defined(TL_SIMD_PORTABLE)
#define X86(name) _mm_##name
typedef __m128i x86_vector;
#elif defined(__aarch64__) && !defined(TL_SIMD_PORTABLE)
#define TL_SIMD_NEON
#endif

TL_INLINE vbits vbits_splat(int32_t x) { return (vbits){0} + x; }

TL_INLINE vbits vbits_max(vbits a, vbits b) {
#if TL_SIMD_X86_BYTES
    return (vbits)X86(max_epi32)((x86_vector)a, (x86_vector)b);
#elif defined(TL_SIMD_NEON)
    return vmaxq_s32(a, b);
#else
    return vbits_select(a > b, a, b);
#endif
}

TL_INLINE vbits vbits_max_across_blocks(vbits x) {
#if TL_SIMD_X86_BYTES == 64
    x = vbits_max(x, (vbits)_mm512_shuffle_i32x4((__m512i)x, (__m512i)x, 0x4E));
    return vbits_max(x, (vbits)_mm512_shuffle_i32x4((__m512i)x, (__m512i)x, 0xB1));
#elif TL_SIMD_X86_BYTES == 32
    return vbits_max(x, (vbits)_mm256_permute2x128_si256((__m256i)x, (__m256i)x, 1));
#else
    for (int i = 4; i < VF32_LANES; i++) x[i % 4] = x[i] > x[i % 4] ? x[i] : x[i % 4];
    return x;
#endif
}

#if defined(X86)
TL_INLINE vu8 vbytes_min(vu8 a, vu8 b) { return (vu8)X86(min_epu8)((x86_vector)a, (x86_vector)b); }
TL_INLINE vu16 vbits_pack16(vbits a, vbits b) {
    return (vu16)X86(packs_epi32)((x86_vector)a, (x86_vector)b);
}
TL_INLINE vu8 vbits_pack8(vu16 a, vu16 b) {
    return (vu8)X86(packs_epi16)((x86_vector)a, (x86_vector)b);
}
#elif defined(TL_SIMD_NEON)
TL_INLINE vu8 vbytes_min(vu8 a, vu8 b) { return vminq_u8(a, b); }
TL_INLINE vu16 vbits_pack16(vbits a, vbits b) { return (vu16)vqmovn_high_s32(vqmovn_s32(a), b); }
TL_INLINE vu8 vbits_pack8(vu16 a, vu16 b) {
    return (vu8)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b);
}
#else
TL_INLINE vu8 vbytes_min(vu8 a, vu8 b) {
    return (vu8)vbits_select((vbits)(a < b), (vbits)a, (vbits)b);
}

static inline vu16 vbits_pack16(vbits a, vbits b) {
    vu16 packed = {0};
    for (int i = 0; i < TL_SIMD_BYTES / 2; i++) {
        const int32_t x = (i & 4 ? b : a)[i / 8 * 4 + i % 4];
        packed[i] = (uint16_t)(x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x);
    }
    return packed;
}

static inline vu8 vbits_pack8(vu16 a, vu16 b) {
    vu8 packed = {0};
    for (int i = 0; i < TL_SIMD_BYTES; i++) {
        const int16_t x = (int16_t)(i & 8 ? b : a)[i / 16 * 8 + i % 8];
        packed[i] = (uint8_t)(x < INT8_MIN ? INT8_MIN : x > INT8_MAX ? INT8_MAX : x);
    }
    return packed;
}
#endif

TL_INLINE vbits vbits_order_pairs(vu8 x) {
#if TL_SIMD_X86_BYTES == 64
    return (vbits)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), (__m512i)x);
#elif TL_SIMD_X86_BYTES == 32
    return (vbits)_mm256_permute4x64_epi64((__m256i)x, 0xD8);
#else
    vbits ordered = (vbits)x;
    for (int i = 0; SIMD_BLOCKS > 1 && i < VF32_LANES; i++)
        ordered[i % 4 / 2 * 2 * SIMD_BLOCKS + i / 4 * 2 + i % 2] = ((vbits)x)[i];
    return ordered;
#endif
}

TL_INLINE vbits vbits_order_quads(vu8 x) {
#if TL_SIMD_X86_BYTES == 64
    const vbits from = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vbits)_mm512_permutexvar_epi32((__m512i)from, (__m512i)x);
#elif TL_SIMD_X86_BYTES == 32
    return (vbits)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)(vbits){0, 4, 1, 5, 2, 6, 3, 7});
#else
    vbits ordered = (vbits)x;
    for (int i = 0; SIMD_BLOCKS > 1 && i < VF32_LANES; i++)
        ordered[i % 4 * SIMD_BLOCKS + i / 4] = ((vbits)x)[i];
    return ordered;
#endif
}

TL_INLINE vbits vbits_fold16(vbits x, int low_shift, int high_shift) {
#ifdef X86
    return (vbits)X86(madd_epi16)((x86_vector)x,
                                  (x86_vector)vbits_splat(1 << low_shift | 0x10000 << high_shift));
#else
    return ((x & 0xFFFF) << low_shift) + (x >> 16 << high_shift);
#endif
}

TL_INLINE int32_t load_i32(const void *from) {
    int32_t x;
    memcpy(&x, from, sizeof x);
    return x;
}

TL_INLINE vbits vbits_load_i8(const uint8_t *from) {
#if TL_SIMD_X86_BYTES == 64
    return (vbits)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from));
#elif TL_SIMD_X86_BYTES == 32
    return (vbits)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from));
#elif defined(X86)
    const __m128i bytes = _mm_cvtsi32_si128(load_i32(from)),
                  twice = _mm_unpacklo_epi8(bytes, bytes);
    return (vbits)_mm_unpacklo_epi16(twice, twice) >> 24;
#elif defined(TL_SIMD_NEON)
    return (vbits)((vu32)vbits_splat(load_i32(from)) << (vu32){24, 16, 8, 0}) >> 24;
#else
    vbits x = {0};
    for (int lane = 0; lane < VF32_LANES; lane++) x[lane] = (from[lane] ^ 0x80) - 0x80;
    return x;
#endif
}

TL_INLINE vu32 vbits_load_fields(const uint8_t *from, int bits) {
    /* Each 16-byte block takes four fields, from a word that holds them. */
    vu32 words = {0}, shifts = {0};
#if TL_SIMD_X86_BYTES
    const vu32 lane =
        (vu32)vbits_load((const int32_t[16]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    if (bits == 4) {
        words = (vu32)vbits_splat(load_i32(from));
        if (SIMD_BLOCKS > 2)
            words = (vu32)vbits_select(lane < 8, (vbits)words, vbits_splat(load_i32(from + 4)));
        return words << (28 - lane % 8 * 4);
    }
    TL_UNROLL
    for (int block = 0; block < SIMD_BLOCKS; block++) {
        const vbits word = vbits_splat(load_i32(from + (block ? 3 * block - 1 : 0)));
        words = (vu32)vbits_select(lane / 4 == (uint32_t)block, word, (vbits)words);
    }
    shifts = 18 - lane % 4 * 6 + ((vu32)(lane < 4) & 8);
#else
    TL_UNROLL
    for (int lane = 0; lane < VF32_LANES; lane++) {
        const uint8_t *four = from + lane / 4 * bits / 2;
        words[lane] = four[0] | four[1] << 8 | (bits == 6 ? four[2] << 16 : 0);
        shifts[lane] = 32 - bits - lane % 4 * bits;
    }
#endif
    return words << shifts;
}

TL_INLINE void vbits_store_triples(uint8_t *to, vbits x) {
#if TL_SIMD_X86_BYTES == 64
    const __m128i triples = _mm_setr_epi32(0x04020100, 0x09080605, 0x0E0D0C0A, 0);
    const __m512i closed = _mm512_shuffle_epi8((__m512i)x, _mm512_broadcast_i32x4(triples));
    _mm512_mask_storeu_epi32(to, 0x0FFF, _mm512_maskz_compress_epi32(0x7777, closed));
#elif TL_SIMD_X86_BYTES == 32
    const vbits triples = {0x04020100, 0x09080605, 0x0E0D0C0A, 0,
                           0x09080605, 0x0E0D0C0A, 0,          0x04020100};
    const __m256i closed = _mm256_shuffle_epi8((__m256i)x, (__m256i)triples);
    const __m128i high = _mm256_extracti128_si256(closed, 1);
    _mm_storeu_si128((void *)to, _mm_blend_epi32(_mm256_castsi256_si128(closed), high, 8));
    _mm_storel_epi64((void *)(to + 16), high);
#else
    TL_UNROLL
    for (int lane = 0; lane < VF32_LANES; lane += 4, to += 12) {
        const uint64_t low = x[lane] | (uint64_t)x[lane + 1] << 24 | (uint64_t)x[lane + 2] << 48;
        const uint32_t high = (uint32_t)x[lane + 2] >> 16 | (uint32_t)x[lane + 3] << 8;
        memcpy(to, &low, sizeof low);
        memcpy(to + sizeof low, &high, sizeof high);
    }
#endif
}

#endif
