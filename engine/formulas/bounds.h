/* Interval arithmetic on pointwise bytecode: what an expression can give over a whole block of
 * indices. It follows only small whole numbers, which every kind computes exactly. */
#ifndef TL_FORMULAS_BOUNDS_H
#define TL_FORMULAS_BOUNDS_H

#include "bytecode.h"

#define TL_BOUNDS_LIMIT 0x1000000

/* Nothing is known if low > high. */
typedef struct tl_bounds {
    i32 low, high;
} tl_bounds;

TL_FUNCTION i64 tl_lesser(i64 a, i64 b) { return a < b ? a : b; }
TL_FUNCTION i64 tl_greater(i64 a, i64 b) { return a > b ? a : b; }

TL_FUNCTION tl_bounds tl_between(i64 low, i64 high) {
    const bool is_known = low <= high && low >= -TL_BOUNDS_LIMIT && high <= TL_BOUNDS_LIMIT;
    tl_bounds made;
    made.low = is_known ? (i32)low : 1;
    made.high = is_known ? (i32)high : 0;
    return made;
}

TL_FUNCTION tl_bounds tl_unbounded(void) { return tl_between(1, 0); }
TL_FUNCTION bool tl_is_bounded(tl_bounds x) { return x.low <= x.high; }

TL_FUNCTION tl_bounds tl_bounds_of_immediate(i32 kind, u64 bits) {
    if (kind == TL_KIND_I64) return tl_between((i64)bits, (i64)bits);
    const float x = tl_f32_of_bits((u32)bits);
    const bool is_small = x >= -TL_BOUNDS_LIMIT && x <= TL_BOUNDS_LIMIT;
    return is_small && x == (float)(i32)x ? tl_between((i32)x, (i32)x) : tl_unbounded();
}

TL_FUNCTION tl_bounds tl_bounds_of_comparison(i32 code, tl_bounds a, tl_bounds b) {
    if (!tl_is_bounded(a) || !tl_is_bounded(b)) return tl_between(0, 1);
    const i32 low = a.low - b.high, high = a.high - b.low;
    const bool is_zero = low == 0 && high == 0, may_be_zero = low <= 0 && high >= 0;
    switch (code) {
    case TL_DO_EQ: return tl_between(is_zero, may_be_zero);
    case TL_DO_NE: return tl_between(!may_be_zero, !is_zero);
    case TL_DO_LT: return tl_between(high < 0, low < 0);
    case TL_DO_LE: return tl_between(high <= 0, low <= 0);
    case TL_DO_GT: return tl_between(low > 0, high > 0);
    default: return tl_between(low >= 0, high >= 0);
    }
}

TL_FUNCTION tl_bounds tl_bounds_of_product(tl_bounds a, tl_bounds b) {
    const i64 p = (i64)a.low * b.low, q = (i64)a.low * b.high;
    const i64 r = (i64)a.high * b.low, s = (i64)a.high * b.high;
    return tl_between(tl_lesser(tl_lesser(p, q), tl_lesser(r, s)),
                      tl_greater(tl_greater(p, q), tl_greater(r, s)));
}

/* Floor division or remainder. */
TL_FUNCTION tl_bounds tl_bounds_of_division(i32 code, tl_bounds a, tl_bounds b) {
    const i32 by = b.low;
    if (by != b.high || by <= 0) return tl_unbounded();
    const i32 low = a.low / by - (a.low % by < 0), high = a.high / by - (a.high % by < 0);
    if (code == TL_DO_FLOOR_DIV) return tl_between(low, high);
    return low == high ? tl_between(a.low - low * by, a.high - low * by) : tl_between(0, by - 1);
}

TL_FUNCTION tl_bounds tl_bounds_of_arithmetic(i32 code, tl_bounds a, tl_bounds b) {
    switch (code) {
    case TL_DO_CONVERT: return a;
    case TL_DO_NEG: return tl_between(-a.high, -a.low);
    case TL_DO_ABS:
        return tl_between(tl_greater(0, tl_greater(a.low, -a.high)), tl_greater(-a.low, a.high));
    case TL_DO_ADD: return tl_between(a.low + b.low, a.high + b.high);
    case TL_DO_SUB: return tl_between(a.low - b.high, a.high - b.low);
    case TL_DO_MUL: return tl_bounds_of_product(a, b);
    case TL_DO_FLOOR_DIV:
    case TL_DO_REMAINDER: return tl_bounds_of_division(code, a, b);
    case TL_DO_MIN: return tl_between(tl_lesser(a.low, b.low), tl_lesser(a.high, b.high));
    case TL_DO_MAX: return tl_between(tl_greater(a.low, b.low), tl_greater(a.high, b.high));
    default: return tl_unbounded();
    }
}

TL_FUNCTION tl_bounds tl_bounds_of_step(TL_GLOBAL const tl_instruction *in,
                                        const tl_bounds *registers) {
    const i32 code = in->code;
    if (in->kind != TL_KIND_F32 && in->kind != TL_KIND_I64)
        return tl_is_comparison(code) ? tl_between(0, 1) : tl_unbounded();
    if (code == TL_DO_CONSTANT) return tl_bounds_of_immediate(in->kind, in->immediate);
    const tl_bounds a = registers[in->a];
    tl_bounds b = a;
    if (code >= TL_DO_ADD)
        b = in->b == TL_IMMEDIATE ? tl_bounds_of_immediate(in->kind, in->immediate)
                                  : registers[in->b];
    if (tl_is_comparison(code)) return tl_bounds_of_comparison(code, a, b);
    if (code == TL_DO_WHERE && registers[in->c].low == registers[in->c].high)
        return registers[in->c].low ? a : b;
    if (!tl_is_bounded(a) || !tl_is_bounded(b)) return tl_unbounded();
    if (code == TL_DO_WHERE) return tl_between(tl_lesser(a.low, b.low), tl_greater(a.high, b.high));
    return tl_bounds_of_arithmetic(code, a, b);
}

/* What a mask is over a block. */
enum { TL_BLOCK_HIDDEN, TL_BLOCK_MIXED, TL_BLOCK_SEEN };

/* The registers begin with the variables' bounds. TL_BLOCK_MIXED also stands for "cannot tell". */
TL_FUNCTION i32 tl_classify_block(TL_GLOBAL const tl_instruction *code, i32 count, i32 result,
                                  tl_bounds *registers) {
    for (i32 n = 0; n < count; n++) registers[code[n].to] = tl_bounds_of_step(code + n, registers);
    if (registers[result].low != registers[result].high) return TL_BLOCK_MIXED;
    return registers[result].low ? TL_BLOCK_SEEN : TL_BLOCK_HIDDEN;
}

#endif
