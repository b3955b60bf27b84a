/* The rules of types: which kind each operation computes in, and which dtype it gives. */
#include "engine/pointwise/builder.h"
#include "engine/formulas/exact.h"

#include <math.h>

_Static_assert(TL_STORED_F16 == (int)TL_F16 && TL_STORED_U64 == (int)TL_U64 &&
                   TL_STORED_E8M0 == (int)TL_F8_E8M0,
               "bytecode.h repeats tl_dtype's numbers");

static bool is_float(tl_dtype dtype) { return dtype != TL_BOOL && !tl_dtype_is_integer(dtype); }
static bool is_unsigned(tl_dtype dtype) { return dtype >= TL_U8 && dtype <= TL_U64; }

static tl_value add_node(tl_builder *builder, tl_dtype dtype, tl_term node) {
    if (builder->count == TL_EXPRESSION_MAX_STEPS) {
        tl_build_fail(builder, "split it", "it has more than %d steps", TL_EXPRESSION_MAX_STEPS);
        return (tl_value){.dtype = dtype};
    }
    builder->nodes[builder->count] = node;
    return (tl_value){dtype, .node = builder->count++};
}

static tl_value emit(tl_builder *builder, tl_dtype dtype, int code, tl_value a, int b, int c) {
    return add_node(builder, dtype, (tl_term){code, tl_kind_of(a.dtype), {a.node, b, c}, 0, -1});
}

static tl_value emit_with(tl_builder *builder, tl_dtype dtype, int code, tl_value a, int detail) {
    return add_node(builder, dtype,
                    (tl_term){code, tl_kind_of(a.dtype), {a.node}, (uint64_t)detail, -1});
}

tl_value tl_build_variable(tl_builder *builder, int index, tl_dtype dtype) {
    int node = 0;
    while (node < builder->count && builder->nodes[node].variable != index) node++;
    if (node == builder->count)
        node =
            add_node(builder, dtype, (tl_term){.kind = tl_kind_of(dtype), .variable = index}).node;
    return (tl_value){dtype, .is_narrowed = true, .node = node};
}

double tl_number_as_real(tl_value number) {
    if (number.dtype == TL_F32) return number.real;
    return number.dtype == TL_U64 ? (double)number.integer : (double)(int64_t)number.integer;
}

static tl_value constant(tl_builder *builder, tl_value number, tl_dtype dtype) {
    const int kind = tl_kind_of(dtype);
    const double real = tl_number_as_real(number);
    uint64_t bits = number.integer;
    if (kind == TL_KIND_F32) bits = tl_bits_of_f32(dtype == TL_BOOL ? real != 0 : (float)real);
    if (kind == TL_KIND_F64) memcpy(&bits, &real, sizeof bits);
    return add_node(builder, dtype, (tl_term){TL_DO_CONSTANT, kind, {0}, bits, -1});
}

tl_value tl_build_convert(tl_builder *builder, tl_value x, tl_dtype dtype) {
    if (x.is_number && x.dtype == TL_F32 && tl_dtype_is_integer(dtype))
        x = fabs(x.real) < 0x1p63 ? tl_whole_number(TL_I64, (uint64_t)(int64_t)x.real)
                                  : constant(builder, x, TL_F32);
    if (x.is_number) return constant(builder, x, dtype);
    if (x.dtype == dtype) return x;
    if (dtype == TL_BOOL)
        return emit(builder, TL_BOOL, TL_DO_NE, x,
                    constant(builder, tl_whole_number(TL_I64, 0), x.dtype).node, 0);
    if (tl_kind_of(x.dtype) == tl_kind_of(dtype) ||
        (tl_dtype_is_integer(x.dtype) && tl_dtype_is_integer(dtype)))
        return (tl_value){dtype, .node = x.node};
    return emit_with(builder, dtype, TL_DO_CONVERT, x, tl_kind_of(dtype));
}

tl_value tl_build_cast(tl_builder *builder, tl_value x, tl_dtype dtype) {
    x = tl_build_convert(builder, x, dtype);
    const bool fills_register = dtype == TL_F32 || dtype == TL_BOOL || tl_dtype_size(dtype) == 8;
    if (!x.is_narrowed && !fills_register) x = emit_with(builder, dtype, TL_DO_NARROW, x, dtype);
    x.is_narrowed = true;
    return x;
}

static tl_dtype promote_integers(tl_dtype a, tl_dtype b) {
    if (a == TL_U64 || b == TL_U64) return TL_U64;
    if (is_unsigned(a) == is_unsigned(b)) return a > b ? a : b;
    const tl_dtype with_sign = is_unsigned(a) ? b : a, without = is_unsigned(a) ? a : b;
    const tl_dtype holder = (tl_dtype)(TL_I16 + (without - TL_U8));
    return with_sign > holder ? with_sign : holder;
}

static int category(tl_dtype dtype) { return is_float(dtype) ? 2 : dtype != TL_BOOL; }

/* PyTorch has no arithmetic on 8-bit floats; here it gives f32. */
static tl_dtype widened(tl_dtype dtype) { return dtype >= TL_F8_E4M3 ? TL_F32 : dtype; }

static tl_dtype promote(tl_value x, tl_value y) {
    const tl_dtype a = widened(x.dtype), b = widened(y.dtype);
    if (a == b) return a;
    if (category(a) != category(b)) return category(a) > category(b) ? a : b;
    if (x.is_number != y.is_number) return x.is_number ? b : a;
    if (!is_float(a)) return promote_integers(a, b);
    return a == TL_F64 || b == TL_F64 ? TL_F64 : TL_F32;
}

static tl_value negate_number(tl_value x) {
    return x.dtype == TL_F32 ? tl_real_number(-x.real) : tl_whole_number(TL_I64, 0 - x.integer);
}

tl_value tl_build_unary(tl_builder *builder, int code, tl_value x) {
    if (code == TL_DO_NEG && x.is_number) return negate_number(x);
    tl_dtype dtype = widened(x.dtype);
    if (!is_float(dtype)) {
        if (code >= TL_DO_FLOOR && code <= TL_DO_TRUNC) return x;
        dtype = code > TL_DO_ABS ? TL_F32 : dtype == TL_BOOL ? TL_I64 : dtype;
    }
    return emit(builder, dtype, code, tl_build_convert(builder, x, dtype), 0, 0);
}

tl_value tl_build_invert(tl_builder *builder, tl_value x) {
    return tl_build_binary(builder, TL_DO_XOR, x,
                           x.dtype == TL_BOOL ? tl_whole_number(TL_BOOL, 1)
                                              : tl_whole_number(TL_I64, UINT64_MAX));
}

tl_value tl_build_divide(tl_builder *builder, tl_value a, tl_value b) {
    if (a.is_number && b.is_number)
        return tl_real_number(tl_number_as_real(a) / tl_number_as_real(b));
    if (!is_float(promote(a, b))) a = tl_build_convert(builder, a, TL_F32);
    return tl_build_binary(builder, TL_DO_DIV, a, b);
}

/* Arithmetic between numbers is done at once, and in double so that it serves f64 too. */
static bool fold(int code, tl_value a, tl_value b, tl_value *result) {
    const tl_dtype dtype = promote(a, b);
    if (!a.is_number || !b.is_number || dtype == TL_BOOL || tl_is_comparison(code)) return false;
    const double x = tl_number_as_real(a), y = tl_number_as_real(b);
    if (!is_float(dtype) && (code != TL_DO_POW || y >= 0)) {
        *result =
            tl_whole_number(dtype, tl_integer_apply(code, dtype != TL_U64, a.integer, b.integer));
        return true;
    }
    switch (code) {
    case TL_DO_ADD: *result = tl_real_number(x + y); return true;
    case TL_DO_SUB: *result = tl_real_number(x - y); return true;
    case TL_DO_MUL: *result = tl_real_number(x * y); return true;
    case TL_DO_POW: *result = tl_real_number(pow(x, y)); return true;
    default: return false;
    }
}

/* The powers that PyTorch too computes without pow. */
static bool simple_power(tl_builder *builder, tl_value *x, double exponent) {
    if (exponent == 2 || exponent == 3) {
        const tl_value square = emit(builder, x->dtype, TL_DO_MUL, *x, x->node, 0);
        *x = exponent == 2 ? square : emit(builder, x->dtype, TL_DO_MUL, square, x->node, 0);
        return true;
    }
    if (exponent != 0.5) return false;
    *x = emit(builder, x->dtype, TL_DO_SQRT, *x, 0, 0);
    return true;
}

/* Bools are 0 or 1 in f32, so their logic is arithmetic. */
static int on_bools(int code) {
    return code == TL_DO_AND   ? TL_DO_MUL
           : code == TL_DO_OR  ? TL_DO_MAX
           : code == TL_DO_XOR ? TL_DO_NE
                               : code;
}

tl_value tl_build_binary(tl_builder *builder, int code, tl_value a, tl_value b) {
    tl_value folded;
    if (fold(code, a, b, &folded)) return folded;
    tl_dtype dtype = promote(a, b);
    if (is_float(dtype) && code >= TL_DO_AND && code <= TL_DO_SHIFT_RIGHT)
        tl_build_fail(builder, "put comparisons in brackets, or cast with i64()",
                      "bit operations take integers and bools, not %s", tl_dtype_name(dtype));
    if (dtype == TL_BOOL &&
        (code < TL_DO_MIN || code == TL_DO_SHIFT_LEFT || code == TL_DO_SHIFT_RIGHT))
        dtype = TL_I64;
    if (dtype == TL_BOOL) code = on_bools(code);
    if (a.is_number && (code == TL_DO_ADD || code == TL_DO_MUL)) { /* Only b can be immediate. */
        const tl_value number = a;
        a = b;
        b = number;
    }
    a = tl_build_convert(builder, a, dtype);
    if (code == TL_DO_POW && b.is_number && simple_power(builder, &a, tl_number_as_real(b)))
        return a;
    b = tl_build_convert(builder, b, dtype);
    return emit(builder, tl_is_comparison(code) ? TL_BOOL : dtype, code, a, b.node, 0);
}

tl_value tl_build_where(tl_builder *builder, tl_value condition, tl_value yes, tl_value no) {
    const tl_dtype dtype = promote(yes, no);
    condition = tl_build_convert(builder, condition, TL_BOOL);
    yes = tl_build_convert(builder, yes, dtype);
    no = tl_build_convert(builder, no, dtype);
    return emit(builder, dtype, TL_DO_WHERE, yes, no.node, condition.node);
}
