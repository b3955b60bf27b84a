#ifndef TL_GPU_EIGH_LAYOUT_H
#define TL_GPU_EIGH_LAYOUT_H

#include "engine/backends/gpu/kernels/common/shapes.h"
#include <trueline/op.h>

/* Describes the operands of an eigh for its kernels. */
void tl_gpu_eigh_layout(const tl_op *op, tl_eigh_layout *layout);

#endif
