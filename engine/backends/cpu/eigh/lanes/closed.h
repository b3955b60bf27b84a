/* The path `closed`: matrices of two or three rows are solved in closed form, one in each lane. */
#ifndef TL_CPU_EIGH_LANES_CLOSED_H
#define TL_CPU_EIGH_LANES_CLOSED_H

#include "closed_form.h"
#include "engine/backends/cpu/eigh/common/columns.h"
#include "engine/backends/cpu/eigh/common/scaling.h"
#include "engine/backends/cpu/simd/float_mode.h"

/* Reads the lower triangles. A dense matrix is taken whole, which needs fewer loads. */
TL_INLINE void read_small(const eigh_operand *from, real *const matrices[LANES], int n,
                          small_matrix *a) {
    num line[CLOSED_N * CLOSED_N];
    const real *const *lanes = (const real *const *)matrices;
    const bool by_rows = from->column == PARTS && from->row == (ptrdiff_t)n * PARTS;
    const bool by_columns = from->row == PARTS && from->column == (ptrdiff_t)n * PARTS;
    if (by_rows || by_columns) gather_line(line, lanes, 0, PARTS, (ptrdiff_t)n * n);
    TL_UNROLL
    for (int i = 0; i < n; i++) {
        TL_UNROLL
        for (int j = 0; j <= i; j++) {
            if (by_rows)
                a->at[i][j] = line[i * n + j];
            else if (by_columns)
                a->at[i][j] = line[j * n + i];
            else
                a->at[i][j] = gather_entry(lanes, i * from->row + j * from->column);
        }
        a->at[i][i] = num_real(num_re(a->at[i][i]));
    }
}

/* Scales the lower triangle and mirrors it. */
TL_INLINE magnitude scale_small(small_matrix *a, int n, bool conjugate) {
    magnitude seen = {0};
    TL_UNROLL
    for (int k = 0; k < n * n; k++)
        if (k % n <= k / n) magnitude_include(&seen, a->at[k / n][k % n]);
    const vec scale = 1 / magnitude_unit(seen);
    TL_UNROLL
    for (int k = 0; k < n * n; k++) {
        const int i = k / n, j = k % n;
        if (j <= i) a->at[i][j] = scaled_entry(a->at[i][j], scale, is_not_finite(seen), conjugate);
        if (j < i) a->at[j][i] = num_conj(a->at[i][j]);
    }
    return seen;
}

TL_INLINE void write_small(const eigh_operand *to, real *const matrices[LANES], int n,
                           const eigenpair pairs[], vec marks) {
    num line[CLOSED_N * CLOSED_N];
    TL_UNROLL
    for (int k = 0; k < n * n; k++) line[k] = pairs[k / n].vector[k % n];
    if (to->row == PARTS && to->column == (ptrdiff_t)n * PARTS) {
        scatter_line(matrices, PARTS, line, 1, (ptrdiff_t)n * n, marks);
        return;
    }
    for (int k = 0; k < n * n * PARTS; k++)
        vec_scatter(matrices, k / PARTS % n * to->row + k / PARTS / n * to->column + k % PARTS,
                    line[k / PARTS].part[k % PARTS] + marks);
}

TL_INLINE void store_small(const eigh_problem *problem, int64_t first, ptrdiff_t count, int n,
                           const eigenpair pairs[], magnitude seen) {
    real *items[LANES];
    const vec marks = failure_marks(is_not_finite(seen)), unit = magnitude_unit(seen);
    if (problem->vectors) {
        lane_items(items, &problem->v, first, count);
        write_small(&problem->v, items, n, pairs, marks);
    }
    vec values[CLOSED_N];
    TL_UNROLL
    for (int j = 0; j < n; j++) values[j] = pairs[j].value * unit + marks;
    lane_items(items, &problem->w, first, count);
    const ptrdiff_t step = problem->w.row;
    for (int lane = 0; lane < LANES; lane++) {
        TL_UNROLL
        for (int j = 0; j < n; j++) items[lane][j * step] = values[j][lane];
    }
    store_info(&problem->info, first, count, is_not_finite(seen) & TL_EIGH_NOT_FINITE);
}

/* Each step is one long chain, so the groups take turns at it and their chains overlap. */
TL_INLINE void solve_small_chunk(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                                 int n) {
    const ptrdiff_t groups = blocks_of(count);
    small_matrix a[EIGH_GROUPS];
    magnitude seen[EIGH_GROUPS];
    eigenpair pairs[EIGH_GROUPS][CLOSED_N];
    for (ptrdiff_t g = 0; g < groups; g++) {
        real *items[LANES];
        lane_items(items, &problem->a, first + g * LANES, count - g * LANES);
        read_small(&problem->a, items, n, &a[g]);
        seen[g] = scale_small(&a[g], n, problem->conjugate);
    }
    for (ptrdiff_t g = 0; g < groups && n == 3; g++) find_lone_vector(&a[g], pairs[g][2].vector);
    for (ptrdiff_t g = 0; g < groups; g++) find_pairs(&a[g], n, pairs[g]);
    for (ptrdiff_t g = 0; g < groups; g++)
        store_small(problem, first + g * LANES, count - g * LANES, n, pairs[g], seen[g]);
}

/* Changing the float mode would take a large part of the time, so subnormal numbers stay. */
static void solve_closed(const eigh_problem *problem, int64_t first, int64_t count, void *memory,
                         eigh_threads threads) {
    (void)memory;
    (void)threads;
    float_mode_set(FLOAT_MODE_IEEE);
    for (int64_t done = 0; done < count; done += problem->chunk) {
        const ptrdiff_t chunk = smaller(count - done, problem->chunk);
        if (problem->n == 2)
            solve_small_chunk(problem, first + done, chunk, 2);
        else
            solve_small_chunk(problem, first + done, chunk, CLOSED_N);
    }
}

#endif
