/* The smallest parts, which the QR iteration solves with one in each lane. */
#ifndef TL_CPU_EIGH_DIVIDE_LEAVES_H
#define TL_CPU_EIGH_DIVIDE_LEAVES_H

#include "engine/backends/cpu/eigh/lanes/iterate.h"
#include "engine/backends/cpu/eigh/lanes/vectors.h"
#include "workspace.h"
#include <tgmath.h>

/* Each link between two leaves is torn out as a matrix of rank one, which takes its size from the
 * diagonal entries beside it. The last leaf is padded with rows that are linked to nothing. */
static void load_leaf(matrix_group *group, int lane, const real *diagonal, const real *subdiagonal,
                      ptrdiff_t n, ptrdiff_t first) {
    for (ptrdiff_t i = 0; i < LEAF; i++) {
        const ptrdiff_t row = first + i;
        real entry = row < n ? diagonal[row] : 0;
        const real link = row < n - 1 ? subdiagonal[row] : 0;
        if (i == 0 && row > 0) entry -= fabs(subdiagonal[row - 1]);
        if (i == LEAF - 1) entry -= fabs(link);
        group->diagonal[i][lane] = entry;
        group->subdiagonal[i][lane] = link;
    }
}

static void store_leaf_values(const tridiagonal *t, const matrix_group *group, int lane,
                              ptrdiff_t first) {
    int32_t by_rank[LEAF];
    for (int j = 0; j < LEAF; j++) {
        t->values[first + j] = group->diagonal[j][lane];
        by_rank[vec_mask_lane(&group->rank[j], lane)] = (int32_t)first + j;
    }
    int32_t *order = t->order + first;
    for (int rank = 0; rank < LEAF; rank++)
        if (by_rank[rank] < t->n) *order++ = by_rank[rank];
}

/* `firsts` has the first column of each lane's leaf. */
static void store_leaf_vectors(const tridiagonal *t, const matrix_group *group,
                               const ptrdiff_t firsts[LANES]) {
    vec *strip = t->leaves->strip;
    for (ptrdiff_t j = 0; j < LEAF; j++) {
        if (j % STRIP == 0) tridiagonal_vectors(group, strip, LEAF, j);
        const vec *entries = strip + j % STRIP;
        for (int lane = 0; lane < LANES; lane++) {
            t->top[firsts[lane] + j] = entries[0][lane];
            t->bottom[firsts[lane] + j] = entries[(ptrdiff_t)(LEAF - 1) * STRIP][lane];
        }
        if (!t->vectors) continue;
        real *columns[LANES];
        for (int lane = 0; lane < LANES; lane++)
            columns[lane] = vector_at(t, firsts[lane] + j) + firsts[lane];
        for (ptrdiff_t i = 0; i < LEAF; i += BLOCK_LANES) {
            vec rows[BLOCK_LANES];
            TL_UNROLL
            for (int k = 0; k < BLOCK_LANES; k++) rows[k] = entries[(i + k) * STRIP];
            vec_scatter_block(columns, i, rows);
        }
    }
}

/* Solves at most EIGH_GROUPS vectors of leaves. Spare lanes repeat the last. */
static bool solve_some_leaves(const tridiagonal *t, const real *diagonal, const real *subdiagonal,
                              index_range leaves) {
    const ptrdiff_t groups = blocks_of(leaves.end - leaves.first);
    ptrdiff_t firsts[EIGH_GROUPS][LANES];
    for (ptrdiff_t g = 0; g < groups; g++) {
        for (int lane = 0; lane < LANES; lane++) {
            firsts[g][lane] = smaller(leaves.first + g * LANES + lane, leaves.end - 1) * LEAF;
            load_leaf(&t->leaves->groups[g], lane, diagonal, subdiagonal, t->n, firsts[g][lane]);
        }
    }
    iterate(t->leaves, groups, LEAF, true);
    bool converged = true;
    for (ptrdiff_t g = 0; g < groups; g++) {
        matrix_group *group = &t->leaves->groups[g];
        converged &= !vbits_any(group->not_converged);
        rank_values(group, LEAF);
        for (int lane = 0; lane < smaller(LANES, leaves.end - leaves.first - g * LANES); lane++)
            store_leaf_values(t, group, lane, firsts[g][lane]);
        store_leaf_vectors(t, group, firsts[g]);
    }
    return converged;
}

/* Returns whether all of this thread's leaves converged. */
static bool solve_leaves(const tridiagonal *t, const real *diagonal, const real *subdiagonal,
                         eigh_threads threads) {
    const ptrdiff_t at_once = leaf_groups(t->n) * LANES;
    const index_range own = threads_part(threads, leaf_count(t->n));
    if (t->vectors)
        memset(vector_at(t, own.first * LEAF), 0,
               (own.end - own.first) * LEAF * t->pitch * sizeof(real));
    bool converged = true;
    for (ptrdiff_t first = own.first; first < own.end; first += at_once)
        converged &= solve_some_leaves(t, diagonal, subdiagonal,
                                       (index_range){first, smaller(first + at_once, own.end)});
    return converged;
}

#endif
