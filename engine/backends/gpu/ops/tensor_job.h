/* What the host sides of pointwise, gather and the row operations share. A plan uploads one table,
 * and a launch passes it with the operands' buffers. */
#ifndef TL_GPU_TENSOR_JOB_H
#define TL_GPU_TENSOR_JOB_H

#include "engine/backends/gpu/kernels/tensor/tensor_tables.h"
#include "engine/backends/gpu/layer.h"
#include "engine/ops/tensor/walk.h"

/* The state of a call. */
typedef struct tl_gpu_job {
    void *function, *reset, *table, *partials;
    const tl_tensor *tensors[TL_POINTWISE_BUFFERS]; /* In the order of the kernel's buffers. */
    int64_t groups, joining_groups;
    int group_size;
    size_t local_bytes;
} tl_gpu_job;

/* Finds the call's kernel in `unit`, and uploads its table. */
bool tl_gpu_job_load(tl_call *call, const char *unit, const void *table, size_t bytes,
                     tl_error *err);
void tl_gpu_job_release(tl_call *call);

/* Makes `tensor`, which may be NULL, the kernel's buffer of that number. */
tl_table_operand tl_gpu_job_add(tl_gpu_job *j, int buffer, const tl_tensor *tensor, tl_dtype dtype);

/* Lists the table and `count` buffers, and returns the place after them. */
tl_gpu_arg *tl_gpu_job_list(const tl_gpu_job *j, tl_gpu_arg *args, int count);

/* Launches as many of `groups` as the device takes at once. */
bool tl_gpu_job_submit(const tl_call *call, void *function, int64_t groups, const tl_gpu_arg *args,
                       const tl_gpu_arg *end, tl_error *err);

void tl_gpu_write_walk(tl_table_walk *table, const tl_walk *walk);

/* Whether the operand's strides in the walk's first `rank` dimensions are multiples of `elements`.
 */
bool tl_gpu_strides_divide(const tl_walk *walk, int rank, int operand, int64_t elements);

/* Whether kernels/common/quads.h can move elements of this dtype. */
static inline bool tl_gpu_has_quads(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_BF16 || dtype == TL_F16;
}

/* Whether the tensor begins a whole number of quads of `dtype` into a buffer that is aligned so. */
static inline bool tl_gpu_starts_on_quad(const tl_gpu *gpu, const tl_tensor *tensor,
                                         tl_dtype dtype) {
    const size_t bytes = 4 * tl_dtype_size(dtype);
    return tensor->offset % (int64_t)bytes == 0 && tl_gpu_is_aligned(gpu, tensor, bytes);
}

#endif
