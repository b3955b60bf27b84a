/* A pointwise operation as kernels need it. */
#ifndef TL_OPS_POINTWISE_H
#define TL_OPS_POINTWISE_H

#include "engine/ops/tensor/walk.h"
#include "engine/pointwise/expression.h"
#include <trueline/op.h>

const char *tl_pointwise_text(const tl_op *op); /* Its `expr`, or the default. */

/* Whether it only copies the bits of its first input. */
bool tl_pointwise_is_copy(const tl_op *op);

/* For any other. Its variables are the inputs, then `index`, then i0, i1, ... */
tl_expression *tl_pointwise_compile(const tl_op *op, int rank, tl_error *err);

/* The walk's operands are the outputs, then the expression's variables by register. */
typedef struct tl_pointwise {
    tl_expression *expression; /* free() it. */
    bool is_copy;              /* Then the dtypes are integers that only stand for a width. */
    tl_walk walk;
    const tl_tensor *tensors[TL_WALK_OPERANDS]; /* NULL: the operand's offset is its value. */
    tl_dtype dtypes[TL_WALK_OPERANDS];
} tl_pointwise;

bool tl_pointwise_bind(const tl_op *op, tl_pointwise *bound, tl_error *err);

#endif
