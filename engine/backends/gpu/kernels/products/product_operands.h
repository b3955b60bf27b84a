/* The operands of a matrix product, an element at a time. */
#ifndef TL_PRODUCT_OPERANDS_H
#define TL_PRODUCT_OPERANDS_H

#include "../../../../formulas/mx.h"
#include "../common/convert.h"
#include "product_layout.h"

/* The factors come as their bits. `partials` is NULL unless sums are split. */
#define PRODUCT_PARAMETERS                                                                         \
    TL_PREDICATE, TL_GLOBAL const tl_product_layout *layout, TL_GLOBAL const u8 *a, i64 a_at,      \
        TL_GLOBAL const u8 *b, i64 b_at, TL_GLOBAL const u8 *scales, TL_GLOBAL u8 *c, i64 c_at,    \
        TL_GLOBAL const u8 *addend, i64 addend_at, i64 alpha, i64 beta, TL_GLOBAL real *partials,  \
        i64 first_group

typedef struct TL_ALIGNED(16) quad {
    real at[4];
} quad;

TL_FUNCTION bool is_aligned(TL_GLOBAL const u8 *address, u32 bytes) {
    return ((u32)(u64)address & (bytes - 1)) == 0;
}

TL_FUNCTION real real_of_bits(i64 bits) {
#if TL_REAL_BITS == 64
    union {
        i64 bits;
        real value;
    } both;
    both.bits = bits;
    return both.value;
#else
    return tl_f32_of_bits((u32)bits);
#endif
}

/* Where item `index` of the batch begins in a, b and c. */
TL_FUNCTION tl_product_batch_dim place_of_item(TL_GLOBAL const tl_product_layout *layout,
                                               i64 index) {
    tl_product_batch_dim place = {0, 0, 0, 0};
    for (i32 dim = 0; dim < layout->batch_rank; dim++) {
        const i64 at = index % layout->batch[dim].size;
        index /= layout->batch[dim].size;
        place.a += at * layout->batch[dim].a;
        place.b += at * layout->batch[dim].b;
        place.c += at * layout->batch[dim].c;
    }
    return place;
}

TL_FUNCTION real read_number(i32 encoding, TL_GLOBAL const u8 *at) {
    if (TL_REAL_BITS == 64 || encoding == TL_AS_REAL) return *(TL_GLOBAL const real *)at;
    if (encoding == TL_AS_BF16) return tl_f32_of_bf16(*(TL_GLOBAL const u16 *)at);
    if (encoding == TL_AS_F16) return tl_widen_f16(*(TL_GLOBAL const u16 *)at);
    return encoding == TL_AS_E4M3 ? tl_mx_element(TL_MXFP8_E4M3, *at)
                                  : tl_mx_element(TL_MXFP8_E5M2, *at);
}

/* One side of a product. Lines from `lines` on, and depths from `end` on, read as zero. */
typedef struct side {
    TL_GLOBAL const u8 *first;
    TL_GLOBAL const u8 *scales;
    TL_GLOBAL const tl_product_layout *layout;
    i64 line, step, lines, end;
    i32 encoding;
} side;

TL_FUNCTION side side_of(TL_GLOBAL const tl_product_layout *layout, bool is_b,
                         TL_GLOBAL const u8 *first, TL_GLOBAL const u8 *scales, i64 end) {
    TL_GLOBAL const tl_product_lines *lines = is_b ? &layout->b : &layout->a;
    const side made = {first,       scales,
                       layout,      lines->line,
                       lines->step, is_b ? layout->n : layout->m,
                       end,         (i32)lines->encoding};
    return made;
}

TL_FUNCTION u32 scale_at(const side *s, i64 line, i64 block) {
    return s->scales[s->layout->scales_at + line * s->layout->scales.line +
                     block * s->layout->scales.step];
}

/* `may_be_mx` should be a constant. */
TL_FUNCTION real read_element(const side *s, bool may_be_mx, i64 line, i64 depth) {
    if (line >= s->lines || depth >= s->end) return 0;
    TL_GLOBAL const u8 *from = s->first + line * s->line;
    if (TL_REAL_BITS == 64 || !may_be_mx || s->encoding < TL_AS_MX)
        return read_number(s->encoding, from + depth * s->step);
    const i32 format = s->encoding - TL_AS_MX, bits = tl_mx_bits(format);
    const i32 first = (i32)(depth & (TL_MX_BLOCK - 1)) * bits;
    const i64 block = depth >> 5, byte_step = s->layout->byte_step;
    from += block * s->step;
    const u32 both = from[(first >> 3) * byte_step] | from[((first + bits - 1) >> 3) * byte_step]
                                                          << 8;
    return tl_mx_scaled(tl_mx_element(format, both >> (first & 7)), scale_at(s, line, block));
}

/* Each thread of a group of TL_VECTOR_GROUP has a share of each of `count` sums. `shares` has a row
 * for each sum, padded by TL_VECTOR_GROUP / count. Gives sum t to thread t. */
TL_FUNCTION float join_shares(TL_LOCAL const float *shares, TL_LOCAL float *helped, u32 count) {
    const u32 t = (u32)tl_thread(), helpers = TL_VECTOR_GROUP / count;
    shares += t / helpers * (TL_VECTOR_GROUP + helpers) + t % helpers;
    tl_local_barrier();
    float sum = 0;
    for (u32 i = 0; i < count; i++) sum += shares[i * helpers];
    helped[t] = sum;
    tl_local_barrier();
    sum = 0;
    for (u32 i = 0; t < count && i < helpers; i++) sum += helped[t * helpers + i];
    return sum;
}

/* Where sums go: into the result, or, if they are split, into a share's matrix of partial sums. */
typedef struct sink {
    TL_GLOBAL u8 *c;
    TL_GLOBAL const u8 *addend;
    TL_GLOBAL real *partials;
    real alpha, beta;
} sink;

#define PRODUCT_SINK(item_at, partial_sums)                                                        \
    {                                                                                              \
        c + c_at + (item_at), addend ? addend + addend_at : addend, partial_sums,                  \
            real_of_bits(alpha), real_of_bits(beta)                                                \
    }

TL_FUNCTION void write_sum(TL_GLOBAL const tl_product_layout *layout, const sink *to, i64 row,
                           i64 column, real sum) {
    if (row >= layout->m || column >= layout->n) return;
    if (to->partials) {
        to->partials[row * layout->n + column] = sum;
        return;
    }
    sum *= to->alpha;
    if (to->addend)
        sum = tl_fma(
            to->beta,
            read_number((i32)layout->addend.encoding,
                        to->addend + row * layout->addend.line + column * layout->addend.step),
            sum);
    TL_GLOBAL u8 *at = to->c + row * layout->c.line + column * layout->c.step;
    if (TL_REAL_BITS == 64 || layout->c.encoding == TL_AS_REAL)
        *(TL_GLOBAL real *)at = sum;
    else
        *(TL_GLOBAL u16 *)at = layout->c.encoding == TL_AS_BF16 ? tl_round_to_bf16((float)sum)
                                                                : tl_round_to_f16((float)sum);
}

#endif
