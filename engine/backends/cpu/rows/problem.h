/* What the row kernels share. A row is read and written in chunks: where it lies if it is already
 * an array of its kind, otherwise through a buffer. */
#ifndef TL_CPU_ROWS_PROBLEM_H
#define TL_CPU_ROWS_PROBLEM_H

#include "engine/backends/cpu/pointwise/machine.h"
#include "engine/ops/tensor/rows.h"

enum { ROW_CHUNK = 2048, ROW_COLUMNS = 512 };

typedef struct row_operand {
    char *address;  /* NULL if absent. */
    tl_dtype dtype; /* u8 for bool. */
    int64_t width;
    bool is_direct;
} row_operand;

typedef struct row_problem {
    tl_rows rows;
    const tl_tile_loops *loops;
    row_operand operands[TL_ROW_OPERANDS];
} row_problem;

typedef struct row {
    const row_problem *problem;
    int64_t length, starts[TL_WALK_OPERANDS];
} row;

/* For one precision. The last two serve sum, mean, max and min only. */
typedef struct row_loops {
    void (*whole)(const row *r);
    double (*part)(const row *r, int64_t first, int64_t end); /* Its sum or extreme. */
    void (*neighbours)(const row *r, int64_t count);          /* Rows that lie side by side. */
} row_loops;

void row_of_integers(const row *r);

/* Moves `count` elements from `first` on into `buffer`, or for y out of it. */
void row_transfer(const row *r, int operand, int64_t first, int64_t count, void *buffer);

static inline int64_t row_chunk(int64_t first, int64_t end) {
    return end - first < ROW_CHUNK ? end - first : ROW_CHUNK;
}

static inline char *row_address(const row *r, int operand, int64_t offset) {
    const row_operand *o = &r->problem->operands[operand];
    return o->address + (r->starts[operand] + offset) * o->width;
}

static inline void *row_place(const row *r, int operand, int64_t first, void *buffer) {
    return r->problem->operands[operand].is_direct ? row_address(r, operand, first) : buffer;
}

static inline const void *row_read(const row *r, int operand, int64_t first, int64_t count,
                                   void *buffer) {
    if (!r->problem->operands[operand].is_direct) row_transfer(r, operand, first, count, buffer);
    return row_place(r, operand, first, buffer);
}

/* Ends the writing of a chunk of y to its row_place. */
static inline void row_write(const row *r, int64_t first, int64_t count, void *buffer) {
    if (!r->problem->operands[TL_ROW_Y].is_direct) row_transfer(r, TL_ROW_Y, first, count, buffer);
}

/* The row's one result in `operand`, if that is there. */
static inline void row_put(const row *r, int operand, double x) {
    const row_operand *o = &r->problem->operands[operand];
    const float single = (float)x;
    if (!o->address) return;
    if (o->dtype == TL_F64)
        *(double *)row_address(r, operand, 0) = x;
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
