/* MXFP4 by table. Each scale has a table of its 16 weights, so the scale costs no arithmetic, and
 * the weights come out in whatever order is cheapest; the other operand is put in that order once.
 */
#ifndef TL_CPU_PRODUCT_FP4_H
#define TL_CPU_PRODUCT_FP4_H

#include "lines.h"

#if TL_REAL_BITS == 32 && TL_SIMD_X86_BYTES == 64
#define FP4_HAS_TABLES 1
static _Alignas(64) float fp4_tables[256][16];

static void fp4_set(int scale, int code, float weight) { fp4_tables[scale][code] = weight; }

/* The element of a block that comes out at `place`. */
TL_INLINE int fp4_element_at(int place) { return place % 4 * 8 + place / 4; }

TL_INLINE void fp4_decode(const char *block, uint8_t scale, vec weights[BLOCK_VECTORS]) {
    const vu32 shifts = {0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12};
    const vu32 codes = (vu32)_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)block));
    const vec table = vec_load(fp4_tables[scale]);
    weights[0] = _mm512_permutexvar_ps((__m512i)(codes >> shifts), table);
    weights[1] = _mm512_permutexvar_ps((__m512i)(codes >> (shifts + 16)), table);
}

#elif TL_REAL_BITS == 32 && (TL_SIMD_X86_BYTES == 32 || defined(TL_SIMD_NEON))
#define FP4_HAS_TABLES 1
/* Every weight is exact as a bf16. The tables hold its low byte and its high byte. */
static _Alignas(64) uint8_t fp4_tables[256][2][TL_SIMD_BYTES];

static void fp4_set(int scale, int code, float weight) {
    for (int at = code; at < TL_SIMD_BYTES; at += SIMD_BLOCK_BYTES) {
        fp4_tables[scale][0][at] = (uint8_t)(tl_bits_of_f32(weight) >> 16);
        fp4_tables[scale][1][at] = (uint8_t)(tl_bits_of_f32(weight) >> 24);
    }
}

TL_INLINE void fp4_widen(vu32 first_pairs, vu32 last_pairs, vec weights[4]) {
    weights[0] = (vec)(first_pairs << 16);
    weights[1] = (vec)(first_pairs & 0xFFFF0000u);
    weights[2] = (vec)(last_pairs << 16);
    weights[3] = (vec)(last_pairs & 0xFFFF0000u);
}

TL_INLINE int fp4_element_at(int place) {
    const int vector = place / LANES % 4, nibble = LANES == 8 ? place / 4 % 2 : place / 16;
    return 2 * (vector / 2 * 8 + place % 4 * 2 + vector % 2) + nibble;
}

#ifdef TL_SIMD_NEON
TL_INLINE void fp4_decode(const char *block, uint8_t scale, vec weights[BLOCK_VECTORS]) {
    const uint8x16_t both = vld1q_u8((const uint8_t *)block), codes[] = {both & 15, both >> 4};
    TL_UNROLL
    for (int i = 0; i < 2; i++) {
        const uint8x16_t low = vqtbl1q_u8(vld1q_u8(fp4_tables[scale][0]), codes[i]);
        const uint8x16_t high = vqtbl1q_u8(vld1q_u8(fp4_tables[scale][1]), codes[i]);
        fp4_widen((vu32)vzip1q_u8(low, high), (vu32)vzip2q_u8(low, high), weights + 4 * i);
    }
}
#else
TL_INLINE void fp4_join(__m256i low, __m256i high, vec weights[BLOCK_VECTORS]) {
    fp4_widen((vu32)_mm256_unpacklo_epi8(low, high), (vu32)_mm256_unpackhi_epi8(low, high),
              weights);
}

TL_INLINE void fp4_decode(const char *block, uint8_t scale, vec weights[BLOCK_VECTORS]) {
    const __m256i *tables = (const __m256i *)fp4_tables[scale];
    const vu32 both = (vu32)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)block));
    const __m256i codes = (__m256i)(both >> (vu32){0, 0, 0, 0, 4, 4, 4, 4} & 0x0F0F0F0F);
    fp4_join(_mm256_shuffle_epi8(tables[0], codes), _mm256_shuffle_epi8(tables[1], codes), weights);
}
#endif

#else
#define FP4_HAS_TABLES 0
TL_INLINE int fp4_element_at(int place) { return place; }
#endif

#endif
