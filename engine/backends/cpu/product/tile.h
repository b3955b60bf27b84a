/* The innermost kernel of a matrix product: a tile of sums that stays in registers. With constant
 * `rows` and `vectors`, each step is nothing but loads and multiply-adds. */
#ifndef TL_CPU_PRODUCT_TILE_H
#define TL_CPU_PRODUCT_TILE_H

#include "engine/backends/cpu/simd/real.h"

enum { TILE_ROWS = 6, TILE_VECTORS = TL_SIMD_REGISTERS / 8, TILE_COLUMNS = TILE_VECTORS * LANES };

typedef vec tile_sums[TILE_ROWS][TILE_VECTORS];

#if TL_REAL_BITS == 32 && (defined(TL_SIMD_PORTABLE) || TL_SIMD_BYTES == 64)
#define TILE_HAS_PAIRS 1
#else
#define TILE_HAS_PAIRS 0
#endif

/* sum + a * b for both bf16 in each lane. The instruction is AVX512-BF16's, which the caller must
 * have found; it takes subnormal numbers for zero. */
TL_INLINE vec vec_fma_pairs(vec a, vec b, vec sum) {
#if TILE_HAS_PAIRS && !defined(TL_SIMD_PORTABLE)
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    typedef uint32_t pairs __attribute__((vector_size(TL_SIMD_BYTES)));
    sum = vec_fma((vec)((pairs)a & 0xFFFF0000u), (vec)((pairs)b & 0xFFFF0000u), sum);
    return vec_fma((vec)((pairs)a << 16), (vec)((pairs)b << 16), sum);
#endif
}

/* Unlike vec_splat, this does no arithmetic, so any bits pass. */
TL_INLINE vec vec_splat_pair(const real *from) {
    int32_t bits;
    __builtin_memcpy(&bits, from, sizeof bits);
    return (vec)((vbits){0} + bits);
}

TL_INLINE void tile_clear(tile_sums sums, int rows, int vectors) {
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] = vec_zero();
    }
}

/* sums[i][j] += left[i * pitch] * right[j] */
TL_INLINE void tile_step(tile_sums sums, int rows, int vectors, const real *left, ptrdiff_t pitch,
                         const real *right, bool in_pairs) {
    vec loaded[TILE_VECTORS];
    TL_UNROLL
    for (int v = 0; v < vectors; v++) loaded[v] = vec_load(right + v * LANES);
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        const vec x = in_pairs ? vec_splat_pair(left + i * pitch) : vec_splat(left[i * pitch]);
        TL_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = in_pairs ? vec_fma_pairs(x, loaded[v], sums[i][v])
                                  : vec_fma(x, loaded[v], sums[i][v]);
    }
}

#endif
