/* The method for few rows where the lines of `right` lie side by side: a few depths at a time are
 * swept into sums that stay in the first cache. */
#ifndef TL_CPU_PRODUCT_SWEEPS_H
#define TL_CPU_PRODUCT_SWEEPS_H

#include "finish.h"

enum { SWEEP_DEPTH = 8, SWEEP_SUMS = 4096 };

/* Adds x[d] times the `bytes` at `from + d * step` to a vector of sums, for d in order. */
TL_INLINE void sweep_vector(int encoding, int depth, const vec *x, const char *from, ptrdiff_t step,
                            ptrdiff_t bytes, real *sums) {
    vec sum = x[0] * decode_some(encoding, from, bytes);
    TL_UNROLL
    for (int d = 1; d < depth; d++)
        sum = vec_fma(x[d], decode_some(encoding, from + d * step, bytes), sum);
    vec_store(sums, vec_load(sums) + sum);
}

TL_INLINE void sweep_as(int encoding, int depth, const real *x, const char *from, ptrdiff_t step,
                        int64_t columns, real *sums) {
    const ptrdiff_t size = encoding_size(encoding);
    vec factors[SWEEP_DEPTH];
    TL_UNROLL
    for (int d = 0; d < depth; d++) factors[d] = vec_splat(x[d]);
    int64_t j = 0;
    for (; j + LANES <= columns; j += LANES)
        sweep_vector(encoding, depth, factors, from + j * size, step, LANES * size, sums + j);
    if (j < columns)
        sweep_vector(encoding, depth, factors, from + j * size, step, (columns - j) * size,
                     sums + j);
}

TL_INLINE void sweep(const product_lines *right, int64_t depth, const real *x, const char *from,
                     int64_t columns, real *sums) {
#define SWEEP(constant)                                                                            \
    if (depth == SWEEP_DEPTH)                                                                      \
        sweep_as(constant, SWEEP_DEPTH, x, from, right->step, columns, sums);                      \
    for (int64_t d = 0; depth < SWEEP_DEPTH && d < depth; d++)                                     \
    sweep_as(constant, 1, x + d, from + d * right->step, 0, columns, sums)
    switch (right->encoding) { PLAIN_ENCODINGS(SWEEP) }
#undef SWEEP
}

static size_t sweeps_workspace_bytes(const product_job *job, product_task largest) {
    return largest.rows * (decoded_pitch(job) + SWEEP_SUMS) * sizeof(real);
}

static void run_sweeps(const product_job *job, const product_task *given, void *workspace) {
    const product_task task = *given;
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
        finish(job, part, sums, sums_pitch);
    }
}

#endif
