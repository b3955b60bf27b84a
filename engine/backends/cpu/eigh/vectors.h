/* Forming and storing the eigenvectors.
 *
 * V is the reflectors times the rotations. Multiplying the identity from the left, last rotation
 * first, makes each column independent of the others, and column j skips all sweeps that ended
 * above row j, which is a third of the work. */
#ifndef TL_CPU_EIGH_VECTORS_H
#define TL_CPU_EIGH_VECTORS_H

#include "divide.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "engine/backends/cpu/simd/transpose.h"
#include "strip.h"
#include "values.h"
#include <omp.h>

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

/* The eigenvectors being formed: those of a whole group with `lanes`, else those of one lane. */
typedef struct vectors_job {
    const eigh_problem *problem;
    const matrix_group *group;
    const workspace *work;
    ptrdiff_t lane;
    real *matrices[LANES];
} vectors_job;

/* Sets the strip to the eigenvectors of the tridiagonal matrix, from column `left`. Lanes past the
 * last column repeat it. */
TL_INLINE void tridiagonal_vectors(const vectors_job *job, vec *strip, ptrdiff_t left, bool lanes) {
    const ptrdiff_t n = job->problem->n, lane = lanes ? 0 : job->lane, width = job->work->width;
    vec columns[STRIP], row = vec_zero();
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
    const sweep_pair *pairs = job->group->pairs;
    for (ptrdiff_t p = job->group->pair_count - 1; p >= 0; p--)
        if (pairs[p].high >= left) rotate_strip(strip, &pairs[p], lane, width, lanes);
}

/* Rotations are real, so a complex strip is made from half of a real one. */
TL_INLINE num *entries_of(vec *strip, ptrdiff_t n, int first) {
    if (!TL_COMPLEX) return (num *)strip;
    num *entries = (num *)(strip + n * STRIP);
    for (ptrdiff_t i = 0; i < n; i++) {
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++)
            entries[i * NUM_STRIP + c] = num_real(strip[i * STRIP + first + c]);
    }
    return entries;
}

/* Where lane `l` of the vector that starts at column j belongs. */
TL_INLINE real *sorted_column(const vectors_job *job, ptrdiff_t j, int l, bool lanes) {
    const vbits *rank = &job->group->rank[lanes ? j : smaller(j + l, job->problem->n - 1)];
    return job->matrices[lanes ? l : 0] +
           vec_mask_lane(rank, lanes ? l : job->lane) * job->problem->v.column;
}

TL_INLINE void form_strip(const vectors_job *job, vec *strip, ptrdiff_t left, bool lanes) {
    const ptrdiff_t n = job->problem->n, per_vector = lanes ? 1 : LANES;
    const real *packed = job->group->reflectors + job->lane * packed_size(n) * PARTS;
    const vec all_marks = failure_marks(job->group);
    const vec marks = lanes ? all_marks : vec_splat(all_marks[job->lane]);
    if (!lanes && job->problem->divide)
        load_divided_strip(strip, job->work->divided, n, left);
    else
        tridiagonal_vectors(job, strip, left, lanes);
    num *entries = NULL;
    for (int c = 0; c < STRIP && left + c * per_vector < n; c++) {
        if (c % NUM_STRIP == 0) {
            entries = entries_of(strip, n, c);
            reflect_strip(entries, packed, n, lanes);
        }
        real *columns[LANES];
        TL_UNROLL
        for (int l = 0; l < LANES; l++)
            columns[l] = sorted_column(job, left + c * per_vector, l, lanes);
        store_columns(columns, entries + c % NUM_STRIP, n, job->problem->v.row, marks);
    }
}

static void form_vectors_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                               const workspace *work, const matrix_group *group) {
    vectors_job job;
    job.problem = problem;
    job.group = group;
    job.lane = 0;
    job.work = work;
    for (int lane = 0; lane < LANES; lane++)
        job.matrices[lane] = eigh_item(&problem->v, first + smaller(lane, count - 1));
    for (ptrdiff_t left = 0; left < problem->n; left += STRIP)
        form_strip(&job, work->strips, left, true);
}

static void form_strip_wide(const vectors_job *job, vec *strip, ptrdiff_t left) {
    form_strip(job, strip, left, false);
}

static void form_vectors_wide(const eigh_problem *problem, int64_t index, const workspace *work,
                              const matrix_group *group, ptrdiff_t lane) {
    const vectors_job job = {problem, group, work, lane, {eigh_item(&problem->v, index)}};
    const ptrdiff_t n = problem->n;
    if (problem->strip_threads == 1) {
        for (ptrdiff_t left = 0; left < n; left += STRIP * LANES)
            form_strip_wide(&job, work->strips, left);
        return;
    }
#pragma omp parallel for num_threads(problem->strip_threads) schedule(dynamic)
    for (ptrdiff_t left = 0; left < n; left += STRIP * LANES) {
        const float_mode before = float_mode_get();
        float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
        form_strip_wide(&job, work->strips + omp_get_thread_num() * strip_size(n), left);
        float_mode_set(before);
    }
}

#endif
