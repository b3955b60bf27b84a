/* An attention or rope problem as the tuned kernels see it. Every member has 64 bits, or comes in a
 * pair that has, so all compilers lay these out alike. */
#ifndef TL_FORMULAS_ATTENTION_H
#define TL_FORMULAS_ATTENTION_H

#include "bytecode.h"

/* The inputs, then the outputs. The query's document is the documents along another dimension. */
enum {
    TL_AT_Q,
    TL_AT_K,
    TL_AT_V,
    TL_AT_PAGES,
    TL_AT_LENGTHS,
    TL_AT_MASK,
    TL_AT_DOCUMENTS,
    TL_AT_X,
    TL_AT_Y,
    TL_AT_Z,
    TL_AT_QUERY_DOCUMENTS,
    TL_AT_OUT,
    TL_AT_INFO,
    TL_AT_OPERANDS
};

/* The variables of score and mask functions. From TL_AT_MASK on they are those operands. */
enum { TL_VAR_SCORE, TL_VAR_BATCH, TL_VAR_HEAD, TL_VAR_QUERY, TL_VAR_KEY };

/* Distances are in elements. `stored` is -1 for an operand that is absent. */
typedef struct tl_attention_operand {
    i64 stored, first, strides[4];
} tl_attention_operand;

/* The heads that share a key head are computed together: their `rows` number query * group + head
 * within the group. Without pages, a sequence is one page. */
typedef struct tl_attention_problem {
    i64 batch, kv_heads, group, queries, rows, keys, dim, value_dim;
    i64 pool, page_size;
    i64 window; /* 0: neither causal nor a window. A causal mask is a window over all keys. */
    i64 aligns_end, has_alibi;
    float scale, softcap;
    tl_attention_operand operands[TL_AT_OPERANDS];
} tl_attention_problem;

typedef struct tl_rope_problem {
    i64 batch, heads, seq, dim, pairs, offset;
    i64 pair_step, partner; /* Pair i is the elements i * pair_step and `partner` after it. */
    tl_attention_operand x, positions, out;
} tl_rope_problem;

/* An element of pages, lengths or positions. */
TL_FUNCTION i64 tl_attention_integer(TL_GLOBAL const tl_attention_operand *operand,
                                     TL_GLOBAL const u8 *buffer, i64 sequence, i64 index) {
    const i64 at = operand->first + sequence * operand->strides[0] + index * operand->strides[1];
    return operand->stored == TL_STORED_I64 ? ((TL_GLOBAL const i64 *)buffer)[at]
                                            : ((TL_GLOBAL const i32 *)buffer)[at];
}

TL_FUNCTION i64 tl_attention_length(TL_GLOBAL const tl_attention_problem *p,
                                    TL_GLOBAL const u8 *lengths, i64 sequence) {
    if (p->operands[TL_AT_LENGTHS].stored < 0) return p->keys;
    return tl_attention_integer(&p->operands[TL_AT_LENGTHS], lengths, sequence, 0);
}

/* The keys, from `first` up to `end`, that causality and the window leave to some query. */
TL_FUNCTION i64 tl_attention_first_key(i64 window, i64 lowest_query) {
    return window && lowest_query >= window ? lowest_query - window + 1 : 0;
}

TL_FUNCTION i64 tl_attention_end_key(i64 window, i64 highest_query, i64 length) {
    return window && highest_query < length ? highest_query + 1 : length;
}

/* `step` counts 2^-64 turns, so whole turns wrap away and far positions lose no accuracy. */
TL_FUNCTION float tl_rope_angle(u64 position, u64 step) {
    return (float)(i32)(u32)(position * step >> 32) * 1.46291807926716e-9f;
}

#endif
