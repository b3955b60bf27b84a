/* One row times short lines of plain numbers. Adding up a line's lanes would cost as much as its
 * products, so several lines are turned and added together. They are too small to prefetch. */
#ifndef TL_CPU_PRODUCT_SHORT_H
#define TL_CPU_PRODUCT_SHORT_H

#include "lines.h"

enum { SHORT_MOST_DEPTH = 128, SHORT_LINES = 2 * BLOCK_LANES };

/* to[j] = the sum of the lanes of sums[j]; overwrites those. */
TL_INLINE void store_sums(real *to, vec sums[BLOCK_LANES]) {
    typedef real block __attribute__((vector_size(SIMD_BLOCK_BYTES)));
    vec_transpose_blocks(sums);
    TL_UNROLL
    for (int j = 1; j < BLOCK_LANES; j++) sums[0] += sums[j];
    const union {
        vec whole;
        block blocks[SIMD_BLOCKS];
    } parts = {sums[0]};
    block total = parts.blocks[0];
    TL_UNROLL
    for (int i = 1; i < SIMD_BLOCKS; i++) total += parts.blocks[i];
    memcpy(to, &total, sizeof total);
}

/* to[j] = x times the line at `from + j * step`, for SHORT_LINES lines. */
TL_INLINE void short_lines(const real *x, int64_t depth, const char *from, ptrdiff_t step,
                           real *to) {
    vec sums[SHORT_LINES];
    TL_UNROLL
    for (int j = 0; j < SHORT_LINES; j++) sums[j] = vec_zero();
    for (int64_t at = 0; at < depth; at += 2 * LANES, from += 2 * TL_SIMD_BYTES) {
        const vec first = vec_load(x + at), second = vec_load(x + at + LANES);
        TL_UNROLL
        for (int j = 0; j < SHORT_LINES; j++) {
            sums[j] = vec_fma(first, decode(ENCODING_REAL, from + j * step, 0, 0), sums[j]);
            sums[j] = vec_fma(second, decode(ENCODING_REAL, from + j * step, 1, 0), sums[j]);
        }
    }
    store_sums(to, sums);
    store_sums(to + BLOCK_LANES, sums + BLOCK_LANES);
}

/* `depth` is a whole number of blocks. Each of the last few lines is computed as a whole group, so
 * that a line's bits do not depend on its place, and so `to` needs room for SHORT_LINES more. */
__attribute__((noinline)) static void short_dots(const real *x, int64_t depth,
                                                 const product_lines *right, int64_t first,
                                                 int64_t columns, real *to) {
    const ptrdiff_t step = right->line;
    const char *from = right->first + first * step;
    for (int64_t j = 0; j < columns;) {
        const bool is_whole = j + SHORT_LINES <= columns;
        short_lines(x, depth, from + j * step, is_whole ? step : 0, to + j);
        j += is_whole ? SHORT_LINES : 1;
    }
}

#endif
