/* What the kernels of matrix products and their host code agree on. */
#ifndef TL_PRODUCT_LAYOUT_H
#define TL_PRODUCT_LAYOUT_H

#define TL_TILE_GROUP 256
#define TL_TILE_DEPTH(tile)                                                                        \
    (1024 / (tile)) /* So that a thread loads four numbers of each side.                           \
                     */

#define TL_VECTOR_GROUP 128
#define TL_VECTOR_ROWS 4 /* A group's results are so many rows by so many columns. */
#define TL_VECTOR_COLUMNS 4
#define TL_ROW_COLUMNS 8 /* Of a group of product_row. */

/* The first is the type of the sums. MX is followed by the number of a format. */
enum { TL_AS_REAL, TL_AS_BF16, TL_AS_F16, TL_AS_E4M3, TL_AS_E5M2, TL_AS_MX };

/* Strides in bytes. A line is a row, but of b and its scales a column; a step goes along it, and
 * for MX to the next block. */
typedef struct tl_product_lines {
    long line, step;
    long encoding;
} tl_product_lines;

typedef struct tl_product_batch_dim {
    long size, a, b, c;
} tl_product_batch_dim;

typedef struct tl_product_layout {
    long m, n, k, count;
    tl_product_lines a, b, c, addend, scales;
    long byte_step, scales_at;
    long splits, split_depth; /* Groups that share each sum, and the depth that each takes. */
    long batch_rank;
    tl_product_batch_dim batch[32]; /* The fastest first. */
} tl_product_layout;

#endif
