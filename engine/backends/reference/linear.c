/* linear and matmul: each result is one sum in higher precision, rounded once. */
#include "engine/backends/reference/reference.h"
#include "engine/solvers/weights.h"

#include <stdio.h>
#include <stdlib.h>

/* The state is the k numbers of one row of w, or of one column of b. */
static bool prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    const int64_t k = tl_tensor_elements(call->op->outputs.at[0]) ? a->shape[a->rank - 1] : 0;
    snprintf(call->kernel, sizeof call->kernel, "%s_in_%s", call->op->name,
             a->dtype == TL_F64 ? "long_double" : "double");
    call->state = calloc((size_t)k + 1, sizeof(double));
    return call->state || tl_fail_memory(err);
}

static double read_at(const tl_tensor *tensor, int64_t offset) {
    return tl_element_read(tensor->dtype, (const char *)tl_tensor_address(tensor) +
                                              offset * (int64_t)tl_dtype_size(tensor->dtype));
}

/* The row of `a` that begins at `first`, times `column`. */
static double dot(const tl_tensor *a, int64_t first, const double *column) {
    const int64_t k = a->shape[a->rank - 1], step = a->strides[a->rank - 1];
    if (a->dtype == TL_F64) {
        long double sum = 0;
        for (int64_t i = 0; i < k; i++)
            sum += (long double)read_at(a, first + i * step) * column[i];
        return (double)sum;
    }
    /* Four sums side by side, since whole models are judged by this. */
    double sums[4] = {0};
    int64_t i = 0;
    if (a->dtype == TL_F32 && step == 1)
        for (const float *row = (const float *)tl_tensor_address(a); i + 4 <= k; i += 4)
            for (int lane = 0; lane < 4; lane++)
                sums[lane] += row[first + i + lane] * column[i + lane];
    for (; i < k; i++) sums[0] += read_at(a, first + i * step) * column[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static bool launch_linear(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *x = call->op->inputs.at[TL_LINEAR_X], *y = call->op->outputs.at[0];
    const tl_tensor *bias = tl_linear_bias(call->op);
    const tl_weights weights = tl_weights_of(call->op);
    const int last = x->rank - 1;
    const int64_t m = tl_tensor_batch_count(x, last), n = y->shape[last];
    double *row = call->state;
    for (int64_t j = 0; m > 0 && j < n; j++) {
        for (int64_t i = 0; i < x->shape[last]; i++) row[i] = tl_weight_read(&weights, j, i);
        for (int64_t i = 0; i < m; i++)
            tl_element_write(TL_F32, tl_element_address(y, i * n + j),
                             dot(x, tl_tensor_batch_offset(x, last, i), row) +
                                 (bias ? read_at(bias, j * bias->strides[0]) : 0));
    }
    return true;
}

/* Where the matrix of `operand` begins that belongs to matrix `index` of the result. */
static int64_t matrix_offset(const tl_tensor *operand, const tl_tensor *c, int batch_rank,
                             int64_t index) {
    int64_t offset = 0;
    for (int dim = operand->rank - 3, in_c = batch_rank - 1; dim >= 0; dim--, in_c--) {
        if (operand->shape[dim] > 1) offset += index % c->shape[in_c] * operand->strides[dim];
        index /= c->shape[in_c];
    }
    return offset;
}

static bool launch_matmul(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *a = call->op->inputs.at[0], *b = call->op->inputs.at[1];
    const tl_tensor *c = call->op->outputs.at[0];
    if (tl_tensor_elements(c) == 0) return true;
    const int batch_rank = c->rank - (a->rank > 1) - (b->rank > 1);
    const int64_t m = a->rank > 1 ? a->shape[a->rank - 2] : 1, k = a->shape[a->rank - 1];
    const int64_t n = b->rank > 1 ? b->shape[b->rank - 1] : 1;
    const int64_t a_row = a->rank > 1 ? a->strides[a->rank - 2] : 0;
    const int64_t b_row = b->strides[b->rank > 1 ? b->rank - 2 : 0];
    double *column = call->state;
    for (int64_t index = 0; index < tl_tensor_batch_count(c, batch_rank); index++) {
        const int64_t in_a = matrix_offset(a, c, batch_rank, index);
        const int64_t in_b = matrix_offset(b, c, batch_rank, index);
        for (int64_t j = 0; j < n; j++) {
            for (int64_t i = 0; i < k; i++)
                column[i] = read_at(b, in_b + i * b_row + j * b->strides[b->rank - 1]);
            for (int64_t i = 0; i < m; i++)
                tl_element_write(c->dtype, tl_element_address(c, (index * m + i) * n + j),
                                 dot(a, in_a + i * a_row, column));
        }
    }
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_reference_linear = {sizeof(tl_kernel), "linear", prepare, launch_linear,
                                       release};
const tl_kernel tl_reference_matmul = {sizeof(tl_kernel), "matmul", prepare, launch_matmul,
                                       release};
