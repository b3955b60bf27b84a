/* Loading and reduction to tridiagonal form of one matrix, with vectors along its columns.
 *
 * The matrix is cut into tiles of LANES by LANES and padded with zeros. Tiles on the diagonal are
 * stored whole, so that no pass needs a mask; tiles above it are never touched. */
#ifndef TL_CPU_EIGH_REDUCE_WIDE_H
#define TL_CPU_EIGH_REDUCE_WIDE_H

#include "householder.h"
#include "reduce_lanes.h"
#include "scaling.h"

TL_INLINE vbits rows_after(ptrdiff_t row, ptrdiff_t block) {
    return vec_less(vec_splat((real)(row - block * LANES)), vec_lane_numbers());
}

/* Copies the part of one block of rows that lies left of the diagonal tile. */
static void copy_left_tiles(const eigh_problem *problem, const real *matrix, ptrdiff_t block,
                            workspace *work) {
    const ptrdiff_t n = problem->n, blocks = blocks_of(n), top = block * LANES;
    const real *rows[LANES];
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = matrix + smaller(top + lane, n - 1) * problem->a.row;
    gather_line(work->line, rows, 0, problem->a.column, top);
    const vbits inside = ~rows_after(n - 1, block);
    for (ptrdiff_t j = 0; j < top; j++)
        work->square[j * blocks + block] = num_keep(inside, work->line[j]);
}

static void copy_diagonal_tile(const eigh_problem *problem, const real *matrix, ptrdiff_t block,
                               num *square) {
    const ptrdiff_t n = problem->n, blocks = blocks_of(n), top = block * LANES;
    const ptrdiff_t row = problem->a.row, column = problem->a.column;
    num *tile = square + top * blocks + block;
    for (ptrdiff_t j = 0; j < smaller(LANES, n + 1 - top); j++) tile[j * blocks] = num_zero();
    for (ptrdiff_t i = 0; i < smaller(LANES, n - top); i++) {
        for (ptrdiff_t j = 0; j <= i; j++) {
            const real *entry = matrix + (top + i) * row + (top + j) * column;
            tile[j * blocks].part[0][i] = tile[i * blocks].part[0][j] = entry[0];
            if (!TL_COMPLEX || i == j) continue;
            tile[j * blocks].part[IM][i] = entry[IM];
            tile[i * blocks].part[IM][j] = -entry[IM];
        }
    }
}

static void load_wide(const eigh_problem *problem, int64_t index, workspace *work,
                      matrix_group *group, ptrdiff_t lane) {
    const ptrdiff_t n = problem->n, blocks = blocks_of(n);
    const real *matrix = eigh_item(&problem->a, index);
    num *a = work->square;
    for (ptrdiff_t block = 0; block < blocks; block++) {
        copy_left_tiles(problem, matrix, block, work);
        copy_diagonal_tile(problem, matrix, block, a);
    }
    magnitude seen = {0};
    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t b = j / LANES; b < blocks; b++) magnitude_include(&seen, a[j * blocks + b]);
    real largest = 0;
    for (int i = 0; i < LANES; i++) largest = seen.largest[i] > largest ? seen.largest[i] : largest;
    seen = (magnitude){vec_splat(largest), (vbits){0} - (int)vbits_any(seen.not_finite)};

    const vec unit = magnitude_unit(seen), scale = 1 / unit;
    group->unscale[lane] = unit[0];
    group->not_finite |= seen.not_finite & vec_equal(vec_splat((real)lane), vec_lane_numbers());
    const bool conjugate = problem->conjugate;
    for (ptrdiff_t j = 0; j < n; j++)
        for (num *x = a + j * blocks + j / LANES; x < a + (j + 1) * blocks; x++)
            *x = scaled_entry(*x, scale, seen.not_finite, conjugate);
}

/* The reduction's vectors at row j, in every lane. */
TL_INLINE reduction_row splat_row(const reduction_row *rows, size_t j) {
    const reduction_row *block = rows + j / LANES;
    return (reduction_row){.v = num_splat_lane(&block->v, j % LANES),
                           .w = num_splat_lane(&block->w, j % LANES),
                           .u = num_splat_lane(&block->u, j % LANES),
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

/* `mirrored` collects, by column, what the tiles above the diagonal would add to A u. */
TL_INLINE void pass_trailing_wide(workspace *work, reduction_row *rows, ptrdiff_t n, size_t k,
                                  num tau) {
    const ptrdiff_t blocks = blocks_of(n), top = (k + 1) / LANES;
    num *mirrored = work->line;
    mirrored[top] = mirrored[blocks - 1] = num_zero();
    for (size_t j = (k + 1) / PASS_COLUMNS * PASS_COLUMNS; j < (size_t)n; j += PASS_COLUMNS) {
        const ptrdiff_t tile = j / LANES;
        reduction_row columns[PASS_COLUMNS];
        num *a[PASS_COLUMNS];
        TL_UNROLL
        for (int c = 0; c < PASS_COLUMNS; c++) {
            a[c] = work->square + (j + c) * blocks;
            columns[c] = splat_row(rows, j + c);
        }
        reduction_row row = rows[tile];
        TL_UNROLL
        for (int c = 0; c < PASS_COLUMNS; c++) pass_on_diagonal(a[c] + tile, &row, &columns[c]);
        rows[tile].p = row.p;
        if (tile + 1 == blocks) continue;
        pass_below_diagonal(a, columns, PASS_COLUMNS, rows, tile + 1, blocks);
        TL_UNROLL
        for (int i = 0; i < PASS_COLUMNS * PARTS; i++)
            mirrored[tile].part[i % PARTS][j % LANES + i / PARTS] =
                vec_sum(columns[i / PARTS].p.part[i % PARTS]);
    }
    vec product = vec_zero();
    for (ptrdiff_t b = top; b < blocks; b++) {
        rows[b].p = num_keep(rows_after(k, b), num_add(rows[b].p, mirrored[b]));
        product = num_dot(rows[b].u, rows[b].p, product);
    }
    begin_update(rows, top, blocks, tau, vec_splat(vec_sum(product)));
}

TL_INLINE void keep_reflector(real *packed, const reduction_row *rows, size_t n, size_t k,
                              num tau) {
    real *column = packed + packed_column(n, k) * PARTS;
    TL_UNROLL
    for (int part = 0; part < PARTS; part++) {
        column[k * PARTS + part] = tau.part[part][0];
        for (size_t i = k + 1; i < n; i++)
            column[i * PARTS + part] = rows[i / LANES].u.part[part][i % LANES];
    }
}

/* Leaves the tridiagonal matrix and the reflectors in one lane of the group. */
static void reduce_wide(const eigh_problem *problem, workspace *work, matrix_group *group,
                        ptrdiff_t lane) {
    const ptrdiff_t n = problem->n, blocks = blocks_of(n);
    reduction_row *rows = group->rows;
    for (ptrdiff_t b = 0; b < blocks; b++) rows[b] = (reduction_row){0};
    group->owes_update = false;
    for (ptrdiff_t k = 0; k < n; k++) {
        num *a = work->square + k * blocks;
        const reduction_row column = splat_row(rows, k);
        for (ptrdiff_t b = k / LANES; b < blocks; b++)
            a[b] = updated_entry(a[b], &rows[b], &column);
        group->diagonal[k][lane] = a[k / LANES].part[0][k % LANES];
        if (k < reflector_count(n)) {
            const reflector h = reflect_column_wide(a, rows, blocks, k);
            group->subdiagonal[k][lane] = h.beta[0];
            if (problem->vectors)
                keep_reflector(group->reflectors + lane * packed_size(n) * PARTS, rows, n, k,
                               h.tau);
            if (needs_pass(group, h.tau)) pass_trailing_wide(work, rows, n, k, h.tau);
        } else if (k < n - 1) {
            group->subdiagonal[k][lane] = a[(k + 1) / LANES].part[0][(k + 1) % LANES];
        }
    }
}

#endif
