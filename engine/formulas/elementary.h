/* Elementary functions for one precision, on numbers or on vectors of them.
 * docs/reference/workloads/tensor-ops.md gives their errors. The polynomials are Chebyshev fits. A
 * file includes this once for each type, with:
 *
 *   MATH_BITS          32 or 64
 *   MATH(name)         the name that a function gets; MATH(fma) and MATH(sqrt) must exist
 *   MATH_REAL, MATH_WORD, MATH_LANE_REAL   the type, its bits as unsigned, and one of its lanes
 *   MATH_FUNCTION, MATH_FUSED, MATH_LANES, and the macros MATH_SPLAT(x), MATH_LANE(x, i),
 *   MATH_PICK(condition, yes, no), MATH_ANY(condition), MATH_BITS_OF(x), MATH_OF_BITS(bits) */
#include "exact.h"

#ifndef TL_MODERATE_EXP /* Up to these sizes, vectors take a shorter way to the same bits. */
#define TL_MODERATE_EXP 60
#define TL_MODERATE_TAIL 10
#endif

#define REAL MATH_REAL
#define WORD MATH_WORD
#define PICK MATH_PICK
#if MATH_BITS == 32
#define K(x) MATH_SPLAT(x##f)
#define EITHER(for_f32, for_f64) K(for_f32)
#define FRACTION 23
#define BIAS 127u
#define SIGN 0x80000000u
#else
#define K(x) MATH_SPLAT(x)
#define EITHER(for_f32, for_f64) K(for_f64)
#define FRACTION 52
#define BIAS 1023ul
#define SIGN 0x8000000000000000ul
#endif
#define INFINITE MATH_SPLAT((MATH_LANE_REAL)INFINITY)
#define MODERATE(limit) MATH_SPLAT((MATH_LANE_REAL)(limit))
#define NO_NUMBER MATH_SPLAT((MATH_LANE_REAL)NAN)
#define ROUNDER                                                                                    \
    EITHER(0x1.8p23, 0x1.8p52) /* Adding it leaves the nearest integer in the low bits. */
#define LN2_HIGH EITHER(0x1.62ep-1, 0x1.62e42ffp-1)
#define LN2_LOW EITHER(0x1.0bfbe8p-15, -0x1.718432a1b0e26p-35)
#define TERM(c) p = MATH(fma)(p, z, K(c))

#include "elementary_rounding.h"

#include "elementary_exp.h"

#include "elementary_log.h"

#include "elementary_trig.h"

/* One instruction of the bytecode that gives a float or a bool. */
MATH_FUNCTION REAL MATH(apply)(i32 code, REAL a, REAL b) {
    switch (code) {
    case TL_DO_NEG: return -a;
    case TL_DO_ABS: return MATH(magnitude)(a);
    case TL_DO_SQRT: return MATH(sqrt)(a);
    case TL_DO_FLOOR: return MATH(floor)(a);
    case TL_DO_CEIL: return -MATH(floor)(-a);
    case TL_DO_ROUND: return MATH(round)(a);
    case TL_DO_TRUNC: return MATH(times_sign)(MATH(floor)(MATH(magnitude)(a)), a);
    case TL_DO_EXP: return MATH(exp)(a);
    case TL_DO_EXPM1: return MATH(expm1)(a);
    case TL_DO_LOG: return MATH(log)(a);
    case TL_DO_LOG1P: return MATH(log1p)(a);
    case TL_DO_SIN:
    case TL_DO_COS: return MATH(sine)(a, code == TL_DO_COS);
    case TL_DO_TANH: return MATH(tanh)(a);
    case TL_DO_SIGMOID: return MATH(sigmoid)(a);
    case TL_DO_ERF: return MATH(erf)(a);
    case TL_DO_GELU: return MATH(gelu)(a);
    case TL_DO_ADD: return a + b;
    case TL_DO_SUB: return a - b;
    case TL_DO_MUL: return a * b;
    case TL_DO_DIV: return a / b;
    case TL_DO_FLOOR_DIV:
    case TL_DO_FMOD:
    case TL_DO_REMAINDER: return MATH(divide_whole)(code, a, b);
    case TL_DO_POW: return MATH(pow)(a, b);
    case TL_DO_MIN: return MATH(minimum)(a, b);
    case TL_DO_MAX: return MATH(maximum)(a, b);
    case TL_DO_EQ: return PICK(a == b, K(1.0), K(0.0));
    case TL_DO_NE: return PICK(a != b, K(1.0), K(0.0));
    case TL_DO_LT: return PICK(a < b, K(1.0), K(0.0));
    case TL_DO_LE: return PICK(a <= b, K(1.0), K(0.0));
    case TL_DO_GT: return PICK(a > b, K(1.0), K(0.0));
    default: return PICK(a >= b, K(1.0), K(0.0));
    }
}

#undef REAL
#undef WORD
#undef PICK
#undef K
#undef EITHER
#undef FRACTION
#undef BIAS
#undef SIGN
#undef INFINITE
#undef MODERATE
#undef NO_NUMBER
#undef ROUNDER
#undef LN2_HIGH
#undef LN2_LOW
#undef TERM

#undef MATH_BITS
#undef MATH
#undef MATH_REAL
#undef MATH_WORD
#undef MATH_LANE_REAL
#undef MATH_LANES
