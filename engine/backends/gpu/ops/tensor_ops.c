/* The host side of pointwise, gather and the row operations. A plan uploads one table, and a launch
 * passes it with the operands' buffers. */
#include "engine/backends/gpu/kernels/tensor/tensor_tables.h"
#include "engine/backends/gpu/layer.h"
#include "engine/ops/tensor/gather.h"
#include "engine/ops/tensor/pointwise.h"
#include "engine/ops/tensor/rows.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(TL_TABLE_OPERANDS == TL_WALK_OPERANDS, "a table holds a walk");

enum { GROUP = TL_TENSOR_GROUP, GROUPS_PER_COMPUTE_UNIT = 16, ELEMENTS_FOR_A_LANE = 8 };

typedef struct job {
    void *function, *reset, *table, *partials;
    const tl_tensor *tensors[TL_POINTWISE_BUFFERS]; /* In the order of the kernel's buffers. */
    int64_t groups, joining_groups;
} job;

/* The kernel has its unit's name. */
static bool load(tl_call *call, const void *table, size_t bytes, tl_error *err) {
    job *j = call->state;
    return tl_gpu_function(call->context, call->kernel, call->kernel, &j->function, err) &&
           tl_gpu_buffer_from(call->context, table, (int64_t)bytes, &j->table, err);
}

static void release(tl_call *call) {
    job *j = call->state;
    if (!j) return;
    tl_gpu_release(call->context, j->table);
    tl_gpu_release(call->context, j->partials);
    free(j);
}

static void write_walk(tl_table_walk *table, const tl_walk *walk) {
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

static tl_table_operand add_buffer(job *j, int buffer, const tl_tensor *tensor, tl_dtype dtype) {
    if (!tensor) return (tl_table_operand){TL_I64, 0, -1};
    j->tensors[buffer] = tensor;
    return (tl_table_operand){dtype, tensor->offset / (int64_t)tl_dtype_size(dtype), buffer};
}

/* Lists the table and `count` buffers, and returns the place after them. */
static tl_gpu_arg *list_buffers(const job *j, tl_gpu_arg *args, int count) {
    *args++ = tl_gpu_buffer(j->table);
    for (int i = 0; i < count; i++)
        *args++ = tl_gpu_buffer(j->tensors[i] ? j->tensors[i]->data : NULL);
    return args;
}

static bool submit(const tl_call *call, void *function, int64_t groups, const tl_gpu_arg *args,
                   const tl_gpu_arg *end, tl_error *err) {
    tl_gpu *gpu = call->context;
    const tl_gpu_launch launch = {.function = function,
                                  .groups = tl_gpu_min(groups, gpu->limits.groups),
                                  .group_size = GROUP,
                                  .args = args,
                                  .arg_count = (size_t)(end - args)};
    return groups == 0 || tl_gpu_submit(gpu, call->stream, call->predicate, &launch, err);
}

static bool load_pointwise(tl_call *call, const tl_pointwise *bound, tl_error *err) {
    const tl_gpu *gpu = call->context;
    const tl_expression *e = bound->expression;
    if (e->uses_f64 && !gpu->limits.has_f64)
        return tl_fail(err, TL_E_UNSUPPORTED, "use f32, or another device",
                       "%s has no f64 arithmetic", gpu->name);
    const size_t code_bytes = (size_t)e->count * sizeof *e->code;
    tl_pointwise_table *table = calloc(1, sizeof *table + code_bytes);
    if (!table) return tl_fail_memory(err);
    table->outputs = e->result_count;
    table->variables = e->variable_count;
    table->instructions = e->count;
    memcpy(table + 1, e->code, code_bytes);
    write_walk(&table->walk, &bound->walk);
    job *j = call->state;
    for (int i = 0, input = TL_POINTWISE_MAX_OUTPUTS; i < bound->walk.operands; i++) {
        const bool is_output = i < e->result_count;
        if (is_output) table->results[i] = e->results[i];
        table->operands[i] =
            add_buffer(j, is_output ? i : input, bound->tensors[i], bound->dtypes[i]);
        input += !is_output && bound->tensors[i];
    }
    j->groups = tl_gpu_divide_up(table->walk.count, GROUP * TL_TENSOR_ITEMS);
    snprintf(call->kernel, sizeof call->kernel, "pointwise_%s", e->uses_f64 ? "f64" : "f32");
    const bool ok = load(call, table, sizeof *table + code_bytes, err);
    free(table);
    return ok;
}

static bool prepare_pointwise(tl_call *call, tl_error *err) {
    tl_pointwise bound;
    if (!tl_gpu_begin(call, GROUP, sizeof(job), err) || !tl_pointwise_bind(call->op, &bound, err))
        return false;
    const bool ok = load_pointwise(call, &bound, err);
    free(bound.expression);
    return ok;
}

static bool launch_pointwise(const tl_call *call, tl_error *err) {
    const job *j = call->state;
    tl_gpu_arg args[1 + TL_POINTWISE_BUFFERS];
    return submit(call, j->function, j->groups, args, list_buffers(j, args, TL_POINTWISE_BUFFERS),
                  err);
}

static bool prepare_gather(tl_call *call, tl_error *err) {
    job *j = tl_gpu_begin(call, GROUP, sizeof(job), err);
    if (!j) return false;
    const tl_op *op = call->op;
    tl_gather gather;
    tl_gather_bind(op, &gather);
    tl_gather_table table = {.width = (int64_t)tl_dtype_size(op->inputs.at[0]->dtype),
                             .indices = gather.indices,
                             .allows_negative = gather.allows_negative};
    memcpy(table.sizes, gather.sizes, sizeof table.sizes);
    memcpy(table.strides, gather.strides, sizeof table.strides);
    write_walk(&table.walk, &gather.walk);
    for (int i = 0; i < gather.walk.operands; i++) {
        const tl_tensor *tensor = i ? op->inputs.at[i - 1] : op->outputs.at[TL_GATHER_Y];
        table.operands[i] = add_buffer(j, i, tensor, tensor->dtype);
    }
    j->groups = tl_gpu_divide_up(table.walk.count, GROUP);
    return tl_gpu_function(call->context, "gather", "gather_reset", &j->reset, err) &&
           load(call, &table, sizeof table, err);
}

static bool launch_gather(const tl_call *call, tl_error *err) {
    const job *j = call->state;
    const tl_tensor *info = call->op->outputs.at[TL_GATHER_INFO];
    tl_gpu_arg args[TL_GPU_MAX_ARGS] = {tl_gpu_buffer(info->data), tl_gpu_i64(tl_gpu_first(info))};
    const tl_gpu_arg *end = list_buffers(j, args + 2, TL_GATHER_WALK_INDEX + TL_GATHER_MAX_INDICES);
    return submit(call, j->reset, 1, args, args + 2, err) &&
           submit(call, j->function, j->groups, args, end, err);
}

/* Neighbouring threads read neighbouring memory: along a row, or across rows that lie side by side.
 */
static void share_rows(const tl_gpu *gpu, const tl_rows *rows, tl_rows_table *table) {
    enum { SIDE_BY_SIDE = 32 };
    const int last = rows->across.rank - 1;
    const bool is_across =
        rows->across.strides[last][TL_ROW_X] == 1 && rows->across.shape[last] >= SIDE_BY_SIDE;
    const int64_t most = is_across ? GROUP / SIDE_BY_SIDE : GROUP;
    table->lanes = 1;
    while (table->lanes < most && table->lanes * ELEMENTS_FOR_A_LANE < rows->length)
        table->lanes *= 2;
    table->lane_step = is_across ? GROUP / table->lanes : 1;
    table->parts = 1;
    if (rows->job >= TL_JOB_VAR || rows->count == 0) return;
    const int64_t to_fill =
        tl_gpu_divide_up((int64_t)gpu->limits.compute_units * GROUPS_PER_COMPUTE_UNIT * GROUP,
                         rows->count * table->lanes);
    const int64_t parts = tl_gpu_min(to_fill, rows->length / (table->lanes * ELEMENTS_FOR_A_LANE));
    if (parts >= 4) table->parts = parts;
}

static uint64_t bits_of_real(double x, bool is_f64) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return is_f64 ? bits : tl_bits_of_f32((float)x);
}

static bool prepare_rows(tl_call *call, tl_error *err) {
    job *j = tl_gpu_begin(call, GROUP, sizeof(job), err);
    if (!j) return false;
    tl_rows rows;
    tl_rows_bind(call->op, &rows);
    const bool is_f64 = call->op->inputs.at[0]->dtype == TL_F64;
    tl_rows_table table = {.job = rows.job,
                           .is_safe = rows.is_safe,
                           .eps = bits_of_real(rows.eps, is_f64),
                           .divisor = bits_of_real(rows.divisor, is_f64)};
    write_walk(&table.across, &rows.across);
    write_walk(&table.within, &rows.within);
    for (int i = 0; i < TL_ROW_OPERANDS; i++)
        table.operands[i] =
            add_buffer(j, i, rows.tensors[i], rows.tensors[i] ? rows.tensors[i]->dtype : TL_F32);
    share_rows(call->context, &rows, &table);
    j->groups = tl_gpu_divide_up(rows.count * table.parts, GROUP / table.lanes);
    j->joining_groups = table.parts > 1 ? tl_gpu_divide_up(rows.count, GROUP / table.lanes) : 0;
    snprintf(call->kernel, sizeof call->kernel, "rows_%s", is_f64 ? "f64" : "f32");
    return load(call, &table, sizeof table, err) &&
           (table.parts == 1 ||
            tl_gpu_allocate(call->context, rows.count * table.parts * TL_PARTIAL_BYTES,
                            &j->partials, err));
}

static bool launch_rows(const tl_call *call, tl_error *err) {
    const job *j = call->state;
    const int64_t most = ((const tl_gpu *)call->context)->limits.groups;
    tl_gpu_arg args[TL_GPU_MAX_ARGS], *rest = list_buffers(j, args, TL_ROW_OPERANDS);
    rest[0] = tl_gpu_buffer(j->partials);
    for (int joins_parts = 0; joins_parts < 2; joins_parts++) {
        const int64_t groups = joins_parts ? j->joining_groups : j->groups;
        for (int64_t first = 0; first < groups; first += most) {
            rest[1] = tl_gpu_i32(joins_parts);
            rest[2] = tl_gpu_i64(first);
            if (!submit(call, j->function, groups - first, args, rest + 3, err)) return false;
        }
    }
    return true;
}

const tl_kernel tl_gpu_pointwise = {sizeof(tl_kernel), "pointwise", prepare_pointwise,
                                    launch_pointwise, release};
const tl_kernel tl_gpu_gather = {sizeof(tl_kernel), "gather", prepare_gather, launch_gather,
                                 release};
const tl_kernel tl_gpu_reduce = {sizeof(tl_kernel), "reduce", prepare_rows, launch_rows, release};
const tl_kernel tl_gpu_cumsum = {sizeof(tl_kernel), "cumsum", prepare_rows, launch_rows, release};
const tl_kernel tl_gpu_softmax = {sizeof(tl_kernel), "softmax", prepare_rows, launch_rows, release};
const tl_kernel tl_gpu_layer_norm = {sizeof(tl_kernel), "layer_norm", prepare_rows, launch_rows,
                                     release};
