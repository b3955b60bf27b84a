/* One tile of a matrix product, for operands that are made in the form in which it reads them. */
#ifndef TL_CPU_EIGH_MULTIPLY_H
#define TL_CPU_EIGH_MULTIPLY_H

#include "engine/backends/cpu/product/tile.h"
#include "layout.h"

/* result[i][v] is set to, or grows by, the sum over p of left[i][p * left_step] * right[p][v].
 * Where fewer rows are wanted, the others repeat the last. */
typedef struct tile_product {
    const real *left[TILE_ROWS];
    vec *result[TILE_ROWS];
    const vec *right; /* Its rows are TILE_VECTORS apart. */
    ptrdiff_t left_step, depth;
    int vectors;
    bool adds;
} tile_product;

TL_INLINE void multiply_vectors(const tile_product *product, int vectors) {
    tile_sums sums;
    const real *left[TILE_ROWS];
    TL_UNROLL
    for (int i = 0; i < TILE_ROWS; i++) left[i] = product->left[i];
    tile_clear(sums, TILE_ROWS, vectors);
    const vec *right = product->right, *end = right + product->depth * TILE_VECTORS;
    const ptrdiff_t step = product->left_step;
    for (ptrdiff_t at = 0; right < end; right += TILE_VECTORS, at += step)
        tile_step(sums, TILE_ROWS, vectors, left, at, (const real *)right, false);
    if (product->adds) {
        TL_UNROLL
        for (int i = 0; i < TILE_ROWS * vectors; i++)
            sums[i / vectors][i % vectors] += product->result[i / vectors][i % vectors];
    }
    TL_UNROLL
    for (int i = 0; i < TILE_ROWS * vectors; i++)
        product->result[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
}

static void multiply_tile(const tile_product *product) {
    TL_UNROLL
    for (int vectors = 1; vectors <= TILE_VECTORS; vectors++)
        if (product->vectors == vectors) multiply_vectors(product, vectors);
}

/* The size of the next of the fewest even pieces, of at most `most`, that make up `left`. */
TL_INLINE int next_piece(ptrdiff_t left, int most) {
    return (int)pieces_of(left, pieces_of(left, most));
}

#endif
