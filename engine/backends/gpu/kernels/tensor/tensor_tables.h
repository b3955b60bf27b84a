/* What the host tells the kernels of the general tensor operations. Every member has 64 bits, so
 * all compilers lay these out alike. */
#ifndef TL_TENSOR_TABLES_H
#define TL_TENSOR_TABLES_H

#include "../../../../formulas/bytecode.h"

#define TL_TENSOR_GROUP 128
#define TL_TENSOR_ITEMS 4    /* Elements that a thread of pointwise has in flight. */
#define TL_QUADS_GROUP 64    /* Threads in a group of pointwise_quads. */
#define TL_POINTWISE_QUADS 4 /* Quads that each of them takes. */
#define TL_ROW_QUADS_GROUP 256
#define TL_ROW_QUADS 8 /* Quads that a thread of rows_quads holds. */
#define TL_TABLE_OPERANDS 16
#define TL_POINTWISE_BUFFERS 12

/* With a multiplier, n / size is (n + the high half of n * multiplier) >> shift for n below 2^31.
 */
typedef struct tl_table_dim {
    i64 size, multiplier, shift, strides[TL_TABLE_OPERANDS];
} tl_table_dim;

typedef struct tl_table_walk {
    i64 rank, count;
    tl_table_dim dims[33];
} tl_table_walk;

typedef struct tl_table_operand {
    i64 stored, first;
    i64 buffer; /* Its place among the kernel's; -1 for an index, or if it is absent. */
} tl_table_operand;

/* How an operand of pointwise_quads lies: in the walk's order without gaps, in quads that may be
 * anywhere, or with one element standing for each quad. */
enum { TL_DENSE, TL_SCATTERED, TL_REPEATED };

/* The instructions follow it. */
typedef struct tl_pointwise_table {
    i64 outputs, variables, instructions, results[4];
    i64 pitch; /* From one thread's registers to the next's. It is odd, to spread them over the
                  banks. */
    i64 spacings[TL_TABLE_OPERANDS];
    tl_table_operand operands[TL_TABLE_OPERANDS];
    tl_table_walk walk;
} tl_pointwise_table;

typedef struct tl_gather_table {
    i64 width, indices, allows_negative, sizes[4], strides[4];
    tl_table_operand operands[6];
    tl_table_walk walk;
} tl_gather_table;

/* `lanes` threads, `lane_step` apart, share one of a row's `parts`. */
typedef struct tl_rows_table {
    i64 job, is_safe, lanes, lane_step, parts;
    i64 lane_bits,
        part_quads;   /* For rows_quads: the logarithm of `lanes`, and the length of a part. */
    u64 eps, divisor; /* The bits of reals. */
    tl_table_operand operands[6];
    tl_table_walk across, within;
} tl_rows_table;

#define TL_PARTIAL_BYTES 32 /* Room for what a part of a row leaves. */

#ifdef TL_DIALECT_H
/* An operand's distance, in elements, to the place that is `index` in row-major order. */
TL_FUNCTION i64 tl_table_offset(TL_GLOBAL const tl_table_walk *walk, i32 operand, i64 index) {
    i64 offset = 0;
    TL_ROLLED
    for (i32 d = (i32)walk->rank - 1; d > 0; d--) {
        TL_GLOBAL const tl_table_dim *dim = &walk->dims[d];
        const u32 n = (u32)index, multiplier = (u32)dim->multiplier;
        const i64 rest = multiplier ? (i64)((n + (u32)((u64)n * multiplier >> 32)) >> dim->shift)
                                    : index / dim->size;
        offset += (index - rest * dim->size) * dim->strides[operand];
        index = rest;
    }
    return offset + index * walk->dims[0].strides[operand];
}
#endif

#endif
