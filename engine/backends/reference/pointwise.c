/* pointwise and gather, an element at a time and straight from the operands' shapes. */
#include "engine/ops/tensor/pointwise.h"
#include "engine/backends/reference/reference.h"
#include "engine/base/element.h"
#include "engine/solvers/evaluate.h"

#include <stdlib.h>

static void coordinates_of(const tl_tensor *tensor, int64_t index, int64_t *place) {
    for (int dim = tensor->rank - 1; dim >= 0; index /= tensor->shape[dim--])
        place[dim] = index % tensor->shape[dim];
}

/* The element that broadcasting puts at the coordinates which stop just before `end`. */
static void *element_at(const tl_tensor *tensor, const int64_t *end) {
    int64_t offset = 0;
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->shape[dim] != 1) offset += end[dim - tensor->rank] * tensor->strides[dim];
    return (char *)tl_tensor_address(tensor) + offset * (int64_t)tl_dtype_size(tensor->dtype);
}

/* The state is the expression, or NULL for a copy. */
static bool prepare(tl_call *call, tl_error *err) {
    return tl_pointwise_is_copy(call->op) ||
           (call->state = tl_pointwise_compile(call->op, call->op->outputs.at[0]->rank, err));
}

static void compute(const tl_op *op, const tl_expression *expression, int64_t index,
                    const int64_t *place) {
    const int64_t *end = place + op->outputs.at[0]->rank;
    const int inputs = (int)op->inputs.count;
    tl_exact registers[TL_REGISTERS] = {{0}};
    for (int r = 0; r < expression->variable_count; r++) {
        const int v = expression->variables[r];
        if (v < inputs)
            registers[r] =
                tl_exact_load(op->inputs.at[v]->dtype, element_at(op->inputs.at[v], end));
        else
            registers[r].integer = (uint64_t)(v == inputs ? index : place[v - inputs - 1]);
    }
    tl_reference_evaluate(expression, registers);
    for (size_t i = 0; i < op->outputs.count; i++)
        tl_exact_store(op->outputs.at[i]->dtype, element_at(op->outputs.at[i], end),
                       registers[expression->results[i]]);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *out = call->op->outputs.at[0];
    int64_t place[TL_MAX_RANK] = {0};
    for (int64_t index = 0; index < tl_tensor_elements(out); index++) {
        coordinates_of(out, index, place);
        if (call->state)
            compute(call->op, call->state, index, place);
        else
            memmove(element_at(out, place + out->rank),
                    element_at(call->op->inputs.at[0], place + out->rank),
                    tl_dtype_size(out->dtype));
    }
    return true;
}

static void release(tl_call *call) { free(call->state); }

/* The element of x that belongs at `place` in y, or NULL if an index is out of range. */
static const void *gathered(const tl_op *op, const int64_t *place) {
    const tl_tensor *x = op->inputs.at[0], *y = op->outputs.at[TL_GATHER_Y];
    const int indices = (int)op->inputs.count - 1, extra = y->rank - x->rank;
    const int first = (int)(tl_attrs_int(op->attrs, "dim") + x->rank) % x->rank;
    const int64_t *end =
        place + (tl_attrs_bool(op->attrs, "along") ? y->rank : first + indices + extra);
    int64_t source[TL_MAX_RANK] = {0};
    for (int dim = 0; dim < x->rank; dim++) {
        if (dim < first || dim >= first + indices) {
            source[dim] = place[dim < first ? dim : dim + extra];
            continue;
        }
        const tl_tensor *index = op->inputs.at[1 + dim - first];
        source[dim] = (int64_t)tl_exact_load(index->dtype, element_at(index, end)).integer;
        if (source[dim] < 0 && tl_attrs_bool(op->attrs, "negative")) source[dim] += x->shape[dim];
        if (source[dim] < 0 || source[dim] >= x->shape[dim]) return NULL;
    }
    return element_at(x, source + x->rank);
}

static bool launch_gather(const tl_call *call, tl_error *err) {
    (void)err;
    static const char zeros[16];
    const tl_tensor *y = call->op->outputs.at[TL_GATHER_Y];
    int32_t *info = tl_tensor_address(call->op->outputs.at[TL_GATHER_INFO]);
    int64_t place[TL_MAX_RANK] = {0};
    *info = TL_GATHER_OK;
    for (int64_t index = 0; index < tl_tensor_elements(y); index++) {
        coordinates_of(y, index, place);
        const void *from = gathered(call->op, place);
        if (!from) *info = TL_GATHER_OUT_OF_RANGE;
        memcpy(element_at(y, place + y->rank), from ? from : zeros, tl_dtype_size(y->dtype));
    }
    return true;
}

const tl_kernel tl_reference_pointwise = {sizeof(tl_kernel), "pointwise", prepare, launch, release};
const tl_kernel tl_reference_gather = {sizeof(tl_kernel), "gather", .launch = launch_gather};
