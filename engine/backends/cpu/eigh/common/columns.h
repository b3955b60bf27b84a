/* Moves between a line of vectors and memory in which each lane has a row or column of its own. */
#ifndef TL_CPU_EIGH_COLUMNS_H
#define TL_CPU_EIGH_COLUMNS_H

#include "engine/backends/cpu/simd/transpose.h"
#include "layout.h"

/* Reads `count` entries, `step` apart, from each lane's matrix. */
TL_INLINE void gather_line(num *line, const real *const matrices[LANES], ptrdiff_t at,
                           ptrdiff_t step, ptrdiff_t count) {
    const ptrdiff_t reals = count * PARTS;
    if (step != PARTS || reals < BLOCK_LANES) {
        for (ptrdiff_t i = 0; i < count; i++, at += step)
            line[i] = num_make(vec_gather(matrices, at), vec_gather(matrices, at + IM));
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

#endif
