/* Exact arithmetic in 64-bit integers: the bytecode's own, and what floats need of it. */
#ifndef TL_FORMULAS_EXACT_H
#define TL_FORMULAS_EXACT_H

#include "bytecode.h"

#define TL_TOP_BIT 0x8000000000000000ul

/* a / b, truncated or floored, or the remainder of either. */
TL_FUNCTION u64 tl_integer_divide(i32 code, bool is_signed, u64 a, u64 b) {
    if (b == 0) return 0;
    const bool a_negative = is_signed && a >= TL_TOP_BIT, b_negative = is_signed && b >= TL_TOP_BIT;
    const u64 size = (a_negative ? 0 - a : a) / (b_negative ? 0 - b : b);
    u64 quotient = a_negative == b_negative ? size : 0 - size;
    if ((code == TL_DO_FLOOR_DIV || code == TL_DO_REMAINDER) && a_negative != b_negative)
        quotient -= quotient * b != a;
    return code <= TL_DO_FLOOR_DIV ? quotient : a - quotient * b;
}

TL_FUNCTION u64 tl_integer_power(bool is_signed, u64 base, u64 exponent) {
    u64 result = !is_signed || exponent < TL_TOP_BIT || base == 1 || base + 1 == 0;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2) result *= base;
    return result;
}

/* One instruction on integers; a comparison gives 0 or 1. */
TL_FUNCTION u64 tl_integer_apply(i32 code, bool is_signed, u64 a, u64 b) {
    const u64 flip = is_signed ? 0 : TL_TOP_BIT; /* Makes unsigned order the signed one. */
    const i64 x = (i64)(a ^ flip), y = (i64)(b ^ flip);
    const u64 sign = is_signed ? 0 - (a >> 63) : 0;
    switch (code) {
    case TL_DO_NEG: return 0 - a;
    case TL_DO_ABS: return (a ^ sign) - sign;
    case TL_DO_ADD: return a + b;
    case TL_DO_SUB: return a - b;
    case TL_DO_MUL: return a * b;
    case TL_DO_POW: return tl_integer_power(is_signed, a, b);
    case TL_DO_MIN: return x < y ? a : b;
    case TL_DO_MAX: return x > y ? a : b;
    case TL_DO_AND: return a & b;
    case TL_DO_OR: return a | b;
    case TL_DO_XOR: return a ^ b;
    case TL_DO_SHIFT_LEFT: return b < 64 ? a << b : 0;
    case TL_DO_SHIFT_RIGHT: return (b < 64 ? (a ^ sign) >> b : 0) ^ sign;
    case TL_DO_EQ: return a == b;
    case TL_DO_NE: return a != b;
    case TL_DO_LT: return x < y;
    case TL_DO_LE: return x <= y;
    case TL_DO_GT: return x > y;
    case TL_DO_GE: return x >= y;
    default: return tl_integer_divide(code, is_signed, a, b);
    }
}

TL_FUNCTION u64 tl_integer_narrow(i32 stored, u64 x) {
    const i32 bits = 8 << (stored - TL_STORED_I8) % 4;
    const u64 top = (u64)1 << (bits - 1), sign = stored < TL_STORED_U8 ? top : 0;
    return ((x & (2 * top - 1)) ^ sign) - sign;
}

/* Truncates a float, saturating. A negative one wraps on its way to u64. */
#define TL_INTEGER_OF_FLOAT(x, is_signed)                                                          \
    ((x) != (x)        ? 0                                                                         \
     : (x) <= -0x1p63f ? TL_TOP_BIT                                                                \
     : (x) < 0x1p63f   ? (u64)(i64)(x)                                                             \
     : (is_signed)     ? TL_TOP_BIT - 1                                                            \
     : (x) < 0x1p64f   ? (u64)(x)                                                                  \
                       : ~(u64)0)

/* fmod of two floats without signs, as their bits. */
TL_FUNCTION u64 tl_remainder_of_bits(u64 a, u64 b, i32 fraction_bits) {
    if (a < b || b == 0) return a;
    const u64 one = (u64)1 << fraction_bits;
    const u64 a_scale = a < one ? 0 : a / one - 1;
    u64 scale = b < one ? 0 : b / one - 1, rest = a - a_scale * one, left = a_scale - scale;
    const u64 divisor = b - scale * one, most = (u64)(63 - fraction_bits);
    do {
        const u64 step = left < most ? left : most;
        rest = (rest << step) % divisor;
        left -= step;
    } while (left);
    if (rest == 0) return 0;
    for (; rest < one && scale; scale--) rest *= 2;
    return rest + scale * one;
}

TL_FUNCTION u64 tl_high_product(u64 a, u64 b) {
    const u64 a_low = (u32)a, b_low = (u32)b, middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (u32)middle) >> 32);
}

/* whole + high / 2^64 + low / 2^126, modulo 4. */
typedef struct tl_quarter_turns {
    u32 whole;
    i64 high;
    u64 low;
} tl_quarter_turns;

/* A large, finite angle times 2 / pi. Only 192 bits of that factor bear on the result. */
TL_FUNCTION tl_quarter_turns tl_quarter_turns_of_bits(u64 bits, i32 fraction_bits, u64 bias) {
    const u64 two_over_pi[20] = {
        0x0000000000000000ul, 0xA2F9836E4E441529ul, 0xFC2757D1F534DDC0ul, 0xDB6295993C439041ul,
        0xFE5163ABDEBBC561ul, 0xB7246E3A424DD2E0ul, 0x06492EEA09D1921Cul, 0xFE1DEB1CB129A73Eul,
        0xE88235F52EBB4484ul, 0xE99C7026B45F7E41ul, 0x3991D639835339F4ul, 0x9C845F8BBDF9283Bul,
        0x1FF897FFDE05980Ful, 0xEF2F118B5A0A6D1Ful, 0x6D367ECF27CB09B7ul, 0x4F463F669E5FEA2Dul,
        0x7527BAC7EBE5F17Bul, 0x3D0739F78A5292EAul, 0x6BFB5FB11F8D5D08ul, 0x56033046FC7B6BABul};
    const u64 one = (u64)1 << fraction_bits, digits = bits % one + one;
    const u64 first = bits / one + 62 - bias - (u64)fraction_bits, at = first / 64,
              shift = first % 64;
    u64 window[3];
    for (i32 i = 0; i < 3; i++) /* Two shifts would become an instruction that Oclgrind lacks. */
        window[i] = two_over_pi[at + i] << shift |
                    tl_high_product(two_over_pi[at + i + 1], (u64)1 << shift);
    const u64 carried = tl_high_product(digits, window[2]), middle = digits * window[1] + carried;
    const u64 top = digits * window[0] + tl_high_product(digits, window[1]) + (middle < carried);
    tl_quarter_turns turns;
    turns.whole = (u32)((top + (TL_TOP_BIT >> 2)) >> 62);
    turns.high = (i64)(top << 2);
    turns.low = middle;
    return turns;
}

#endif
