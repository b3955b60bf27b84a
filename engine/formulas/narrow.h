/* bf16 and f16, to and from f32. Rounding is to nearest, ties to even, and a NaN stays one. Nothing
 * here depends on whether the device flushes subnormal numbers. */
#ifndef TL_FORMULAS_NARROW_H
#define TL_FORMULAS_NARROW_H

#include "host.h"

TL_FUNCTION float tl_f32_of_bf16(u16 bits) { return tl_f32_of_bits((u32)bits << 16); }

TL_FUNCTION u16 tl_bf16_of_f32(float x) {
    const u32 bits = tl_bits_of_f32(x);
    return (u16)((x != x ? bits | 0x400000u : bits + 0x7FFFu + (bits >> 16 & 1)) >> 16);
}

TL_FUNCTION float tl_f32_of_f16(u16 bits) {
    const u32 size = bits & 0x7FFFu;
    const u32 wide = size < 0x400u ? tl_bits_of_f32((float)(i32)size * 0x1p-24f)
                                   : (size << 13) + (size < 0x7C00u ? 112u << 23 : 224u << 23);
    return tl_f32_of_bits((u32)(bits & 0x8000u) << 16 | wide);
}

TL_FUNCTION u16 tl_f16_of_f32(float x) {
    const u32 bits = tl_bits_of_f32(x), size = bits & 0x7FFFFFFFu;
    /* Adding one half rounds to a multiple of 2^-24, the spacing of f16's subnormal numbers. */
    const u32 narrow = size < 113u << 23
                           ? tl_bits_of_f32(tl_f32_of_bits(size) + 0.5f) - (126u << 23)
                       : size < 143u << 23 ? (size - (112u << 23) + 0xFFFu + (size >> 13 & 1)) >> 13
                       : size > 255u << 23 ? 0x7E00u | (size >> 13 & 0x3FFu)
                                           : 0x7C00u;
    return (u16)((bits >> 16 & 0x8000u) | narrow);
}

#endif
