/* Reduction to tridiagonal form of one matrix, with vectors along its columns. The threads share
 * each pass over the matrix, and each of them repeats the short work between two passes. */
#ifndef TL_CPU_EIGH_WIDE_REDUCE_H
#define TL_CPU_EIGH_WIDE_REDUCE_H

#include "engine/backends/cpu/eigh/common/lookahead.h"
#include "load.h"
#include "sharing.h"

/* The reduction's vectors at one row of a block, in every lane. */
TL_INLINE reduction_row splat_row(const reduction_row *block, size_t lane) {
    return (reduction_row){.v = num_splat_lane(&block->v, lane),
                           .w = num_splat_lane(&block->w, lane),
                           .u = num_splat_lane(&block->u, lane),
                           .p = num_zero()};
}

/* Sets u from the column `a`, which is up to date. */
TL_INLINE reflector reflect_column_wide(num *a, reduction_row *rows, ptrdiff_t blocks, size_t k) {
    const ptrdiff_t top = (k + 1) / LANES;
    const num head = num_splat_lane(a + top, (k + 1) % LANES);
    const vbits in_tail = rows_after(k + 1, top);
    a[top] = num_keep(in_tail, a[top]);
    vec squares = vec_zero();
    for (ptrdiff_t b = top; b < blocks; b++) squares = num_dot(a[b], a[b], squares);
    const reflector h = make_reflector(head, vec_splat(vec_sum(squares)));
    for (ptrdiff_t b = top; b < blocks; b++) rows[b].u = num_mul(a[b], h.tail_scale);
    rows[top].u.part[0] += vec_keep(rows_after(k, top) & ~in_tail, vec_splat(1));
    return h;
}

/* Passes over a column of tiles, from the bundle of WIDE_COLUMNS that holds column `first`. */
TL_INLINE void pass_tiles(const wide_workspace *work, ptrdiff_t tile, ptrdiff_t first,
                          bool prefetches) {
    const ptrdiff_t height = work->blocks - tile, left = tile * LANES;
    const size_t begin = larger(first - left, 0) / WIDE_COLUMNS * WIDE_COLUMNS;
    const size_t end = smaller(LANES, work->n - left);
    reduction_row *rows = work->rows + tile;
    num *bundle = wide_column(work, left + begin) + tile * WIDE_COLUMNS;
    vec mirrored[PARTS][LANES]; /* What the tiles above the diagonal would add to A u. */
    TL_UNROLL
    for (int i = 0; i < PARTS * LANES; i++) mirrored[i / LANES][i % LANES] = vec_zero();
    for (size_t j = begin; j < end; j += WIDE_COLUMNS, bundle += height * WIDE_COLUMNS) {
        reduction_row columns[WIDE_COLUMNS], row = *rows;
        num *a[WIDE_COLUMNS];
        TL_UNROLL
        for (int c = 0; c < WIDE_COLUMNS; c++) {
            a[c] = bundle + c;
            columns[c] = splat_row(rows, j + c);
            pass_on_diagonal(a[c], &row, &columns[c]);
        }
        rows->p = row.p;
        pass_below_diagonal(a, WIDE_COLUMNS, columns, WIDE_COLUMNS, rows, 1, height, prefetches);
        TL_UNROLL
        for (int i = 0; i < WIDE_COLUMNS * PARTS; i++)
            mirrored[i % PARTS][j + i / PARTS] = columns[i / PARTS].p.part[i % PARTS];
    }
    if (height == 1) return;
    TL_UNROLL
    for (int part = 0; part < PARTS; part++) rows->p.part[part] += sum_each(mirrored[part]);
}

/* Passes over a share's columns after k, and leaves its part of A u in `sums`. */
static void pass_share(const wide_workspace *work, ptrdiff_t share, size_t k, bool backward,
                       num *sums) {
    const ptrdiff_t blocks = work->blocks, top = (k + 1) / LANES, shares = work->shares;
    const ptrdiff_t first = top + ((share - top) & (shares - 1));
    const ptrdiff_t last = blocks - 1 - ((blocks - 1 - share) & (shares - 1));
    const ptrdiff_t step = backward ? -shares : shares;
    reduction_row *rows = work->rows;
    for (ptrdiff_t tile = backward ? last : first; tile >= first && tile <= last; tile += step) {
        if (shares > 1)
            pass_tiles(work, tile, (ptrdiff_t)k + 1, true);
        else /* So small a matrix stays in the second cache. */
            pass_tiles(work, tile, (ptrdiff_t)k + 1, false);
    }
    for (ptrdiff_t b = top; b < blocks; b++) {
        sums[b] = rows[b].p;
        rows[b].p = num_zero();
    }
}

/* Every other pass runs backward, and so begins with what the cache still holds. */
TL_INLINE void pass_own_shares(const wide_workspace *work, index_range own, size_t k) {
    const bool backward = k % 2;
    for (ptrdiff_t i = 0; i < own.end - own.first; i++) {
        const ptrdiff_t share = backward ? own.end - 1 - i : own.first + i;
        pass_share(work, share, k, backward, work->handed[(k + 1) % 2] + share * work->blocks);
    }
}

TL_INLINE num *handed_column(const wide_workspace *work, size_t k) {
    return work->handed[k % 2] + work->shares * work->blocks;
}

/* The owner's next pass may overwrite column k while others still need it, so they get a copy. */
TL_INLINE void hand_over_column(const wide_workspace *work, index_range own, size_t k) {
    const ptrdiff_t tile = k / LANES, share = tile & (work->shares - 1);
    if (share < own.first || share >= own.end) return;
    const num *column = wide_column(work, k);
    num *copy = handed_column(work, k);
    for (ptrdiff_t b = tile; b < work->blocks; b++) copy[b] = column[b * WIDE_COLUMNS];
}

/* Adds up the shares' parts of A u, and makes the next update of that. */
TL_INLINE void finish_pass(const wide_workspace *work, size_t k, num tau) {
    const ptrdiff_t blocks = work->blocks, top = (k + 1) / LANES;
    const num *sums = work->handed[(k + 1) % 2];
    reduction_row *rows = work->rows;
    vec product = vec_zero();
    for (ptrdiff_t b = top; b < blocks; b++) {
        num p = sums[b];
        for (int share = 1; share < work->shares; share++) p = num_add(p, sums[share * blocks + b]);
        if (b == top) p = num_keep(rows_after(k, b), p);
        rows[b].p = p;
        product = num_dot(rows[b].u, p, product);
    }
    begin_update(rows, top, blocks, tau, vec_splat(vec_sum(product)));
}

/* It is padded with zeros, up to the first block that its panel touches. */
TL_INLINE void keep_reflector(const wide_workspace *work, size_t k, num tau) {
    const ptrdiff_t panel = k / PANEL_REFLECTORS, top = (k + 1) / LANES;
    TL_UNROLL
    for (int part = 0; part < PARTS; part++) {
        vec *column = (vec *)(work->reflectors + (k * PARTS + part) * work->pitch);
        work->factors[panel].tau[k % PANEL_REFLECTORS][part] = tau.part[part][0];
        for (ptrdiff_t b = (panel * PANEL_REFLECTORS + 1) / LANES; b < work->blocks; b++)
            column[b] = b < top ? vec_zero() : work->rows[b].u.part[part];
    }
}

/* Leaves the tridiagonal matrix and, with `vectors`, the reflectors. */
static void reduce_wide(const wide_workspace *work, bool vectors, lookahead ahead,
                        eigh_threads threads) {
    const ptrdiff_t n = work->n, blocks = work->blocks;
    index_range own = threads_part(threads, work->shares);
    sharing_clock clock = {0};
    reduction_row *rows = work->rows;
    num *a = work->line;
    bool owes_update = false;
    for (ptrdiff_t b = 0; b < blocks; b++) rows[b] = (reduction_row){0};
    if (threads.index == 0) atomic_store(work->last_shared, n);
    hand_over_column(work, own, 0);
    threads_wait(threads);
    for (ptrdiff_t k = 0; k < n; k++) {
        const bool records =
            threads.count == 1 || k / PANEL_REFLECTORS % threads.count == threads.index;
        const reduction_row column = splat_row(rows + k / LANES, k % LANES);
        const num *handed = handed_column(work, k);
        for (ptrdiff_t b = k / LANES; b < blocks; b++)
            a[b] = updated_entry(handed[b], &rows[b], &column);
        if (records) work->diagonal[k] = a[k / LANES].part[0][k % LANES];
        if (k == n - 1) break;
        reflector h = {.beta = vec_splat(a[(k + 1) / LANES].part[0][(k + 1) % LANES])};
        bool passes = false;
        if (k < reflector_count(n)) {
            h = reflect_column_wide(a, rows, blocks, k);
            passes = needs_pass(&owes_update, h.tau);
            if (records && vectors) keep_reflector(work, k, h.tau);
        }
        if (records) work->subdiagonal[k] = h.beta[0];
        for (ptrdiff_t b = 0; b < blocks && ahead.step > 0; b++) look_ahead(&ahead, vectors);
        const bool times = threads.count > 1 && threads.index == 0;
        if (times) clock.pass_began = nanoseconds_now();
        if (passes) pass_own_shares(work, own, k);
        if (times && sharing_has_stopped_paying(&clock, threads.count))
            atomic_store(work->last_shared, k);
        hand_over_column(work, own, k + 1);
        threads_wait(threads);
        if (threads.count > 1 && atomic_load(work->last_shared) == k) {
            if (threads.index > 0) return;
            threads = EIGH_ONE_THREAD;
            own = threads_part(threads, work->shares);
        }
        if (passes) finish_pass(work, k, h.tau);
    }
}

#endif
