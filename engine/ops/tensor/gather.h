/* A gather as kernels need it. */
#ifndef TL_OPS_GATHER_H
#define TL_OPS_GATHER_H

#include "engine/ops/tensor/walk.h"
#include <trueline/op.h>
#include <trueline/tensor_ops.h>

/* The walk's operands are y, x and the indices. To x's offset, each index adds itself times its
 * stride here. */
enum { TL_GATHER_WALK_Y, TL_GATHER_WALK_X, TL_GATHER_WALK_INDEX };

typedef struct tl_gather {
    tl_walk walk;
    int indices;
    bool allows_negative;
    int64_t sizes[TL_GATHER_MAX_INDICES], strides[TL_GATHER_MAX_INDICES];
} tl_gather;

void tl_gather_bind(const tl_op *op, tl_gather *gather); /* Of a valid operation. */

#endif
