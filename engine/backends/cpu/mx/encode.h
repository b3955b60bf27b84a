/* A group of f32 blocks to codes and scales. `format` should be a constant.
 *
 * The vectors round as tl_mx_round does, but move the format's range to the block and never divide
 * by the scale. That holds for all but blocks near the ends of f32's range, which are done again
 * one element at a time. */
#ifndef TL_CPU_MX_ENCODE_H
#define TL_CPU_MX_ENCODE_H

#include "decode.h"
#include "variant.h"

typedef int16_t vi16 __attribute__((vector_size(TL_SIMD_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(TL_SIMD_BYTES)));

enum { LEAST_USUAL = (127 - 90) << 23, BEYOND_USUAL = (127 + 100) << 23 };

/* Something for each block of a group. */
typedef struct mx_ranges {
    _Alignas(64) int32_t largest[MX_GROUP]; /* The bits of its largest magnitude. */
    int32_t scale[MX_GROUP];
    int32_t least[MX_GROUP]; /* The bits of the least normal element, times the scale. */
    int32_t zero[MX_GROUP];  /* What count_steps gives for zero, in both halves. */
} mx_ranges;

TL_INLINE vbits load_size(const float *x) { return vbits_load(x) & INT32_MAX; }

TL_INLINE vbits merge_maxima(vbits a, vbits b) {
    return vbits_max((vbits)vf32_zip_low((vf32)a, (vf32)b), (vbits)vf32_zip_high((vf32)a, (vf32)b));
}

TL_INLINE void find_four_largest(const float *x, int32_t *largest) {
    vbits each[4];
    TL_UNROLL
    for (int block = 0; block < 4; block++) {
        each[block] = load_size(x + block * TL_MX_BLOCK);
        TL_UNROLL
        for (int i = 1; i < MX_VECTORS; i++)
            each[block] =
                vbits_max(each[block], load_size(x + block * TL_MX_BLOCK + i * VF32_LANES));
    }
    const vbits merged = vbits_max_across_blocks(
        merge_maxima(merge_maxima(each[0], each[2]), merge_maxima(each[1], each[3])));
    memcpy(largest, &merged, 4 * sizeof *largest);
}

TL_INLINE void find_largest(const float *x, mx_ranges *ranges) {
    for (int block = 0; block < MX_GROUP; block += 4)
        find_four_largest(x + block * TL_MX_BLOCK, ranges->largest + block);
}

/* Returns whether some block is unusual. */
TL_INLINE bool choose_scales(int format, uint32_t carry, mx_ranges *ranges) {
    const int fraction = tl_mx_fraction_bits(format);
    vbits unusual = {0};
    TL_UNROLL
    for (int i = 0; i < MX_GROUP; i += VF32_LANES) {
        const vbits largest = vbits_load(ranges->largest + i), some = largest > 0;
        const vu32 scale = (((vu32)largest + carry) >> 23) - (uint32_t)tl_mx_emax(format);
        const vu32 least =
            (scale & (vu32)some) + (~(vu32)some & 127) + 1 - (uint32_t)tl_mx_bias(format);
        const vu32 zero = (least + 23 - (uint32_t)fraction) << fraction;
        unusual |= (some & (largest < LEAST_USUAL)) | (largest >= BEYOND_USUAL);
        vbits_store(ranges->scale + i, (vbits)scale & some);
        vbits_store(ranges->least + i, (vbits)(least << 23));
        vbits_store(ranges->zero + i, (vbits)(zero | zero << 16));
    }
    return vbits_any(unusual);
}

/* The rounded magnitudes' exponents and steps in one number, shifted up by 7 - fraction bits. */
TL_INLINE vbits count_steps(int format, vbits x, vf32 least) {
    const int fraction = tl_mx_fraction_bits(format);
    const vf32 power = format == TL_MXINT8 ? least : (vf32)vbits_max(x & 0x7F800000, (vbits)least);
    const vf32 sum =
        vf32_fma(power, (vf32){0} + tl_mx_power_of_two(23 - fraction), (vf32)(x & INT32_MAX));
    return vbits_fold16((vbits)sum, 7 - fraction, 0);
}

/* Two vectors of elements in 16-bit lanes, half way to their codes. */
typedef struct mx_halves {
    vu16 steps, signs;
} mx_halves;

TL_INLINE void round_block(int format, const float *x, int32_t least_bits, mx_halves *to) {
    const vf32 least = (vf32)vbits_splat(least_bits);
    TL_UNROLL
    for (int i = 0; i < MX_VECTORS; i += 2) {
        const vbits a = vbits_load(x + i * VF32_LANES), b = vbits_load(x + (i + 1) * VF32_LANES);
        to[i / 2].steps =
            vbits_pack16(count_steps(format, a, least), count_steps(format, b, least));
        to[i / 2].signs = vbits_pack16(a, b);
    }
}

/* The codes of two halves, from number `first` in the group, a byte each, as packing orders them.
 */
TL_INLINE vu8 encode_vectors(int format, const mx_halves *halves, const mx_ranges *ranges,
                             size_t first) {
    vu16 sizes[2];
    TL_UNROLL
    for (size_t i = 0; i < 2; i++)
        sizes[i] = (halves[i].steps >> (7 - tl_mx_fraction_bits(format))) -
                   (vu16)vbits_splat(ranges->zero[(first + i) * 2 / MX_VECTORS]);
    const vu8 size =
        vbytes_min(vbits_pack8(sizes[0], sizes[1]), (vu8){0} + (uint8_t)tl_mx_max_code(format));
    const vu8 sign = vbits_pack8(halves[0].signs, halves[1].signs), negative = (vu8)((vi8)sign < 0);
    if (format == TL_MXINT8) return (size ^ negative) - negative;
    const int bits = tl_mx_bits(format);
    return size | ((bits == 8 ? sign : negative) & (uint8_t)(1 << (bits - 1)));
}

TL_INLINE vbits join_nibbles(vu8 a, vu8 b) {
#if TL_SIMD_X86_BYTES == 32 /* Crossing the halves is slow, so this does it once. */
    const __m256i factors = _mm256_set1_epi16(0x1001);
    const __m256i bytes = _mm256_packus_epi16(_mm256_maddubs_epi16((__m256i)a, factors),
                                              _mm256_maddubs_epi16((__m256i)b, factors));
    const __m256i zip = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
    return (vbits)_mm256_shuffle_epi8((__m256i)vbits_order_pairs((vu8)bytes), zip);
#else
    const vu16 low = (vu16)((vi16)((vu16)vbits_order_quads(a) * 0x110) >> 8);
    const vu16 high = (vu16)((vi16)((vu16)vbits_order_quads(b) * 0x110) >> 8);
    return vbits_order_pairs(vbits_pack8(low, high));
#endif
}

TL_INLINE void store_codes(uint8_t *to, vbits codes, bool streams) {
    if (streams)
        vbits_stream(to, codes);
    else
        vbits_store(to, codes);
}

/* Stores two results of encode_vectors in order and without gaps. */
TL_INLINE void pack_codes(int bits, const vu8 codes[2], uint8_t *to, bool streams) {
    if (bits == 4) {
        store_codes(to, join_nibbles(codes[0], codes[1]), streams);
        return;
    }
    TL_UNROLL
    for (int i = 0; i < 2; i++, to += TL_SIMD_BYTES * bits / 8) {
        const vbits bytes = vbits_order_quads(codes[i]);
        const vbits pairs = (bytes & 0x003F003F) | (bytes >> 2 & 0x0FC00FC0);
        if (bits == 6)
            vbits_store_triples(to, vbits_fold16(pairs, 0, 12));
        else
            store_codes(to, bytes, streams);
    }
}

static void encode_unusual(int format, uint32_t carry, const float *x, mx_ranges *ranges,
                           uint8_t *to) {
    const int bits = tl_mx_bits(format);
    for (int block = 0; block < MX_GROUP; block++, x += TL_MX_BLOCK) {
        const int32_t largest = ranges->largest[block];
        if (largest >= LEAST_USUAL && largest < BEYOND_USUAL) continue;
        const uint32_t scale = tl_mx_choose_scale(format, carry, (uint32_t)largest);
        ranges->scale[block] = (int32_t)scale;
        for (int first = 0; first < TL_MX_BLOCK; first += 8) {
            uint64_t eight = 0;
            for (int i = 0; i < 8; i++)
                eight |= (uint64_t)tl_mx_encode(format, tl_bits_of_f32(x[first + i]), scale)
                         << i * bits;
            memcpy(to + (block * TL_MX_BLOCK + first) * bits / 8, &eight, (size_t)bits);
        }
    }
}

/* One core reads memory much faster from several places at once, so a run is cut into parts. While
 * a group is encoded, each of its two passes fetches from two of them, half a block at a time. */
enum { MX_PARTS = 4 };
typedef struct mx_ahead {
    uintptr_t address;
    size_t part_bytes, step_bytes;
} mx_ahead;

TL_INLINE void fetch_ahead(mx_ahead ahead, size_t pass, size_t pair, size_t i) {
    __builtin_prefetch((const void *)(ahead.address + (2 * pass + i) * ahead.part_bytes +
                                      pair * ahead.step_bytes));
}

/* Given the scales. With `streams`, codes of 4 or 8 bits go past the caches. */
TL_INLINE void encode_group(int format, const float *x, const mx_ranges *ranges, uint8_t *blocks,
                            mx_ahead ahead, bool streams) {
    const int bits = tl_mx_bits(format);
    mx_halves halves[MX_GROUP * MX_VECTORS / 2];
    for (size_t pair = 0; pair < MX_GROUP / 2; pair++) {
        TL_UNROLL
        for (size_t i = 0; i < 2; i++) {
            const size_t block = 2 * pair + i;
            fetch_ahead(ahead, 0, pair, i);
            round_block(format, x + block * TL_MX_BLOCK, ranges->least[block],
                        halves + block * MX_VECTORS / 2);
        }
    }
    TL_UNROLL
    for (size_t first = 0; first < TL_COUNT(halves); first += 4) {
        const size_t element = first * 2 * VF32_LANES;
        TL_UNROLL
        for (size_t block = element / TL_MX_BLOCK, i = 0; i < VF32_LANES / 4; i++, block++)
            fetch_ahead(ahead, 1, block / 2, block % 2);
        const vu8 codes[2] = {encode_vectors(format, halves + first, ranges, first),
                              encode_vectors(format, halves + first + 2, ranges, first + 2)};
        pack_codes(bits, codes, blocks + element * bits / 8, streams);
    }
}

TL_INLINE void store_scales(const int32_t *restrict scales, uint8_t *restrict to) {
    for (int block = 0; block < MX_GROUP; block++) to[block] = (uint8_t)scales[block];
}

#endif
