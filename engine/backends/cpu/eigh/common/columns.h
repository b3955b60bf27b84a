/* Moves between a line of vectors and memory in which each lane has a row or column of its own. */
#ifndef TL_CPU_EIGH_COLUMNS_H
#define TL_CPU_EIGH_COLUMNS_H

#include "engine/backends/cpu/simd/transpose.h"
#include "layout.h"
#include "problem.h"

/* The address of each lane's item of the batch. Spare lanes repeat the last, and later store the
 * same results over its own. */
TL_INLINE void lane_items(real *items[LANES], const eigh_operand *x, int64_t first,
                          ptrdiff_t count) {
    if (count < LANES || !x->evenly_spaced) {
        for (int lane = 0; lane < LANES; lane++)
            items[lane] = eigh_item(x, first + smaller(lane, count - 1));
        return;
    }
    char *item = x->base + first * x->spacing;
    const int64_t spacing = x->spacing;
    TL_UNROLL
    for (int lane = 0; lane < LANES; lane++) items[lane] = (real *)(item + lane * spacing);
}

TL_INLINE void store_info(const eigh_operand *to, int64_t first, ptrdiff_t count, vbits info) {
    if (TL_REAL_BITS == 32 && count >= LANES && to->evenly_spaced &&
        to->spacing == sizeof(int32_t)) {
        vbits_store(eigh_item(to, first), info);
        return;
    }
    for (ptrdiff_t lane = 0; lane < smaller(count, LANES); lane++)
        *(int32_t *)eigh_item(to, first + lane) = vec_mask_lane(&info, lane);
}

TL_INLINE num gather_entry(const real *const matrices[LANES], ptrdiff_t at) {
    return num_make(vec_gather(matrices, at), vec_gather(matrices, at + IM));
}

/* Reads `count` entries, `step` apart, from each lane's matrix. */
TL_INLINE void gather_line(num *line, const real *const matrices[LANES], ptrdiff_t at,
                           ptrdiff_t step, ptrdiff_t count) {
    const ptrdiff_t reals = count * PARTS;
    if (step != PARTS || reals < BLOCK_LANES) {
        for (ptrdiff_t i = 0; i < count; i++, at += step) line[i] = gather_entry(matrices, at);
        return;
    }
    for (ptrdiff_t next = 0; next < reals; next += BLOCK_LANES) {
        const ptrdiff_t i = smaller(next, reals - BLOCK_LANES); /* The last block overlaps. */
        vec block[BLOCK_LANES];
        vec_gather_block(block, matrices, at + i);
        TL_UNROLL
        for (int k = 0; k < BLOCK_LANES; k++) ((vec *)line)[i + k] = block[k];
    }
}

/* Stores n entries, which lie `pitch` apart in `line`, `step` apart in each lane's column. It adds
 * `marks` to each. */
TL_INLINE void scatter_line(real *const columns[LANES], ptrdiff_t step, const num *line,
                            ptrdiff_t pitch, ptrdiff_t n, vec marks) {
    enum { ROWS = BLOCK_LANES / PARTS };
    if (step != PARTS || n < ROWS) {
        for (ptrdiff_t i = 0; i < n; i++)
            for (int part = 0; part < PARTS; part++)
                vec_scatter(columns, i * step + part, line[i * pitch].part[part] + marks);
        return;
    }
    for (ptrdiff_t next = 0; next < n; next += ROWS) {
        const ptrdiff_t i = smaller(next, n - ROWS); /* The last block overlaps. */
        vec block[BLOCK_LANES];
        TL_UNROLL
        for (int k = 0; k < BLOCK_LANES; k++)
            block[k] = line[(i + k / PARTS) * pitch].part[k % PARTS] + marks;
        vec_scatter_block(columns, i * PARTS, block);
    }
}

/* Lane i of the result is the sum of x[i]. Overwrites x. */
TL_INLINE vec sum_each(vec x[LANES]) {
    vec in_blocks[SIMD_BLOCKS], sum = vec_zero();
    TL_UNROLL
    for (int b = 0; b < SIMD_BLOCKS; b++) {
        vec *some = x + (ptrdiff_t)b * BLOCK_LANES;
        TL_UNROLL
        for (int half = BLOCK_LANES / 2; half > 0; half /= 2) {
            TL_UNROLL
            for (int i = 0; i < half; i++)
                some[i] =
                    vec_zip_low(some[i], some[i + half]) + vec_zip_high(some[i], some[i + half]);
        }
        in_blocks[b] = some[0];
    }
    TL_UNROLL
    for (int part = 0; part < SIMD_BLOCKS; part++) {
        const void *blocks[SIMD_BLOCKS];
        TL_UNROLL
        for (int b = 0; b < SIMD_BLOCKS; b++)
            blocks[b] = (const real *)&in_blocks[b] + (ptrdiff_t)part * BLOCK_LANES;
        sum += (vec)vbits_load_blocks(blocks);
    }
    return sum;
}

#endif
