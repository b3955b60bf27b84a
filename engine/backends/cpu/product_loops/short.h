/* One row times short lines of plain numbers. Adding up a line's lanes would cost as much as its
 * products, so several lines are turned and added together. They are too small to prefetch. */
#ifndef TL_CPU_PRODUCT_SHORT_H
#define TL_CPU_PRODUCT_SHORT_H

#include "engine/backends/cpu/simd/narrow.h"
#include "lines.h"

enum { SHORT_LINES = 2 * BLOCK_LANES };

typedef real lane_block __attribute__((vector_size(SIMD_BLOCK_BYTES)));

TL_INLINE vec add_zipped(vec a, vec b) { return vec_zip_low(a, b) + vec_zip_high(a, b); }

/* Lane j is the sum of the lanes of sums[j]. */
TL_INLINE lane_block add_lanes(const vec sums[BLOCK_LANES]) {
#if TL_REAL_BITS == 32
    const vec sum = add_zipped(add_zipped(sums[0], sums[2]), add_zipped(sums[1], sums[3]));
#else
    const vec sum = add_zipped(sums[0], sums[1]);
#endif
#if TL_SIMD_X86_BYTES == 64
    typedef real two_blocks __attribute__((vector_size(2 * SIMD_BLOCK_BYTES)));
    const __m512 all = (__m512)sum;
    const __m256 two = (__m256)((two_blocks)_mm512_castps512_ps256(all) +
                                (two_blocks)_mm512_extractf32x8_ps(all, 1));
    return (lane_block)_mm256_castps256_ps128(two) + (lane_block)_mm256_extractf128_ps(two, 1);
#else
    const union {
        vec whole;
        lane_block blocks[SIMD_BLOCKS];
    } parts = {sum};
    lane_block total = parts.blocks[0];
    TL_UNROLL
    for (int i = 1; i < SIMD_BLOCKS; i++) total += parts.blocks[i];
    return total;
#endif
}

TL_INLINE void store_sums(real *to, const vec sums[BLOCK_LANES]) {
    const lane_block total = add_lanes(sums);
    memcpy(to, &total, sizeof total);
}

/* totals, lane by lane = x times the line at `from + j * step`, for SHORT_LINES lines. */
TL_INLINE void short_lines(const real *x, int64_t depth, const char *from, ptrdiff_t step,
                           lane_block totals[2]) {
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
    totals[0] = add_lanes(sums);
    totals[1] = add_lanes(sums + BLOCK_LANES);
}

/* `depth` is a whole number of blocks. Each of the last few lines is computed as a whole group, so
 * that a line's bits do not depend on its place. */
TL_APART void run_row(const product_row *given) {
    const product_row row = *given;
    const real *addend = row.addend;
    real *to = row.result;
    const char *from = row.lines;
    lane_block totals[2], added;
    int64_t j = 0;
    for (; j + SHORT_LINES <= row.columns; j += SHORT_LINES, from += SHORT_LINES * row.line) {
        short_lines(row.x, row.depth, from, row.line, totals);
        TL_UNROLL
        for (int half = 0; half < 2; half++) {
            if (addend) memcpy(&added, addend + j + half * BLOCK_LANES, sizeof added);
            const lane_block total = addend ? totals[half] + added : totals[half];
            memcpy(to + j + half * BLOCK_LANES, &total, sizeof total);
        }
    }
    for (; j < row.columns; j++, from += row.line) {
        short_lines(row.x, row.depth, from, 0, totals);
        to[j] = addend ? totals[0][0] + addend[j] : totals[0][0];
    }
}

#endif
