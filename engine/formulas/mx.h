/* MX elements and scales, one at a time; <trueline/mx.h> describes them. With a constant `format`
 * the choices fold away. Nothing here depends on whether the device flushes subnormal numbers. */
#ifndef TL_FORMULAS_MX_H
#define TL_FORMULAS_MX_H

#include "host.h"

#ifdef TL_DIALECT_H
enum { TL_MX_BLOCK = 32, TL_MX_SCALE_NAN = 255 };
enum { TL_MXFP4, TL_MXFP6_E2M3, TL_MXFP6_E3M2, TL_MXFP8_E4M3, TL_MXFP8_E5M2, TL_MXINT8 };
enum { TL_MX_FLOOR, TL_MX_CEIL, TL_MX_RCEIL, TL_MX_EVEN };
#else
#include <trueline/mx.h>
#endif

#define TL_MX_NAN_BITS 0x7FC00000u

/* A format's entry in a row of six bytes, the first format's being the lowest. */
TL_FUNCTION i32 tl_mx_entry(u64 row, i32 format) { return (i32)(row >> 8 * format & 0xFF); }

TL_FUNCTION i32 tl_mx_bits(i32 format) { return tl_mx_entry(0x080808060604, format); }
TL_FUNCTION i32 tl_mx_block_bytes(i32 format) { return 4 * tl_mx_bits(format); }
TL_FUNCTION i32 tl_mx_fraction_bits(i32 format) { return tl_mx_entry(0x060203020301, format); }
TL_FUNCTION i32 tl_mx_emax(i32 format) { return tl_mx_entry(0x000F08040202, format); }
TL_FUNCTION i32 tl_mx_max_code(i32 format) { return tl_mx_entry(0x7F7B7E1F1F07, format); }

/* MXINT8's magnitudes are those of a float with one exponent bit and a bias of 1. */
TL_FUNCTION i32 tl_mx_bias(i32 format) { return tl_mx_entry(0x010F07030101, format); }

/* For an exponent from -126 to 127. */
TL_FUNCTION float tl_mx_power_of_two(i32 exponent) {
    return tl_f32_of_bits((u32)(exponent + 127) << 23);
}

/* Element `index` of a packed block. */
TL_FUNCTION u32 tl_mx_code(i32 format, TL_GLOBAL const u8 *block, i32 index) {
    const i32 bits = tl_mx_bits(format), first = index * bits, last = first + bits - 1;
    return ((u32)block[first / 8] | (u32)block[last / 8] << 8) >> first % 8 & ((1u << bits) - 1);
}

/* What a float format's code stands for, unless that is NaN or Inf. Higher bits are ignored. */
TL_FUNCTION float tl_mx_finite_float(i32 format, u32 code) {
    const i32 bits = tl_mx_bits(format), fraction = tl_mx_fraction_bits(format);
    const u32 size = code & ((1u << (bits - 1)) - 1), sign = code << (32 - bits) & 0x80000000u;
    /* Read as if normal, a subnormal code is v = least / 2 + value / 2. */
    const float least = tl_mx_power_of_two(1 - tl_mx_bias(format));
    const float v =
        tl_f32_of_bits((size << (23 - fraction)) + ((u32)(127 - tl_mx_bias(format)) << 23));
    return tl_f32_of_bits(tl_bits_of_f32(v < least ? 2 * v - least : v) | sign);
}

/* What any code stands for. Higher bits are ignored. */
TL_FUNCTION float tl_mx_element(i32 format, u32 code) {
    if (format == TL_MXINT8) return (float)((i32)((code & 0xFF) ^ 0x80) - 0x80) * 0x1p-6f;
    if (tl_mx_bits(format) == 8 && (code & 0x7F) > (u32)tl_mx_max_code(format))
        return tl_f32_of_bits((code & 0x7F) == 0x7C ? code >> 7 << 31 | 0x7F800000u
                                                    : TL_MX_NAN_BITS);
    return tl_mx_finite_float(format, code);
}

/* Byte 0 gives a subnormal number, which a device that flushes would multiply as zero. */
TL_FUNCTION float tl_mx_scale(u32 scale) {
    return tl_f32_of_bits(scale == 0 ? 0x400000u : scale == 255 ? TL_MX_NAN_BITS : scale << 23);
}

/* Whether every finite element times this scale is zero, normal or too large for f32. */
TL_FUNCTION bool tl_mx_scale_is_ordinary(u32 scale) { return scale >= 17 && scale < 255; }

/* An element times its scale, exactly. */
TL_FUNCTION float tl_mx_scaled(float element, u32 scale) {
    if (element != element || scale == 255) return tl_f32_of_bits(TL_MX_NAN_BITS);
    if (tl_mx_scale_is_ordinary(scale)) return element * tl_f32_of_bits(scale << 23);
    const u32 bits = tl_bits_of_f32(element), size = bits & 0x7FFFFFFFu;
    if (size == 0 || size == 0x7F800000u) return element;
    const i32 exponent = (i32)(size >> 23) + (i32)scale - 127;
    const u32 fraction = size & 0x7FFFFFu;
    return tl_f32_of_bits(
        (bits ^ size) |
        (exponent > 0 ? (u32)exponent << 23 | fraction : (fraction | 0x800000u) >> (1 - exponent)));
}

/* Added to the bits of a block's largest magnitude, this carries into the exponent just when the
 * rule asks for one more than floor's. */
TL_FUNCTION u32 tl_mx_rule_carry(i32 format, i32 rule) {
    const i32 fraction = tl_mx_fraction_bits(format);
    const u32 max_fraction = (u32)tl_mx_max_code(format) << (23 - fraction) & 0x7FFFFFu;
    return rule == TL_MX_FLOOR  ? 0
           : rule == TL_MX_CEIL ? 0x7FFFFFu
           : rule == TL_MX_EVEN ? 0x400000u >> fraction
                                : 0x7FFFFFu - max_fraction;
}

/* The scale byte, given the largest of the elements' f32 bits without their signs. */
TL_FUNCTION u32 tl_mx_choose_scale(i32 format, u32 carry, u32 largest) {
    if (largest >= 0x7F800000u) return 255;
    /* Between 2^-127 and 2^-126 the leading one stands in the fraction. */
    const u32 bits = largest >= 0x800000u  ? largest
                     : largest > 0x400000u ? 2 * largest - 0x800000u
                                           : 0;
    const i32 scale = (i32)((bits + carry) >> 23) - tl_mx_emax(format);
    return scale < 0 ? 0 : scale > 254 ? 254 : (u32)scale;
}

/* The code, without a sign, nearest to a finite magnitude that is already divided by its scale. */
TL_FUNCTION u32 tl_mx_round_size(i32 format, float size) {
    const i32 dropped = 23 - tl_mx_fraction_bits(format);
    const u32 least = (u32)(128 - tl_mx_bias(format)) << 23,
              own = tl_bits_of_f32(size) & 0x7F800000u;
    const u32 power = own > least ? own : least;
    /* In a sum with this number the last bit is worth the format's spacing at `size`. */
    const u32 large = power + ((u32)dropped << 23);
    const u32 steps = tl_bits_of_f32(size + tl_f32_of_bits(large)) - large;
    const u32 nearest = steps + ((power - least) >> dropped), max = (u32)tl_mx_max_code(format);
    return nearest < max ? nearest : max;
}

TL_FUNCTION u32 tl_mx_round(i32 format, float size, bool negative) {
    const u32 code = tl_mx_round_size(format, size);
    if (format == TL_MXINT8) return (negative ? 0 - code : code) & 0xFF;
    return code | (u32)negative << (tl_mx_bits(format) - 1);
}

/* The code of the f32 with these bits, in a block with this scale. */
TL_FUNCTION u32 tl_mx_encode(i32 format, u32 bits, u32 scale) {
    if (scale == 255) return 0;
    const i32 size = (i32)(bits & 0x7FFFFFFFu), shifted = size - ((i32)scale - 127) * 0x800000;
    const float divided =
        size < 0x800000 ? (float)size * tl_mx_power_of_two(scale < 64 ? -22 - (i32)scale : -86)
                        : tl_f32_of_bits(shifted > 0x800000 ? (u32)shifted : 0);
    return tl_mx_round(format, divided, bits >> 31 != 0);
}

#endif
