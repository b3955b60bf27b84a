/* The method for few rows where the lines of `right` lie side by side: a few depths at a time are
 * swept into sums that stay in the first cache. */
#ifndef TL_CPU_PRODUCT_SWEEPS_H
#define TL_CPU_PRODUCT_SWEEPS_H

#include "finish.h"

enum { SWEEP_DEPTH = 8, SWEEP_SUMS = 4096 };

/* sums[j] += x[d] * from[d * step][j], for d in order. */
TL_INLINE void sweep_as(int encoding, int depth, const real *x, const char *from, ptrdiff_t step,
                        int64_t vectors, real *sums) {
    vec factors[SWEEP_DEPTH];
    TL_UNROLL
    for (int d = 0; d < depth; d++) factors[d] = vec_splat(x[d]);
    for (int64_t v = 0; v < vectors; v++) {
        vec sum = vec_load(sums + v * LANES);
        TL_UNROLL
        for (int d = 0; d < depth; d++)
            sum = vec_fma(factors[d], decode(encoding, from + d * step, v, 0), sum);
        vec_store(sums + v * LANES, sum);
    }
}

static void sweep(const product_lines *right, int64_t depth, const real *x, const char *from,
                  int64_t columns, real *sums) {
    const int64_t whole = depth == SWEEP_DEPTH ? columns / LANES : 0;
#define SWEEP(constant) sweep_as(constant, SWEEP_DEPTH, x, from, right->step, whole, sums)
    if (whole) switch (right->encoding) {
            PLAIN_ENCODINGS(SWEEP)
        }
#undef SWEEP
    for (int64_t j = whole * LANES; j < columns; j += FINISH_RUN)
        for (int64_t d = 0; d < depth; d++) {
            _Alignas(TL_SIMD_BYTES) real weights[FINISH_RUN];
            const int64_t count = at_most(FINISH_RUN, columns - j);
            read_run(right->encoding, from + d * right->step + j * right->size, right->size, count,
                     weights);
            sweep_as(ENCODING_REAL, 1, x + d, (const char *)weights, 0, (count + LANES - 1) / LANES,
                     sums + j);
        }
}

static size_t sweeps_workspace_bytes(const product_job *job, product_task largest) {
    return largest.rows * (decoded_pitch(job) + SWEEP_SUMS) * sizeof(real);
}

static void run_sweeps(const product_job *job, product_task task, void *workspace) {
    const product_lines *right = &job->right;
    const ptrdiff_t pitch = decoded_pitch(job);
    real *rows = workspace, *sums = rows + task.rows * pitch;
    for (int64_t i = 0; i < task.rows; i++)
        read_line(&job->left, task.row + i, 0, job->depth, rows + i * pitch);
    const int64_t width = task.rows > 1 ? SWEEP_SUMS / 8 : SWEEP_SUMS;
    for (int64_t j = 0; j < task.columns; j += width) {
        const product_task part = {task.row, task.rows, task.column + j,
                                   at_most(width, task.columns - j)};
        const ptrdiff_t sums_pitch = round_up(part.columns, LANES);
        memset(sums, 0, task.rows * sums_pitch * sizeof(real));
        for (int64_t d = 0; d < job->depth; d += SWEEP_DEPTH)
            for (int64_t i = 0; i < task.rows; i++)
                sweep(right, at_most(SWEEP_DEPTH, job->depth - d), rows + i * pitch + d,
                      right->first + part.column * right->size + d * right->step, part.columns,
                      sums + i * sums_pitch);
        finish_rows(job, part, sums, sums_pitch);
    }
}

#endif
