#include "problem.h"

static eigh_operand describe_operand(const tl_tensor *tensor, int batch_rank) {
    const int parts = tl_dtype_is_complex(tensor->dtype) ? 2 : 1;
    eigh_operand x = {.tensor = tensor,
                      .base = tl_tensor_address(tensor),
                      .batch_rank = batch_rank,
                      .evenly_spaced = true,
                      .element_bytes = (int64_t)tl_dtype_size(tensor->dtype)};
    if (tensor->rank > batch_rank) x.row = tensor->strides[batch_rank] * parts;
    if (tensor->rank > batch_rank + 1) x.column = tensor->strides[batch_rank + 1] * parts;
    int64_t items = 1;
    for (int dim = batch_rank - 1; dim >= 0; dim--) {
        if (tensor->shape[dim] == 1) continue;
        const int64_t bytes = tensor->strides[dim] * x.element_bytes;
        if (items == 1) x.spacing = bytes;
        if (bytes != x.spacing * items) x.evenly_spaced = false;
        items *= tensor->shape[dim];
    }
    return x;
}

eigh_problem eigh_describe(const tl_op *op) {
    const tl_tensor *a = op->inputs.at[0];
    const int batch_rank = a->rank - 2;
    eigh_problem problem = {.n = a->shape[batch_rank],
                            .matrix_threads = 1,
                            .batch = tl_tensor_batch_count(a, batch_rank),
                            .vectors = tl_attrs_bool(op->attrs, "vectors"),
                            .conjugate = tl_attrs_text(op->attrs, "uplo")[0] == 'U',
                            .a = describe_operand(a, batch_rank),
                            .w = describe_operand(op->outputs.at[TL_EIGH_W], batch_rank),
                            .info = describe_operand(op->outputs.at[TL_EIGH_INFO], batch_rank)};
    if (problem.vectors) problem.v = describe_operand(op->outputs.at[TL_EIGH_V], batch_rank);
    if (problem.conjugate) {
        const ptrdiff_t row = problem.a.row;
        problem.a.row = problem.a.column;
        problem.a.column = row;
    }
    return problem;
}
