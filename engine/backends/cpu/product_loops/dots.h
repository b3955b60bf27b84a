/* The method for few rows and contiguous lines: each weight is read once and decoded in registers.
 * A few lines that lie side by side are transposed first.
 */
#ifndef TL_CPU_PRODUCT_DOTS_H
#define TL_CPU_PRODUCT_DOTS_H

#include "block_dots.h"
#include "finish.h"

/* Rows that are taken at once, and room for them. */
TL_INLINE int64_t dots_room(int64_t rows) {
    return round_up(at_most(rows, VECTOR_TASK_ROWS), DOT_MOST_ROWS);
}

static size_t dots_workspace_bytes(const product_job *job, product_task largest) {
    const int64_t lines = lie_side_by_side(&job->right) ? largest.columns : 0;
    const int64_t rows = dots_room(largest.rows);
    return (rows * DOT_COLUMNS + (rows + lines) * decoded_pitch(job)) * sizeof(real);
}

/* Rows are read again for each few lines, which repays a copy whose vectors are aligned. */
TL_INLINE bool dots_read_in_place(const product_job *job, product_task task) {
    const product_lines *left = &job->left;
    const bool are_aligned = ((uintptr_t)left->first | (uintptr_t)left->line) % TL_SIMD_BYTES == 0;
    return are_rows(job, left) && (are_aligned || task.columns <= 8 * DOT_LINES);
}

TL_INLINE bool dots_can_finish(const product_job *job) {
    const product_lines *addend = &job->addend;
    return is_sum_and_bias(job) && job->result.encoding == ENCODING_REAL &&
           (!addend->first || (addend->encoding == ENCODING_REAL && addend->step == sizeof(real)));
}

/* At most VECTOR_TASK_ROWS rows. `lines` has the task's lines, if they are wide. */
TL_INLINE void dot_rows(const product_job *job, product_task task, const wide_dots *lines,
                        real *sums, real *copy) {
    const bool is_wide = lines->encoding <= ENCODING_F16,
               is_direct = is_wide && dots_can_finish(job);
    const piece mine = {task.row, task.rows, 0, job->depth};
    const real *rows = copy;
    ptrdiff_t pitch = decoded_pitch(job);
    if (!is_wide) {
        pack_for_blocks(job, task, copy, pitch);
    } else if (dots_read_in_place(job, task)) {
        rows = (const real *)corner_of(job, &job->left, mine);
        pitch = job->left.line / (ptrdiff_t)sizeof(real);
    } else {
        pack_rows(job, &job->left, mine, copy, pitch);
    }
    for (int64_t j = 0; j < task.columns; j += DOT_COLUMNS) {
        const product_task part = {task.row, task.rows, task.column + j,
                                   at_most(DOT_COLUMNS, task.columns - j)};
        wide_dots d = {rows,
                       pitch,
                       lines->first + j * lines->line,
                       lines->line,
                       part.columns,
                       lines->encoding,
                       .to = sums,
                       .to_pitch = DOT_COLUMNS};
        if (is_direct) {
            const run_start at = {part.row, part.column, false};
            d.to = (real *)run_in(&job->result, at).first;
            d.to_pitch = job->result.line / (ptrdiff_t)sizeof(real);
            d.bias = (const real *)run_in(&job->addend, at).first;
        }
        for (int64_t i = 0; !is_direct && part.columns % LANES && i < part.rows; i++)
            vec_store(sums + i * DOT_COLUMNS + part.columns / LANES * LANES, vec_zero());
        if (is_wide)
            wide_part(job, &d, (int)part.rows);
        else
            block_part(job, part, rows, pitch, sums);
        if (!is_direct) finish(job, part, sums, DOT_COLUMNS);
    }
}

static void run_dots(const product_job *job, const product_task *task, void *workspace) {
    const product_lines *right = &job->right;
    real *sums = workspace, *rows = sums + dots_room(task->rows) * DOT_COLUMNS;
    wide_dots d = {.first = right->first + task->column * right->line,
                   .line = right->line,
                   .encoding = right->encoding};
    if (lie_side_by_side(right)) {
        real *lines = rows + dots_room(task->rows) * decoded_pitch(job);
        pack_rows(job, right, (piece){task->column, task->columns, 0, job->depth}, lines,
                  decoded_pitch(job));
        d.first = (const char *)lines;
        d.line = decoded_pitch(job) * (ptrdiff_t)sizeof(real);
        d.encoding = ENCODING_REAL;
    }
    for (int64_t i = 0; i < task->rows; i += VECTOR_TASK_ROWS)
        dot_rows(job,
                 (product_task){task->row + i, at_most(VECTOR_TASK_ROWS, task->rows - i),
                                task->column, task->columns},
                 &d, sums, rows);
}

#endif
