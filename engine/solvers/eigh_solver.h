/* The reference eigensolver for one matrix. It computes in double for f32 and c64, and in long
 * double for f64 and c128. */
#ifndef TL_REFERENCE_EIGH_SOLVER_H
#define TL_REFERENCE_EIGH_SOLVER_H

#include "engine/solvers/matrix.h"

size_t tl_reference_eigh_work_bytes(tl_dtype dtype, int64_t n, bool vectors);

/* Gives the n eigenvalues, ascending and not yet rounded to the dtype, and the vectors unless `v`
 * is NULL. Returns a TL_EIGH_ status; after a failure `w` and `v` are untouched. */
int tl_solve_eigh(const tl_matrix *a, bool upper, long double *w, const tl_matrix *v, void *work);

/* The second half alone, in long double: the ascending eigenvalues of the real matrix with d[k] at
 * (k, k) and e[k] at (k, k - 1). Overwrites `d` and `e`. False if it does not converge. */
bool tl_reference_tridiagonal_eigenvalues(int64_t n, long double *d, long double *e,
                                          long double *w);

#endif
