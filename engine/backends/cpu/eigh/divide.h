/* For a large matrix, LAPACK's divide and conquer takes the place of the QR iteration. */
#ifndef TL_CPU_EIGH_DIVIDE_H
#define TL_CPU_EIGH_DIVIDE_H

#include "engine/backends/cpu/simd/transpose.h"
#include "lapack.h"
#include "workspace.h"

/* The chunk is one matrix, in the first lane. */
static void divide_and_conquer(const eigh_problem *problem, workspace *work) {
    const ptrdiff_t n = problem->n;
    matrix_group *group = work->groups;
    real *diagonal = (real *)work->line, *subdiagonal = diagonal + n;
    for (ptrdiff_t i = 0; i < n; i++) {
        diagonal[i] = group->diagonal[i][0];
        subdiagonal[i] = group->subdiagonal[i][0];
    }
    const bool solved = eigh_lapack_divide(problem, diagonal, subdiagonal, work->divided);
    for (ptrdiff_t i = 0; i < n; i++) group->diagonal[i] = vec_splat(diagonal[i]);
    group->not_converged = (vbits){0} - !solved;
}

/* Fills a strip from LAPACK's vectors. Lanes past the last column repeat it. */
static void load_divided_strip(vec *strip, const real *vectors, ptrdiff_t n, ptrdiff_t left) {
    for (int c = 0; c < STRIP; c++) {
        const real *columns[LANES];
        for (int lane = 0; lane < LANES; lane++)
            columns[lane] =
                vectors + smaller(left + c * LANES + lane, n - 1) * eigh_lapack_pitch(n);
        for (ptrdiff_t i = 0; i < n; i++) strip[i * STRIP + c] = vec_gather(columns, i);
    }
}

#endif
