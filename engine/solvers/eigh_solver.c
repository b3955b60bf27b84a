/* Only finite numbers are multiplied, so products need not look for infinities. */
#ifndef __clang__
#pragma GCC optimize("cx-limited-range")
#endif

#include "engine/solvers/eigh_solver.h"

#include <trueline/op.h>

_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_EXP >= 16384,
               "the reference needs a long double that is wider than double");

#define REAL double
#define EPSILON DBL_EPSILON
#define MATH(name) name

#define SCALAR double
#define CONJ(x) (x)
#define TYPED(name) name##_f32
#include "engine/solvers/eigh_algorithm.inc"

#define SCALAR double complex
#define CONJ(x) conj(x)
#define TYPED(name) name##_c64
#include "engine/solvers/eigh_algorithm.inc"

#undef REAL
#undef EPSILON
#undef MATH
#define REAL long double
#define EPSILON LDBL_EPSILON
#define MATH(name) name##l

#define SCALAR long double
#define CONJ(x) (x)
#define TYPED(name) name##_f64
#include "engine/solvers/eigh_algorithm.inc"

#define SCALAR long double complex
#define CONJ(x) conjl(x)
#define TYPED(name) name##_c128
#include "engine/solvers/eigh_algorithm.inc"

size_t tl_reference_eigh_work_bytes(tl_dtype dtype, int64_t n, bool vectors) {
    const size_t real = tl_dtype_real(dtype) == TL_F32 ? sizeof(double) : sizeof(long double);
    const size_t scalar = tl_dtype_is_complex(dtype) ? 2 * real : real;
    return scalar * (size_t)n * ((size_t)n * (vectors ? 2 : 1) + 4);
}

int tl_solve_eigh(const tl_matrix *a, bool upper, long double *w, const tl_matrix *v, void *work) {
    if (a->n == 0) return TL_EIGH_OK;
    switch (a->dtype) {
    case TL_F32: return solve_f32(a, upper, w, v, work);
    case TL_F64: return solve_f64(a, upper, w, v, work);
    case TL_C64: return solve_c64(a, upper, w, v, work);
    default: return solve_c128(a, upper, w, v, work);
    }
}

bool tl_reference_tridiagonal_eigenvalues(int64_t n, long double *d, long double *e,
                                          long double *w) {
    problem_f64 s = {.n = n, .d = d, .e = e};
    for (int64_t k = 0; k < n; k++)
        s.noise += (fabsl(d[k]) + (k ? fabsl(e[k]) : 0)) * EPSILON * EPSILON;
    if (!diagonalize_f64(&s)) return false;
    store_sorted_f64(&s, w, NULL);
    return true;
}
