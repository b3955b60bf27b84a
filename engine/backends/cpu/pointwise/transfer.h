/* Part of variant.c: elements between a tensor and an array of their kind. */
#include "engine/backends/cpu/simd/elementary.h"
#include "engine/backends/cpu/simd/stored.h"
#include "engine/formulas/bounds.h"
#include "engine/formulas/float8.h"

/* The unit stride has a loop of its own, for the compiler to vectorise. */
#define TRANSFER(to_type, to_stride, from_type, from_stride, value)                                \
    do {                                                                                           \
        if (stride == 1) {                                                                         \
            _Pragma("omp simd") for (int64_t i = 0; i < count; i++) {                              \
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

static void repeat_first(tl_dtype dtype, char *values, int64_t count) {
    const int64_t bytes = count * tl_kind_bytes(tl_kind_of(dtype));
    u32 narrow;
    u64 wide;
    memcpy(&narrow, values, sizeof narrow);
    vbits x = (vbits)(narrow + (vu32){0});
    if (tl_kind_of(dtype) != TL_KIND_F32) {
        memcpy(&wide, values, sizeof wide);
        x = (vbits)(wide + (vwords64){0});
    }
    int64_t i = 0;
    for (; i + TL_SIMD_BYTES <= bytes; i += TL_SIMD_BYTES) vbits_store(values + i, x);
    vec_store_some((float *)(values + i), (vec)x, (bytes - i) / (int64_t)sizeof(float));
}

enum { GATHERED = 256 };
enum {
    NEXT_RUN = 4096
}; /* In bytes. What is asked for there arrives while this run is computed. */

TL_INLINE void widen_run(bool is_bf16, float *to, const u16 *from, int64_t count) {
    int64_t i = 0;
#pragma GCC unroll 4
    for (; i + VF32_LANES <= count; i += VF32_LANES) {
        prefetch_stored(TL_F16, from, i, NEXT_RUN);
        vec_store(to + i, vf32_load_halves(is_bf16, from + i, VF32_LANES));
    }
    if (i < count)
        vec_store_some(to + i, vf32_load_halves(is_bf16, from + i, count - i), count - i);
}

TL_INLINE void narrow_run(bool is_bf16, u16 *to, const float *from, int64_t count) {
    int64_t i = 0;
    for (; is_bf16 && i + 2 * VF32_LANES <= count; i += 2 * VF32_LANES) {
        prefetch_stored(TL_F16, to, i, NEXT_RUN);
        vf32_store_bf16_pair(to + i, vec_load(from + i), vec_load(from + i + VF32_LANES));
    }
#pragma GCC unroll 4
    for (; i + VF32_LANES <= count; i += VF32_LANES) {
        prefetch_stored(TL_F16, to, i, NEXT_RUN);
        vf32_store_halves(is_bf16, to + i, vec_load(from + i), VF32_LANES);
    }
    if (i < count)
        vf32_store_halves(is_bf16, to + i, vec_load_some(from + i, count - i), count - i);
}

/* Numbers with a stride are brought together, so that vectors can convert them too. */
TL_INLINE void load_halves(bool is_bf16, float *to, const u16 *from, int64_t stride,
                           int64_t count) {
    if (stride == 1) {
        widen_run(is_bf16, to, from, count);
        return;
    }
    u16 together[GATHERED];
    for (int64_t first = 0; first < count; first += GATHERED) {
        const int64_t run = tl_lesser(GATHERED, count - first);
        for (int64_t i = 0; i < run; i++) together[i] = from[(first + i) * stride];
        widen_run(is_bf16, to + first, together, run);
    }
}

TL_INLINE void store_halves(bool is_bf16, u16 *to, const float *from, int64_t stride,
                            int64_t count) {
    if (stride == 1 || count == 1) {
        narrow_run(is_bf16, to, from, count);
        return;
    }
    u16 together[GATHERED];
    for (int64_t first = 0; first < count; first += GATHERED) {
        const int64_t run = tl_lesser(GATHERED, count - first);
        narrow_run(is_bf16, together, from + first, run);
        for (int64_t i = 0; i < run; i++) to[(first + i) * stride] = together[i];
    }
}

static void load(tl_dtype dtype, void *to, const void *from, int64_t stride, int64_t count) {
    if (stride == 0 && count > 1) {
        load(dtype, to, from, 1, 1);
        repeat_first(dtype, to, count);
        return;
    }
    switch (dtype) {
    case TL_F32: LOAD(u32, u32, x); break;
    case TL_F16: load_halves(false, to, from, stride, count); break;
    case TL_BF16: load_halves(true, to, from, stride, count); break;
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
    switch (dtype) {
    case TL_F32: STORE(u32, u32, x); break;
    case TL_F16: store_halves(false, to, from, stride, count); break;
    case TL_BF16: store_halves(true, to, from, stride, count); break;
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
