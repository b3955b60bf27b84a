/* Loading and reduction to tridiagonal form, with one matrix in each lane. */
#ifndef TL_CPU_EIGH_LANES_REDUCE_H
#define TL_CPU_EIGH_LANES_REDUCE_H

#include "engine/backends/cpu/eigh/common/columns.h"
#include "engine/backends/cpu/eigh/common/scaling.h"
#include "workspace.h"

enum { PASS_COLUMNS = TL_COMPLEX ? 1 : 2 }; /* As many as sixteen registers hold. */

static void load_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                       matrix_group *group, num *line) {
    const ptrdiff_t n = problem->n, row = problem->a.row, column = problem->a.column;
    real *items[LANES];
    lane_items(items, &problem->a, first, count);
    const real *const *matrices = (const real *const *)items;
    num *a = group->reflectors;
    for (ptrdiff_t k = 0; k < n; k++) {
        num *diagonal = a + packed_column(n, k) + k;
        if (column == PARTS) {
            /* A whole block is quicker to take than a part of one. */
            gather_line(line, matrices, k * row, PARTS, larger(k + 1, BLOCK_LANES / PARTS));
            for (ptrdiff_t j = 0, at = k; j <= k; j++, at += n - j) a[at] = line[j];
        } else {
            gather_line(diagonal, matrices, k * (row + column), row, n - k);
        }
        *diagonal = num_real(num_re(*diagonal));
    }
    magnitude seen = {0};
    for (ptrdiff_t i = 0; i < packed_size(n); i++) magnitude_include(&seen, a[i]);
    group->not_finite = is_not_finite(seen);
    group->unscale = magnitude_unit(seen);
    const vec scale = 1 / group->unscale;
    const bool conjugate = problem->conjugate;
    for (ptrdiff_t i = 0; i < packed_size(n); i++)
        a[i] = scaled_entry(a[i], scale, is_not_finite(seen), conjugate);
}

/* Brings column k up to date and replaces it with its reflector. */
TL_INLINE void reflect_column_lanes(matrix_group *group, ptrdiff_t n, ptrdiff_t k) {
    num *a = group->reflectors + packed_column(n, k);
    reduction_row *rows = group->rows;
    const reduction_row column = rows[k];
    group->diagonal[k] = num_re(updated_entry(a[k], &column, &column));
    if (k == n - 1) return;
    const num head = updated_entry(a[k + 1], &rows[k + 1], &column);
    if (k >= reflector_count(n)) {
        group->subdiagonal[k] = num_re(head);
        return;
    }
    vec squares = vec_zero();
    for (ptrdiff_t i = k + 2; i < n; i++) {
        a[i] = updated_entry(a[i], &rows[i], &column);
        squares = num_dot(a[i], a[i], squares);
    }
    const reflector h = make_reflector(head, squares);
    group->subdiagonal[k] = h.beta;
    a[k] = h.tau;
    rows[k + 1].u = a[k + 1] = num_real(vec_splat(1));
    for (ptrdiff_t i = k + 2; i < n; i++) rows[i].u = a[i] = num_mul(a[i], h.tail_scale);
}

TL_INLINE void pass_columns_lanes(matrix_group *group, ptrdiff_t n, ptrdiff_t j, int count) {
    reduction_row *rows = group->rows, columns[PASS_COLUMNS];
    num *a[PASS_COLUMNS];
    TL_UNROLL
    for (int c = 0; c < count; c++) {
        a[c] = group->reflectors + packed_column(n, j + c);
        if (c > 0) pass_below_diagonal(a, 1, columns, c, rows, j + c, j + c + 1, false);
        columns[c] = rows[j + c];
        pass_on_diagonal(&a[c][j + c], &columns[c], &columns[c]);
    }
    pass_below_diagonal(a, 1, columns, count, rows, j + count, n, false);
    TL_UNROLL
    for (int c = 0; c < count; c++) rows[j + c].p = columns[c].p;
}

TL_INLINE void pass_trailing_lanes(matrix_group *group, ptrdiff_t n, ptrdiff_t k) {
    const num tau = group->reflectors[packed_column(n, k) + k];
    if (!needs_pass(&group->owes_update, tau)) return;
    reduction_row *rows = group->rows;
    vec product = vec_zero();
    ptrdiff_t j = k + 1;
    for (; j + PASS_COLUMNS <= n; j += PASS_COLUMNS) {
        pass_columns_lanes(group, n, j, PASS_COLUMNS);
        TL_UNROLL
        for (int c = 0; c < PASS_COLUMNS; c++)
            product = num_dot(rows[j + c].u, rows[j + c].p, product);
    }
    if (j < n) {
        pass_columns_lanes(group, n, j, 1);
        product = num_dot(rows[j].u, rows[j].p, product);
    }
    begin_update(rows, k + 1, n, tau, product);
}

/* The groups take turns at each step, which hides the wait for square roots and divisions. */
static void reduce_lanes(matrix_group *groups, ptrdiff_t count, ptrdiff_t n) {
    for (ptrdiff_t g = 0; g < count; g++) {
        reduction_row *rows = groups[g].rows;
        groups[g].owes_update = false;
        for (ptrdiff_t i = 0; i < n; i++) rows[i].v = rows[i].w = rows[i].p = num_zero();
    }
    for (ptrdiff_t k = 0; k < n; k++) {
        for (ptrdiff_t g = 0; g < count; g++) reflect_column_lanes(&groups[g], n, k);
        if (k >= reflector_count(n)) continue;
        for (ptrdiff_t g = 0; g < count; g++) pass_trailing_lanes(&groups[g], n, k);
    }
}

#endif
