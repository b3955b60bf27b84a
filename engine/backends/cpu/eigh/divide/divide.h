/* The eigenproblem of a real tridiagonal matrix, by Cuppen's divide and conquer.
 *
 * A merge needs only the first and last row of each half's vectors. Those are kept apart, so
 * without vectors the work is O(n^2) and the values are the same. The tree depends on n alone, and
 * no sum is split among threads. */
#ifndef TL_CPU_EIGH_DIVIDE_H
#define TL_CPU_EIGH_DIVIDE_H

#include "deflate.h"
#include "leaves.h"
#include "secular.h"

/* Finds how the poles' vectors mix into those of a block of roots, and the new outer rows. */
static void find_mixing(const tridiagonal *t, const merge *m, ptrdiff_t first) {
    const vec origin = vec_load(m->origins + first), offset = vec_load(m->offsets + first);
    vec *mixing = m->mixing ? m->mixing + first / LANES * m->count : NULL;
    vec squares = vec_zero(), top = vec_zero(), bottom = vec_zero();
    for (ptrdiff_t i = 0; i < m->count; i++) {
        const int32_t p = m->by_rows[i];
        const vec entry = m->z[p] / distance_to(m->poles[p], origin, offset);
        squares = vec_fma(entry, entry, squares);
        top = vec_fma(entry, vec_splat(m->top[p]), top);
        bottom = vec_fma(entry, vec_splat(m->bottom[p]), bottom);
        if (mixing) mixing[i] = entry;
    }
    const vec scale = 1 / vec_sqrt(squares);
    for (ptrdiff_t i = 0; mixing && i < m->count; i++) mixing[i] *= scale;
    top *= scale;
    bottom *= scale;
    for (int lane = 0; lane < smaller(LANES, m->count - first); lane++) {
        t->top[m->columns[first + lane]] = top[lane];
        t->bottom[m->columns[first + lane]] = bottom[lane];
    }
}

static void rotate_columns(const tridiagonal *t, const merge *m, index_range blocks) {
    for (const column_rotation *by = m->rotations; by < m->rotations + m->rotation_count; by++) {
        vec *deflated = (vec *)vector_at(t, by->deflated), *kept = (vec *)vector_at(t, by->kept);
        const vec cosine = vec_splat(by->cosine), sine = vec_splat(by->sine);
        for (ptrdiff_t b = blocks.first; b < blocks.end; b++) {
            const vec x = deflated[b], y = kept[b];
            deflated[b] = vec_fma(sine, y, cosine * x);
            kept[b] = vec_fnma(sine, x, cosine * y);
        }
    }
}

/* Replaces some blocks of rows of the poles' vectors by those of the roots. Only `poles`, in the
 * order of `by_rows`, are not zero there. Deflated vectors are never moved. */
static void mix_rows(const tridiagonal *t, const merge *m, index_range poles, ptrdiff_t block,
                     int vectors) {
    tile_product product = {.right = t->panel,
                            .left_step = LANES,
                            .depth = poles.end - poles.first,
                            .vectors = vectors};
    for (ptrdiff_t i = 0; i < product.depth; i++) {
        const vec *from = (vec *)vector_at(t, m->columns[m->by_rows[poles.first + i]]) + block;
        TL_UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            if (v < vectors) t->panel[i * TILE_VECTORS + v] = from[v];
    }
    for (ptrdiff_t first = 0; first < m->count; first += TILE_ROWS) {
        for (int i = 0; i < TILE_ROWS; i++) {
            const size_t root = smaller(first + i, m->count - 1);
            const vec *mixing = m->mixing + root / LANES * m->count + poles.first;
            product.left[i] = (const real *)mixing + root % LANES;
            product.result[i] = (vec *)vector_at(t, m->columns[root]) + block;
        }
        multiply_tile(&product);
    }
}

static void update_half(const tridiagonal *t, const merge *m, index_range rows, index_range poles,
                        eigh_threads threads) {
    const index_range part = threads_part(threads, blocks_of(rows.end - rows.first));
    const index_range own = {rows.first / LANES + part.first, rows.first / LANES + part.end};
    rotate_columns(t, m, own);
    for (ptrdiff_t block = own.first; block < own.end;) {
        const int vectors = next_piece(own.end - block, TILE_VECTORS);
        mix_rows(t, m, poles, block, vectors);
        block += vectors;
    }
}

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
        for (ptrdiff_t b = own.first; b < own.end; b++) find_mixing(t, m, b * LANES);
        threads_wait(threads);
    }
    if (threads.index == 0) store_roots(t, m);
    if (t->vectors) {
        update_half(t, m, (index_range){m->first, m->middle}, (index_range){0, m->upper_end},
                    threads);
        update_half(t, m, (index_range){m->middle, m->end}, (index_range){m->lower_first, m->count},
                    threads);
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

/* All threads share each merge of the `levels` at the top. */
static void merge_top(const tridiagonal *t, const division *d, index_range part, int levels,
                      eigh_threads threads) {
    if (part.end - part.first <= LEAF || levels == 0) return;
    merge_top(t, d, (index_range){part.first, middle_of(part)}, levels - 1, threads);
    merge_top(t, d, (index_range){middle_of(part), part.end}, levels - 1, threads);
    merge_halves(t, d, part, threads);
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

/* Leaves `values`, `vectors` and their `order`. Returns false if a leaf did not converge. */
static bool divide_and_conquer(const tridiagonal *t, const real *diagonal, const real *subdiagonal,
                               eigh_threads threads) {
    const division d = {subdiagonal, deflation_tolerance(diagonal, subdiagonal, t->n)};
    const index_range whole = {0, t->n};
    int levels = 0, dealt = 0;
    while (1 << levels < threads.count) levels++;
    t->failed[threads.index] = !solve_leaves(t, diagonal, subdiagonal, threads);
    threads_wait(threads);
    merge_below(t, &d, whole, levels, threads, &dealt);
    threads_wait(threads);
    merge_top(t, &d, whole, levels, threads);
    for (int thread = 0; thread < threads.count; thread++)
        if (t->failed[thread]) return false;
    return true;
}

#endif
