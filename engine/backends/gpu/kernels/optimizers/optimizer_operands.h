/* How the optimizers' kernels find their chunk, their scalars and their elements. */
#include "../common/dialect.h"
#include "optimizer_layout.h"

#include "../../../../formulas/optimizer.h"
#include "../common/convert.h"

#define BUFFER_PARAMETERS                                                                          \
    TL_GLOBAL char *params, TL_GLOBAL char *grads, TL_GLOBAL char *means, TL_GLOBAL char *squares, \
        TL_GLOBAL char *peaks, TL_GLOBAL char *steps

/* Every kernel of a step has these parameters. */
#define STEP_PARAMETERS                                                                            \
    TL_PREDICATE, TL_GLOBAL tl_optimizer_head *head, TL_GLOBAL char *scratch, i64 first_chunk,     \
        i64 pass, TL_GLOBAL const char *grad_scale, TL_GLOBAL const char *found_inf,               \
        TL_GLOBAL const char *lr, BUFFER_PARAMETERS

#define STEP_SKIPPED (TL_SKIPPED || scalar_or(head, 1, found_inf, 0) != 0)
#define OWN_CHUNK()                                                                                \
    find_chunk(head, first_chunk + tl_group(), params, grads, means, squares, peaks, steps)
#define FACTORS_AFTER(done)                                                                        \
    tl_factors_of_step(head->stages, (TL_GLOBAL const real *)head->hyper,                          \
                       scalar_or(head, 2, lr, ((TL_GLOBAL const real *)head->hyper)[TL_HYPER_LR]), \
                       scalar_or(head, 0, grad_scale, 1), done)

typedef struct chunk {
    TL_GLOBAL tl_optimizer_entry *entry;
    TL_GLOBAL const tl_optimizer_extent *dims;
    TL_GLOBAL char *at[TL_PLACES];
    i64 first;
    i32 count, rank, stored;
} chunk;

TL_FUNCTION real scalar_or(TL_GLOBAL const tl_optimizer_head *head, i32 which,
                           TL_GLOBAL const char *buffer, real absent) {
    if (!buffer) return absent;
    buffer += head->scalar_at[which];
    return head->scalar_is_real[which] ? *(TL_GLOBAL const real *)buffer
                                       : *(TL_GLOBAL const float *)buffer;
}

TL_FUNCTION TL_GLOBAL char *place(TL_GLOBAL char *buffer, i64 at) {
    return (TL_GLOBAL char *)((u64)buffer + (u64)at);
}

TL_FUNCTION chunk find_chunk(TL_GLOBAL tl_optimizer_head *head, i64 number, BUFFER_PARAMETERS) {
    TL_GLOBAL char *table = (TL_GLOBAL char *)head;
    chunk c;
    c.entry = (TL_GLOBAL tl_optimizer_entry *)(head + 1) +
              ((TL_GLOBAL const i32 *)(table + head->owners_at))[number];
    c.dims = (TL_GLOBAL const tl_optimizer_extent *)(table + c.entry->dims_at);
    c.at[TL_SLOT_PARAM] = place(params, c.entry->at[TL_SLOT_PARAM]);
    c.at[TL_SLOT_GRAD] = place(grads, c.entry->at[TL_SLOT_GRAD]);
    c.at[TL_SLOT_MEAN] = place(means, c.entry->at[TL_SLOT_MEAN]);
    c.at[TL_SLOT_SQUARES] = place(squares, c.entry->at[TL_SLOT_SQUARES]);
    c.at[TL_SLOT_PEAK] = place(peaks, c.entry->at[TL_SLOT_PEAK]);
    c.at[TL_PLACE_STEP] = place(steps, c.entry->at[TL_PLACE_STEP]);
    c.first = (number - c.entry->first_chunk) * TL_OPTIMIZER_CHUNK;
    const i64 left = c.entry->count - c.first;
    c.count = (i32)(left < TL_OPTIMIZER_CHUNK ? left : TL_OPTIMIZER_CHUNK);
    c.rank = c.entry->rank;
    c.stored = TL_REAL_BITS == 64 ? TL_STORED_REAL : c.entry->stored;
    return c;
}

/* Where the tensor's element `index` lies in each slot. */
TL_FUNCTION void find_element(const chunk *c, i64 index, i64 *offsets) {
    TL_UNROLL
    for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) offsets[slot] = c->rank ? 0 : index;
    TL_ROLLED
    for (i32 dim = 0; dim < c->rank; dim++) {
        const i64 rest = index / c->dims[dim].size, within = index - rest * c->dims[dim].size;
        TL_UNROLL
        for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++)
            offsets[slot] += within * c->dims[dim].strides[slot];
        index = rest;
    }
}

TL_FUNCTION real widen(i32 stored, u16 bits) {
    return stored == TL_STORED_BF16 ? tl_f32_of_bf16(bits) : tl_widen_f16(bits);
}

TL_FUNCTION u16 narrow(i32 stored, real x) {
    return stored == TL_STORED_BF16 ? tl_round_to_bf16((float)x) : tl_round_to_f16((float)x);
}

TL_FUNCTION real load(const chunk *c, i32 slot, const i64 *offsets) {
    if (c->stored == TL_STORED_REAL) return ((TL_GLOBAL const real *)c->at[slot])[offsets[slot]];
    return widen(c->stored, ((TL_GLOBAL const u16 *)c->at[slot])[offsets[slot]]);
}

TL_FUNCTION void store(const chunk *c, i32 slot, const i64 *offsets, real x) {
    if (c->stored == TL_STORED_REAL)
        ((TL_GLOBAL real *)c->at[slot])[offsets[slot]] = x;
    else
        ((TL_GLOBAL u16 *)c->at[slot])[offsets[slot]] = narrow(c->stored, x);
}
