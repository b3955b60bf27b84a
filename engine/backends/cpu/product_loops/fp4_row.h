/* One row times MXFP4 with AVX2, where instructions are the limit and not memory. A vector holds
 * two blocks, whose two scale bytes choose one table. Of the 65,536, a matrix uses a few dozen. */
#ifndef TL_CPU_PRODUCT_FP4_ROW_H
#define TL_CPU_PRODUCT_FP4_ROW_H

#include "fp4.h"

#if TL_REAL_BITS == 32 && TL_SIMD_X86_BYTES == 32
#define HAS_FP4_ROW 1
#include <pthread.h>

enum { FP4_PAIR = 2 * TL_MX_BLOCK, FP4_PAIR_BYTES = FP4_PAIR / 2, FP4_LINES_AHEAD = 2 };

static __m256i fp4_pair_tables[1 << 16][2];

static void fp4_fill_pair_tables(void) {
    for (int pair = 0; pair < 1 << 16; pair++)
        for (int byte = 0; byte < 2; byte++)
            fp4_pair_tables[pair][byte] =
                _mm256_loadu2_m128i((const void *)fp4_tables[pair >> 8][byte],
                                    (const void *)fp4_tables[pair & 255][byte]);
}

/* The element of a pair of blocks that comes out at `place`. */
TL_INLINE int fp4_pair_element_at(int place) {
    const int nibble = place / 32, vector = place / 8 % 4, block = place / 4 % 2;
    return block * TL_MX_BLOCK + 2 * (vector / 2 * 8 + place % 4 * 2 + vector % 2) + nibble;
}

static void fp4_order_pairs(real *row, int64_t pairs) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fp4_fill_pair_tables);
    for (int64_t pair = 0; pair < pairs; pair++, row += FP4_PAIR) {
        real natural[FP4_PAIR];
        memcpy(natural, row, sizeof natural);
#pragma GCC unroll 64
        for (int place = 0; place < FP4_PAIR; place++)
            row[place] = natural[fp4_pair_element_at(place)];
    }
}

/* The low and the high bytes of 32 weights, or the tables that give them. */
typedef struct fp4_bytes {
    __m256i low, high;
} fp4_bytes;

/* Keeps the order of the source, in which each look-up is a step ahead of its products. */
TL_INLINE fp4_bytes fp4_pin(fp4_bytes bytes) {
    __asm__ volatile("" : "+x"(bytes.low), "+x"(bytes.high));
    return bytes;
}

TL_INLINE fp4_bytes fp4_tables_of(const uint8_t *scales) {
    uint16_t pair;
    memcpy(&pair, scales, sizeof pair);
    return fp4_pin((fp4_bytes){fp4_pair_tables[pair][0], fp4_pair_tables[pair][1]});
}

TL_INLINE fp4_bytes fp4_look_up(fp4_bytes tables, vu32 codes) {
    const __m256i low_nibbles = (__m256i)(codes & 0x0F0F0F0F);
    return fp4_pin((fp4_bytes){_mm256_shuffle_epi8(tables.low, low_nibbles),
                               _mm256_shuffle_epi8(tables.high, low_nibbles)});
}

TL_INLINE void fp4_add(vec sums[BLOCK_VECTORS], fp4_bytes bytes, const real *x) {
    vec weights[BLOCK_VECTORS];
    fp4_join(bytes.low, bytes.high, weights);
    TL_UNROLL
    for (int v = 0; v < BLOCK_VECTORS; v++)
        sums[v] = vec_accumulate_at(weights[v], x + v * LANES, sums[v]);
}

/* Adds the pair that is `ready`, whose part of the row is `x`, and looks up the next. */
TL_INLINE void fp4_step(vec sums[BLOCK_VECTORS], fp4_bytes ready[2], const real *x,
                        const char *next, const uint8_t *next_scales) {
    vu32 codes = (vu32)vbits_load(next);
    __asm__ volatile("" : "+x"(codes));
    const fp4_bytes tables = fp4_tables_of(next_scales);
    TL_UNROLL
    for (int nibble = 0; nibble < 2; nibble++) {
        fp4_add(sums, ready[nibble], x + nibble * TL_MX_BLOCK);
        ready[nibble] = fp4_look_up(tables, codes >> 4 * nibble);
    }
}

/* `x` has been through fp4_order_pairs, and there is at least one pair. */
static real fp4_row_dot(const real *x, int64_t pairs, const product_lines *lines, int64_t line) {
    const char *from = lines->first + line * lines->line;
    const uint8_t *scales = lines->scales + line * lines->scale_line;
    const ptrdiff_t ahead = FP4_LINES_AHEAD * lines->line;
    for (int64_t at = 0; at < 2 * pairs; at += 64)
        __builtin_prefetch(scales + 4 * FP4_LINES_AHEAD * lines->scale_line + at);
    vec sums[BLOCK_VECTORS] = {0};
    const fp4_bytes tables = fp4_tables_of(scales);
    const vu32 codes = (vu32)vbits_load(from);
    fp4_bytes ready[] = {fp4_look_up(tables, codes), fp4_look_up(tables, codes >> 4)};
    const uint8_t *last = scales + 2 * (pairs - 1);
    for (; scales + 2 < last; scales += 4, from += 2 * FP4_PAIR_BYTES, x += 2 * FP4_PAIR) {
        __builtin_prefetch(from + ahead);
        fp4_step(sums, ready, x, from + FP4_PAIR_BYTES, scales + 2);
        fp4_step(sums, ready, x + FP4_PAIR, from + 2 * FP4_PAIR_BYTES, scales + 4);
    }
    __builtin_prefetch(from + ahead);
    if (scales < last) {
        fp4_step(sums, ready, x, from + FP4_PAIR_BYTES, last);
        x += FP4_PAIR;
    }
    fp4_add(sums, ready[0], x);
    fp4_add(sums, ready[1], x + TL_MX_BLOCK);
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}
#else
#define HAS_FP4_ROW 0
#endif

#endif
