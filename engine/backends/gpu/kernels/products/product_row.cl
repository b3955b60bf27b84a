/* One row through MXFP4 weights, as when a model decodes a token. A group takes COLUMNS
 * columns of b, and a thread half a block of each at a time. It looks the codes up in a table that
 * its subgroup holds, and applies the scale once, to the sum of their products. */
#include "../common/dialect.h"

#include "../common/quads.h"
#include "product_operands.h"

#define GROUP TL_VECTOR_GROUP
#define COLUMNS TL_ROW_COLUMNS
#define RUN 16
#define SUBGROUP 32
#define HELPERS (GROUP / COLUMNS) /* Threads that add up one sum. */
#define PITCH (GROUP + HELPERS)

/* Between these scales, every weight is zero or a normal number. */
#define LEAST_SCALE 17
#define MOST_SCALE 252

typedef struct TL_ALIGNED(8) run_of_codes {
    u32 words[2];
} run_of_codes;

/* The table holds twice the elements. Those are whole numbers, so that their products with a
 * subnormal x lose nothing before they are scaled. */
TL_FUNCTION float doubled_element(i32 code) { return 2 * tl_mx_finite_float(TL_MXFP4, (u32)code); }

TL_FUNCTION i32 stored_as(i32 encoding) {
    if (encoding == TL_AS_REAL) return TL_STORED_F32;
    return encoding == TL_AS_BF16 ? TL_STORED_BF16 : TL_STORED_F16;
}

TL_FUNCTION float sum_of_run(run_of_codes codes, const tl_f32_quad *x, float own_entry,
                             TL_LOCAL const float *table) {
    float sum = 0;
    TL_UNROLL
    for (i32 i = 0; i < RUN; i++) {
        const float weight = tl_look_up_16(own_entry, table, codes.words[i / 8] >> i % 8 * 4);
        sum = tl_fma(x[i / 4].at[i % 4], weight, sum);
    }
    return sum;
}

/* Gives this thread's sums. False if they cannot be trusted, since a scale is extreme or something
 * may have overflowed. A subgroup stays together, so its lanes past the end repeat the last run. */
TL_FUNCTION bool add_runs(const side *left, const side *right, i64 column, float own_entry,
                          TL_LOCAL const float *table, float *sums) {
    const i32 runs = (i32)(left->end >> 4), lane = tl_thread() & (SUBGROUP - 1);
    const i32 stored = stored_as(left->encoding);
    TL_GLOBAL const tl_product_lines *scales = &right->layout->scales;
    TL_GLOBAL const u8 *first_scale =
        right->scales + right->layout->scales_at + column * scales->line;
    u32 furthest = 0;
    TL_ROLLED
    for (i32 first = tl_thread() - lane; first < runs; first += GROUP) {
        const bool exists = first + lane < runs;
        const i32 run = exists ? first + lane : runs - 1;
        TL_GLOBAL const u8 *code_at = right->first + column * right->line + run * (i64)(RUN / 2);
        TL_GLOBAL const u8 *scale_at = first_scale + (run >> 1) * scales->step;
        run_of_codes codes[COLUMNS];
        u32 scale[COLUMNS];
        TL_UNROLL
        for (i32 j = 0; j < COLUMNS; j++, code_at += right->line, scale_at += scales->line) {
            codes[j] = *(TL_GLOBAL const run_of_codes *)code_at;
            scale[j] = *scale_at;
        }
        tl_f32_quad x[RUN / 4];
        tl_load_quads(stored, left->first, run * (i64)(RUN / 4), 1, RUN / 4, exists ? RUN / 4 : 0,
                      x);
        TL_UNROLL
        for (i32 j = 0; j < COLUMNS; j++) {
            const u32 above_least = scale[j] - LEAST_SCALE;
            furthest = above_least > furthest ? above_least : furthest;
            const float half_scale = tl_f32_of_bits((scale[j] - 1) << 23);
            sums[j] = tl_fma(sum_of_run(codes[j], x, own_entry, table), half_scale, sums[j]);
        }
    }
    float zero_if_finite = 0;
    TL_UNROLL
    for (i32 j = 0; j < COLUMNS; j++) zero_if_finite = tl_fma(sums[j], 0.0f, zero_if_finite);
    return furthest <= MOST_SCALE - LEAST_SCALE && zero_if_finite == 0;
}

/* This thread's sum for one column, with each weight scaled by itself. */
TL_ROUTINE float add_elements(const side *left, const side *right, i64 column, i32 thread) {
    float sum = 0;
    for (i64 first = thread * RUN; first < left->end; first += GROUP * RUN) {
        TL_ROLLED
        for (i32 i = 0; i < RUN; i++)
            sum = tl_fma(read_element(left, false, 0, first + i),
                         read_element(right, true, column, first + i), sum);
    }
    return sum;
}

/* The last group moves back so that all its columns exist, and writes only those that are new. */
TL_RESIDENT_KERNEL(GROUP, 5) TL_UNIT(PRODUCT_PARAMETERS) {
    TL_SHARED float table[16], shares[COLUMNS * PITCH], helped[GROUP];
    if (TL_SKIPPED) return;
    const i32 t = tl_thread();
    const i64 first_new = (first_group + tl_group()) * COLUMNS;
    const i64 column = first_new + COLUMNS <= layout->n ? first_new : layout->n - COLUMNS;
    const side left = side_of(layout, false, a + a_at, scales, layout->k);
    const side right = side_of(layout, true, b + b_at, scales, layout->k);
    const float own_entry = doubled_element(t & 15);
    if (t < 16) table[t] = own_entry;
    tl_local_barrier();

    float sums[COLUMNS];
    TL_UNROLL
    for (i32 j = 0; j < COLUMNS; j++) sums[j] = 0;
    const bool is_trusted = add_runs(&left, &right, column, own_entry, table, sums);
    TL_UNROLL
    for (i32 j = 0; j < COLUMNS; j++) shares[j * PITCH + t] = sums[j];
    TL_ROLLED
    for (i32 j = 0; !is_trusted && j < COLUMNS; j++)
        shares[j * PITCH + t] = add_elements(&left, &right, column + j, t);

    const float sum = join_shares(shares, helped, COLUMNS);
    if (t < COLUMNS && column + t >= first_new) {
        const sink to = PRODUCT_SINK(0, 0);
        write_sum(layout, &to, 0, column + t, sum);
    }
    tl_finish();
}
