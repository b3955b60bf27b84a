/* rope. A thread takes one pair, or one element that is only copied, of TL_ROPE_HEADS heads. The
 * pairs' steps follow the problem. */
#include "../common/dialect.h"

#include "../tensor/evaluate.h"
#include "attention_layout.h"

TL_FUNCTION i64 place_of(TL_GLOBAL const tl_attention_operand *o, i64 batch, i64 head, i64 index,
                         i64 column) {
    return o->first + batch * o->strides[0] + head * o->strides[1] + index * o->strides[2] +
           column * o->strides[3];
}

TL_KERNEL(TL_ATTENTION_GROUP)
rope(TL_PREDICATE, i64 first_group, TL_GLOBAL const tl_rope_problem *p, TL_GLOBAL u8 *out,
     TL_GLOBAL const u8 *x, TL_GLOBAL const u8 *positions) {
    if (TL_SKIPPED) return;
    const i64 n = (first_group + tl_group()) * TL_ATTENTION_GROUP + tl_thread();
    const i64 row = n / (p->dim - p->pairs), pair = n - row * (p->dim - p->pairs);
    const i64 run = row / p->seq, index = row - run * p->seq;
    const i64 head = run / p->batch * TL_ROPE_HEADS, batch = run % p->batch;
    const bool turns = pair < p->pairs;
    const i64 column = turns ? pair * p->pair_step : pair + p->pairs;
    const i64 from = place_of(&p->x, batch, head, index, column);
    const i64 to = place_of(&p->out, batch, head, index, column);
    const i32 stored = (i32)p->x.stored;
    float re[TL_ROPE_HEADS], im[TL_ROPE_HEADS];
    TL_UNROLL
    for (i32 h = 0; h < TL_ROPE_HEADS; h++) {
        const i64 at = from + h * p->x.strides[1];
        const bool exists = head + h < p->heads;
        re[h] = exists ? tl_load_float(stored, x, at) : 0;
        im[h] = exists && turns ? tl_load_float(stored, x, at + p->partner * p->x.strides[3]) : 0;
    }
    const i64 position = p->positions.stored < 0
                             ? index
                             : tl_attention_integer(&p->positions, positions, batch, index);
    const float angle = turns ? tl_rope_angle((u64)position + (u64)p->offset,
                                              ((TL_GLOBAL const u64 *)(p + 1))[pair])
                              : 0;
    const float sine = tl_math_f32_apply(TL_DO_SIN, angle, 0);
    const float cosine = tl_math_f32_apply(TL_DO_COS, angle, 0);
    TL_UNROLL
    for (i32 h = 0; h < TL_ROPE_HEADS; h++) {
        const i64 at = to + h * p->out.strides[1];
        if (head + h >= p->heads) continue;
        tl_store_float(stored, out, at, tl_fma(im[h], -sine, re[h] * cosine));
        if (turns)
            tl_store_float(stored, out, at + p->partner * p->out.strides[3],
                           tl_fma(re[h], sine, im[h] * cosine));
    }
}
