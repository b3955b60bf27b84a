/* What the row kernels share. A row is read and written in chunks: where it lies if it is already
 * an array of its kind, otherwise through a buffer. */
#ifndef TL_CPU_ROWS_PROBLEM_H
#define TL_CPU_ROWS_PROBLEM_H

#include "engine/backends/cpu/pointwise/machine.h"
#include "engine/formulas/bounds.h"
#include "engine/ops/tensor/rows.h"

enum { ROW_BUFFER_BYTES = 16384, ROW_LANES = 512, ROW_NOTHING = -1 };
enum {
    ROW_PADDING = 1088
}; /* Loads from one buffer then do not seem to follow stores to another. */

typedef struct row_operand {
    char *address;              /* NULL if absent. */
    tl_dtype dtype;             /* u8 for bool. */
    int64_t width, to_next_row; /* In bytes, and in elements. */
    bool is_direct;
} row_operand;

typedef struct row_problem {
    tl_rows rows;
    tl_isa isa;
    const tl_tile_loops *loops;
    row_operand operands[TL_ROW_OPERANDS];
} row_problem;

typedef struct row {
    _Alignas(64) char buffers[TL_ROW_BIAS + 1][ROW_BUFFER_BYTES + ROW_PADDING];
    char *
        whole[TL_ROW_BIAS + 1]; /* The row as an array of its kind, or NULL if it is not at hand. */
    int64_t
        held[TL_ROW_BIAS + 1]; /* Where the chunk in an input's buffer starts, or ROW_NOTHING. */
    const row_problem *problem;
    int64_t length, starts[TL_WALK_OPERANDS];
} row;

/* For one precision. The first two do `count` neighbouring rows: one after another, or up to
 * ROW_LANES at once. The last gives the sum or extreme of a part of one row. */
typedef struct row_loops {
    void (*along)(row *r, int64_t count);
    void (*across)(row *r, int64_t count);
    double (*part)(row *r, int64_t first, int64_t end);
} row_loops;

void rows_of_integers(row *r, int64_t count);

/* Moves `count` elements from `first` on into `buffer`, or for y out of it. */
void row_transfer(const row *r, int operand, int64_t first, int64_t count, void *buffer);

/* Goes on by `count` neighbouring rows, which have the same weight and bias. */
static inline void row_advance(row *r, int64_t count) {
    for (int i = 0; i < TL_ROW_OPERANDS; i++)
        r->starts[i] += count * r->problem->operands[i].to_next_row;
    r->held[TL_ROW_X] = ROW_NOTHING;
}

static inline char *row_address(const row *r, int operand, int64_t offset) {
    const row_operand *o = &r->problem->operands[operand];
    return o->address + (r->starts[operand] + offset) * o->width;
}

/* The row's one result in `operand`, if that is there. */
static inline void row_put(const row *r, int operand, double x) {
    const row_operand *o = &r->problem->operands[operand];
    const float single = (float)x;
    if (!o->address) return;
    if (o->dtype == TL_F64)
        *(double *)row_address(r, operand, 0) = x;
    else if (o->dtype == TL_F32)
        *(float *)row_address(r, operand, 0) = single;
    else
        r->problem->loops->store(o->dtype, row_address(r, operand, 0), &single, 1, 1);
}

static inline void row_put_integer(const row *r, uint64_t x) {
    r->problem->loops->store(r->problem->operands[TL_ROW_Y].dtype, row_address(r, TL_ROW_Y, 0), &x,
                             1, 1);
}

/* Joins two parts' sums or extremes. */
static inline double row_join(int job, double a, double b) {
    if (job == TL_JOB_MAX) return a > b || a != a ? a : b;
    return job != TL_JOB_MIN ? a + b : a < b || a != a ? a : b;
}

static inline void row_put_total(const row *r, double total) {
    const tl_rows *rows = &r->problem->rows;
    row_put(r, TL_ROW_Y, rows->job == TL_JOB_MEAN ? total / rows->divisor : total);
}

#endif
