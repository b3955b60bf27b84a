/* Elements of any dtype, to and from the values that pointwise bytecode computes with. */
#ifndef TL_VALUES_H
#define TL_VALUES_H

#include "../../../../formulas/exact.h"
#include "../../../../formulas/float8.h"
#include "../common/convert.h"

typedef union tl_real_value {
    real number;
#if TL_REAL_BITS == 64
    u64 bits;
#else
    u32 bits;
#endif
} tl_real_value;

TL_FUNCTION real tl_real_of_value(u64 value) {
    tl_real_value x;
    x.bits = value;
    return x.number;
}

TL_FUNCTION u64 tl_value_of_real(real number) {
    tl_real_value x;
    x.number = number;
    return x.bits;
}

/* These two are for f32, bf16 and f16. Here and below, `at` counts elements from the start of the
 * buffer. */
TL_ROUTINE float tl_load_float(i32 stored, TL_GLOBAL const u8 *buffer, i64 at) {
    if (stored == TL_STORED_F32) return ((TL_GLOBAL const float *)buffer)[at];
    const u16 bits = ((TL_GLOBAL const u16 *)buffer)[at];
    return stored == TL_STORED_F16 ? tl_widen_f16(bits) : tl_f32_of_bf16(bits);
}

TL_ROUTINE void tl_store_float(i32 stored, TL_GLOBAL u8 *buffer, i64 at, float x) {
    if (stored == TL_STORED_F32)
        ((TL_GLOBAL float *)buffer)[at] = x;
    else
        ((TL_GLOBAL u16 *)buffer)[at] =
            stored == TL_STORED_F16 ? tl_round_to_f16(x) : tl_round_to_bf16(x);
}

TL_ROUTINE u64 tl_load_value(i32 stored, TL_GLOBAL const u8 *buffer, i64 at) {
    switch (stored) {
    case TL_STORED_F32:
    case TL_STORED_U32: return ((TL_GLOBAL const u32 *)buffer)[at];
    case TL_STORED_F64:
    case TL_STORED_I64:
    case TL_STORED_U64: return ((TL_GLOBAL const u64 *)buffer)[at];
    case TL_STORED_F16: return tl_bits_of_f32(tl_widen_f16(((TL_GLOBAL const u16 *)buffer)[at]));
    case TL_STORED_BF16: return (u32)((TL_GLOBAL const u16 *)buffer)[at] << 16;
    case TL_STORED_I8: return tl_integer_narrow(TL_STORED_I8, buffer[at]);
    case TL_STORED_I16: return (u64)(i64)((TL_GLOBAL const short *)buffer)[at];
    case TL_STORED_I32: return (u64)(i64)((TL_GLOBAL const i32 *)buffer)[at];
    case TL_STORED_U8: return buffer[at];
    case TL_STORED_U16: return ((TL_GLOBAL const u16 *)buffer)[at];
    case TL_STORED_BOOL: return tl_bits_of_f32(buffer[at] ? 1.0f : 0.0f);
    default: return tl_bits_of_f32(tl_f32_of_f8(stored, buffer[at]));
    }
}

TL_ROUTINE void tl_store_value(i32 stored, TL_GLOBAL u8 *buffer, i64 at, u64 value) {
    switch (stored) {
    case TL_STORED_F32:
    case TL_STORED_I32:
    case TL_STORED_U32: ((TL_GLOBAL u32 *)buffer)[at] = (u32)value; break;
    case TL_STORED_F64:
    case TL_STORED_I64:
    case TL_STORED_U64: ((TL_GLOBAL u64 *)buffer)[at] = value; break;
    case TL_STORED_F16:
        ((TL_GLOBAL u16 *)buffer)[at] = tl_round_to_f16(tl_f32_of_bits((u32)value));
        break;
    case TL_STORED_BF16:
        ((TL_GLOBAL u16 *)buffer)[at] = tl_round_to_bf16(tl_f32_of_bits((u32)value));
        break;
    case TL_STORED_I16:
    case TL_STORED_U16: ((TL_GLOBAL u16 *)buffer)[at] = (u16)value; break;
    case TL_STORED_I8:
    case TL_STORED_U8: buffer[at] = (u8)value; break;
    case TL_STORED_BOOL: buffer[at] = (u32)value != 0; break;
    default: buffer[at] = (u8)tl_f8_of_f32(stored, tl_f32_of_bits((u32)value));
    }
}

#endif
