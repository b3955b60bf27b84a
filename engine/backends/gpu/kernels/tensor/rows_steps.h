/* Part of rows.cl and rows_quads.cl: what one thread does between barriers. */
#include "../../../../formulas/row_jobs.h"
#include "evaluate.h"
#include "tensor_tables.h"

#define ROWS_PARAMETERS                                                                            \
    TL_PREDICATE, TL_GLOBAL const tl_rows_table *table, TL_GLOBAL const u8 *x, TL_GLOBAL u8 *y,    \
        TL_GLOBAL const u8 *weight, TL_GLOBAL const u8 *bias, TL_GLOBAL u8 *mean,                  \
        TL_GLOBAL u8 *rstd, TL_GLOBAL partial *partials, i32 joins_parts, i64 first_group

typedef enum folding { SUM, PRODUCT, GREATEST, LEAST, NONZERO, DEVIATIONS, POWERS } folding;

/* Floats use `number`, and integers `whole`. For DEVIATIONS, `whole` holds the bits of a sum of
 * squares. `place` is that of an extreme, or -1 before the first element. */
typedef struct partial {
    u64 whole;
    i64 place;
    real number;
} partial;

/* A thread's elements are first, first + step, ... below end. */
typedef struct share {
    TL_GLOBAL const tl_rows_table *table;
    TL_GLOBAL const u8 *x;
    i64 row, x_at, first, step, end;
    i32 job, stored;
    bool is_float;
} share;

TL_FUNCTION folding first_folding(i32 job) {
    if (job == TL_JOB_PROD) return PRODUCT;
    if (job == TL_JOB_MIN || job == TL_JOB_ARGMIN) return LEAST;
    if (job == TL_JOB_ANY || job == TL_JOB_ALL) return NONZERO;
    if (job == TL_JOB_RMS_NORM) return DEVIATIONS;
    return job == TL_JOB_MAX || job == TL_JOB_ARGMAX || job == TL_JOB_SOFTMAX ||
                   job == TL_JOB_LOG_SOFTMAX
               ? GREATEST
               : SUM;
}

/* The same as the first, for a job of one pass. */
TL_FUNCTION folding second_folding(i32 job) {
    if (job == TL_JOB_SOFTMAX || job == TL_JOB_LOG_SOFTMAX) return POWERS;
    return job == TL_JOB_VAR || job == TL_JOB_STD || job == TL_JOB_LAYER_NORM ? DEVIATIONS
                                                                              : first_folding(job);
}

TL_FUNCTION partial nothing(folding how) {
    partial p;
    p.whole = how == PRODUCT;
    p.place = -1;
    p.number = (real)(how == PRODUCT);
    return p;
}

TL_FUNCTION bool comes_before(const share *s, folding how, const partial *a, const partial *b) {
    if (a->place < 0 || b->place < 0) return b->place < 0;
    const bool a_is_nan = a->number != a->number, b_is_nan = b->number != b->number;
    if (a_is_nan != b_is_nan) return a_is_nan;
    if (a_is_nan || (s->is_float ? a->number == b->number : a->whole == b->whole))
        return a->place < b->place;
    const bool is_greater = s->is_float ? a->number > b->number
                                        : tl_integer_apply(TL_DO_GT, s->stored != TL_STORED_U64,
                                                           a->whole, b->whole) != 0;
    return is_greater == (how == GREATEST);
}

TL_ROUTINE void join(const share *s, folding how, partial *total, const partial *more) {
    if (how == GREATEST || how == LEAST) {
        if (comes_before(s, how, more, total)) *total = *more;
    } else if (how == PRODUCT) {
        total->number *= more->number;
        total->whole *= more->whole;
    } else {
        total->number += more->number;
        total->whole =
            how == DEVIATIONS
                ? tl_value_of_real(tl_real_of_value(total->whole) + tl_real_of_value(more->whole))
                : total->whole + more->whole;
    }
}

TL_FUNCTION u64 x_value(const share *s, i64 i) {
    const i64 at = s->x_at + tl_table_offset(&s->table->within, TL_ROW_X, i);
    if (s->stored == TL_STORED_F32) return ((TL_GLOBAL const u32 *)s->x)[at];
    return s->stored == TL_STORED_BOOL ? s->x[at] != 0 : tl_load_value(s->stored, s->x, at);
}

/* Four loads are in flight before the first is used. */
TL_ROUTINE void fold(const share *s, folding how, real centre, partial *total) {
    for (i64 first = s->first; first < s->end; first += 4 * s->step) {
        u64 values[4];
        TL_UNROLL
        for (i32 k = 0; k < 4; k++)
            values[k] = first + k * s->step < s->end ? x_value(s, first + k * s->step) : 0;
        TL_UNROLL
        for (i32 k = 0; k < 4; k++) {
            partial p;
            p.place = first + k * s->step;
            p.whole = values[k];
            p.number = s->is_float ? tl_real_of_value(values[k]) - centre : 0;
            if (how == NONZERO) p.whole = s->is_float ? p.number != 0 : p.whole != 0;
            if (how == DEVIATIONS) p.whole = tl_value_of_real(p.number * p.number);
            if (how == POWERS) p.number = tl_real_exp(p.number);
            if (p.place < s->end) join(s, how, total, &p);
        }
    }
}

TL_FUNCTION i64 start_of(const share *s, i32 operand) {
    return s->table->operands[operand].first + tl_table_offset(&s->table->across, operand, s->row);
}

TL_FUNCTION void put(const share *s, i32 operand, TL_GLOBAL u8 *buffer, i64 at, u64 value) {
    tl_store_value((i32)s->table->operands[operand].stored, buffer, at, value);
}

TL_FUNCTION real affine_factor(const share *s, i32 operand, TL_GLOBAL const u8 *buffer, i64 i) {
    TL_GLOBAL const tl_table_operand *o = &s->table->operands[operand];
    return tl_real_of_value(tl_load_value(
        (i32)o->stored, buffer, o->first + tl_table_offset(&s->table->within, operand, i)));
}

/* What the first estimate of the mean was short by. */
TL_FUNCTION real rest_of_mean(const share *s, const partial *deviations) {
    const real rest = deviations->number / (real)s->table->within.count;
    return s->job != TL_JOB_RMS_NORM && rest == rest ? rest : 0;
}

TL_FUNCTION real variance_of(const share *s, const partial *deviations) {
    const real rest = rest_of_mean(s, deviations);
    const real squares =
        tl_real_of_value(deviations->whole) - rest * rest * (real)s->table->within.count;
    return (squares < 0 ? 0 : squares) / tl_real_of_value(s->table->divisor);
}

TL_FUNCTION real centre_from(const share *s, const partial *first_pass) {
    if (second_folding(s->job) == DEVIATIONS)
        return first_pass->number / (real)s->table->within.count;
    return s->table->is_safe && first_pass->number == -(real)INFINITY ? 0 : first_pass->number;
}

/* What is taken from an element after the centre, and what it is then multiplied by. */
typedef struct scaling {
    real rest, scale;
} scaling;

TL_FUNCTION scaling scaling_from(const share *s, const partial *second_pass) {
    scaling by = {0, 1};
    if (s->job >= TL_JOB_LAYER_NORM) {
        by.rest = rest_of_mean(s, second_pass);
        by.scale = 1 / tl_sqrt(variance_of(s, second_pass) + tl_real_of_value(s->table->eps));
    } else if (second_pass->number != 0) { /* Zero only for a masked row that is safe. */
        if (s->job == TL_JOB_SOFTMAX)
            by.scale = 1 / second_pass->number;
        else
            by.rest = tl_real_log(second_pass->number);
    }
    return by;
}

TL_FUNCTION void write_stats(const share *s, real centre, scaling by, TL_GLOBAL u8 *mean,
                             TL_GLOBAL u8 *rstd) {
    if (s->table->operands[TL_ROW_MEAN].buffer < 0) return;
    put(s, TL_ROW_MEAN, mean, start_of(s, TL_ROW_MEAN), tl_value_of_real(centre + by.rest));
    put(s, TL_ROW_RSTD, rstd, start_of(s, TL_ROW_RSTD), tl_value_of_real(by.scale));
}

TL_ROUTINE u64 reduced(const share *s, const partial *total) {
    switch (s->job) {
    case TL_JOB_MEAN: return tl_value_of_real(total->number / tl_real_of_value(s->table->divisor));
    case TL_JOB_ARGMAX:
    case TL_JOB_ARGMIN: return (u64)total->place;
    case TL_JOB_ANY: return total->whole > 0;
    case TL_JOB_ALL: return total->whole == (u64)s->table->within.count;
    case TL_JOB_VAR: return tl_value_of_real(variance_of(s, total));
    case TL_JOB_STD: return tl_value_of_real(tl_sqrt(variance_of(s, total)));
    default: return s->is_float ? tl_value_of_real(total->number) : total->whole;
    }
}

/* `total` starts as that of the elements before the thread's. */
TL_ROUTINE void write_sums(const share *s, partial *total, TL_GLOBAL u8 *y) {
    const i64 y_at = start_of(s, TL_ROW_Y);
    for (i64 i = s->first; i < s->end; i++) {
        const u64 value = x_value(s, i);
        total->whole = s->is_float ? tl_value_of_real(total->number += tl_real_of_value(value))
                                   : total->whole + value;
        put(s, TL_ROW_Y, y, y_at + tl_table_offset(&s->table->within, TL_ROW_Y, i), total->whole);
    }
}

/* y = f(x - centre - rest) * scale * weight + bias, where f is exp for softmax. */
TL_ROUTINE void write_scaled(const share *s, real centre, real rest, real scale, TL_GLOBAL u8 *y,
                             TL_GLOBAL const u8 *weight, TL_GLOBAL const u8 *bias) {
    const i64 y_at = start_of(s, TL_ROW_Y);
    for (i64 i = s->first; i < s->end; i += s->step) {
        real v = tl_real_of_value(x_value(s, i)) - centre - rest;
        v = (s->job == TL_JOB_SOFTMAX ? tl_real_exp(v) : v) * scale;
        if (s->table->operands[TL_ROW_WEIGHT].buffer >= 0)
            v *= affine_factor(s, TL_ROW_WEIGHT, weight, i);
        if (s->table->operands[TL_ROW_BIAS].buffer >= 0)
            v += affine_factor(s, TL_ROW_BIAS, bias, i);
        put(s, TL_ROW_Y, y, y_at + tl_table_offset(&s->table->within, TL_ROW_Y, i),
            tl_value_of_real(v));
    }
}
