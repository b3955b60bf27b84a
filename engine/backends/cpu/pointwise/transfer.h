/* Part of variant.c: elements between a tensor and an array of their kind. */
#include "engine/backends/cpu/simd/narrow.h"
#include "engine/formulas/float8.h"

/* The unit stride has a loop of its own, for the compiler to vectorise. */
#define TRANSFER(to_type, to_stride, from_type, from_stride, value)                                \
    do {                                                                                           \
        if (stride == 1) {                                                                         \
            _Pragma("omp simd") for (int64_t i = done; i < count; i++) {                           \
                const from_type x = ((const from_type *)from)[i];                                  \
                ((to_type *)to)[i] = (to_type)(value);                                             \
            }                                                                                      \
        } else {                                                                                   \
            for (int64_t i = 0; i < count; i++) {                                                  \
                const from_type x = ((const from_type *)from)[i * (from_stride)];                  \
                ((to_type *)to)[i * (to_stride)] = (to_type)(value);                               \
            }                                                                                      \
        }                                                                                          \
    } while (0)
#define LOAD(kind, stored, value) TRANSFER(kind, 1, stored, stride, value)
#define STORE(stored, kind, value) TRANSFER(stored, stride, kind, 1, value)

static void repeat_first(tl_dtype dtype, void *values, int64_t count) {
    if (tl_kind_of(dtype) == TL_KIND_F32) {
        u32 x;
        memcpy(&x, values, sizeof x);
#pragma omp simd
        for (int64_t i = 0; i < count; i++) ((u32 *)values)[i] = x;
    } else {
        u64 x;
        memcpy(&x, values, sizeof x);
#pragma omp simd
        for (int64_t i = 0; i < count; i++) ((u64 *)values)[i] = x;
    }
}

static void load(tl_dtype dtype, void *to, const void *from, int64_t stride, int64_t count) {
    if (stride == 0 && count > 1) {
        load(dtype, to, from, 1, 1);
        repeat_first(dtype, to, count);
        return;
    }
    int64_t done = 0;
    for (; dtype == TL_F16 && stride == 1 && done + VF32_LANES <= count; done += VF32_LANES)
        vbits_store((float *)to + done, (vbits)vf32_load_f16((const u16 *)from + done));
    switch (dtype) {
    case TL_F32: LOAD(u32, u32, x); break;
    case TL_F16: LOAD(float, u16, tl_f32_of_f16(x)); break;
    case TL_BF16: LOAD(u32, u16, (u32)x << 16); break;
    case TL_BOOL: LOAD(u32, u8, x ? tl_bits_of_f32(1) : 0); break;
    case TL_I8: LOAD(u64, u8, tl_integer_narrow(TL_STORED_I8, x)); break;
    case TL_I16: LOAD(i64, int16_t, x); break;
    case TL_I32: LOAD(i64, i32, x); break;
    case TL_U8: LOAD(u64, u8, x); break;
    case TL_U16: LOAD(u64, u16, x); break;
    case TL_U32: LOAD(u64, u32, x); break;
    case TL_F64:
    case TL_I64:
    case TL_U64: LOAD(u64, u64, x); break;
    case TL_F8_E4M3: LOAD(float, u8, tl_f32_of_f8(TL_STORED_E4M3, x)); break;
    case TL_F8_E8M0: LOAD(float, u8, tl_f32_of_f8(TL_STORED_E8M0, x)); break;
    default: LOAD(float, u8, tl_f32_of_f8(dtype, x));
    }
}

static void store(tl_dtype dtype, void *to, const void *from, int64_t stride, int64_t count) {
    int64_t done = 0;
    const bool is_half = stride == 1 && (dtype == TL_F16 || dtype == TL_BF16);
    for (; is_half && done + VF32_LANES <= count; done += VF32_LANES) {
        const vf32 x = (vf32)vbits_load((const float *)from + done);
        if (dtype == TL_F16)
            vf32_store_f16((u16 *)to + done, x);
        else
            vf32_store_bf16((u16 *)to + done, x);
    }
    switch (dtype) {
    case TL_F32: STORE(u32, u32, x); break;
    case TL_F16: STORE(u16, float, tl_f16_of_f32(x)); break;
    case TL_BF16: STORE(u16, float, tl_bf16_of_f32(x)); break;
    case TL_BOOL: STORE(u8, u32, x != 0); break;
    case TL_I8:
    case TL_U8: STORE(u8, u64, x); break;
    case TL_I16:
    case TL_U16: STORE(u16, u64, x); break;
    case TL_I32:
    case TL_U32: STORE(u32, u64, x); break;
    case TL_F64:
    case TL_I64:
    case TL_U64: STORE(u64, u64, x); break;
    default: STORE(u8, float, tl_f8_of_f32(dtype, x));
    }
}
