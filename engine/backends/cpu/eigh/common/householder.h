/* The steps of Householder reduction that both layouts share. One pass over the trailing matrix
 * applies the last reflector and multiplies by the next, so each entry is loaded once a step. */
#ifndef TL_CPU_EIGH_HOUSEHOLDER_H
#define TL_CPU_EIGH_HOUSEHOLDER_H

#include "layout.h"

/* The vectors of the reduction, at one row or one block of rows. The matrix still owes the update
 * A -= v w' + w v'. The next reflector is u, and p collects A u. */
typedef struct reduction_row {
    num v, w, u, p;
} reduction_row;

/* A complex matrix needs one more, to make its last subdiagonal entry real. */
TL_INLINE ptrdiff_t reflector_count(ptrdiff_t n) { return n - (TL_COMPLEX ? 1 : 2); }

/* H = I - tau u u', where u is 1 and then the tail times `tail_scale`. H' x is (beta, 0, ...). */
typedef struct reflector {
    num tau, tail_scale;
    vec beta;
} reflector;

TL_INLINE reflector make_reflector(num head, vec tail_squares) {
    const real negligible = REAL_EPSILON * REAL_EPSILON * REAL_EPSILON * REAL_EPSILON;
    const vec re = num_re(head), im = num_im(head);
    const vec others = TL_COMPLEX ? vec_fma(im, im, tail_squares) : tail_squares;
    const vbits needed = vec_less(vec_splat(negligible), others);
    const vec norm = vec_times_sign(vec_sqrt(vec_fma(re, re, others)), re), pivot = re + norm;
    const num inverse = TL_COMPLEX
                            ? num_scale(num_make(pivot, -im), 1 / vec_fma(pivot, pivot, im * im))
                            : num_real(1 / pivot);
    return (reflector){.tau = num_keep(needed, num_make(pivot / norm, im / norm)),
                       .tail_scale = num_keep(needed, inverse),
                       .beta = vec_select(needed, -norm, re)};
}

TL_INLINE num updated_entry(num a, const reduction_row *row, const reduction_row *column) {
    return num_conj_fnma(column->v, row->w, num_conj_fnma(column->w, row->v, a));
}

/* An entry whose mirror image is itself, or is stored too. */
TL_INLINE void pass_on_diagonal(num *a, reduction_row *row, const reduction_row *column) {
    *a = updated_entry(*a, row, column);
    row->p = num_fma(*a, column->u, row->p);
}

/* Rows `from` to `to` of some columns, in which they lie `step` apart. What their mirror images add
 * to A u goes to columns[].p. */
TL_INLINE void pass_below_diagonal(num *const a[], ptrdiff_t step, reduction_row columns[],
                                   int count, reduction_row *rows, ptrdiff_t from, ptrdiff_t to,
                                   bool prefetches) {
    enum { AHEAD = 1024 };
    const size_t prefetched = prefetches ? count * sizeof(num) : 0;
    for (ptrdiff_t i = from; i < to; i++) {
        reduction_row row = rows[i];
        TL_UNROLL
        for (size_t at = 0; at < prefetched; at += CACHE_LINE)
            __builtin_prefetch((const char *)&a[0][i * step] + AHEAD + at, 1);
        TL_UNROLL
        for (int c = 0; c < count; c++) {
            const num entry = updated_entry(a[c][i * step], &row, &columns[c]);
            a[c][i * step] = entry;
            row.p = num_fma(entry, columns[c].u, row.p);
            columns[c].p = num_conj_fma(entry, row.u, columns[c].p);
        }
        rows[i].p = row.p;
    }
}

/* A pass does nothing if its reflector and the one before are both the identity, as they are
 * throughout a matrix that is tridiagonal already. */
TL_INLINE bool needs_pass(bool *owes_update, num tau) {
    const bool owed = *owes_update;
    *owes_update = !num_is_zero(tau);
    return owed || *owes_update;
}

/* Turns the finished product p = A u into the next pending update. `product` is u' A u. */
TL_INLINE void begin_update(reduction_row *rows, ptrdiff_t from, ptrdiff_t to, num tau,
                            vec product) {
    const vec correction = num_dot(tau, tau, vec_zero()) * (real)-0.5 * product;
    for (reduction_row *row = rows + from; row < rows + to; row++) {
        row->v = row->u;
        row->w = num_fma(tau, row->p, num_scale(row->u, correction));
        row->p = num_zero();
    }
}

#endif
