/* Few rows. A group takes a few columns of b, and each thread eight neighbouring weights of each at
 * a time, so that reads are coalesced and one load of a serves all the columns. Weights of a byte
 * or less are decoded by a table in local memory. */
#include "../common/dialect.h"
#include "product_operands.h"

#define RUN 8
#define SUMS (TL_VECTOR_ROWS * TL_VECTOR_COLUMNS)
#define HELPERS (TL_VECTOR_GROUP / SUMS) /* Threads that add up one sum. */
#define PITCH (TL_VECTOR_GROUP + HELPERS)

typedef struct TL_ALIGNED(16) four_words {
    u32 at[4];
} four_words;

typedef struct TL_ALIGNED(8) two_words {
    u32 at[2];
} two_words;

TL_FUNCTION i32 format_of(i32 encoding) {
    return encoding == TL_AS_E4M3   ? TL_MXFP8_E4M3
           : encoding == TL_AS_E5M2 ? TL_MXFP8_E5M2
                                    : encoding - TL_AS_MX;
}

/* The bits of an element if every run of the side can be read whole, which is 0 otherwise. */
TL_FUNCTION i32 bits_if_packed(const side *s) {
    const i32 bits = s->encoding == TL_AS_REAL  ? 32
                     : s->encoding <= TL_AS_F16 ? 16
                                                : tl_mx_bits(format_of(s->encoding));
    const bool packed = s->encoding < TL_AS_MX ? s->step == bits / 8
                                               : s->step == 4 * bits && s->layout->byte_step == 1;
    const u32 unit = bits == 6 ? 2 : bits == 32 ? 16 : (u32)bits;
    return packed && is_aligned(s->first, unit) && (s->line & (unit - 1)) == 0 ? bits : 0;
}

TL_FUNCTION void read_wide_run(const side *s, i32 bits, i64 line, i64 depth, float *run) {
    TL_GLOBAL const four_words *at =
        (TL_GLOBAL const four_words *)(s->first + line * s->line + depth * (bits / 8));
    const four_words low = at[0], high = at[bits / 32];
    TL_UNROLL
    for (i32 i = 0; i < RUN; i++) {
        const u16 narrow = (u16)(low.at[i / 2] >> i % 2 * 16);
        run[i] = bits == 32 ? tl_f32_of_bits(i < 4 ? low.at[i % 4] : high.at[i % 4])
                 : s->encoding == TL_AS_BF16 ? tl_f32_of_bf16(narrow)
                                             : tl_widen_f16(narrow);
    }
}

TL_FUNCTION u64 read_codes(const side *s, i32 bits, i64 line, i64 depth) {
    TL_GLOBAL const u8 *at = s->first + line * s->line + (depth >> 3) * bits;
    if (bits == 4) return *(TL_GLOBAL const u32 *)at;
    TL_GLOBAL const u16 *thirds = (TL_GLOBAL const u16 *)at;
    if (bits == 6) return thirds[0] | (u64)thirds[1] << 16 | (u64)thirds[2] << 32;
    const two_words both = *(TL_GLOBAL const two_words *)at;
    return both.at[0] | (u64)both.at[1] << 32;
}

TL_FUNCTION void read_narrow_run(const side *s, i32 bits, i64 line, i64 depth,
                                 TL_LOCAL const float *values, float *run, bool *is_unusual) {
    const u64 codes = read_codes(s, bits, line, depth);
    const u32 scale = s->encoding >= TL_AS_MX ? scale_at(s, line, depth >> 5) : 127;
    *is_unusual = *is_unusual || !tl_mx_scale_is_ordinary(scale);
    TL_UNROLL
    for (i32 i = 0; i < RUN; i++)
        run[i] =
            values[(u32)(codes >> i * bits) & ((1u << bits) - 1)] * tl_f32_of_bits(scale << 23);
}

typedef struct work {
    side left, right;
    i64 row, column;
    i32 rows, left_bits;
} work;

/* The runs before `end`. `bits` is a constant, so all loads of a step are in flight together. False
 * if a scale needs more care than a multiplication. */
TL_FUNCTION bool add_runs(const work *w, i32 bits, i64 end, TL_LOCAL const float *values,
                          float *sums) {
    bool is_unusual = false;
    for (i64 depth = tl_thread() * RUN; depth < end; depth += TL_VECTOR_GROUP * RUN) {
        float weights[TL_VECTOR_COLUMNS][RUN], x[RUN];
        TL_UNROLL
        for (i32 j = 0; j < TL_VECTOR_COLUMNS; j++) {
            const i64 line = w->column + j < w->right.lines ? w->column + j : w->column;
            if (bits > 8)
                read_wide_run(&w->right, bits, line, depth, weights[j]);
            else
                read_narrow_run(&w->right, bits, line, depth, values, weights[j], &is_unusual);
        }
        TL_UNROLL
        for (i32 i = 0; i < TL_VECTOR_ROWS; i++) {
            if (i >= w->rows) continue;
            if (w->left_bits == 16)
                read_wide_run(&w->left, 16, w->row + i, depth, x);
            else
                read_wide_run(&w->left, 32, w->row + i, depth, x);
            TL_UNROLL
            for (i32 at = 0; at < TL_VECTOR_COLUMNS * RUN; at++)
                sums[i * TL_VECTOR_COLUMNS + at / RUN] =
                    tl_fma(x[at % RUN], weights[at / RUN][at % RUN],
                           sums[i * TL_VECTOR_COLUMNS + at / RUN]);
        }
    }
    return !is_unusual;
}

/* This thread's runs from `first` on, an element at a time, into sums that are `pitch` apart. */
TL_FUNCTION void add_elements(const work *w, i64 first, TL_LOCAL float *sums, i32 pitch) {
    const i64 stride = TL_VECTOR_GROUP * RUN;
    i64 run = tl_thread() * RUN;
    if (run < first) run += (first - run + stride - 1) / stride * stride;
    for (; run < w->left.end; run += stride) {
        TL_ROLLED
        for (i32 at = 0; at < TL_VECTOR_COLUMNS * RUN; at++) {
            const float weight =
                read_element(&w->right, true, w->column + at / RUN, run + at % RUN);
            TL_ROLLED
            for (i32 i = 0; i < w->rows; i++) {
                TL_LOCAL float *sum = sums + (i * TL_VECTOR_COLUMNS + at / RUN) * pitch;
                *sum =
                    tl_fma(read_element(&w->left, false, w->row + i, run + at % RUN), weight, *sum);
            }
        }
    }
}

TL_KERNEL(TL_VECTOR_GROUP) TL_UNIT(PRODUCT_PARAMETERS) {
    TL_SHARED float values[256], shares[SUMS * PITCH], helped[TL_VECTOR_GROUP];
    if (TL_SKIPPED) return;
    const i32 t = tl_thread();
    const i64 down = (layout->m + TL_VECTOR_ROWS - 1) / TL_VECTOR_ROWS;
    const i64 across = (layout->n + TL_VECTOR_COLUMNS - 1) / TL_VECTOR_COLUMNS;
    const i64 group = first_group + tl_group();
    const tl_product_batch_dim place = place_of_item(layout, group / down / across);
    work w;
    w.left = side_of(layout, false, a + a_at + place.a, scales, layout->k);
    w.right = side_of(layout, true, b + b_at + place.b, scales, layout->k);
    w.row = group % down * TL_VECTOR_ROWS;
    w.column = group / down % across * TL_VECTOR_COLUMNS;
    w.rows = (i32)(layout->m - w.row < TL_VECTOR_ROWS ? layout->m - w.row : TL_VECTOR_ROWS);
    w.left_bits = bits_if_packed(&w.left);
    const i32 bits = bits_if_packed(&w.right);
    for (i32 code = t; bits > 0 && bits <= 8 && code < 1 << bits; code += TL_VECTOR_GROUP)
        values[code] = tl_mx_element(format_of(w.right.encoding), (u32)code);
    tl_barrier();

    float sums[SUMS];
    TL_UNROLL
    for (i32 i = 0; i < SUMS; i++) sums[i] = 0;
    const i64 whole = layout->k / RUN * RUN;
    bool done = false;
    if (w.left_bits != 0) {
        if (bits == 4) done = add_runs(&w, 4, whole, values, sums);
        if (bits == 6) done = add_runs(&w, 6, whole, values, sums);
        if (bits == 8) done = add_runs(&w, 8, whole, values, sums);
        if (bits == 16) done = add_runs(&w, 16, whole, values, sums);
        if (bits == 32) done = add_runs(&w, 32, whole, values, sums);
    }
    TL_UNROLL
    for (i32 i = 0; i < SUMS; i++) shares[i * PITCH + t] = done ? sums[i] : 0;
    if (!done || whole < layout->k) add_elements(&w, done ? whole : 0, shares + t, PITCH);

    const float sum = join_shares(shares, helped, SUMS);
    if (t < SUMS) {
        const sink to = PRODUCT_SINK(place.c, 0);
        write_sum(layout, &to, w.row + t / TL_VECTOR_COLUMNS, w.column + t % TL_VECTOR_COLUMNS,
                  sum);
    }
    tl_finish();
}
