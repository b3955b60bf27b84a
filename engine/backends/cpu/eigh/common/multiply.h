/* One tile of a matrix product, for operands that are made in the form in which it reads them. */
#ifndef TL_CPU_EIGH_MULTIPLY_H
#define TL_CPU_EIGH_MULTIPLY_H

#include "engine/backends/cpu/product/tile.h"
#include "layout.h"

/* Rows of the right operand, which lie TILE_VECTORS apart. */
typedef struct row_run {
    const vec *first;
    ptrdiff_t count;
} row_run;

/* result[i][v] is set to, or grows by, the sum over p of left[i][p * left_step] * right[p][v].
 * Where fewer rows are wanted, the others repeat the last. */
typedef struct tile_product {
    const real *left[TILE_ROWS];
    vec *result[TILE_ROWS];
    row_run runs[2]; /* The right operand. Either may be empty. */
    ptrdiff_t left_step;
    int vectors;
    bool adds;
} tile_product;

TL_INLINE void multiply_vectors(const tile_product *product, int vectors) {
    tile_sums sums;
    const real *left[TILE_ROWS];
    TL_UNROLL
    for (int i = 0; i < TILE_ROWS; i++) left[i] = product->left[i];
    tile_clear(sums, TILE_ROWS, vectors);
    const ptrdiff_t step = product->left_step;
    ptrdiff_t at = 0;
    for (const row_run *run = product->runs; run < product->runs + 2; run++) {
        const vec *right = run->first;
        for (ptrdiff_t left_over = run->count; left_over > 0; left_over--) {
            tile_step(sums, TILE_ROWS, vectors, left, at, (const real *)right, false);
            right += TILE_VECTORS;
            at += step;
        }
    }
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
