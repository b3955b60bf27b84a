/* The 8-bit floats, to and from f32, as PyTorch casts them: e4m3 saturates, e5m2 has infinity, the
 * fnuz types overflow to NaN, and e8m0 drops the sign and rounds ties upward. */
#ifndef TL_FORMULAS_FLOAT8_H
#define TL_FORMULAS_FLOAT8_H

#include "bytecode.h"
#include "narrow.h"

TL_FUNCTION u32 tl_f8_fraction_bits(i32 stored) {
    return stored == TL_STORED_E4M3 || stored == TL_STORED_E4M3FNUZ ? 3 : 2;
}

TL_FUNCTION u32 tl_f8_bias(i32 stored) {
    return (tl_f8_fraction_bits(stored) == 3 ? 7 : 15) + (stored >= TL_STORED_E4M3FNUZ);
}

TL_FUNCTION float tl_f32_of_f8(i32 stored, u32 code) {
    const u32 nan = 0x7FC00000u, size = code & 0x7F;
    if (stored == TL_STORED_E5M2) return tl_f32_of_f16((u16)(code << 8));
    if (stored == TL_STORED_E8M0)
        return tl_f32_of_bits(code == 0xFF ? nan : code == 0 ? 0x400000u : code << 23);
    const u32 fraction = tl_f8_fraction_bits(stored), bias = tl_f8_bias(stored);
    const float step = tl_f32_of_bits((128 - bias - fraction) << 23);
    const u32 wide = size >> fraction ? (size << (23 - fraction)) + ((127 - bias) << 23)
                                      : tl_bits_of_f32((float)(i32)size * step);
    const bool is_nan = stored == TL_STORED_E4M3 ? size == 0x7F : code == 0x80;
    return tl_f32_of_bits(is_nan ? nan : (code & 0x80) << 24 | wide);
}

TL_FUNCTION u32 tl_f8_of_f32(i32 stored, float x) {
    const u32 bits = tl_bits_of_f32(x), size = bits & 0x7FFFFFFFu, sign = bits >> 24 & 0x80;
    const bool is_nan = size > 0x7F800000u;
    if (stored == TL_STORED_E8M0)
        return is_nan ? 0xFF : size <= 0x400000u ? 0 : (size + 0x400000u) >> 23;
    const u32 cut = 23 - tl_f8_fraction_bits(stored), bias = tl_f8_bias(stored);
    const u32 rounder = (128 - bias + cut) << 23; /* Its last place is the smallest subnormal. */
    const u32 code =
        size < (128 - bias) << 23
            ? tl_bits_of_f32(tl_f32_of_bits(size) + tl_f32_of_bits(rounder)) - rounder
            : (size - ((127 - bias) << 23) + (1u << (cut - 1)) - 1 + (size >> cut & 1)) >> cut;
    if (stored == TL_STORED_E4M3) return sign | (is_nan ? 0x7F : code > 0x7E ? 0x7E : code);
    if (stored == TL_STORED_E5M2) return sign | (is_nan ? 0x7E : code > 0x7C ? 0x7C : code);
    return code > 0x7F ? 0x80 : code ? sign | code : 0;
}

/* Rounds to a float type of 16 or 8 bits. */
TL_FUNCTION float tl_f32_narrow(i32 stored, float x) {
    if (stored == TL_STORED_BF16) return tl_f32_of_bf16(tl_bf16_of_f32(x));
    if (stored == TL_STORED_F16) return tl_f32_of_f16(tl_f16_of_f32(x));
    return tl_f32_of_f8(stored, tl_f8_of_f32(stored, x));
}

#endif
