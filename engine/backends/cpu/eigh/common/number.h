/* A vector of matrix entries, real or complex as TL_COMPLEX says. */
#ifndef TL_CPU_EIGH_NUMBER_H
#define TL_CPU_EIGH_NUMBER_H

#include "engine/backends/cpu/simd/real.h"

enum { PARTS = TL_COMPLEX ? 2 : 1, IM = PARTS - 1 };

typedef struct num {
    vec part[PARTS]; /* Real, then imaginary. */
} num;

#if TL_COMPLEX
TL_INLINE num num_make(vec re, vec im) { return (num){{re, im}}; }
TL_INLINE vec num_im(num x) { return x.part[1]; }
#else
TL_INLINE num num_make(vec re, vec im) {
    (void)im;
    return (num){{re}};
}
TL_INLINE vec num_im(num x) {
    (void)x;
    return vec_zero();
}
#endif

TL_INLINE vec num_re(num x) { return x.part[0]; }
TL_INLINE num num_real(vec re) { return num_make(re, vec_zero()); }
TL_INLINE num num_zero(void) { return num_real(vec_zero()); }
TL_INLINE num num_conj(num x) { return num_make(num_re(x), -num_im(x)); }
TL_INLINE num num_negate(num x) { return num_make(-num_re(x), -num_im(x)); }
TL_INLINE num num_times_i(num x) { return num_make(-num_im(x), num_re(x)); }
TL_INLINE num num_over_i(num x) { return num_make(num_im(x), -num_re(x)); }
TL_INLINE num num_scale(num x, vec by) { return num_make(num_re(x) * by, num_im(x) * by); }

TL_INLINE num num_add(num a, num b) {
    return num_make(num_re(a) + num_re(b), num_im(a) + num_im(b));
}

TL_INLINE num num_keep(vbits mask, num x) {
    return num_make(vec_keep(mask, num_re(x)), vec_keep(mask, num_im(x)));
}

TL_INLINE num num_select(vbits mask, num yes, num no) {
    return num_make(vec_select(mask, num_re(yes), num_re(no)),
                    vec_select(mask, num_im(yes), num_im(no)));
}

TL_INLINE bool num_is_zero(num x) {
    return !vbits_any(~(vec_equal(num_re(x), vec_zero()) & vec_equal(num_im(x), vec_zero())));
}

/* sum + Re(conj(a) * b) */
TL_INLINE vec num_dot(num a, num b, vec sum) {
    sum = vec_fma(num_re(a), num_re(b), sum);
    return TL_COMPLEX ? vec_fma(num_im(a), num_im(b), sum) : sum;
}

TL_INLINE num num_mul(num a, num b) {
    if (!TL_COMPLEX) return num_scale(a, num_re(b));
    return num_make(vec_fnma(num_im(a), num_im(b), num_re(a) * num_re(b)),
                    vec_fma(num_im(a), num_re(b), num_re(a) * num_im(b)));
}

/* Spelling out each sign below keeps the compiler from holding negated copies in registers. */

/* c + a * b */
TL_INLINE num num_fma(num a, num b, num c) {
    const vec re = vec_fma(num_re(a), num_re(b), num_re(c));
    if (!TL_COMPLEX) return num_real(re);
    return num_make(vec_fnma(num_im(a), num_im(b), re),
                    vec_fma(num_im(a), num_re(b), vec_fma(num_re(a), num_im(b), num_im(c))));
}

/* c - a * b */
TL_INLINE num num_fnma(num a, num b, num c) {
    const vec re = vec_fnma(num_re(a), num_re(b), num_re(c));
    if (!TL_COMPLEX) return num_real(re);
    return num_make(vec_fma(num_im(a), num_im(b), re),
                    vec_fnma(num_im(a), num_re(b), vec_fnma(num_re(a), num_im(b), num_im(c))));
}

/* c + conj(a) * b */
TL_INLINE num num_conj_fma(num a, num b, num c) {
    return num_make(num_dot(a, b, num_re(c)),
                    vec_fnma(num_im(a), num_re(b), vec_fma(num_re(a), num_im(b), num_im(c))));
}

/* c - conj(a) * b */
TL_INLINE num num_conj_fnma(num a, num b, num c) {
    const vec re = vec_fnma(num_re(a), num_re(b), num_re(c));
    if (!TL_COMPLEX) return num_real(re);
    return num_make(vec_fnma(num_im(a), num_im(b), re),
                    vec_fma(num_im(a), num_re(b), vec_fnma(num_re(a), num_im(b), num_im(c))));
}

/* One lane in every lane. */
TL_INLINE num num_splat_lane(const num *x, size_t lane) {
    return num_make(vec_splat(x->part[0][lane]), vec_splat(x->part[IM][lane]));
}

#endif
