/* What the host tells the kernels of attention and rope. */
#ifndef TL_ATTENTION_LAYOUT_H
#define TL_ATTENTION_LAYOUT_H

#include "../../../../formulas/attention.h"

/* A group's threads form sets of TL_ATTENTION_LANES. A set shares some queries, and each of its
 * lanes has some keys of a tile and some columns of the result. */
#define TL_ATTENTION_GROUP 128
#define TL_ATTENTION_LANES 8
#define TL_ATTENTION_SETS (TL_ATTENTION_GROUP / TL_ATTENTION_LANES)
#define TL_ROPE_HEADS 8 /* That share one thread's sine and cosine. */

/* `first` counts from the instruction that follows the table. */
typedef struct tl_attention_function {
    i64 is_present, first, count, result, variable_count, variables[12];
} tl_attention_function;

/* How a tile of k or v lies in local memory, in quads of 16 bytes. Pitches are odd, which spreads
 * neighbouring rows over the banks. For f32, a row as stored is already wide. */
typedef struct tl_attention_rows {
    i64 is_aligned; /* Every row is whole quads in global memory too. */
    i64 stored_quads, stored_pitch, wide_quads, wide_pitch;
} tl_attention_rows;

/* What a split leaves for each row, as floats: these two, and then its weighted sum of values. They
 * lie by sequence, key head, row and split. */
enum { TL_SPLIT_HIGHEST, TL_SPLIT_TOTAL, TL_SPLIT_SUMS };

typedef struct tl_attention_table {
    tl_attention_problem problem;
    tl_attention_function functions[2]; /* Score, then mask. */
    tl_attention_rows k, v;
    i64 tiles, stages, slots; /* A slot of local memory holds one tile of k and v. */
    i64 splits;               /* Groups that share the keys of a tile of queries. */
    i64 ring_at, wide_at, weights_at, partials_at, list_at; /* In quads; the queries come first. */
} tl_attention_table;

#endif
