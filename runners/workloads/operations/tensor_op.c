/* The tensor-op workload: one general operation on a matrix, judged against the reference back end.
 * See docs/reference/workloads/tensor-ops.md. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/pointwise/expression.h"
#include "runners/workloads/params.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <trueline/device.h>
#include <trueline/workload.h>

static const tl_attr_spec params_spec[] = {
    {"op", TL_ATTR_TEXT, "pointwise", "the operation, or a reduction",
     .choices =
         "pointwise cumsum softmax layer_norm gather sum mean max min argmax argmin var std"},
    {"expr", TL_ATTR_TEXT, "a + b",
     .help = "for pointwise: of the matrices a and b, and the row c"},
    {"rows", TL_ATTR_INT, "128", "of the matrix", .min = 1, .max = 0x1p30},
    {"cols", TL_ATTR_INT, "768", "of the matrix", .min = 1, .max = 0x1p30},
    {"dim", TL_ATTR_INT, "1", "the dimension to work along; layer_norm always takes 1", .min = 0,
     .max = 1},
    {"dtype", TL_ATTR_TEXT, "f32", "of the inputs", .choices = "f32 f64 bf16 f16"},
    {"transposed", TL_ATTR_BOOL, "false", .help = "the first input is column-major"},
    {0}};

enum { MOST_INPUTS = 3 };

typedef struct step {
    tl_op op;
    tl_attrs *attrs;
    const tl_op_def *def;
    tl_tensor tensors[MOST_INPUTS + TL_POINTWISE_MAX_OUTPUTS];
    tl_tensor *operands[MOST_INPUTS + TL_POINTWISE_MAX_OUTPUTS];
} step;

static bool is_op(const tl_attrs *params, const char *name) {
    return strcmp(tl_attrs_text(params, "op"), name) == 0;
}

static int64_t length_of(const tl_attrs *params) {
    return tl_attrs_int(params, tl_attrs_int(params, "dim") ? "cols" : "rows");
}

static bool describe_inputs(const tl_attrs *params, step *s, tl_error *err) {
    const int64_t rows = tl_attrs_int(params, "rows"), cols = tl_attrs_int(params, "cols");
    const int64_t length = length_of(params);
    const tl_dtype dtype = tl_param_dtype(params);
    tl_tensor *x = s->tensors;
    if (!tl_tensor_init(&x[0], dtype, 2, (int64_t[]){rows, cols}, err) ||
        !tl_tensor_init(&x[2], dtype, 1, &cols, err))
        return false;
    x[1] = is_op(params, "layer_norm") ? x[2] : x[0];
    if (tl_attrs_bool(params, "transposed")) x[0].strides[0] = 1, x[0].strides[1] = rows;
    s->op.inputs.count = MOST_INPUTS;
    if (is_op(params, "layer_norm")) return true;
    if (is_op(params, "pointwise"))
        return tl_attrs_set(s->attrs, tl_attrs_find(params, "expr"), err);
    s->op.inputs.count = is_op(params, "gather") ? 2 : 1;
    if (is_op(params, "gather") || is_op(params, "cumsum") || is_op(params, "softmax"))
        return tl_tensor_init(&x[1], TL_I64, 1, &length, err) &&
               tl_attrs_set(s->attrs, tl_attrs_find(params, "dim"), err);
    s->op.name = "reduce";
    return tl_attrs_set(s->attrs, tl_attrs_find(params, "op"), err) &&
           tl_attrs_set_text(s->attrs, "dims", tl_attrs_int(params, "dim") ? "1" : "0", err);
}

/* The caller frees `s->attrs`, even on failure. */
static bool describe(const tl_attrs *params, step *s, tl_error *err) {
    *s = (step){.attrs = tl_attrs_new()};
    s->op = (tl_op){sizeof s->op, tl_attrs_text(params, "op"), s->attrs, .inputs.at = s->operands,
                    .outputs.at = s->operands + MOST_INPUTS};
    for (size_t i = 0; i < TL_COUNT(s->operands); i++) s->operands[i] = &s->tensors[i];
    return (s->attrs || tl_fail_memory(err)) && describe_inputs(params, s, err) &&
           (s->def = tl_op_def_find(s->op.name, err)) &&
           s->def->describe(&s->op, s->tensors + MOST_INPUTS, &s->op.outputs.count, err);
}

/* Only the inputs that an expression reads count as traffic. */
static bool count_bytes(const tl_attrs *params, const step *s, tl_cost *cost, tl_error *err) {
    const tl_dtype dtype = s->tensors[0].dtype;
    for (size_t i = 0; i < s->op.outputs.count; i++)
        cost->scratch += (double)tl_tensor_span(s->op.outputs.at[i]);
    cost->tensors = cost->scratch;
    for (size_t i = 0; i < s->op.inputs.count; i++)
        cost->tensors += (double)tl_tensor_span(s->op.inputs.at[i]);
    cost->bytes = is_op(params, "gather") ? cost->scratch : cost->tensors; /* Indices repeat. */
    if (!is_op(params, "pointwise")) return true;
    const tl_variable variables[] = {{"a", dtype},      {"b", dtype},   {"c", dtype},
                                     {"index", TL_I64}, {"i0", TL_I64}, {"i1", TL_I64}};
    tl_expression *e = tl_expression_compile(tl_attrs_text(params, "expr"), variables,
                                             TL_COUNT(variables), TL_DTYPE_AUTO, err);
    if (!e) return false;
    cost->bytes = cost->scratch;
    for (int r = 0; r < e->variable_count; r++)
        if (e->variables[r] < MOST_INPUTS)
            cost->bytes += (double)tl_tensor_span(&s->tensors[e->variables[r]]);
    free(e);
    return true;
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    step s;
    const bool ok = describe(params, &s, err);
    tl_attrs_free(s.attrs);
    if (!ok) return false;
    *cost =
        (tl_cost){.size = sizeof *cost,
                  .traffic = strcmp(s.op.name, "reduce") == 0 ? TL_TRAFFIC_READ : TL_TRAFFIC_COPY,
                  .precision = s.tensors[0].dtype == TL_F64 ? TL_F64 : TL_F32,
                  .items = (double)tl_tensor_elements(&s.tensors[0])};
    return count_bytes(params, &s, cost, err);
}

static void fill(const tl_tensor *tensor, tl_random random) {
    const int64_t count = tl_tensor_elements(tensor), width = (int64_t)tl_dtype_size(tensor->dtype);
    for (int64_t i = 0; i < count; i++) {
        void *at = (char *)tl_tensor_address(tensor) + i * width;
        if (tensor->dtype == TL_I64)
            *(int64_t *)at = (int64_t)tl_random_below(&random, (uint64_t)count);
        else
            tl_element_write(tensor->dtype, at, 4 * tl_random_unit(&random) - 2);
    }
}

static bool run_on_reference(const tl_op *op, tl_error *err) {
    tl_device *device;
    tl_stream *stream = NULL;
    if (!tl_device_open_named("reference", &device, err)) return false;
    const bool ok = tl_stream_create(device, &stream, err) && tl_stream_run(stream, op, err);
    if (stream) tl_stream_destroy(stream);
    tl_device_close(device);
    return ok;
}

static const char *expected_name(const char *output, char name[32]) {
    snprintf(name, 32, "expected-%s", output);
    return name;
}

static bool add_step(tl_case *c, step *s, tl_error *err) {
    for (size_t i = 0; i < s->op.inputs.count; i++) {
        if (!(s->operands[i] = tl_case_input(c, s->def->inputs[i], &s->tensors[i], err)))
            return false;
        fill(s->operands[i], tl_random_for(tl_case_seed(c), i));
    }
    tl_tensor *expected[TL_POINTWISE_MAX_OUTPUTS], **outputs = s->operands + MOST_INPUTS;
    for (size_t i = 0; i < s->op.outputs.count; i++) {
        char name[32];
        if (!(expected[i] =
                  tl_case_private(c, expected_name(s->def->outputs[i], name), outputs[i], err)) ||
            !(outputs[i] = tl_case_output(c, s->def->outputs[i], outputs[i], err)))
            return false;
    }
    tl_op judged = s->op;
    judged.outputs.at = expected;
    return run_on_reference(&judged, err) && tl_case_step(c, &s->op, err);
}

static bool setup(tl_case *c, tl_error *err) {
    step s;
    const bool ok = describe(tl_case_params(c), &s, err) && add_step(c, &s, err);
    tl_attrs_free(s.attrs);
    return ok;
}

/* An error is taken against the result's size, or this where that is smaller: the size of the terms
 * that may have cancelled. */
static double least_scale(const tl_attrs *params) {
    const double length = (double)length_of(params);
    if (is_op(params, "sum") || is_op(params, "cumsum")) return 2 * sqrt(length);
    return is_op(params, "softmax") ? 1 / length : 1;
}

static double error_at(const tl_tensor *got, const tl_tensor *wanted, int64_t i, double scale) {
    const void *x_at = tl_element_address(got, i), *y_at = tl_element_address(wanted, i);
    if (memcmp(x_at, y_at, tl_dtype_size(got->dtype)) == 0) return 0;
    const double x = tl_element_read(got->dtype, x_at), y = tl_element_read(got->dtype, y_at);
    if (isnan(x) && isnan(y)) return 0;
    if (!tl_dtype_is_floating(got->dtype) || !isfinite(x) || !isfinite(y)) return INFINITY;
    const int digits = got->dtype == TL_F64   ? 52
                       : got->dtype == TL_F32 ? 23
                       : got->dtype == TL_F16 ? 10
                                              : 7;
    return ldexp(fabs(x - y) / fmax(fabs(y), scale), digits);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const tl_attrs *params = tl_case_params(c);
    const double scale = least_scale(params);
    double worst = 0;
    char name[32], where[64] = "";
    for (size_t n = 0; n < tl_tensor_list_count(outputs); n++) {
        const char *output = tl_tensor_list_name(outputs, n);
        const tl_tensor *got = tl_tensor_list_at(outputs, n),
                        *wanted = tl_case_find(c, expected_name(output, name));
        for (int64_t i = 0; i < tl_tensor_elements(got); i++) {
            const double error = error_at(got, wanted, i, scale);
            if (error <= worst) continue;
            worst = error;
            snprintf(where, sizeof where, "element %" PRId64 " of %s", i, output);
        }
    }
    const bool is_narrow = strstr(tl_attrs_text(params, "dtype"), "16");
    tl_verdict_measure(verdict, "error", worst, is_narrow ? 4 : 32, where);
    return true;
}

const tl_workload tl_workload_tensor_op = {.size = sizeof(tl_workload),
                                           .abi = TL_WORKLOAD_ABI,
                                           .name = "tensor-op",
                                           .summary =
                                               "one pointwise, reducing or indexing operation",
                                           .params = params_spec,
                                           .axis = "cols",
                                           .item = "element",
                                           .plan = plan,
                                           .setup = setup,
                                           .judge = judge,
                                           .figures = "error"};
