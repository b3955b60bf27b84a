/* The path `divide`, in which vectors run along the columns of one matrix. */
#ifndef TL_CPU_EIGH_WIDE_SOLVE_H
#define TL_CPU_EIGH_WIDE_SOLVE_H

#include "engine/backends/cpu/eigh/divide/divide.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "reduce.h"
#include "reflect.h"

/* Returns the matrix's magnitude. */
static magnitude tridiagonalize(const eigh_problem *problem, int64_t index,
                                const wide_workspace *work, eigh_threads threads) {
    enum { MOST_PREFETCHED = 128 << 10 }; /* Bytes. More would crowd the second cache. */
    if (threads.index < work->shares) {
        const eigh_threads reducing = threads_first(threads, work->shares);
        float_mode_set(FLOAT_MODE_IEEE);
        load_wide(problem, index, work, reducing);
        float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
        reduce_wide(work, problem->vectors, plan_lookahead(problem, index, 1, MOST_PREFETCHED),
                    reducing);
    }
    threads_wait(threads);
    float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
    return combined_magnitude(work);
}

/* Fills one entry of the strip's rows, from row `top`, with a column in each lane. */
TL_INLINE void load_columns(num *strip, const real *const columns[LANES], ptrdiff_t top,
                            ptrdiff_t n) {
    for (ptrdiff_t i = top; i < n; i += BLOCK_LANES) {
        vec rows[BLOCK_LANES];
        vec_gather_block(rows, columns, i);
        TL_UNROLL
        for (int k = 0; k < BLOCK_LANES; k++) strip[(i + k) * STRIP_NUMS] = num_real(rows[k]);
    }
}

/* Multiplying the square from row and column `top` of the tridiagonal eigenvectors by `panels`. */
typedef struct transform {
    ptrdiff_t top;
    index_range panels;
    bool sorts;
    real *to; /* Where row `top` of column 0 goes. */
    ptrdiff_t row, column;
    real mark; /* To add to each entry. */
} transform;

/* Lanes past the last column repeat it. */
static void transform_strip(const transform *job, const wide_workspace *work, const tridiagonal *t,
                            ptrdiff_t block, int nums) {
    num *strip = (num *)work->strip;
    const real *from[STRIP_NUMS][LANES];
    real *to[STRIP_NUMS][LANES];
    for (int i = 0; i < nums * LANES; i++) {
        const ptrdiff_t column = smaller(job->top + block * LANES + i, t->n - 1);
        from[i / LANES][i % LANES] = vector_at(t, job->sorts ? t->order[column] : column);
        to[i / LANES][i % LANES] = job->to + column * job->column;
    }
    for (int c = 0; c < nums; c++) load_columns(strip + c, from[c], job->top, t->n);
    reflect_strip_wide(work, job->panels, nums);
    for (int c = 0; c < nums; c++)
        scatter_line(to[c], job->row, strip + job->top * STRIP_NUMS + c, STRIP_NUMS,
                     t->n - job->top, vec_splat(job->mark));
}

static void transform_vectors(const transform *job, const wide_workspace *work,
                              const tridiagonal *t, eigh_threads threads) {
    const index_range own = threads_part(threads, blocks_of(t->n - job->top));
    for (ptrdiff_t block = own.first; block < own.end;) {
        const int nums = next_piece(own.end - block, STRIP_NUMS);
        transform_strip(job, work, t, block, nums);
        block += nums;
    }
}

/* The last panels touch only the lower half of the rows. Before the last merge, only half of the
 * vectors are there, so that is the time to apply them, unless they would make those complex.
 * Returns the number of panels that remain. */
static ptrdiff_t transform_lower_half(const wide_workspace *work, const tridiagonal *t,
                                      eigh_threads threads) {
    const ptrdiff_t middle = middle_of((index_range){0, t->n});
    const index_range panels = {pieces_of(middle - 1, PANEL_REFLECTORS), panel_count(t->n)};
    if (TL_COMPLEX || panels.end - panels.first < 2) return panels.end;
    const transform job = {
        .top = middle, .panels = panels, .to = t->vectors + middle, .row = 1, .column = t->pitch};
    transform_vectors(&job, work, t, threads);
    return panels.first;
}

static void solve_one(const eigh_problem *problem, int64_t index, const wide_workspace *work,
                      const tridiagonal *t, eigh_threads threads) {
    const magnitude seen = tridiagonalize(problem, index, work, threads);
    if (problem->vectors) prepare_panels(work, threads);
    const division d = solve_halves(t, work->diagonal, work->subdiagonal, threads);
    const ptrdiff_t panels = problem->vectors ? transform_lower_half(work, t, threads) : 0;
    int32_t info = merge_whole(t, &d, threads) ? TL_EIGH_OK : TL_EIGH_NO_CONVERGENCE;
    if (vbits_any(is_not_finite(seen))) info = TL_EIGH_NOT_FINITE;
    const real mark = failure_marks((vbits){0} - (info != TL_EIGH_OK))[0];
    if (problem->vectors) {
        const transform job = {.panels = {0, panels},
                               .sorts = true,
                               .to = eigh_item(&problem->v, index),
                               .row = problem->v.row,
                               .column = problem->v.column,
                               .mark = mark};
        transform_vectors(&job, work, t, threads);
    }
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

#endif
