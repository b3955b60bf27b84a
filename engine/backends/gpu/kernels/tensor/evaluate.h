/* Pointwise bytecode for any kernel, with the elementary functions as tl_math_f32_exp and so on.
 * Upload an expression's `code`, put each variable's value in its register, call tl_evaluate and
 * take the result from its register. A value is 64 bits, of which an f32 or a bool takes the low
 * half. Only a unit with TL_REAL_BITS=64 can run an expression that `uses_f64`. */
#ifndef TL_EVALUATE_H
#define TL_EVALUATE_H

#include "values.h"

#define MATH_FUNCTION TL_FUNCTION
#define MATH_FUSED 1
#define MATH_SPLAT(x) (x)
#define MATH_LANE(x, i) (x)
#define MATH_PICK(condition, yes, no) ((condition) ? (yes) : (no))
#define MATH_ANY(condition) (condition)
#define MATH_BITS_OF(x) MATH(bits)(x)
#define MATH_OF_BITS(bits) MATH(of_bits)(bits)

#define tl_math_f32_fma tl_fma_f32
#define tl_math_f32_sqrt tl_sqrt_f32
#define tl_math_f32_bits tl_bits_of_f32
#define tl_math_f32_of_bits tl_f32_of_bits
#define MATH_BITS 32
#define MATH(name) tl_math_f32_##name
#define MATH_REAL float
#define MATH_WORD u32
#define MATH_LANE_REAL float
#define MATH_LANES 1
#include "../../../../formulas/elementary.h"

#if TL_REAL_BITS == 64
#define tl_math_f64_fma tl_fma_f64
#define tl_math_f64_sqrt tl_sqrt_f64
#define tl_math_f64_bits tl_value_of_real
#define tl_math_f64_of_bits tl_real_of_value
#define MATH_BITS 64
#define MATH(name) tl_math_f64_##name
#define MATH_REAL double
#define MATH_WORD u64
#define MATH_LANE_REAL double
#define MATH_LANES 1
#include "../../../../formulas/elementary.h"
#define tl_real_exp tl_math_f64_exp
#define tl_real_log tl_math_f64_log
#else
#define tl_real_exp tl_math_f32_exp
#define tl_real_log tl_math_f32_log
#endif

TL_FUNCTION u64 tl_convert_value(i32 to, i32 kind, u64 a) {
    if (kind >= TL_KIND_I64 && to == TL_KIND_F32)
        return tl_bits_of_f32(kind == TL_KIND_I64 ? (float)(i64)a : (float)a);
    if (kind >= TL_KIND_I64) return tl_value_of_real(kind == TL_KIND_I64 ? (real)(i64)a : (real)a);
    const real x = kind == TL_KIND_F32 ? (real)tl_f32_of_bits((u32)a) : tl_real_of_value(a);
    if (to == TL_KIND_F32) return tl_bits_of_f32((float)x);
    return to == TL_KIND_F64 ? tl_value_of_real(x) : TL_INTEGER_OF_FLOAT(x, to == TL_KIND_I64);
}

/* One instruction, given its operands' values. */
TL_ROUTINE u64 tl_execute(i32 code, i32 kind, u64 immediate, u64 a, u64 b, u64 c) {
    if (code == TL_DO_CONSTANT) return immediate;
    if (code == TL_DO_WHERE) return (u32)c ? a : b;
    if (code == TL_DO_CONVERT) return tl_convert_value((i32)immediate, kind, a);
    if (kind == TL_KIND_F32) {
        const float x = tl_f32_of_bits((u32)a);
        return tl_bits_of_f32(code == TL_DO_NARROW
                                  ? tl_f32_narrow((i32)immediate, x)
                                  : tl_math_f32_apply(code, x, tl_f32_of_bits((u32)b)));
    }
#if TL_REAL_BITS == 64
    if (kind == TL_KIND_F64) {
        const double y = tl_math_f64_apply(code, tl_real_of_value(a), tl_real_of_value(b));
        return tl_is_comparison(code) ? tl_bits_of_f32((float)y) : tl_value_of_real(y);
    }
#endif
    if (code == TL_DO_NARROW) return tl_integer_narrow((i32)immediate, a);
    const u64 n = tl_integer_apply(code, kind == TL_KIND_I64, a, b);
    return tl_is_comparison(code) ? tl_bits_of_f32(n ? 1.0f : 0.0f) : n;
}

#ifndef TL_REGISTER_SPACE
#define TL_REGISTER_SPACE /* A kernel may make it TL_LOCAL. */
#endif

/* Runs `count` instructions on a thread's `items` elements: registers[r * items + item], for
 * each r that they name. Each instruction is decoded once for all of them. */
TL_FUNCTION void tl_evaluate(TL_GLOBAL const tl_instruction *code, i32 count,
                             TL_REGISTER_SPACE u64 *registers, i32 items) {
    TL_ROLLED
    for (i32 n = 0; n < count; n++) {
        const i32 what = code[n].code, kind = code[n].kind, operands = tl_operands_of(what);
        const i32 to = code[n].to * items, a = code[n].a * items, b = code[n].b * items;
        const bool reads_b = operands > 1 && code[n].b != TL_IMMEDIATE;
        const u64 immediate = code[n].immediate;
        TL_ROLLED
        for (i32 i = 0; i < items; i++)
            registers[to + i] = tl_execute(what, kind, immediate, operands ? registers[a + i] : 0,
                                           reads_b ? registers[b + i] : immediate,
                                           operands > 2 ? registers[code[n].c * items + i] : 0);
    }
}

#endif
