#include "engine/backends/gpu/ops/tensor_job.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(TL_TABLE_OPERANDS == TL_WALK_OPERANDS, "a table holds a walk");

bool tl_gpu_job_load(tl_call *call, const char *unit, const void *table, size_t bytes,
                     tl_error *err) {
    tl_gpu_job *j = call->state;
    return tl_gpu_function(call->context, unit, call->kernel, &j->function, err) &&
           tl_gpu_buffer_from(call->context, table, (int64_t)bytes, &j->table, err);
}

void tl_gpu_job_release(tl_call *call) {
    tl_gpu_job *j = call->state;
    if (!j) return;
    tl_gpu_release(call->context, j->table);
    tl_gpu_release(call->context, j->partials);
    free(j);
}

void tl_gpu_write_walk(tl_table_walk *table, const tl_walk *walk) {
    table->rank = walk->rank;
    table->count = tl_walk_count(walk);
    for (int d = 0; d < walk->rank; d++) {
        tl_table_dim *dim = &table->dims[d];
        dim->size = walk->shape[d];
        memcpy(dim->strides, walk->strides[d], sizeof dim->strides);
        if (table->count == 0 || table->count > INT32_MAX) continue;
        while ((int64_t)1 << dim->shift < dim->size) dim->shift++;
        dim->multiplier = ((((int64_t)1 << dim->shift) - dim->size) << 32) / dim->size + 1;
    }
}

tl_table_operand tl_gpu_job_add(tl_gpu_job *j, int buffer, const tl_tensor *tensor,
                                tl_dtype dtype) {
    if (!tensor) return (tl_table_operand){TL_I64, 0, -1};
    j->tensors[buffer] = tensor;
    return (tl_table_operand){dtype, tensor->offset / (int64_t)tl_dtype_size(dtype), buffer};
}

tl_gpu_arg *tl_gpu_job_list(const tl_gpu_job *j, tl_gpu_arg *args, int count) {
    *args++ = tl_gpu_buffer(j->table);
    for (int i = 0; i < count; i++)
        *args++ = tl_gpu_buffer(j->tensors[i] ? j->tensors[i]->data : NULL);
    return args;
}

bool tl_gpu_job_submit(const tl_call *call, void *function, int64_t groups, const tl_gpu_arg *args,
                       const tl_gpu_arg *end, tl_error *err) {
    tl_gpu *gpu = call->context;
    const tl_gpu_job *j = call->state;
    const tl_gpu_launch launch = {.function = function,
                                  .groups = tl_gpu_min(groups, gpu->limits.groups),
                                  .group_size = j->group_size,
                                  .local_bytes = j->local_bytes,
                                  .args = args,
                                  .arg_count = (size_t)(end - args)};
    return groups == 0 || tl_gpu_submit(gpu, call->stream, call->predicate, &launch, err);
}

bool tl_gpu_strides_divide(const tl_walk *walk, int rank, int operand, int64_t elements) {
    for (int dim = 0; dim < rank; dim++)
        if (walk->strides[dim][operand] % elements != 0) return false;
    return true;
}
