/* The eigenproblem of a real tridiagonal matrix, by Cuppen's divide and conquer.
 *
 * A merge needs only the first and last row of each half's vectors. Those are kept apart, so
 * without vectors the work is O(n^2) and the values are the same. The tree depends on n alone, and
 * no sum is split among threads. */
#ifndef TL_CPU_EIGH_DIVIDE_H
#define TL_CPU_EIGH_DIVIDE_H

#include "deflate.h"
#include "leaves.h"
#include "mixing.h"

static void store_roots(const tridiagonal *t, const merge *m) {
    for (ptrdiff_t j = 0; j < m->count; j++)
        t->values[m->columns[j]] = m->origins[j] + m->offsets[j];
    join_sorted(t->order + m->first, t->values, m->columns, m->count, m->deflated,
                m->end - m->first - m->count);
}

/* What the merges need of the matrix. */
typedef struct division {
    const real *subdiagonal;
    real tolerance;
} division;

TL_INLINE ptrdiff_t middle_of(index_range part) {
    return part.first + leaf_count(part.end - part.first) / 2 * LEAF;
}

static void merge_halves(const tridiagonal *t, const division *d, index_range part,
                         eigh_threads threads) {
    merge alone = {0};
    merge *m = threads.count == 1 ? &alone : t->shared;
    if (threads.index == 0) {
        *m = begin_merge(t, part.first, middle_of(part), part.end);
        deflate(t, m, d->subdiagonal[m->middle - 1], d->tolerance);
    }
    threads_wait(threads);
    const index_range own = threads_part(threads, blocks_of(m->count));
    for (ptrdiff_t b = own.first; b < own.end; b++) find_roots(m, b * LANES);
    threads_wait(threads);
    if (t->vectors || part.end - part.first < t->n) {
        for (ptrdiff_t b = own.first; b < own.end; b++) refit_z(m, b * LANES);
        threads_wait(threads);
        const index_range spans = threads_part(threads, pieces_of(m->count, SPAN_ROOTS));
        for (ptrdiff_t s = spans.first; s < spans.end; s++) prepare_span(t, m, s * SPAN_ROOTS);
        threads_wait(threads);
    }
    if (threads.index == 0) store_roots(t, m);
    if (t->vectors) {
        update_half(t, m, &m->halves[0], threads);
        update_half(t, m, &m->halves[1], threads);
    }
    threads_wait(threads);
}

/* Merges a part from its leaves, but for the `levels` at its top. The parts below those levels are
 * dealt to the threads in turn, and `dealt` counts them. */
static void merge_below(const tridiagonal *t, const division *d, index_range part, int levels,
                        eigh_threads threads, int *dealt) {
    if (part.end - part.first <= LEAF) return;
    if (levels == 0 && (*dealt)++ % threads.count != threads.index) return;
    merge_below(t, d, (index_range){part.first, middle_of(part)}, levels - 1, threads, dealt);
    merge_below(t, d, (index_range){middle_of(part), part.end}, levels - 1, threads, dealt);
    if (levels <= 0) merge_halves(t, d, part, EIGH_ONE_THREAD);
}

/* All threads share each merge of the `levels` at the top. This does all but the part's own. */
static void merge_within(const tridiagonal *t, const division *d, index_range part, int levels,
                         eigh_threads threads) {
    const index_range halves[] = {{part.first, middle_of(part)}, {middle_of(part), part.end}};
    for (const index_range *half = halves; half < halves + 2; half++) {
        if (levels == 1 || half->end - half->first <= LEAF) continue;
        merge_within(t, d, *half, levels - 1, threads);
        merge_halves(t, d, *half, threads);
    }
}

/* The matrix was scaled, so its norm is taken as at least 1. */
static real deflation_tolerance(const real *diagonal, const real *subdiagonal, ptrdiff_t n) {
    real norm = 1;
    for (ptrdiff_t i = 0; i < n; i++) {
        const real size = fabs(diagonal[i]) + (i < n - 1 ? fabs(subdiagonal[i]) : 0);
        if (size > norm) norm = size;
    }
    return 2 * REAL_EPSILON * norm;
}

/* Solves all but the last merge, for n above LEAF. Until that merge, the caller may multiply the
 * vectors of the lower half, which starts at middle_of, by any matrix. */
static division solve_halves(const tridiagonal *t, const real *diagonal, const real *subdiagonal,
                             eigh_threads threads) {
    const division d = {subdiagonal, deflation_tolerance(diagonal, subdiagonal, t->n)};
    const index_range whole = {0, t->n};
    int levels = 1, dealt = 0;
    while (1 << levels < threads.count) levels++;
    if (t->vectors && t->n > SPAN_ROOTS) find_nodes(t->nodes);
    t->failed[threads.index] = !solve_leaves(t, diagonal, subdiagonal, threads);
    threads_wait(threads);
    merge_below(t, &d, whole, levels, threads, &dealt);
    threads_wait(threads);
    merge_within(t, &d, whole, levels, threads);
    return d;
}

/* Leaves `values`, `vectors` and their `order`. Returns false if a leaf did not converge. */
static bool merge_whole(const tridiagonal *t, const division *d, eigh_threads threads) {
    merge_halves(t, d, (index_range){0, t->n}, threads);
    for (int thread = 0; thread < threads.count; thread++)
        if (t->failed[thread]) return false;
    return true;
}

#endif
