#include "engine/solvers/evaluate.h"
#include "engine/base/element.h"

tl_exact tl_exact_load(tl_dtype dtype, const void *at) {
    if (dtype == TL_I64 || dtype == TL_U64) return (tl_exact){.integer = *(const uint64_t *)at};
    const double x = tl_element_read(dtype, at);
    return tl_dtype_is_integer(dtype) ? (tl_exact){.integer = (uint64_t)(int64_t)x}
                                      : (tl_exact){.real = x};
}

/* As PyTorch casts: e4m3 saturates, e5m2 has infinity, and the others overflow to NaN. */
static int float8_code(tl_dtype dtype, double x) {
    if (dtype == TL_F8_E5M2) return tl_ieee_code(x, 8, 2);
    if (dtype == TL_F8_E8M0) {
        if (!isfinite(x)) return 0xFF;
        return fabs(x) <= 0x1p-127 ? 0 : fabs(x) < 0x1p-126 ? 1 : ilogb(fabs(x) / 0.75) + 127;
    }
    const int sign = signbit(x) ? 0x80 : 0, fraction_bits = dtype == TL_F8_E5M2FNUZ ? 2 : 3;
    const int bias = dtype == TL_F8_E4M3 ? 7 : dtype == TL_F8_E4M3FNUZ ? 8 : 16;
    const int64_t code = isfinite(x) ? tl_small_float_code(fabs(x), fraction_bits, bias) : 0x80;
    if (dtype == TL_F8_E4M3) return sign | (isnan(x) ? 0x7F : code > 0x7E ? 0x7E : (int)code);
    return code > 0x7F ? 0x80 : code ? sign | (int)code : 0;
}

void tl_exact_store(tl_dtype dtype, void *at, tl_exact x) {
    if (tl_dtype_is_floating(dtype))
        tl_element_write(dtype, at, x.real);
    else if (!tl_dtype_is_integer(dtype))
        *(uint8_t *)at = (uint8_t)(dtype == TL_BOOL ? x.real != 0 : float8_code(dtype, x.real));
    else if (tl_dtype_size(dtype) == 1)
        *(uint8_t *)at = (uint8_t)x.integer;
    else if (tl_dtype_size(dtype) == 2)
        *(uint16_t *)at = (uint16_t)x.integer;
    else if (tl_dtype_size(dtype) == 4)
        *(uint32_t *)at = (uint32_t)x.integer;
    else
        *(uint64_t *)at = x.integer;
}

static double rounded(int kind, long double x) {
    return kind == TL_KIND_F32 ? (float)x : (double)x;
}

/* Holds every value of every kind exactly. */
static long double value_of(int kind, tl_exact x) {
    if (kind == TL_KIND_I64) return (int64_t)x.integer;
    return kind == TL_KIND_U64 ? (long double)x.integer : x.real;
}

static tl_exact convert(long double x, int kind) {
    if (kind < TL_KIND_I64) return (tl_exact){.real = rounded(kind, x)};
    if (isnan(x)) return (tl_exact){0};
    if (kind == TL_KIND_U64 && x > 0) return (tl_exact){.integer = (uint64_t)fminl(x, UINT64_MAX)};
    return (tl_exact){.integer = (uint64_t)(int64_t)fmaxl(fminl(x, INT64_MAX), INT64_MIN)};
}

static double remainder_like_divisor(double a, double b) {
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Python's and PyTorch's definition, whose steps are rounded. */
static double floor_divide(int kind, double a, double b) {
    if (b == 0) return a / b;
    const double rest = fmod(a, b);
    double quotient = rounded(kind, rounded(kind, a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0)) quotient = rounded(kind, quotient - 1);
    if (quotient == 0) return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

/* A double has twice the digits of an f32, and is far quicker than a long double. */
#define PRECISELY(function, x) (kind == TL_KIND_F32 ? function((double)(x)) : function##l(x))

/* IEEE's own operations stay in double, where they are already correctly rounded. */
static long double on_floats(int code, int kind, double a, double b) {
    switch (code) {
    case TL_DO_NEG: return -a;
    case TL_DO_ABS: return fabs(a);
    case TL_DO_SQRT: return sqrt(a);
    case TL_DO_FLOOR: return floor(a);
    case TL_DO_CEIL: return ceil(a);
    case TL_DO_ROUND: return nearbyint(a);
    case TL_DO_TRUNC: return trunc(a);
    case TL_DO_EXP: return PRECISELY(exp, a);
    case TL_DO_EXPM1: return PRECISELY(expm1, a);
    case TL_DO_LOG: return PRECISELY(log, a);
    case TL_DO_LOG1P: return PRECISELY(log1p, a);
    case TL_DO_SIN: return PRECISELY(sin, a);
    case TL_DO_COS: return PRECISELY(cos, a);
    case TL_DO_TANH: return PRECISELY(tanh, a);
    case TL_DO_SIGMOID: return 1 / (1 + PRECISELY(exp, -a));
    case TL_DO_ERF: return PRECISELY(erf, a);
    case TL_DO_GELU: return a * PRECISELY(erfc, -a / sqrtl(2)) / 2;
    case TL_DO_ADD: return a + b;
    case TL_DO_SUB: return a - b;
    case TL_DO_MUL: return a * b;
    case TL_DO_DIV: return a / b;
    case TL_DO_FLOOR_DIV: return floor_divide(kind, a, b);
    case TL_DO_FMOD: return fmod(a, b);
    case TL_DO_REMAINDER: return remainder_like_divisor(a, b);
    case TL_DO_POW: return powl(a, b);
    case TL_DO_MIN: return a < b || isnan(a) ? a : b;
    default: return a > b || isnan(a) ? a : b;
    }
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    if (exponent == 0) return 1;
    return power(base * base, exponent / 2) * (exponent % 2 ? base : 1);
}

static uint64_t on_integers(int code, int kind, uint64_t x, uint64_t y) {
    __extension__ typedef __int128 wide;
    const wide a = kind == TL_KIND_I64 ? (wide)(int64_t)x : (wide)x;
    const wide b = kind == TL_KIND_I64 ? (wide)(int64_t)y : (wide)y;
    const wide quotient = b ? a / b : 0, rest = b ? a % b : 0;
    const bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    switch (code) {
    case TL_DO_NEG: return 0 - x;
    case TL_DO_ABS: return a < 0 ? 0 - x : x;
    case TL_DO_ADD: return x + y;
    case TL_DO_SUB: return x - y;
    case TL_DO_MUL: return x * y;
    case TL_DO_DIV: return (uint64_t)quotient;
    case TL_DO_FLOOR_DIV: return (uint64_t)(quotient - rounded_up);
    case TL_DO_FMOD: return (uint64_t)rest;
    case TL_DO_REMAINDER: return (uint64_t)(rounded_up ? rest + b : rest);
    case TL_DO_POW: return b >= 0 || a == 1 || a == -1 ? power(x, y) : 0;
    case TL_DO_MIN: return a < b ? x : y;
    case TL_DO_MAX: return a > b ? x : y;
    case TL_DO_AND: return x & y;
    case TL_DO_OR: return x | y;
    case TL_DO_XOR: return x ^ y;
    case TL_DO_SHIFT_LEFT: return y < 64 ? x << y : 0;
    default: return (uint64_t)(a >> (y < 64 ? y : 64));
    }
}

static bool compare(int code, long double a, long double b) {
    switch (code) {
    case TL_DO_EQ: return a == b;
    case TL_DO_NE: return a != b;
    case TL_DO_LT: return a < b;
    case TL_DO_LE: return a <= b;
    case TL_DO_GT: return a > b;
    default: return a >= b;
    }
}

static tl_exact immediate_of(const tl_instruction *in) {
    tl_exact x = {tl_f32_of_bits((uint32_t)in->immediate), in->immediate};
    if (in->kind == TL_KIND_F64) memcpy(&x.real, &in->immediate, sizeof x.real);
    return x;
}

static tl_exact execute(const tl_instruction *in, const tl_exact *registers) {
    const tl_exact a = registers[in->a];
    const tl_exact b = in->b == TL_IMMEDIATE ? immediate_of(in) : registers[in->b];
    union {
        uint8_t byte;
        uint16_t half;
        uint32_t word;
        uint64_t whole;
    } narrow = {.whole = 0};
    switch (in->code) {
    case TL_DO_CONSTANT: return immediate_of(in);
    case TL_DO_CONVERT: return convert(value_of(in->kind, a), (int)in->immediate);
    case TL_DO_WHERE: return registers[in->c].real != 0 ? a : b;
    case TL_DO_NARROW:
        tl_exact_store((tl_dtype)in->immediate, &narrow, a);
        return tl_exact_load((tl_dtype)in->immediate, &narrow);
    default: break;
    }
    if (tl_is_comparison(in->code))
        return (tl_exact){.real = compare(in->code, value_of(in->kind, a), value_of(in->kind, b))};
    if (in->kind >= TL_KIND_I64)
        return (tl_exact){.integer = on_integers(in->code, in->kind, a.integer, b.integer)};
    return (tl_exact){.real = rounded(in->kind, on_floats(in->code, in->kind, a.real, b.real))};
}

void tl_reference_evaluate(const tl_expression *expression, tl_exact registers[TL_REGISTERS]) {
    for (const tl_instruction *in = expression->code; in < expression->code + expression->count;
         in++)
        registers[in->to] = execute(in, registers);
}
