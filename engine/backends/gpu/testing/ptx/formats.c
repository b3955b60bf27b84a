/* The formats of floats, and cvt between them and integers. */
#include "engine/backends/gpu/testing/ptx/formats.h"
#include <math.h>

static double power_of_two(int exponent) { return ptx_f64((u64)(exponent + 1023) << 52); }
static u64 sign_of(ptx_type type) { return type.mask / 2 + 1; }
static int least_exponent(ptx_type type) { return 2 - (1 << (type.bits - type.fraction_bits - 2)); }

/* The code after the largest number: infinity, or in e4m3, which has none, NaN. */
static u64 first_special(ptx_type type) {
    const bool is_e4m3 = type.bits == 8 && type.fraction_bits == 3;
    return is_e4m3 ? type.mask / 2 : type.mask / 2 >> type.fraction_bits << type.fraction_bits;
}

/* In a conversion, .ftz is for the side that is f32. */
static bool flushes(const ptx_modifiers *m, ptx_type side) {
    return m->flags & PTX_FTZ && (side.kind == 'f' || m->type.kind == m->source.kind);
}

double ptx_round_to_integer(double x, ptx_rounding rounding) {
    switch (rounding) {
    case PTX_TO_ZERO: return trunc(x);
    case PTX_DOWN: return floor(x);
    case PTX_UP: return ceil(x);
    default: return rint(x);
    }
}

static double magnitude_of(const ptx_modifiers *m, u64 code) {
    const ptx_type type = m->source;
    if (code > first_special(type) || code == type.mask / 2) return NAN;
    if (code == first_special(type)) return INFINITY;
    const u64 field = code >> type.fraction_bits;
    if (field == 0 && flushes(m, type)) return 0;
    const u64 binades = field ? field - 1 : 0;
    return (double)(code - (binades << type.fraction_bits)) *
           power_of_two(least_exponent(type) + (int)binades - type.fraction_bits);
}

double ptx_value(const ptx_modifiers *m, u64 bits, int element) {
    if (m->source.kind == 'd') return ptx_f64(bits);
    const u64 code = bits >> element * m->source.bits;
    const double magnitude = magnitude_of(m, code & m->source.mask / 2);
    return code & sign_of(m->source) ? -magnitude : magnitude;
}

static u64 code_of_magnitude(const ptx_modifiers *m, double x) {
    const ptx_type type = m->type;
    const u64 special = first_special(type), largest = special - 1;
    if (isinf(x)) return m->flags & PTX_SATFINITE ? largest : special;
    const int least = least_exponent(type), own = (int)(ptx_bits_of_f64(fabs(x)) >> 52) - 1023;
    const int exponent = own > least ? own : least;
    const double units =
        ptx_round_to_integer(x * power_of_two(type.fraction_bits - exponent), m->rounding);
    const u64 code = ((u64)(exponent - least) << type.fraction_bits) + (u64)fabs(units);
    if (code >> type.fraction_bits == 0 && flushes(m, type)) return 0;
    if (code <= largest) return code;
    const bool rounds_inward =
        m->rounding == PTX_TO_ZERO || m->rounding == (x < 0 ? PTX_UP : PTX_DOWN);
    return m->flags & PTX_SATFINITE || rounds_inward ? largest : special;
}

u64 ptx_result(const ptx_modifiers *m, double x) {
    if (m->flags & PTX_SAT) x = x > 0 ? fmin(x, 1) : 0;
    if (m->flags & PTX_RELU && x <= 0) x = 0;
    if (m->type.kind == 'd') return ptx_bits_of_f64(x);
    if (isnan(x)) return m->type.mask / 2;
    return code_of_magnitude(m, x) | (signbit(x) ? sign_of(m->type) : 0);
}

static u64 converted(const ptx_modifiers *m, u64 bits, int element) {
    const double x = ptx_value(m, bits, element);
    return ptx_result(m, m->flags & PTX_INTEGRAL ? ptx_round_to_integer(x, m->rounding) : x);
}

/* Bits that a double would lose are kept as one, so that only the last rounding counts. */
static u64 float_of_integer(const ptx_modifiers *m, u64 bits) {
    const u64 value = ptx_extend(m->source, bits);
    const bool is_negative = m->source.sign && (i64)value < 0;
    u64 magnitude = is_negative ? -value : value;
    const u64 lost = 0x7ff;
    if (m->type.kind != 'd' && magnitude >> 53 && magnitude & lost)
        magnitude = (magnitude & ~lost) | (lost + 1);
    return ptx_result(m, is_negative ? -(double)magnitude : (double)magnitude);
}

static u64 integer_of_float(const ptx_modifiers *m, u64 bits) {
    const ptx_type type = m->type;
    const double x = ptx_round_to_integer(ptx_value(m, bits, 0), m->rounding);
    const u64 least = -type.sign, most = type.sign ? type.sign - 1 : type.mask;
    if (isnan(x))
        return m->source.kind == 'd' || type.bits == 64 ? ptx_extend(type, sign_of(type)) : 0;
    if (x <= (double)(i64)least) return least;
    if (x >= (double)most) return most;
    return type.sign ? (u64)(i64)x : (u64)x;
}

static u64 any_of_any(const ptx_modifiers *m, u64 a) {
    if (!m->source.fraction_bits) return float_of_integer(m, a);
    if (!m->type.fraction_bits) return integer_of_float(m, a);
    if (m->type.elements == 1) return converted(m, a, 0);
    return converted(m, a, 1) << m->type.bits | converted(m, a, 0);
}

PTX_LANEWISE(convert, any_of_any(&m, a))
PTX_LANEWISE(convert_two, converted(&m, a, 0) << m.type.bits | converted(&m, b, 0))

enum { ANY = PTX_FTZ | PTX_SAT | PTX_SATFINITE | PTX_RELU | PTX_DIRECTED | PTX_INTEGRAL };

/* The rows leave out saturation between integers, and directed rounding of an integer to f64. */
const ptx_form ptx_conversion_forms[] = {
    {"cvt", "fdh", 2, convert, .flags = ANY},
    {"cvt", "usfdh", 2, convert, .flags = PTX_FTZ | PTX_INTEGRAL},
    {"cvt", "usfh", 2, convert, .flags = PTX_DIRECTED},
    {"cvt", "fh", 3, convert_two, .flags = ANY},
    {0},
};
