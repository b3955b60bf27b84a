/* The host side of gather. */
#include "engine/ops/tensor/gather.h"
#include "engine/backends/gpu/ops/tensor_job.h"

#include <string.h>

enum { GROUP = TL_TENSOR_GROUP };

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu_job *j = tl_gpu_begin(call, GROUP, sizeof(tl_gpu_job), err);
    if (!j) return false;
    const tl_op *op = call->op;
    tl_gather gather;
    tl_gather_bind(op, &gather);
    tl_gather_table table = {.width = (int64_t)tl_dtype_size(op->inputs.at[0]->dtype),
                             .indices = gather.indices,
                             .allows_negative = gather.allows_negative};
    memcpy(table.sizes, gather.sizes, sizeof table.sizes);
    memcpy(table.strides, gather.strides, sizeof table.strides);
    tl_gpu_write_walk(&table.walk, &gather.walk);
    for (int i = 0; i < gather.walk.operands; i++) {
        const tl_tensor *tensor = i ? op->inputs.at[i - 1] : op->outputs.at[TL_GATHER_Y];
        table.operands[i] = tl_gpu_job_add(j, i, tensor, tensor->dtype);
    }
    j->group_size = GROUP;
    j->groups = tl_gpu_divide_up(table.walk.count, GROUP);
    return tl_gpu_function(call->context, "gather", "gather_reset", &j->reset, err) &&
           tl_gpu_job_load(call, "gather", &table, sizeof table, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    const tl_gpu_job *j = call->state;
    const tl_tensor *info = call->op->outputs.at[TL_GATHER_INFO];
    tl_gpu_arg args[TL_GPU_MAX_ARGS] = {tl_gpu_buffer(info->data), tl_gpu_i64(tl_gpu_first(info))};
    const tl_gpu_arg *end =
        tl_gpu_job_list(j, args + 2, TL_GATHER_WALK_INDEX + TL_GATHER_MAX_INDICES);
    return tl_gpu_job_submit(call, j->reset, 1, args, args + 2, err) &&
           tl_gpu_job_submit(call, j->function, j->groups, args, end, err);
}

const tl_kernel tl_gpu_gather = {sizeof(tl_kernel), "gather", prepare, launch, tl_gpu_job_release};
