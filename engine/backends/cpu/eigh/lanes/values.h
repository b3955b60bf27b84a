/* Ordering and storing the eigenvalues. */
#ifndef TL_CPU_EIGH_VALUES_H
#define TL_CPU_EIGH_VALUES_H

#include "engine/backends/cpu/eigh/common/columns.h"
#include "engine/backends/cpu/eigh/common/scaling.h"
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

static void store_values(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                         matrix_group *group) {
    const ptrdiff_t n = problem->n;
    const vec marks = failure_marks(group->not_finite | group->not_converged);
    vec *values = group->diagonal;
    for (ptrdiff_t j = 0; j < n; j++) values[j] = values[j] * group->unscale + marks;
    const vbits info =
        (group->not_finite & TL_EIGH_NOT_FINITE) | (group->not_converged & TL_EIGH_NO_CONVERGENCE);
    real *items[LANES];
    lane_items(items, &problem->w, first, count);
    const ptrdiff_t step = problem->w.row;
    for (ptrdiff_t j = 0; j < n; j++) {
        TL_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            items[lane][vec_mask_lane(&group->rank[j], lane) * step] = values[j][lane];
    }
    store_info(&problem->info, first, count, info);
}

#endif
