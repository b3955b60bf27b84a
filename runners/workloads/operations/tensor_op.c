/* The tensor-op workload: one general operation on a matrix, judged against the reference back end.
 * See docs/reference/workloads/tensor-ops.md. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/pointwise/expression.h"
#include "runners/workloads/operations/tensor_op_judge.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"

#include <stdlib.h>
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
    {"transposed_out", TL_ATTR_BOOL, "false", .help = "a result that is a matrix is column-major"},
    {0}};

enum { EXPRESSION_INPUTS = 3 };

static bool is_op(const tl_attrs *params, const char *name) {
    return tl_param_is(params, "op", name);
}

static bool is_reduction(const tl_attrs *params) {
    return !tl_op_def_find(tl_attrs_text(params, "op"), &(tl_error){0});
}

static int64_t length_of(const tl_attrs *params) {
    return tl_attrs_int(params, tl_attrs_int(params, "dim") ? "cols" : "rows");
}

static void add_input(tl_step *s, const tl_tensor *layout) {
    *tl_step_add_input(s, s->def->inputs[s->op.inputs.count]) = *layout;
}

static void make_column_major(tl_tensor *matrix) {
    matrix->strides[0] = 1;
    matrix->strides[1] = matrix->shape[0];
}

static bool describe_inputs(const tl_attrs *params, tl_step *s, tl_error *err) {
    const int64_t rows = tl_attrs_int(params, "rows"), cols = tl_attrs_int(params, "cols");
    const int64_t length = length_of(params);
    const tl_dtype dtype = tl_param_dtype(params);
    tl_tensor matrix, row, index;
    if (!tl_tensor_init(&matrix, dtype, 2, (int64_t[]){rows, cols}, err) ||
        !tl_tensor_init(&row, dtype, 1, &cols, err) ||
        !tl_tensor_init(&index, TL_I64, 1, &length, err))
        return false;
    tl_tensor first = matrix;
    if (tl_attrs_bool(params, "transposed")) make_column_major(&first);
    add_input(s, &first);
    if (is_op(params, "gather")) add_input(s, &index);
    if (is_op(params, "pointwise") || is_op(params, "layer_norm")) {
        add_input(s, is_op(params, "pointwise") ? &matrix : &row);
        add_input(s, &row);
    }
    return true;
}

/* Not all parameters pass on: `dtype` is that of the inputs here, and of the outputs there. */
static bool set_attributes(const tl_attrs *params, tl_attrs *attrs, tl_error *err) {
    if (is_op(params, "layer_norm")) return true;
    if (is_op(params, "pointwise")) return tl_attrs_set(attrs, tl_attrs_find(params, "expr"), err);
    if (!is_reduction(params)) return tl_attrs_set(attrs, tl_attrs_find(params, "dim"), err);
    return tl_attrs_set(attrs, tl_attrs_find(params, "op"), err) &&
           tl_attrs_set_text(attrs, "dims", tl_attrs_int(params, "dim") ? "1" : "0", err);
}

static bool describe(const tl_attrs *params, tl_step *s, tl_error *err) {
    const char *op = is_reduction(params) ? "reduce" : tl_attrs_text(params, "op");
    if (!tl_step_begin(s, op, NULL, err) || !set_attributes(params, s->attrs, err) ||
        !describe_inputs(params, s, err) || !tl_step_describe(s, err))
        return false;
    for (size_t i = 0; tl_attrs_bool(params, "transposed_out") && i < s->op.outputs.count; i++)
        if (s->outputs.layouts[i].rank == 2) make_column_major(&s->outputs.layouts[i]);
    return true;
}

/* Only the inputs that an expression reads count as traffic. */
static bool count_bytes(const tl_attrs *params, const tl_step *s, tl_cost *cost, tl_error *err) {
    cost->scratch = tl_step_output_bytes(s);
    cost->tensors = cost->scratch + tl_step_input_bytes(s);
    cost->bytes = is_op(params, "gather") ? cost->scratch : cost->tensors; /* Indices repeat. */
    if (!is_op(params, "pointwise")) return true;
    tl_expression *e = tl_tensor_op_compile(params, err);
    if (!e) return false;
    cost->bytes = cost->scratch;
    for (int r = 0; r < e->variable_count; r++)
        if (e->variables[r] < EXPRESSION_INPUTS)
            cost->bytes += (double)tl_tensor_span(&s->inputs.layouts[e->variables[r]]);
    free(e);
    return true;
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    tl_step s;
    const bool ok = describe(params, &s, err);
    tl_step_clear(&s);
    if (!ok) return false;
    *cost = (tl_cost){.size = sizeof *cost,
                      .traffic = is_reduction(params) ? TL_TRAFFIC_READ : TL_TRAFFIC_COPY,
                      .precision = tl_param_dtype(params) == TL_F64 ? TL_F64 : TL_F32,
                      .items = (double)tl_tensor_elements(&s.inputs.layouts[0])};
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

static bool setup(tl_case *c, tl_error *err) {
    tl_step s;
    const bool ok = describe(tl_case_params(c), &s, err) && tl_step_declare(&s, c, err);
    for (size_t i = 0; ok && i < s.op.inputs.count; i++)
        fill(s.inputs.at[i], tl_random_for(tl_case_seed(c), i));
    tl_step_clear(&s);
    return ok;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    tl_step s;
    const bool ok =
        describe(tl_case_params(c), &s, err) && tl_tensor_op_judge(c, &s, outputs, verdict, err);
    tl_step_clear(&s);
    return ok;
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
                                           .figures = "error norm_error bias_error"};
