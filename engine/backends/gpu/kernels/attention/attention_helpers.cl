/* The kernels that run before and after those of attention.cl. */
#include "../common/dialect.h"

#include "../tensor/evaluate.h"
#include "attention_layout.h"

/* Writes a sequence's info. Threads that meet a page out of range all write the same. */
TL_KERNEL(TL_ATTENTION_GROUP)
attention_check(TL_PREDICATE, i64 first_group, TL_GLOBAL const tl_attention_table *table,
                TL_GLOBAL i32 *info, TL_GLOBAL const u8 *pages, TL_GLOBAL const u8 *lengths) {
    if (TL_SKIPPED) return;
    TL_GLOBAL const tl_attention_problem *p = &table->problem;
    TL_GLOBAL const tl_attention_operand *listed = &p->operands[TL_AT_PAGES];
    const i64 batch = first_group + tl_group(), length = tl_attention_length(p, lengths, batch);
    const bool fits = length >= 0 && length <= p->keys;
    info += p->operands[TL_AT_INFO].first + batch * p->operands[TL_AT_INFO].strides[0];
    if (tl_thread() == 0) *info = fits ? 0 : 2;
    tl_barrier();
    for (i64 n = tl_thread(); fits && listed->stored >= 0 && n * p->page_size < length;
         n += TL_ATTENTION_GROUP)
        if ((u64)tl_attention_integer(listed, pages, batch, n) >= (u64)p->pool) *info = 1;
    tl_finish();
}

/* Joins what the splits of attention's keys have left. A group takes a row, and a thread a column.
 */
TL_KERNEL(TL_ATTENTION_GROUP)
attention_join(TL_PREDICATE, i64 first_group, TL_GLOBAL const tl_attention_table *table,
               TL_GLOBAL const float *left, TL_GLOBAL u8 *out) {
    if (TL_SKIPPED) return;
    TL_GLOBAL const tl_attention_problem *p = &table->problem;
    TL_GLOBAL const tl_attention_operand *o = &p->operands[TL_AT_OUT];
    const i64 task = first_group + tl_group(), head = task / p->rows, row = task % p->rows;
    const i64 at = o->first + head / p->kv_heads * o->strides[0] +
                   (head % p->kv_heads * p->group + row % p->group) * o->strides[1] +
                   row / p->group * o->strides[2];
    const i32 splits = (i32)table->splits, pitch = TL_SPLIT_SUMS + (i32)p->value_dim;
    left += task * splits * pitch;

    float highest = left[TL_SPLIT_HIGHEST];
    for (i32 split = 1; split < splits; split++)
        highest = tl_max(highest, left[split * pitch + TL_SPLIT_HIGHEST]);
    for (i32 column = tl_thread(); column < p->value_dim; column += TL_ATTENTION_GROUP) {
        float total = 0, sum = 0;
        for (i32 split = 0; split < splits; split++) {
            TL_GLOBAL const float *part = left + split * pitch;
            const float weight = tl_math_f32_exp(part[TL_SPLIT_HIGHEST] - highest);
            total = tl_fma(weight, part[TL_SPLIT_TOTAL], total);
            sum = tl_fma(weight, part[TL_SPLIT_SUMS + column], sum);
        }
        tl_store_float((i32)o->stored, out, at + column * o->strides[3],
                       total == 0 ? 0 : sum / total);
    }
}
