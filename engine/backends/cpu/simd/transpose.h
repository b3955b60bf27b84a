/* Moves between vectors and memory in which each lane has an address of its own. */
#ifndef TL_CPU_SIMD_TRANSPOSE_H
#define TL_CPU_SIMD_TRANSPOSE_H

#include "real.h"

/* Transposes the square that each 16-byte block forms across the vectors. */
TL_INLINE void vec_transpose_blocks(vec x[BLOCK_LANES]) {
    TL_UNROLL
    for (int round = 1; round < BLOCK_LANES; round *= 2) {
        vec zipped[BLOCK_LANES];
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES / 2; i++) {
            zipped[2 * i] = vec_zip_low(x[i], x[i + BLOCK_LANES / 2]);
            zipped[2 * i + 1] = vec_zip_high(x[i], x[i + BLOCK_LANES / 2]);
        }
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES; i++) x[i] = zipped[i];
    }
}

/* x[lane] = from[lane][at] */
TL_INLINE vec vec_gather(const real *const from[LANES], ptrdiff_t at) {
    vec x = vec_zero();
    TL_UNROLL
    for (int lane = 0; lane < LANES; lane++) x[lane] = from[lane][at];
    return x;
}

/* x[i][lane] = from[lane][at + i] */
TL_INLINE void vec_gather_block(vec x[BLOCK_LANES], const real *const from[LANES], ptrdiff_t at) {
    TL_UNROLL
    for (int i = 0; i < BLOCK_LANES; i++) {
        const void *blocks[SIMD_BLOCKS];
        TL_UNROLL
        for (int b = 0; b < SIMD_BLOCKS; b++) blocks[b] = from[b * BLOCK_LANES + i] + at;
        x[i] = (vec)vbits_load_blocks(blocks);
    }
    vec_transpose_blocks(x);
}

/* to[lane][at] = x[lane] */
TL_INLINE void vec_scatter(real *const to[LANES], ptrdiff_t at, vec x) {
    TL_UNROLL
    for (int lane = 0; lane < LANES; lane++) to[lane][at] = x[lane];
}

/* to[lane][at + i] = x[i][lane]; overwrites x. */
TL_INLINE void vec_scatter_block(real *const to[LANES], ptrdiff_t at, vec x[BLOCK_LANES]) {
    vec_transpose_blocks(x);
    TL_UNROLL
    for (int i = 0; i < BLOCK_LANES; i++) {
        void *blocks[SIMD_BLOCKS];
        TL_UNROLL
        for (int b = 0; b < SIMD_BLOCKS; b++) blocks[b] = to[b * BLOCK_LANES + i] + at;
        vbits_store_blocks(blocks, (vbits)x[i]);
    }
}

#endif
