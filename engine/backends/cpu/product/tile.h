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

/* Hides where a value came from. Left alone, compilers derive dozens of addresses from one index
 * and keep them on the stack. */
TL_INLINE const void *opaque(const void *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* sum + a * b, in sum's own register. Given the choice, compilers move sums about and spill them.
 */
TL_INLINE vec vec_accumulate(vec a, vec b, vec sum) {
#if defined(__FMA__) && defined(__AVX2__) && !defined(TL_SIMD_PORTABLE)
#if TL_REAL_BITS == 32
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#endif
    return sum;
#else
    return vec_fma(a, b, sum);
#endif
}

/* The same with b in memory. */
TL_INLINE vec vec_accumulate_at(vec a, const real *b, vec sum) {
#if defined(__FMA__) && defined(__AVX2__) && !defined(TL_SIMD_PORTABLE) && TL_REAL_BITS == 32
    __asm__ volatile("vfmadd231ps %2, %1, %0"
                     : "+v"(sum)
                     : "v"(a), "m"(*(const vbits_unaligned *)b));
    return sum;
#else
    return vec_accumulate(a, vec_load(b), sum);
#endif
}

/* sum + a * b for both bf16 in each lane. The instruction is AVX512-BF16's, which the caller must
 * have found; it takes subnormal numbers for zero. */
TL_INLINE vec vec_fma_pairs(vec a, vec b, vec sum) {
#if TILE_HAS_PAIRS && !defined(TL_SIMD_PORTABLE)
    __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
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

/* sums[i][v] += left[i][at] * loaded[v] */
TL_INLINE void tile_add(tile_sums sums, int rows, int vectors, const real *const left[TILE_ROWS],
                        ptrdiff_t at, const vec *loaded, bool in_pairs) {
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        const vec x = in_pairs ? vec_splat_pair(left[i] + at) : vec_splat(left[i][at]);
        TL_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = in_pairs ? vec_fma_pairs(x, loaded[v], sums[i][v])
                                  : vec_accumulate(x, loaded[v], sums[i][v]);
    }
}

/* sums[i][j] += left[i][at] * right[j] */
TL_INLINE void tile_step(tile_sums sums, int rows, int vectors, const real *const left[TILE_ROWS],
                         ptrdiff_t at, const real *right, bool in_pairs) {
    vec loaded[TILE_VECTORS];
    TL_UNROLL
    for (int v = 0; v < vectors; v++) loaded[v] = vec_load(right + v * LANES);
    tile_add(sums, rows, vectors, left, at, loaded, in_pairs);
}

#endif
