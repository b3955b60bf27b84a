/* Arithmetic on floats. The plain forms in f32 and f64 use the host's own. All others go through
 * doubles, an element at a time. */
#include "engine/backends/gpu/testing/ptx/formats.h"
#include <math.h>

static inline float f32(u64 bits) { return tl_f32_of_bits((u32)bits); }
static inline u64 f32_result(float x) { return isnan(x) ? INT32_MAX : tl_bits_of_f32(x); }

static inline u64 compare(double x, double y) {
    return (u64)(x < y) * PTX_LESS | (u64)(x == y) * PTX_EQUAL | (u64)(x > y) * PTX_GREATER |
           (u64)isunordered(x, y) * PTX_UNORDERED;
}

/* The sign of each element. */
static inline u64 signs(ptx_type type) {
    const u64 first = type.mask / 2 + 1;
    return type.elements == 2 ? first << type.bits | first : first;
}

/* A NaN loses to a number, and -0 is less than 0. */
static inline double greater_of(double x, double y) {
    if (x == y) return ptx_f64(ptx_bits_of_f64(x) & ptx_bits_of_f64(y));
    return x > y || isnan(y) ? x : y;
}

static inline double lesser_of(double x, double y) { return -greater_of(-x, -y); }

PTX_LANEWISE(add_f32, f32_result(f32(a) + f32(b)))
PTX_LANEWISE(subtract_f32, f32_result(f32(a) - f32(b)))
PTX_LANEWISE(multiply_f32, f32_result(f32(a) * f32(b)))
PTX_LANEWISE(fuse_f32, f32_result(fmaf(f32(a), f32(b), f32(c))))
PTX_LANEWISE(divide_f32, f32_result(f32(a) / f32(b)))
PTX_LANEWISE(invert_f32, f32_result(1 / f32(a)))
PTX_LANEWISE(root_f32, f32_result(sqrtf(f32(a))))
PTX_LANEWISE(maximum_f32, f32_result((float)greater_of(f32(a), f32(b))))
PTX_LANEWISE(compare_f32, (compare(f32(a), f32(b)) & m.comparison) != 0)

PTX_LANEWISE(add_f64, ptx_bits_of_f64(ptx_f64(a) + ptx_f64(b)))
PTX_LANEWISE(subtract_f64, ptx_bits_of_f64(ptx_f64(a) - ptx_f64(b)))
PTX_LANEWISE(multiply_f64, ptx_bits_of_f64(ptx_f64(a) * ptx_f64(b)))
PTX_LANEWISE(fuse_f64, ptx_bits_of_f64(fma(ptx_f64(a), ptx_f64(b), ptx_f64(c))))
PTX_LANEWISE(divide_f64, ptx_bits_of_f64(ptx_f64(a) / ptx_f64(b)))
PTX_LANEWISE(invert_f64, ptx_bits_of_f64(1 / ptx_f64(a)))
PTX_LANEWISE(root_f64, ptx_bits_of_f64(sqrt(ptx_f64(a))))
PTX_LANEWISE(maximum_f64, ptx_bits_of_f64(greater_of(ptx_f64(a), ptx_f64(b))))
PTX_LANEWISE(compare_f64, (compare(ptx_f64(a), ptx_f64(b)) & m.comparison) != 0)

PTX_LANEWISE(negate, a ^ signs(m.type))
PTX_LANEWISE(absolute, a & ~signs(m.type))
PTX_LANEWISE(copy_sign, (a & signs(m.type)) | (b & ~signs(m.type)))
PTX_LANEWISE(compare_any, (compare(ptx_value(&m, a, 0), ptx_value(&m, b, 0)) & m.comparison) != 0)

/* An inexact sum is made odd, so that rounding it to a narrower type rounds only once. */
static double sum_to_odd(const ptx_modifiers *m, double x, double y) {
    const double sum = x + y;
    if (sum == 0 && m->rounding == PTX_DOWN) return -(-x - y);
    const double from_y = sum - x, error = (x - (sum - from_y)) + (y - from_y);
    if (!isfinite(sum) || error == 0 || ptx_bits_of_f64(sum) & 1) return sum;
    return nextafter(sum, copysign(INFINITY, error));
}

/* Errs up or down, as the operand's bits decide, and within the manual's bound once it is rounded.
 * A power of two stays as it is. */
static double blurred(double exact, double operand, double relative, double absolute_error) {
    if (!isfinite(exact) || ptx_bits_of_f64(exact) << 12 == 0) return exact;
    const double error = fmax(relative * fabs(exact), absolute_error);
    return __builtin_parityll(ptx_bits_of_f64(operand)) ? exact + error : exact - error;
}

enum { ADD, SUB, MUL, FMA, MIN, MAX, RCP, SQRT, RSQRT, DIV, DIV_FULL, EX2, LG2, TANH };

/* A product of two f32, or of anything narrower, is exact in a double. */
static double evaluate(const ptx_modifiers *m, double x, double y, double z) {
    const double unit = m->type.kind == 'd' ? 0x1p-53 : 0x1p-24;
    const bool gives_nan = m->flags & PTX_KEEPS_NAN && isunordered(x, y);
    switch (m->variant) {
    case ADD: return sum_to_odd(m, x, y);
    case SUB: return sum_to_odd(m, x, -y);
    case MUL: return x * y;
    case FMA: return sum_to_odd(m, x * y, z);
    case MIN: return gives_nan ? NAN : lesser_of(x, y);
    case MAX: return gives_nan ? NAN : greater_of(x, y);
    case RCP: return blurred(1 / x, x, unit / 2, 0);
    case SQRT: return blurred(sqrt(x), x, unit, 0);
    case RSQRT: return blurred(1 / sqrt(x), x, unit, 0);
    case DIV: return fabs(y) > 0x1p126 ? x * copysign(0, y) : blurred(x / y, x, unit, 0);
    case DIV_FULL: return blurred(x / y, x, unit, 0);
    case EX2: return blurred(exp2(x), x, unit, 0);
    case LG2: return blurred(log2(x), x, unit, 0x1p-23);
    default: return blurred(tanh(x), x, 0x1p-12, 0);
    }
}

static u64 by_elements(const ptx_modifiers *m, u64 a, u64 b, u64 c) {
    u64 result = 0;
    for (int i = 0; i < m->type.elements; i++) {
        const double x = evaluate(m, ptx_value(m, a, i), ptx_value(m, b, i), ptx_value(m, c, i));
        result |= ptx_result(m, x) << i * m->type.bits;
    }
    return result;
}

PTX_LANEWISE(general, by_elements(&m, a, b, c))

enum { ARITHMETIC = PTX_FTZ | PTX_SAT | PTX_RELU | PTX_DIRECTED };

const ptx_form ptx_float_forms[] = {
    {"add", "f", 3, .compute = add_f32},
    {"sub", "f", 3, .compute = subtract_f32},
    {"mul", "f", 3, .compute = multiply_f32},
    {"fma", "f", 4, .compute = fuse_f32},
    {"div", "f", 3, .compute = divide_f32},
    {"rcp", "f", 2, .compute = invert_f32},
    {"sqrt", "f", 2, .compute = root_f32},
    {"max", "f", 3, .compute = maximum_f32},
    {"setp", "f", 3, .compute = compare_f32},
    {"add", "d", 3, .compute = add_f64},
    {"sub", "d", 3, .compute = subtract_f64},
    {"mul", "d", 3, .compute = multiply_f64},
    {"fma", "d", 4, .compute = fuse_f64},
    {"div", "d", 3, .compute = divide_f64},
    {"rcp", "d", 2, .compute = invert_f64},
    {"sqrt", "d", 2, .compute = root_f64},
    {"max", "d", 3, .compute = maximum_f64},
    {"setp", "d", 3, .compute = compare_f64},
    {"neg", "fdh", 2, .compute = negate},
    {"abs", "fdh", 2, .compute = absolute},
    {"copysign", "fd", 3, .compute = copy_sign},
    {"setp", "fh", 3, compare_any, .flags = PTX_FTZ},
    {"add", "fh", 3, general, ARITHMETIC, .variant = ADD},
    {"sub", "fh", 3, general, ARITHMETIC, .variant = SUB},
    {"mul", "fh", 3, general, ARITHMETIC, .variant = MUL},
    {"fma", "fh", 4, general, ARITHMETIC, .variant = FMA},
    {"min", "fdh", 3, general, PTX_FTZ | PTX_KEEPS_NAN, .variant = MIN},
    {"max", "fh", 3, general, PTX_FTZ | PTX_KEEPS_NAN, .variant = MAX},
    {"rcp.approx", "f", 2, general, PTX_FTZ, .variant = RCP},
    {"sqrt.approx", "f", 2, general, PTX_FTZ, .variant = SQRT},
    {"rsqrt.approx", "f", 2, general, PTX_FTZ, .variant = RSQRT},
    {"rsqrt.approx", "d", 2, general, .variant = RSQRT},
    {"div.approx", "f", 3, general, PTX_FTZ, .variant = DIV},
    {"div.full", "f", 3, general, PTX_FTZ, .variant = DIV_FULL},
    {"ex2.approx", "f", 2, general, PTX_FTZ, .variant = EX2},
    {"lg2.approx", "f", 2, general, PTX_FTZ, .variant = LG2},
    {"tanh.approx", "f", 2, general, .variant = TANH},
    {0},
};
