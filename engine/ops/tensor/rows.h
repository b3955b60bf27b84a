/* reduce, cumsum, softmax and layer_norm as kernels need them: independent rows of elements. */
#ifndef TL_OPS_ROWS_H
#define TL_OPS_ROWS_H

#include "engine/formulas/row_jobs.h"
#include "engine/ops/tensor/walk.h"
#include <trueline/op.h>

typedef struct tl_rows {
    int job;                /* A TL_JOB_. */
    bool is_safe;           /* softmax's `safe`. */
    double eps, divisor;    /* The divisor is that of a mean or a variance. */
    int64_t count, length;  /* Of rows, and of elements in each. */
    tl_walk across, within; /* From row to row, and along one in row-major order. */
    const tl_tensor *tensors[TL_ROW_OPERANDS]; /* NULL where absent. */
} tl_rows;

void tl_rows_bind(const tl_op *op, tl_rows *rows); /* Of a valid operation. */

const char *tl_row_job_name(int job);

#endif
