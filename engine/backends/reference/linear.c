/* linear and matmul: each result is one sum in higher precision, rounded once. */
#include "engine/ops/linear.h"
#include "engine/backends/reference/reference.h"
#include "engine/solvers/mx_codec.h"
#include "engine/solvers/weights.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct buffers {
    double *line; /* The k numbers of one row of w, or of one column of b. */
    float *x;     /* All of a linear's x. */
} buffers;

static bool prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    const int64_t k = tl_tensor_elements(call->op->outputs.at[0]) ? a->shape[a->rank - 1] : 0;
    snprintf(call->kernel, sizeof call->kernel, "%s_in_%s", call->op->name,
             a->dtype == TL_F64 ? "long_double" : "double");
    const bool copies_x = k > 0 && strcmp(call->op->name, "linear") == 0;
    buffers *b = calloc(1, sizeof *b);
    if (!b) return tl_fail_memory(err);
    call->state = b;
    b->line = calloc((size_t)k + 1, sizeof *b->line);
    b->x = calloc(copies_x ? (size_t)tl_tensor_elements(a) : 1, sizeof *b->x);
    return (b->line && b->x) || tl_fail_memory(err);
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

/* x as the product takes it, in rows of f32, which hold every dequantized activation exactly. */
static tl_tensor take_activations(const tl_op *op, const buffers *b) {
    const tl_tensor *x = op->inputs.at[TL_LINEAR_X];
    const int last = x->rank - 1;
    const int64_t m = tl_tensor_batch_count(x, last), k = x->shape[last];
    tl_mx_format format;
    const bool quantizes = tl_linear_quantizes(op, &format);
    for (int64_t i = 0; i < m; i++) {
        const int64_t first = tl_tensor_batch_offset(x, last, i);
        for (int64_t j = 0; j < k; j++) b->line[j] = read_at(x, first + j * x->strides[last]);
        if (quantizes) tl_solve_mx_round(format, TL_MX_FLOOR, b->line, k);
        for (int64_t j = 0; j < k; j++) b->x[i * k + j] = (float)b->line[j];
    }
    return (tl_tensor){
        .data = b->x, .dtype = TL_F32, .rank = 2, .shape = {m, k}, .strides = {k, 1}};
}

static double apply(tl_linear_then then, double x) {
    switch (then) {
    case TL_THEN_RELU: return x < 0 ? 0 : x;
    case TL_THEN_GELU: return x * erfc(-x / sqrt(2)) / 2;
    case TL_THEN_GELU_TANH: return x / (1 + exp(-2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    case TL_THEN_SILU: return x / (1 + exp(-x));
    default: return x;
    }
}

static bool launch_linear(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_op *op = call->op;
    const tl_tensor *y = op->outputs.at[0], *bias = tl_linear_bias(op),
                    *other = tl_linear_other(op);
    if (tl_tensor_elements(y) == 0) return true;
    const buffers *b = call->state;
    const tl_weights weights = tl_weights_of(op);
    const tl_linear_then then = tl_linear_then_of(op);
    const tl_linear_combine combine = tl_linear_combine_of(op);
    const tl_tensor x = take_activations(op, b);
    const int64_t m = x.shape[0], k = x.shape[1], n = y->shape[y->rank - 1];
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < k; i++) b->line[i] = tl_weight_read(&weights, j, i);
        const double added = bias ? read_at(bias, j * bias->strides[0]) : 0;
        for (int64_t i = 0; i < m; i++) {
            double result = apply(then, dot(&x, i * k, b->line) + added);
            if (other) {
                const double with = tl_element_read(y->dtype, tl_element_address(other, i * n + j));
                result = combine == TL_COMBINE_ADD ? result + with : result * with;
            }
            tl_element_write(y->dtype, tl_element_address(y, i * n + j), result);
        }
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
    double *column = ((const buffers *)call->state)->line;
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

static void release(tl_call *call) {
    buffers *b = call->state;
    if (!b) return;
    free(b->line);
    free(b->x);
    free(b);
}

const tl_kernel tl_reference_linear = {sizeof(tl_kernel), "linear", prepare, launch_linear,
                                       release};
const tl_kernel tl_reference_matmul = {sizeof(tl_kernel), "matmul", prepare, launch_matmul,
                                       release};
