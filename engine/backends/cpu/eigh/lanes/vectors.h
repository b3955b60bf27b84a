/* Forming and storing the eigenvectors.
 *
 * V is the reflectors times the rotations. Multiplying the identity from the left, last rotation
 * first, makes each column independent of the others, and column j skips all sweeps that ended
 * above row j, which is a third of the work. */
#ifndef TL_CPU_EIGH_VECTORS_H
#define TL_CPU_EIGH_VECTORS_H

#include "engine/backends/cpu/eigh/common/columns.h"
#include "strip.h"
#include "values.h"

/* Sets the strip to the eigenvectors of the tridiagonal matrices, from column `left`. */
TL_INLINE void tridiagonal_vectors(const matrix_group *group, vec *strip, ptrdiff_t n,
                                   ptrdiff_t left) {
    for (ptrdiff_t i = 0; i < n; i++) {
        TL_UNROLL
        for (int c = 0; c < STRIP; c++) strip[i * STRIP + c] = vec_zero();
    }
    for (int c = 0; c < STRIP && left + c < n; c++) strip[(left + c) * STRIP + c] = vec_splat(1);
    const sweep_pair *pairs = group->pairs;
    for (ptrdiff_t p = group->pair_count - 1; p >= 0; p--)
        if (pairs[p].high >= left) rotate_strip(strip, &pairs[p]);
}

/* Rotations are real, so a complex strip is made from half of a real one. */
TL_INLINE num *entries_of(vec *strip, ptrdiff_t n, int first) {
    if (!TL_COMPLEX) return (num *)strip;
    num *entries = (num *)(strip + n * STRIP);
    for (ptrdiff_t i = 0; i < n; i++) {
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++)
            entries[i * NUM_STRIP + c] = num_real(strip[i * STRIP + first + c]);
    }
    return entries;
}

TL_INLINE void form_strip(const eigh_problem *problem, const matrix_group *group,
                          real *const matrices[LANES], vec *strip, ptrdiff_t left) {
    const ptrdiff_t n = problem->n;
    const vec marks = failure_marks(group->not_finite | group->not_converged);
    tridiagonal_vectors(group, strip, n, left);
    num *entries = NULL;
    for (int c = 0; c < STRIP && left + c < n; c++) {
        if (c % NUM_STRIP == 0) {
            entries = entries_of(strip, n, c);
            reflect_strip(entries, group->reflectors, n);
        }
        const vbits *rank = &group->rank[left + c];
        real *columns[LANES];
        TL_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            columns[lane] = matrices[lane] + vec_mask_lane(rank, lane) * problem->v.column;
        scatter_line(columns, problem->v.row, entries + c % NUM_STRIP, NUM_STRIP, n, marks);
    }
}

static void form_vectors_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                               const matrix_group *group, vec *strip) {
    real *matrices[LANES];
    lane_items(matrices, &problem->v, first, count);
    for (ptrdiff_t left = 0; left < problem->n; left += STRIP)
        form_strip(problem, group, matrices, strip, left);
}

#endif
