/* Arithmetic on `real`, and on `scalar`, which is complex in a unit built with TL_COMPLEX=1.
 *
 * Roots and reciprocals are refined from one estimate. That is as accurate on every device, and it
 * has none of the branches for extreme arguments: callers keep theirs positive and normal. */
#ifndef TL_SCALAR_H
#define TL_SCALAR_H

#if TL_REAL_BITS == 64
typedef u64 real_bits;
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#define EPSILON 0x1p-52
#else
typedef u32 real_bits;
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#define EPSILON 0x1p-23f
#endif

#define ZERO ((real)0)
#define HALF ((real)0.5f)
#define ONE ((real)1)

typedef union real_or_bits {
    real value;
    real_bits bits;
} real_or_bits;

TL_FUNCTION i32 exponent_of(real positive) {
    real_or_bits x;
    x.value = positive;
    return (i32)(x.bits >> FRACTION_BITS) - EXPONENT_BIAS;
}

TL_FUNCTION real power_of_two(i32 exponent) {
    real_or_bits x;
    x.bits = (real_bits)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
    return x.value;
}

TL_FUNCTION real inverse_root(real x) {
    const real y = tl_rsqrt_estimate(x);
    return tl_fma(HALF * y, tl_fma(-x * y, y, ONE), y);
}

TL_FUNCTION real root(real x) {
    const real y = tl_rsqrt_estimate(x), near = x * y;
    return tl_fma(HALF * y, tl_fma(-near, near, x), near);
}

/* Takes either sign. */
TL_FUNCTION real reciprocal(real x) {
    const real y = tl_rsqrt_estimate(tl_abs(x)), near = (x < 0 ? -y : y) * y;
    return tl_fma(near, tl_fma(-x, near, ONE), near);
}

/* Inf for NaN too, which tl_max would drop. */
TL_FUNCTION real real_extent(real x) { return x == x ? tl_abs(x) : (real)INFINITY; }

#if TL_COMPLEX
typedef struct TL_ALIGNED(TL_REAL_BITS / 4) scalar {
    real re, im;
} scalar;

TL_FUNCTION scalar complex_of(real re, real im) {
    const scalar z = {re, im};
    return z;
}

TL_FUNCTION scalar from_real(real x) { return complex_of(x, 0); }
TL_FUNCTION scalar not_a_number(void) { return complex_of(NAN, NAN); }
TL_FUNCTION real real_part(scalar z) { return z.re; }
TL_FUNCTION real imaginary_square(scalar z) { return z.im * z.im; }
TL_FUNCTION real abs_square(scalar z) { return tl_fma(z.re, z.re, z.im * z.im); }
TL_FUNCTION real extent(scalar z) { return tl_max(real_extent(z.re), real_extent(z.im)); }
TL_FUNCTION scalar conjugate(scalar z) { return complex_of(z.re, -z.im); }
TL_FUNCTION scalar scaled(real k, scalar z) { return complex_of(k * z.re, k * z.im); }
TL_FUNCTION scalar negated(scalar z) { return complex_of(-z.re, -z.im); }
TL_FUNCTION scalar inverse(scalar z) { return scaled(reciprocal(abs_square(z)), conjugate(z)); }

/* The operator ?: would choose between addresses, which keeps an array out of registers. */
TL_FUNCTION scalar either(bool first, scalar a, scalar b) {
    return complex_of(first ? a.re : b.re, first ? a.im : b.im);
}

/* k x + y */
TL_FUNCTION scalar scale_add(real k, scalar x, scalar y) {
    return complex_of(tl_fma(k, x.re, y.re), tl_fma(k, x.im, y.im));
}

TL_FUNCTION scalar product(scalar a, scalar b) {
    return scale_add(a.re, b, complex_of(-a.im * b.im, a.im * b.re));
}

/* a b + c */
TL_FUNCTION scalar multiply_add(scalar a, scalar b, scalar c) {
    return scale_add(a.re, b, scale_add(a.im, complex_of(-b.im, b.re), c));
}
#else
typedef real scalar;

TL_FUNCTION scalar from_real(real x) { return x; }
TL_FUNCTION scalar not_a_number(void) { return NAN; }
TL_FUNCTION real real_part(scalar x) { return x; }
TL_FUNCTION real imaginary_square(scalar x) { return 0; }
TL_FUNCTION real abs_square(scalar x) { return x * x; }
TL_FUNCTION real extent(scalar x) { return real_extent(x); }
TL_FUNCTION scalar conjugate(scalar x) { return x; }
TL_FUNCTION scalar scaled(real k, scalar x) { return k * x; }
TL_FUNCTION scalar negated(scalar x) { return -x; }
TL_FUNCTION scalar inverse(scalar x) { return reciprocal(x); }
TL_FUNCTION scalar either(bool first, scalar a, scalar b) { return first ? a : b; }
TL_FUNCTION scalar scale_add(real k, scalar x, scalar y) { return tl_fma(k, x, y); }
TL_FUNCTION scalar product(scalar a, scalar b) { return a * b; }
TL_FUNCTION scalar multiply_add(scalar a, scalar b, scalar c) { return tl_fma(a, b, c); }
#endif

TL_FUNCTION scalar conjugate_if(bool condition, scalar x) { return condition ? conjugate(x) : x; }

#endif
