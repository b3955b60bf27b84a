/* The eigenvalues against which answers are judged. */
#ifndef TL_CHECKS_EIGH_EXPECTED_H
#define TL_CHECKS_EIGH_EXPECTED_H

#include "engine/solvers/matrix.h"

size_t tl_eigh_expected_work_bytes(tl_dtype dtype, int64_t n);

/* What tl_solve_eigh gives without vectors, sooner. `a` is finite, n is at least 1, and `scale`
 * is a power of two that brings the largest element near 1. False if it does not converge. */
bool tl_eigh_expected(const tl_matrix *a, bool upper, double scale, long double *w, void *work);

#endif
