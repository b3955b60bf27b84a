/* Vectors of the widest kind that the compiler's flags allow. Arithmetic, comparisons and v[lane]
 * are the compiler's own operators; one small header per instruction set supplies the rest:
 *
 *   T_fma(a, b, c)       a * b + c; rounded once where TL_SIMD_FUSED is 1
 *   T_fnma(a, b, c)      c - a * b, likewise
 *   T_sqrt(x)            correctly rounded
 *   T_rsqrt(x)           1 / sqrt(x) within two units in the last place, for normal x; 1 gives 1
 *   T_max(a, b), T_min   NaN if b is; unspecified if only a is
 *   T_zip_low, _high     interleave the low or high halves of each 16-byte block of two vectors
 *   vbits_any(mask)      whether a comparison held in any lane
 *   vbits_load_blocks    one 16-byte block from each of several addresses; _store_blocks likewise
 *   vbits_stream         an aligned store that bypasses the caches; vbits_stream_fence ends a run
 *
 * where T is vf32 or vf64. Defining TL_SIMD_PORTABLE as a number of bytes selects plain C. */
#ifndef TL_CPU_SIMD_H
#define TL_CPU_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef TL_SIMD_SMALL_CODE /* For builds that only check: unrolled, they take minutes to compile.   \
                           */
#define TL_INLINE static inline
#define TL_UNROLL
#else
#define TL_INLINE static inline __attribute__((always_inline))
#define TL_UNROLL _Pragma("GCC unroll 32") /* Keeps small arrays of vectors in registers. */
#endif

#if defined(TL_SIMD_PORTABLE)
#define TL_SIMD_BYTES TL_SIMD_PORTABLE
#define TL_SIMD_HEADER "portable.h"
#elif defined(__AVX512F__)
#define TL_SIMD_BYTES 64
#define TL_SIMD_HEADER "avx512.h"
#elif defined(__AVX2__)
#define TL_SIMD_BYTES 32
#define TL_SIMD_HEADER "avx2.h"
#elif defined(__x86_64__)
#define TL_SIMD_BYTES 16
#define TL_SIMD_HEADER "sse2.h"
#elif defined(__aarch64__)
#define TL_SIMD_BYTES 16
#define TL_SIMD_HEADER "neon.h"
#else
#define TL_SIMD_BYTES 16
#define TL_SIMD_HEADER "portable.h"
#endif

#if defined(__AVX2__) && !defined(TL_SIMD_PORTABLE)
#define TL_SIMD_X86_BYTES TL_SIMD_BYTES
#else
#define TL_SIMD_X86_BYTES 0
#endif

typedef float vf32 __attribute__((vector_size(TL_SIMD_BYTES)));
typedef double vf64 __attribute__((vector_size(TL_SIMD_BYTES)));
typedef int32_t vbits __attribute__((vector_size(TL_SIMD_BYTES))); /* Masks of either width too. */
typedef vbits vbits_unaligned __attribute__((aligned(1), may_alias));

enum { VF32_LANES = TL_SIMD_BYTES / 4, VF64_LANES = TL_SIMD_BYTES / 8 };
enum { SIMD_BLOCK_BYTES = 16, SIMD_BLOCKS = TL_SIMD_BYTES / SIMD_BLOCK_BYTES };

#include TL_SIMD_HEADER

TL_INLINE vbits vbits_load(const void *from) { return *(const vbits_unaligned *)from; }
TL_INLINE void vbits_store(void *to, vbits x) { *(vbits_unaligned *)to = x; }
TL_INLINE vbits vbits_select(vbits mask, vbits yes, vbits no) {
    return (mask & yes) | (~mask & no);
}

#endif
