/* The QR iteration. Each lane has its own shift and deflates at its own pace. */
#ifndef TL_CPU_EIGH_ITERATE_H
#define TL_CPU_EIGH_ITERATE_H

#include "sweep.h"
#include <string.h>

TL_INLINE iteration begin_iteration(matrix_group *group, ptrdiff_t n, bool root_free) {
    vec *diagonal = group->diagonal, *links = group->subdiagonal;
    vec norm = vec_max(vec_abs(diagonal[n - 1]), vec_splat(1));
    for (ptrdiff_t i = 0; i < n - 1; i++) {
        norm = vec_max(norm, vec_abs(diagonal[i]) + vec_abs(links[i]));
        if (root_free) links[i] *= links[i];
    }
    const vec tolerance = norm * REAL_EPSILON;
    group->pair_count = 0;
    return (iteration){.tolerance = root_free ? tolerance * tolerance : tolerance,
                       .diagonal = diagonal,
                       .links = links,
                       .log = group->rotations};
}

TL_INLINE vbits live_links(const iteration *it, ptrdiff_t i) {
    return vec_less(it->tolerance, vec_abs(it->links[i]));
}

/* Sets Wilkinson's shift from each lane's last live link. Returns the last row that any lane still
 * has to rotate, or `low` if there is none. */
TL_INLINE ptrdiff_t choose_shift(iteration *it, ptrdiff_t low, ptrdiff_t high, bool root_free) {
    while (high > low && !vbits_any(live_links(it, high - 1))) high--;
    vec upper = vec_zero(), lower = vec_zero(), link = vec_splat(1);
    vbits searching = ~(vbits){0};
    for (ptrdiff_t i = high - 1; i >= low && vbits_any(searching); i--) {
        const vbits found = searching & live_links(it, i);
        upper = vec_select(found, it->diagonal[i], upper);
        lower = vec_select(found, it->diagonal[i + 1], lower);
        link = vec_select(found, it->links[i], link);
        searching &= ~found;
    }
    const vec half_gap = (upper - lower) * (real)0.5, square = root_free ? link : link * link;
    const vec root = vec_sqrt(vec_fma(half_gap, half_gap, square));
    it->shift = lower - square / (half_gap + vec_times_sign(root, half_gap));
    return high;
}

TL_INLINE ptrdiff_t first_live_row(const iteration its[], ptrdiff_t count, ptrdiff_t low,
                                   ptrdiff_t high) {
    for (; low < high; low++) {
        vbits live = {0};
        TL_UNROLL
        for (ptrdiff_t g = 0; g < count; g++) live |= live_links(&its[g], low);
        if (vbits_any(live)) break;
    }
    return low;
}

/* Sweeps come in pairs over the same rows, because they are applied to the vectors in pairs. */
TL_INLINE void iterate_groups(lanes_workspace *work, matrix_group *groups, ptrdiff_t count,
                              ptrdiff_t n, bool root_free) {
    iteration its[EIGH_GROUPS];
    ptrdiff_t highs[EIGH_GROUPS], low = 0, high = n - 1, rotations = 0;
    TL_UNROLL
    for (ptrdiff_t g = 0; g < count; g++) {
        its[g] = begin_iteration(&groups[g], n, root_free);
        highs[g] = high;
    }
    for (ptrdiff_t sweeps = 0;; sweeps++) {
        ptrdiff_t needed = low;
        TL_UNROLL
        for (ptrdiff_t g = 0; g < count; g++) {
            highs[g] = choose_shift(&its[g], low, highs[g], root_free);
            needed = larger(needed, highs[g]);
        }
        const bool starts_pair = root_free || sweeps % 2 == 0;
        if (needed == low) {
            for (ptrdiff_t g = 0; g < count && !starts_pair; g++)
                memset(its[g].log, 0, (high - low) * sizeof(rotation));
            break;
        }
        if (starts_pair) {
            high = needed;
            low = first_live_row(its, count, low, high);
            rotations += (root_free ? 1 : 2) * (high - low);
            if (sweeps >= 2 * pair_limit(n) || rotations > rotation_limit(n)) break;
        }
        for (ptrdiff_t g = 0; g < count && starts_pair && !root_free; g++) {
            matrix_group *group = &groups[g];
            if (highs[g] <= low) continue;
            group->pairs[group->pair_count++] =
                (sweep_pair){its[g].log, its[g].log + (high - low), low, highs[g]};
        }
        sweep(its, count, low, high, work, root_free);
    }
    TL_UNROLL
    for (ptrdiff_t g = 0; g < count; g++) {
        vbits live = {0};
        for (ptrdiff_t i = low; i < highs[g]; i++) live |= live_links(&its[g], i);
        groups[g].not_converged = live;
    }
}

/* With a constant number of groups, their state stays in registers. */
TL_INLINE void iterate_as(lanes_workspace *work, ptrdiff_t count, ptrdiff_t n, bool root_free) {
    _Static_assert(EIGH_GROUPS == 4, "each number of groups needs a case");
    if (count == 4) iterate_groups(work, work->groups, 4, n, root_free);
    if (count & 2) iterate_groups(work, work->groups, 2, n, root_free);
    if (count & 1) iterate_groups(work, work->groups + count - 1, 1, n, root_free);
}

/* Leaves the eigenvalues on the diagonals of `count` groups. */
static void iterate(lanes_workspace *work, ptrdiff_t count, ptrdiff_t n, bool vectors) {
    if (vectors)
        iterate_as(work, count, n, false);
    else
        iterate_as(work, count, n, true);
}

#endif
