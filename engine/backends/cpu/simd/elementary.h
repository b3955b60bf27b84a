/* engine/formulas/elementary.h for vectors: vf32_exp, vf32_tanh, vf64_log, vf32_apply and so on. */
#ifndef TL_CPU_SIMD_ELEMENTARY_H
#define TL_CPU_SIMD_ELEMENTARY_H

#include "narrow.h"
#include <math.h>

typedef uint64_t vwords64 __attribute__((vector_size(TL_SIMD_BYTES)));

/* The compiler would spend three instructions on what AVX2 does in one. Elsewhere it makes a blend
 * of this, provided that the mask keeps the type that its comparison gave it. */
#if TL_SIMD_X86_BYTES == 32
#define SIMD_PICK(condition, yes, no) _mm256_blendv_ps((vf32)(no), (vf32)(yes), (vf32)(condition))
#else
#define SIMD_PICK(condition, yes, no)                                                              \
    (((condition) & (__typeof__(condition))(yes)) | (~(condition) & (__typeof__(condition))(no)))
#endif

#define MATH_FUNCTION TL_INLINE
#define MATH_FUSED TL_SIMD_FUSED
#define MATH_SPLAT(x) ((x) - (MATH_REAL){0})
#define MATH_LANE(x, i) (x)[i]
#define MATH_PICK(condition, yes, no) ((MATH_REAL)SIMD_PICK(condition, yes, no))
#define MATH_ANY(condition) vbits_any((vbits)(condition))
#define MATH_BITS_OF(x) ((MATH_WORD)(x))
#define MATH_OF_BITS(bits) ((MATH_REAL)(bits))

#define MATH_BITS 32
#define MATH(name) vf32_##name
#define MATH_REAL vf32
#define MATH_WORD vu32
#define MATH_LANE_REAL float
#define MATH_LANES VF32_LANES
#include "engine/formulas/elementary.h"

#define MATH_BITS 64
#define MATH(name) vf64_##name
#define MATH_REAL vf64
#define MATH_WORD vwords64
#define MATH_LANE_REAL double
#define MATH_LANES VF64_LANES
#include "engine/formulas/elementary.h"

/* vf32_moderate_exp and so on have no branch, so the compiler can interleave several. The caller
 * must keep to TL_MODERATE_EXP and TL_MODERATE_TAIL, and use no function that has other limits. */
#undef MATH_ANY
#define MATH_ANY(condition) ((void)(condition), false)
#define vf32_moderate_fma vf32_fma
#define vf32_moderate_sqrt vf32_sqrt
#define MATH_BITS 32
#define MATH(name) vf32_moderate_##name
#define MATH_REAL vf32
#define MATH_WORD vu32
#define MATH_LANE_REAL float
#define MATH_LANES VF32_LANES
#include "engine/formulas/elementary.h"

#endif
