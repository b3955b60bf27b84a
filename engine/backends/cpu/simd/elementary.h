/* engine/formulas/elementary.h for vectors: vf32_exp, vf32_tanh, vf64_log, vf32_apply and so on. */
#ifndef TL_CPU_SIMD_ELEMENTARY_H
#define TL_CPU_SIMD_ELEMENTARY_H

#include "narrow.h"
#include <math.h>

typedef uint64_t vwords64 __attribute__((vector_size(TL_SIMD_BYTES)));

/* The compiler would spend three instructions on what AVX2 does in one. */
TL_INLINE vbits vbits_pick(vbits mask, vbits yes, vbits no) {
#if TL_SIMD_X86_BYTES == 32
    return (vbits)_mm256_blendv_ps((vf32)no, (vf32)yes, (vf32)mask);
#else
    return vbits_select(mask, yes, no);
#endif
}

#define MATH_FUNCTION TL_INLINE
#define MATH_FUSED TL_SIMD_FUSED
#define MATH_SPLAT(x) ((x) - (MATH_REAL){0})
#define MATH_LANE(x, i) (x)[i]
#define MATH_PICK(condition, yes, no)                                                              \
    (MATH_REAL) vbits_pick((vbits)(condition), (vbits)(yes), (vbits)(no))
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

#endif
