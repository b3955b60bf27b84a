/* The paths `divide` and `wide`, in which vectors run along the columns of one matrix. */
#ifndef TL_CPU_EIGH_WIDE_SOLVE_H
#define TL_CPU_EIGH_WIDE_SOLVE_H

#include "engine/backends/cpu/eigh/divide/divide.h"
#include "engine/backends/cpu/eigh/lanes/solve.h"
#include "reduce.h"
#include "reflect.h"

/* Returns the matrix's magnitude. */
static magnitude tridiagonalize(const eigh_problem *problem, int64_t index,
                                const wide_workspace *work, eigh_threads threads) {
    if (threads.index < work->shares) {
        const eigh_threads reducing = threads_first(threads, work->shares);
        float_mode_set(FLOAT_MODE_IEEE);
        load_wide(problem, index, work, reducing);
        float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
        reduce_wide(work, problem->vectors, reducing);
    }
    threads_wait(threads);
    float_mode_set(FLOAT_MODE_IEEE);
    const magnitude seen = combined_magnitude(work);
    float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
    return seen;
}

/* Fills one entry of each of the strip's rows from a block of the sorted tridiagonal eigenvectors.
 * Lanes past the last repeat it. */
TL_INLINE void load_block(num *strip, const tridiagonal *t, ptrdiff_t block) {
    const real *columns[LANES];
    for (int lane = 0; lane < LANES; lane++)
        columns[lane] = vector_at(t, t->order[smaller(block * LANES + lane, t->n - 1)]);
    for (ptrdiff_t i = 0; i < t->n; i += BLOCK_LANES) {
        vec rows[BLOCK_LANES];
        vec_gather_block(rows, columns, i);
        TL_UNROLL
        for (int k = 0; k < BLOCK_LANES; k++) strip[(i + k) * STRIP_NUMS] = num_real(rows[k]);
    }
}

TL_INLINE void store_block(const eigh_problem *problem, real *matrix, const num *strip,
                           ptrdiff_t block, real mark) {
    real *columns[LANES];
    for (int lane = 0; lane < LANES; lane++)
        columns[lane] = matrix + smaller(block * LANES + lane, problem->n - 1) * problem->v.column;
    scatter_line(columns, problem->v.row, strip, STRIP_NUMS, problem->n, vec_splat(mark));
}

static void form_vectors_wide(const eigh_problem *problem, real *matrix, const wide_workspace *work,
                              const tridiagonal *t, real mark, eigh_threads threads) {
    const index_range own = threads_part(threads, work->blocks);
    num *strip = (num *)work->strip;
    for (ptrdiff_t block = own.first; block < own.end;) {
        const int nums = next_piece(own.end - block, STRIP_NUMS);
        for (int c = 0; c < nums; c++) load_block(strip + c, t, block + c);
        reflect_strip_wide(work, nums);
        for (int c = 0; c < nums; c++) store_block(problem, matrix, strip + c, block + c, mark);
        block += nums;
    }
}

static void solve_one(const eigh_problem *problem, int64_t index, const wide_workspace *work,
                      const tridiagonal *t, eigh_threads threads) {
    const magnitude seen = tridiagonalize(problem, index, work, threads);
    if (problem->vectors) prepare_panels(work, threads);
    const bool converged = divide_and_conquer(t, work->diagonal, work->subdiagonal, threads);
    int32_t info = converged ? TL_EIGH_OK : TL_EIGH_NO_CONVERGENCE;
    if (vbits_any(seen.not_finite)) info = TL_EIGH_NOT_FINITE;
    /* Adding +0 gives all zeros one sign. */
    const real mark = info == TL_EIGH_OK ? 0 : __builtin_nanf("");
    if (problem->vectors)
        form_vectors_wide(problem, eigh_item(&problem->v, index), work, t, mark, threads);
    if (threads.index == 0) {
        float_mode_set(FLOAT_MODE_IEEE);
        const real unit = magnitude_unit(seen)[0];
        real *w = eigh_item(&problem->w, index);
        for (ptrdiff_t j = 0; j < problem->n; j++)
            w[j * problem->w.row] = t->values[t->order[j]] * unit + mark;
        *(int32_t *)eigh_item(&problem->info, index) = info;
    }
    threads_wait(threads);
}

TL_INLINE void lay_out_divide(wide_workspace *work, tridiagonal *t, const eigh_problem *problem,
                              int thread, arena *memory) {
    lay_out_wide(work, problem, thread, memory);
    lay_out_tridiagonal(t, problem, thread, memory);
}

static void solve_divide(const eigh_problem *problem, int64_t first, int64_t count, void *memory,
                         eigh_threads threads) {
    wide_workspace work;
    tridiagonal t;
    lay_out_divide(&work, &t, problem, threads.index, &(arena){.memory = memory});
    for (int64_t index = first; index < first + count; index++)
        solve_one(problem, index, &work, &t, threads);
}

static size_t divide_bytes(const eigh_problem *problem) {
    wide_workspace work;
    tridiagonal t;
    arena counted = {0};
    lay_out_divide(&work, &t, problem, 0, &counted);
    return counted.bytes;
}

/* Puts a tridiagonal matrix into one lane of a group, and into the lanes after it. */
static void fill_lanes_from(matrix_group *group, ptrdiff_t lane, const wide_workspace *work,
                            magnitude seen) {
    const vbits filled = rows_after(lane - 1, 0);
    group->not_finite = vbits_select(filled, seen.not_finite, group->not_finite);
    group->unscale = vec_select(filled, magnitude_unit(seen), group->unscale);
    for (ptrdiff_t i = 0; i < work->n; i++)
        group->diagonal[i] = vec_select(filled, vec_splat(work->diagonal[i]), group->diagonal[i]);
    for (ptrdiff_t i = 0; i < work->n - 1; i++)
        group->subdiagonal[i] =
            vec_select(filled, vec_splat(work->subdiagonal[i]), group->subdiagonal[i]);
}

TL_INLINE void lay_out_wide_chunk(wide_workspace *work, lanes_workspace *lanes,
                                  const eigh_problem *problem, arena *memory) {
    lay_out_wide(work, problem, 0, memory);
    lay_out_iteration(lanes, problem->n, blocks_of(problem->chunk), false, memory);
}

static void solve_wide(const eigh_problem *problem, int64_t first, int64_t count, void *memory,
                       eigh_threads threads) {
    wide_workspace work;
    lanes_workspace lanes = {0};
    lay_out_wide_chunk(&work, &lanes, problem, &(arena){.memory = memory});
    for (int64_t done = 0; done < count; done += problem->chunk) {
        const ptrdiff_t chunk = smaller(count - done, problem->chunk);
        for (ptrdiff_t i = 0; i < chunk; i++) {
            const magnitude seen = tridiagonalize(problem, first + done + i, &work, threads);
            fill_lanes_from(&lanes.groups[i / LANES], i % LANES, &work, seen);
        }
        finish_chunk(problem, first + done, chunk, &lanes);
    }
}

static size_t wide_bytes(const eigh_problem *problem) {
    wide_workspace work;
    lanes_workspace lanes;
    arena counted = {0};
    lay_out_wide_chunk(&work, &lanes, problem, &counted);
    return counted.bytes;
}

#endif
