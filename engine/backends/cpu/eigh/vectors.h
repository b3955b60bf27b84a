/* Forming and storing the eigenvectors.
 *
 * V is the reflectors times the rotations. Multiplying the identity from the left, last rotation
 * first, makes each column independent of the others, and column j skips all sweeps that ended
 * above row j, which is a third of the work. */
#ifndef TL_CPU_EIGH_VECTORS_H
#define TL_CPU_EIGH_VECTORS_H

#include "engine/backends/cpu/simd/transpose.h"
#include "strip.h"
#include "values.h"

/* Stores one vector's worth of a strip's columns, each lane to its own address. */
TL_INLINE void store_columns(real *const columns[LANES], const num *strip, ptrdiff_t n,
                             ptrdiff_t step, vec marks) {
    enum { ROWS = BLOCK_LANES / PARTS };
    if (step != PARTS || n < ROWS) {
        for (ptrdiff_t i = 0; i < n; i++)
            for (int part = 0; part < PARTS; part++)
                vec_scatter(columns, i * step + part, strip[i * NUM_STRIP].part[part] + marks);
        return;
    }
    for (ptrdiff_t next = 0; next < n; next += ROWS) {
        const ptrdiff_t i = smaller(next, n - ROWS); /* The last block overlaps. */
        vec block[BLOCK_LANES];
        TL_UNROLL
        for (int k = 0; k < BLOCK_LANES; k++)
            block[k] = strip[(i + k / PARTS) * NUM_STRIP].part[k % PARTS] + marks;
        vec_scatter_block(columns, i * PARTS, block);
    }
}

/* Sets the strip to the eigenvectors of the tridiagonal matrix, from column `left`. Lanes past the
 * last column repeat it. */
TL_INLINE void tridiagonal_vectors(workspace *work, const matrix_group *group, ptrdiff_t lane,
                                   ptrdiff_t n, ptrdiff_t left, bool lanes) {
    vec *strip = work->strip, columns[STRIP], row = vec_zero();
    TL_UNROLL
    for (int c = 0; c < STRIP; c++) {
        const vec column =
            lanes ? vec_splat((real)(left + c)) : vec_lane_numbers() + (real)(left + c * LANES);
        columns[c] = -vec_max(-column, vec_splat((real)(1 - n)));
    }
    for (ptrdiff_t i = 0; i < n; i++, row += 1) {
        TL_UNROLL
        for (int c = 0; c < STRIP; c++)
            strip[i * STRIP + c] = vec_keep(vec_equal(row, columns[c]), vec_splat(1));
    }
    for (ptrdiff_t p = group->pair_count - 1; p >= 0; p--)
        if (group->pairs[p].high >= left)
            rotate_strip(strip, &group->pairs[p], lane, work->width, lanes);
}

/* Rotations are real, so a complex strip is half of a real one. */
TL_INLINE num *strip_from(workspace *work, ptrdiff_t n, int first) {
    if (!TL_COMPLEX) return (num *)work->strip;
    for (ptrdiff_t i = 0; i < n; i++) {
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++)
            work->complex_strip[i * NUM_STRIP + c] = num_real(work->strip[i * STRIP + first + c]);
    }
    return work->complex_strip;
}

/* With `lanes`, does a whole group; without, the matrix in one lane of it. */
TL_INLINE void form_vectors(const eigh_problem *problem, workspace *work, const matrix_group *group,
                            ptrdiff_t lane, real *const matrices[], bool lanes) {
    const ptrdiff_t n = problem->n, per_vector = lanes ? 1 : LANES, spacing = problem->v.column;
    const real *packed = group->reflectors + lane * packed_size(n) * PARTS;
    const vec marks = lanes ? failure_marks(group) : vec_splat(failure_marks(group)[lane]);
    for (ptrdiff_t left = 0; left < n; left += STRIP * per_vector) {
        tridiagonal_vectors(work, group, lane, n, left, lanes);
        num *strip = NULL;
        for (int c = 0; c < STRIP && left + c * per_vector < n; c++) {
            if (c % NUM_STRIP == 0) {
                strip = strip_from(work, n, c);
                reflect_strip(strip, packed, n, lanes);
            }
            const ptrdiff_t j = left + c * per_vector;
            real *columns[LANES];
            TL_UNROLL
            for (int l = 0; l < LANES; l++) {
                const vbits *rank = &group->rank[lanes ? j : smaller(j + l, n - 1)];
                columns[l] =
                    matrices[lanes ? l : 0] + vec_mask_lane(rank, lanes ? l : lane) * spacing;
            }
            store_columns(columns, strip + c % NUM_STRIP, n, problem->v.row, marks);
        }
    }
}

static void form_vectors_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                               workspace *work, const matrix_group *group) {
    real *matrices[LANES];
    for (int lane = 0; lane < LANES; lane++)
        matrices[lane] = eigh_item(&problem->v, first + smaller(lane, count - 1));
    form_vectors(problem, work, group, 0, matrices, true);
}

static void form_vectors_wide(const eigh_problem *problem, int64_t index, workspace *work,
                              const matrix_group *group, ptrdiff_t lane) {
    real *matrix = eigh_item(&problem->v, index);
    form_vectors(problem, work, group, lane, &matrix, false);
}

#endif
