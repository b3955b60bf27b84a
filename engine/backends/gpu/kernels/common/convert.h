/* f16 and bf16, to and from f32, by the device's own instructions where it has them. The results
 * are those of formulas/narrow.h, except for the sign and payload of a NaN. A pair is two numbers
 * in one word, with the first in the low half. */
#ifndef TL_CONVERT_H
#define TL_CONVERT_H

#include "../../../../formulas/narrow.h"

#if defined(__CUDA_ARCH__)
TL_FUNCTION float tl_widen_f16(u16 bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

TL_FUNCTION u16 tl_round_to_f16(float x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#elif defined(__HIP__)
TL_FUNCTION float tl_widen_f16(u16 bits) { return (float)__builtin_bit_cast(_Float16, bits); }

/* The empty statement keeps the compiler from fusing the rounding with the arithmetic before it. */
TL_FUNCTION u16 tl_round_to_f16(float x) {
    asm("" : "+v"(x));
    return __builtin_bit_cast(u16, (_Float16)x);
}
#else
TL_FUNCTION float tl_widen_f16(u16 bits) { return vload_half(0, (const half *)&bits); }

TL_FUNCTION u16 tl_round_to_f16(float x) {
    u16 bits;
    vstore_half_rte(x, 0, (half *)&bits);
    return bits;
}
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
TL_FUNCTION u32 tl_round_pair(bool to_f16, float first, float second) {
    u32 pair;
    if (to_f16)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    else
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

TL_FUNCTION u16 tl_round_to_bf16(float x) { return (u16)tl_round_pair(false, x, 0); }
#else
TL_FUNCTION u16 tl_round_to_bf16(float x) { return tl_bf16_of_f32(x); }

TL_FUNCTION u32 tl_round_pair(bool to_f16, float first, float second) {
    if (to_f16) return tl_round_to_f16(first) | (u32)tl_round_to_f16(second) << 16;
    return tl_round_to_bf16(first) | (u32)tl_round_to_bf16(second) << 16;
}
#endif

/* Writes the pair's numbers to `two`. */
#if defined(__CUDA_ARCH__)
TL_FUNCTION void tl_widen_pair(bool is_f16, u32 pair, float *two) {
    if (is_f16) {
        u16 low, high;
        asm("mov.b32 {%0, %1}, %2;" : "=h"(low), "=h"(high) : "r"(pair));
        two[0] = tl_widen_f16(low);
        two[1] = tl_widen_f16(high);
    } else {
        asm("shl.b32 %0, %1, 16;" : "=f"(two[0]) : "r"(pair));
        asm("and.b32 %0, %1, 0xFFFF0000;" : "=f"(two[1]) : "r"(pair));
    }
}
#else
TL_FUNCTION void tl_widen_pair(bool is_f16, u32 pair, float *two) {
    two[0] = is_f16 ? tl_widen_f16((u16)pair) : tl_f32_of_bits(pair << 16);
    two[1] = is_f16 ? tl_widen_f16((u16)(pair >> 16)) : tl_f32_of_bits(pair & 0xFFFF0000u);
}
#endif

#endif
