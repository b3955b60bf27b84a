/* A new operation, the Euclidean norm of each row: its definition, a kernel, and a workload that
 * judges any back end's answer against a reference. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <trueline/backend.h>
#include <trueline/workload.h>

/* The prefix keeps the name clear of those that Trueline may add. */
#define NAME "example-row-norm"

static float *row_of(const tl_tensor *tensor, int64_t row) {
    return (float *)tl_tensor_address(tensor) + row * tensor->strides[0];
}

/* The operation */

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 1 || op->inputs.at[0]->rank != 2 || op->inputs.at[0]->dtype != TL_F32)
        return tl_fail(err, TL_E_INPUT, "give it as 'x'", "the input must be one f32 matrix");
    *count = 1;
    return tl_tensor_init(&outputs[0], TL_F32, 1, op->inputs.at[0]->shape, err);
}

static const tl_op_def definition = {.size = sizeof(tl_op_def),
                                     .name = NAME,
                                     .summary = "the Euclidean norm of each row",
                                     .attrs = (const tl_attr_spec[]){{0}},
                                     .inputs = (const char *const[]){"x", NULL},
                                     .outputs = (const char *const[]){"norm", NULL},
                                     .describe = describe};

/* A back end for it */

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *x = call->op->inputs.at[0], *norm = call->op->outputs.at[0];
    for (int64_t row = 0; row < x->shape[0]; row++) {
        double sum = 0;
        for (int64_t column = 0; column < x->shape[1]; column++) {
            const double value = row_of(x, row)[column * x->strides[1]];
            sum += value * value;
        }
        *row_of(norm, row) = (float)sqrt(sum);
    }
    return true;
}

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel kernel = {.size = sizeof(tl_kernel), .op = NAME, .launch = launch};
    static const tl_kernel *const kernels[] = {&kernel, NULL};
    static const tl_op_def *const ops[] = {&definition, NULL};
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = NAME,
                                       .summary = "row norms, summed in double precision",
                                       .kernels = kernels,
                                       .ops = ops};
    return &backend;
}

/* Its reference and workload */

static long double reference_norm(const float *row, int64_t count) {
    long double norm = 0;
    for (int64_t i = 0; i < count; i++) norm = hypotl(norm, row[i]);
    return norm;
}

static const tl_attr_spec params_spec[] = {
    {"rows", TL_ATTR_INT, "256", "rows in one call", .min = 1, .max = 1 << 24},
    {"cols", TL_ATTR_INT, "256", "elements in each row", .min = 1, .max = 1 << 24},
    {0}};

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    (void)err;
    cost->items = (double)tl_attrs_int(params, "rows");
    const double elements = cost->items * (double)tl_attrs_int(params, "cols");
    cost->bytes = cost->tensors = (elements + cost->items) * sizeof(float);
    cost->flops = 2 * elements;
    cost->traffic = TL_TRAFFIC_READ;
    cost->precision = TL_F32;
    return true;
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    const int64_t shape[] = {tl_attrs_int(params, "rows"), tl_attrs_int(params, "cols")};
    tl_tensor matrix, vector, *x, *norm;
    if (!tl_tensor_init(&matrix, TL_F32, 2, shape, err) ||
        !tl_tensor_init(&vector, TL_F32, 1, shape, err) ||
        !(x = tl_case_input(c, "x", &matrix, err)) ||
        !(norm = tl_case_output(c, "norm", &vector, err)))
        return false;
    const uint64_t seed = tl_case_seed(c);
    unsigned short state[] = {seed, seed >> 16, seed >> 32};
    for (int64_t i = 0; i < shape[0] * shape[1]; i++)
        row_of(x, 0)[i] = (float)(2 * erand48(state) - 1);
    const tl_op op = {sizeof op, NAME, .inputs = {&x, 1}, .outputs = {&norm, 1}};
    return tl_case_step(c, &op, err);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const tl_tensor *x = tl_case_find(c, "x"), *norm = tl_tensor_list_find(outputs, "norm");
    double worst = 0;
    char where[32] = "";
    /* A NaN, such as an output that was never written, must not be lost in the maximum. */
    for (int64_t row = 0; row < x->shape[0] && !isnan(worst); row++) {
        const long double expected = reference_norm(row_of(x, row), x->shape[1]);
        const long double unit = fmaxl(expected, FLT_MIN) * FLT_EPSILON;
        const double error = (double)(fabsl(*row_of(norm, row) - expected) / unit);
        if (error <= worst) continue;
        worst = error;
        snprintf(where, sizeof where, "row %lld", (long long)row);
    }
    /* The limit allows a kernel that sums in single precision. */
    tl_verdict_measure(verdict, "relative_error", worst, 1 + sqrt((double)x->shape[1]), where);
    return true;
}

const tl_workload *const *tl_workload_entry(void) {
    static const tl_workload workload = {.size = sizeof(tl_workload),
                                         .abi = TL_WORKLOAD_ABI,
                                         .name = NAME,
                                         .summary = "norms of the rows of a random matrix",
                                         .params = params_spec,
                                         .axis = "cols",
                                         .item = "row",
                                         .plan = plan,
                                         .setup = setup,
                                         .judge = judge,
                                         .figures = "relative_error"};
    static const tl_workload *const workloads[] = {&workload, NULL};
    return workloads;
}
