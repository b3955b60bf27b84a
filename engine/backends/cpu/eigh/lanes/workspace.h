/* One thread's working memory, with a matrix in each lane. A chunk of matrices is split into groups
 * of LANES. */
#ifndef TL_CPU_EIGH_LANES_WORKSPACE_H
#define TL_CPU_EIGH_LANES_WORKSPACE_H

#include "engine/backends/cpu/eigh/common/householder.h"
#include "engine/backends/cpu/eigh/common/lookahead.h"
#include "engine/backends/cpu/eigh/common/problem.h"

enum { STRIP = 4 }; /* Vectors side by side in a strip of eigenvectors. */

typedef struct rotation {
    vec sine, half_tangent; /* The latter is the tangent of half the angle. */
} rotation;

/* Two sweeps that rotated rows `low` to `high`. */
typedef struct sweep_pair {
    const rotation *first, *second;
    ptrdiff_t low, high;
} sweep_pair;

typedef struct matrix_group {
    vec unscale; /* Takes eigenvalues back to the input's scale. */
    vbits not_finite, not_converged;
    vec *diagonal, *subdiagonal;
    vbits *rank; /* Each eigenvalue's place in ascending order. */

    /* A packed lower triangle, whose column k ends up as tau, then the reflector from its leading
     * 1. */
    num *reflectors;
    reduction_row *rows;
    bool owes_update;

    rotation *rotations;
    sweep_pair *pairs;
    ptrdiff_t pair_count;
} matrix_group;

typedef struct lanes_workspace {
    lookahead ahead;
    matrix_group groups[EIGH_GROUPS];
    num *line; /* Scratch for one row or column. */
    vec *strip;
} lanes_workspace;

/* The iteration gives up at about four times the usual number of sweeps or rotations. */
TL_INLINE ptrdiff_t pair_limit(ptrdiff_t n) { return 4 * n + 20; }
TL_INLINE ptrdiff_t rotation_limit(ptrdiff_t n) { return n * pair_limit(n) + 20 * n; }

/* What the iteration needs, for matrices that are tridiagonal already. */
TL_INLINE void lay_out_iteration(lanes_workspace *work, ptrdiff_t n, ptrdiff_t groups, bool vectors,
                                 arena *memory) {
    const size_t kept = vectors ? 1 : 0;
    work->ahead = (lookahead){.input = (uintptr_t)work, .output = (uintptr_t)work};
    /* A complex matrix has a real strip, then a complex one. */
    work->strip = carve(memory, kept * n * STRIP * sizeof(num));
    for (matrix_group *group = work->groups; group < work->groups + groups; group++) {
        group->diagonal = carve(memory, n * sizeof(vec));
        vec *links = carve(memory, (n + 1) * sizeof(vec));
        group->subdiagonal = links ? links + 1 : NULL; /* A sweep writes above its first row. */
        group->rank = carve(memory, n * sizeof(vbits));
        group->pairs = carve(memory, kept * pair_limit(n) * sizeof(sweep_pair));
        group->rotations = carve(memory, kept * rotation_limit(n) * sizeof(rotation));
    }
}

TL_INLINE void lay_out_lanes(lanes_workspace *work, const eigh_problem *problem, arena *memory) {
    const ptrdiff_t n = problem->n, groups = blocks_of(problem->chunk);
    work->line = carve(memory, n * sizeof(num));
    for (matrix_group *group = work->groups; group < work->groups + groups; group++) {
        group->rows = carve(memory, n * sizeof(reduction_row));
        group->reflectors = carve(memory, packed_size(n) * sizeof(num));
    }
    lay_out_iteration(work, n, groups, problem->vectors, memory);
}

#endif
