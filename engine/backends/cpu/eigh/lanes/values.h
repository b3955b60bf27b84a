/* Ordering and storing the eigenvalues. */
#ifndef TL_CPU_EIGH_VALUES_H
#define TL_CPU_EIGH_VALUES_H

#include "workspace.h"

/* Nothing is moved: each value and vector is later stored straight to its place. */
static void rank_values(matrix_group *group, ptrdiff_t n) {
    const vec *values = group->diagonal;
    vbits *ranks = group->rank;
    for (ptrdiff_t j = 0; j < n; j++) {
        const vec value = values[j];
        vbits rank = (vbits){0} + (int32_t)j;
        for (ptrdiff_t i = 0; i < j; i++) {
            const vbits out_of_order = vec_less(value, values[i]); /* -1 or 0 */
            rank += out_of_order;
            ranks[i] -= out_of_order;
        }
        ranks[j] = rank;
    }
}

/* What to add to results: NaN for a failed matrix, else +0, which gives all zeros one sign. */
TL_INLINE vec failure_marks(const matrix_group *group) {
    return vec_keep(group->not_finite | group->not_converged, vec_splat(__builtin_nanf("")));
}

static void store_values(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                         matrix_group *group) {
    const ptrdiff_t n = problem->n, step = problem->w.row;
    const vec marks = failure_marks(group);
    vec *values = group->diagonal;
    const vbits *ranks = group->rank;
    for (ptrdiff_t j = 0; j < n; j++) values[j] = values[j] * group->unscale + marks;
    const vbits info =
        (group->not_finite & TL_EIGH_NOT_FINITE) | (group->not_converged & TL_EIGH_NO_CONVERGENCE);
    for (ptrdiff_t lane = 0; lane < count; lane++) {
        real *w = eigh_item(&problem->w, first + lane);
        for (ptrdiff_t j = 0; j < n; j++)
            w[vec_mask_lane(&ranks[j], lane) * step] = values[j][lane];
        *(int32_t *)eigh_item(&problem->info, first + lane) = vec_mask_lane(&info, lane);
    }
}

#endif
