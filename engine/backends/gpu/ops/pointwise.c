/* The host side of pointwise. It chooses pointwise_quads where the expression and the operands
 * allow, and gives either kernel as many registers as the expression needs. */
#include "engine/ops/tensor/pointwise.h"
#include "engine/backends/gpu/ops/tensor_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUAD_BYTES = 16, VALUE_BYTES = 8 };

static int count_registers(const tl_expression *e) {
    int count = e->variable_count;
    for (int n = 0; n < e->count; n++)
        if (e->code[n].to >= count) count = e->code[n].to + 1;
    return count;
}

static bool computes_in_f32(const tl_expression *e) {
    for (int n = 0; n < e->count; n++)
        if (e->code[n].kind != TL_KIND_F32 || e->code[n].code == TL_DO_CONVERT) return false;
    return true;
}

/* A copy of any dtype moves the bits of f32 instead, if its rows are whole, aligned quads. */
static void copy_as_f32(const tl_gpu *gpu, tl_pointwise *bound) {
    tl_walk *walk = &bound->walk;
    const int last = walk->rank - 1;
    const int64_t in_quad = QUAD_BYTES / (int64_t)tl_dtype_size(bound->dtypes[0]);
    if (walk->shape[last] % in_quad != 0) return;
    for (int i = 0; i < walk->operands; i++)
        if (walk->strides[last][i] != 1 || !tl_gpu_strides_divide(walk, last, i, in_quad) ||
            !tl_gpu_starts_on_quad(gpu, bound->tensors[i], TL_F32))
            return;
    walk->shape[last] = walk->shape[last] / in_quad * 4;
    for (int i = 0; i < walk->operands; i++) {
        bound->dtypes[i] = TL_F32;
        for (int dim = 0; dim < last; dim++)
            walk->strides[dim][i] = walk->strides[dim][i] / in_quad * 4;
    }
}

static bool is_dense(const tl_walk *walk, int operand) {
    int64_t stride = 1;
    for (int dim = walk->rank - 1; dim >= 0; dim--) {
        if (walk->strides[dim][operand] != stride) return false;
        stride *= walk->shape[dim];
    }
    return true;
}

/* Says how each operand's quads lie. False if one has none. */
static bool find_spacings(const tl_gpu *gpu, const tl_pointwise *bound, int64_t *spacings) {
    const tl_walk *walk = &bound->walk;
    const int last = walk->rank - 1;
    if (last > 0 && walk->shape[last] % 4 != 0) return false;
    for (int i = 0; i < walk->operands; i++) {
        if (!tl_gpu_has_quads(bound->dtypes[i])) return false;
        if (walk->strides[last][i] == 0 && i >= bound->expression->result_count) {
            spacings[i] = TL_REPEATED;
            continue;
        }
        if (walk->strides[last][i] != 1 || !tl_gpu_strides_divide(walk, last, i, 4) ||
            !tl_gpu_starts_on_quad(gpu, bound->tensors[i], bound->dtypes[i]))
            return false;
        spacings[i] = is_dense(walk, i) ? TL_DENSE : TL_SCATTERED;
    }
    return true;
}

static bool choose_quads(tl_call *call, const tl_pointwise *bound, tl_pointwise_table *table) {
    const tl_gpu *gpu = call->context;
    tl_gpu_job *j = call->state;
    table->pitch = count_registers(bound->expression) * TL_POINTWISE_QUADS + 1;
    const int64_t local_bytes = TL_QUADS_GROUP * table->pitch * QUAD_BYTES;
    if (local_bytes > gpu->limits.local_memory || !computes_in_f32(bound->expression) ||
        !find_spacings(gpu, bound, table->spacings))
        return false;
    j->group_size = TL_QUADS_GROUP;
    j->local_bytes = (size_t)local_bytes;
    j->groups = tl_gpu_divide_up(table->walk.count, TL_QUADS_GROUP * TL_POINTWISE_QUADS * 4);
    snprintf(call->kernel, sizeof call->kernel, "pointwise_quads");
    return true;
}

/* A group shrinks until its registers fit. */
static void choose_general(tl_call *call, const tl_expression *e, tl_pointwise_table *table) {
    const tl_gpu *gpu = call->context;
    tl_gpu_job *j = call->state;
    table->pitch = count_registers(e) * TL_TENSOR_ITEMS + 1;
    j->group_size = TL_TENSOR_GROUP;
    while (j->group_size > 1 &&
           j->group_size * table->pitch * VALUE_BYTES > gpu->limits.local_memory)
        j->group_size /= 2;
    j->local_bytes = (size_t)(j->group_size * table->pitch * VALUE_BYTES);
    j->groups = tl_gpu_divide_up(table->walk.count, j->group_size * TL_TENSOR_ITEMS);
    snprintf(call->kernel, sizeof call->kernel, "pointwise_%s", e->uses_f64 ? "f64" : "f32");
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
    tl_gpu_write_walk(&table->walk, &bound->walk);
    tl_gpu_job *j = call->state;
    for (int i = 0, input = TL_POINTWISE_MAX_OUTPUTS; i < bound->walk.operands; i++) {
        const bool is_output = i < e->result_count;
        if (is_output) table->results[i] = e->results[i];
        table->operands[i] =
            tl_gpu_job_add(j, is_output ? i : input, bound->tensors[i], bound->dtypes[i]);
        input += !is_output && bound->tensors[i];
    }
    if (!choose_quads(call, bound, table)) choose_general(call, e, table);
    const bool ok = tl_gpu_job_load(call, call->kernel, table, sizeof *table + code_bytes, err);
    free(table);
    return ok;
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_pointwise bound;
    if (!tl_gpu_begin(call, TL_TENSOR_GROUP, sizeof(tl_gpu_job), err) ||
        !tl_pointwise_bind(call->op, &bound, err))
        return false;
    if (bound.is_copy) copy_as_f32(call->context, &bound);
    const bool ok = load_pointwise(call, &bound, err);
    free(bound.expression);
    return ok;
}

static bool launch(const tl_call *call, tl_error *err) {
    const tl_gpu_job *j = call->state;
    tl_gpu_arg args[1 + TL_POINTWISE_BUFFERS];
    return tl_gpu_job_submit(call, j->function, j->groups, args,
                             tl_gpu_job_list(j, args, TL_POINTWISE_BUFFERS), err);
}

const tl_kernel tl_gpu_pointwise = {sizeof(tl_kernel), "pointwise", prepare, launch,
                                    tl_gpu_job_release};
