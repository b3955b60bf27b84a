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

typedef struct tl_attention_table {
    tl_attention_problem problem;
    tl_attention_function functions[2]; /* Score, then mask. */
    tl_attention_rows k, v;
    i64 tiles, stages, slots; /* A slot of local memory holds one tile of k and v. */
    i64 ring_at, wide_at, weights_at, partials_at, list_at; /* In quads; the queries come first. */
} tl_attention_table;

#ifdef TL_DIALECT_H
#include "../../../../formulas/narrow.h"

/* To f32, bf16 or f16. */
TL_ROUTINE void store_float(i32 stored, TL_GLOBAL u8 *buffer, i64 at, float x) {
    if (stored == TL_STORED_F32)
        ((TL_GLOBAL float *)buffer)[at] = x;
    else
        ((TL_GLOBAL u16 *)buffer)[at] =
            stored == TL_STORED_F16 ? tl_f16_of_f32(x) : tl_bf16_of_f32(x);
}

TL_ROUTINE float load_float(i32 stored, TL_GLOBAL const u8 *buffer, i64 at) {
    if (stored == TL_STORED_F32) return ((TL_GLOBAL const float *)buffer)[at];
    const u16 bits = ((TL_GLOBAL const u16 *)buffer)[at];
    return stored == TL_STORED_F16 ? tl_f32_of_f16(bits) : tl_f32_of_bits((u32)bits << 16);
}
#endif

#endif
