/* Vectors of `real` to and from memory that holds it or, for f32, may hold bf16 or f16. */
#ifndef TL_CPU_SIMD_STORED_H
#define TL_CPU_SIMD_STORED_H

#include "narrow.h"
#include "partial.h"
#include <trueline/tensor.h>

#define REAL_DTYPE (TL_REAL_BITS == 32 ? TL_F32 : TL_F64)

/* Asks for the line that lies `ahead` bytes after x[at], which need not exist. */
TL_INLINE void prefetch_stored(tl_dtype stored, const void *x, int64_t at, int64_t ahead) {
    const int64_t width = stored == REAL_DTYPE ? sizeof(real) : 2;
    __builtin_prefetch((const void *)((uintptr_t)x + (uintptr_t)(at * width + ahead)));
}

/* The first `lanes` numbers from x[at] on, as in partial.h. */
TL_INLINE vec vec_load_stored(tl_dtype stored, const void *x, int64_t at, int64_t lanes) {
#if TL_REAL_BITS == 32
    if (stored != TL_F32) return vf32_load_halves(stored == TL_BF16, (const u16 *)x + at, lanes);
#endif
    (void)stored;
    return vec_load_some((const real *)x + at, lanes);
}

TL_INLINE void vec_store_stored(tl_dtype stored, void *y, int64_t at, vec x, int64_t lanes) {
#if TL_REAL_BITS == 32
    if (stored != TL_F32) {
        vf32_store_halves(stored == TL_BF16, (u16 *)y + at, x, lanes);
        return;
    }
#endif
    (void)stored;
    vec_store_some((real *)y + at, x, lanes);
}

#endif
