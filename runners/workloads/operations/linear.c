/* The linear workload: x[m, k] times w[n, k] transposed. See docs/reference/workloads/linear.md. */
#include "runners/workloads/operations/linear.h"

#include "engine/checks/linear.h"
#include "runners/workloads/params.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <trueline/linear.h>
#include <trueline/mx.h>
#include <trueline/workload.h>

static const tl_attr_spec params_spec[] = {
    {"m", TL_ATTR_INT, "1", "rows of x", .min = 0, .max = 0x1p40},
    {"n", TL_ATTR_INT, "1024", "rows of w", .min = 0, .max = 0x1p40},
    {"k", TL_ATTR_INT, "1024", "columns of both", .min = 0, .max = 0x1p40},
    {"weight", TL_ATTR_TEXT, "auto", "the dtype or MX format of w; auto is dtype",
     .choices = "auto f32 f64 bf16 f16 f8_e4m3 f8_e5m2 " TL_MX_FORMAT_NAMES},
    {"dtype", TL_ATTR_TEXT, "f32", "of x and y; any but f32 runs matmul, with the same weight",
     .choices = "f32 f64 bf16 f16"},
    {"bias", TL_ATTR_BOOL, "false", .help = "add a vector to each row"},
    {"layout", TL_ATTR_TEXT, "nk", "how w lies in memory; kn is transposed, as addmm has it",
     .choices = "nk kn"},
    {"precision", TL_ATTR_TEXT, "ieee", "tf32 lets cuBLAS round f32 operands to 10 bits",
     .choices = "ieee tf32"},
    {"kernel", TL_ATTR_TEXT, "auto", "pins one of our kernels; auto is what tune chose",
     .choices = TL_LINEAR_KERNELS},
    {0}};

static bool check_params(const tl_attrs *params, tl_error *err) {
    const char *weight = tl_attrs_text(params, "weight"), *dtype = tl_attrs_text(params, "dtype");
    const bool is_f32 = tl_param_is(params, "dtype", "f32");
    if (is_f32 ? tl_param_is(params, "weight", "f64") : strcmp(weight, dtype) != 0)
        return tl_fail(err, TL_E_INPUT, "give dtype and weight the same value",
                       "there is no product of %s activations and %s weights", dtype, weight);
    if (!is_f32 && tl_attrs_bool(params, "bias"))
        return tl_fail(err, TL_E_INPUT, "leave out bias or dtype", "a bias needs dtype f32");
    if (tl_param_is(params, "precision", "tf32") && !tl_param_is(params, "weight", "f32"))
        return tl_fail(err, TL_E_INPUT, "leave out precision", "tf32 needs f32 weights");
    return strncmp(weight, "mx", 2) != 0 || tl_param_is(params, "layout", "nk") ||
           tl_fail(err, TL_E_INPUT, "leave out layout", "%s blocks always lie along k", weight);
}

static tl_tensor *add_operand(tl_linear_case *c, const char *name) {
    const size_t at = c->op.inputs.count++;
    c->names[at] = name;
    return c->operands[at] = &c->tensors[at];
}

static bool describe_weights(const tl_attrs *params, tl_linear_case *c, tl_error *err) {
    const char *weight = tl_attrs_text(params, "weight");
    const int64_t n = tl_attrs_int(params, "n"), k = tl_attrs_int(params, "k");
    const bool turned = tl_param_is(params, "layout", "kn"),
               is_linear = c->tensors[0].dtype == TL_F32;
    tl_dtype dtype = TL_F32;
    tl_mx_format format;
    tl_dtype_from_name(weight, &dtype);
    tl_tensor values, *w = add_operand(c, "w");
    if (!tl_tensor_init(&values, dtype, 2, (int64_t[]){turned ? k : n, turned ? n : k}, err))
        return false;
    if (tl_mx_format_from_name(weight, &format))
        return tl_mx_describe(&values, format, w, add_operand(c, "scales"), err) &&
               tl_attrs_set_text(c->attrs, "format", weight, err);
    *w = values;
    if (turned == is_linear) tl_tensor_transpose(w, 0, 1);
    return true;
}

bool tl_linear_case_describe(const tl_attrs *params, tl_linear_case *c, tl_error *err) {
    const int64_t m = tl_attrs_int(params, "m"), n = tl_attrs_int(params, "n");
    const tl_dtype dtype = tl_param_dtype(params);
    *c = (tl_linear_case){.attrs = tl_attrs_new()};
    c->op = (tl_op){sizeof c->op, dtype == TL_F32 ? "linear" : "matmul", c->attrs,
                    .inputs = {c->operands, 0}};
    const int64_t shape[] = {m, tl_attrs_int(params, "k")};
    if (!(c->attrs || tl_fail_memory(err)) || !check_params(params, err) ||
        !tl_attrs_set(c->attrs, tl_attrs_find(params, "precision"), err) ||
        !tl_attrs_set(c->attrs, tl_attrs_find(params, "kernel"), err) ||
        !tl_tensor_init(add_operand(c, "x"), dtype, 2, shape, err) ||
        !describe_weights(params, c, err) ||
        (tl_attrs_bool(params, "bias") &&
         !tl_tensor_init(add_operand(c, "bias"), TL_F32, 1, &n, err)))
        return false;
    tl_tensor *y = add_operand(c, "y");
    c->op.outputs = (tl_operands){c->operands + --c->op.inputs.count, 1};
    return tl_tensor_init(y, dtype, 2, (int64_t[]){m, n}, err);
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    if (tl_param_is(params, "weight", "auto") &&
        !tl_attrs_set_text(params, "weight", tl_dtype_name(tl_param_dtype(params)), err))
        return false;
    tl_linear_case c;
    const bool ok = tl_linear_case_describe(params, &c, err);
    tl_attrs_free(c.attrs);
    if (!ok) return false;
    const double m = (double)tl_attrs_int(params, "m"), n = (double)tl_attrs_int(params, "n");
    const double k = (double)tl_attrs_int(params, "k");
    *cost = (tl_cost){.size = sizeof *cost,
                      .traffic = m * n > (m + n) * k / 2 ? TL_TRAFFIC_COPY : TL_TRAFFIC_READ,
                      .flops = 2 * m * n * k,
                      /* tf32 has the fraction of f16, and runs on the same units. */
                      .precision =
                          tl_param_is(params, "precision", "tf32") ? TL_F16 : c.tensors[0].dtype,
                      .scratch = (2 * m * n + (m + 64) * k) * sizeof(double)};
    for (size_t i = 0; i <= c.op.inputs.count; i++)
        cost->tensors += (double)tl_tensor_span(&c.tensors[i]);
    cost->bytes = m > 0 && n > 0 ? cost->tensors : 0;
    return true;
}

static bool add_step(tl_case *c, tl_linear_case *described, tl_error *err) {
    const size_t inputs = described->op.inputs.count;
    for (size_t i = 0; i <= inputs; i++)
        if (!(described->operands[i] = (i < inputs ? tl_case_input : tl_case_output)(
                  c, described->names[i], &described->tensors[i], err)))
            return false;
    tl_tensor layout = described->tensors[inputs];
    layout.dtype = TL_F64;
    const tl_tensor *exact = tl_case_private(c, "exact", &layout, err);
    const tl_tensor *norms = exact ? tl_case_private(c, "norms", &layout, err) : NULL;
    if (!norms) return false;
    tl_linear_generate(&described->op, tl_case_seed(c));
    return tl_linear_expect(&described->op, exact->data, norms->data, err) &&
           tl_case_step(c, &described->op, err);
}

static bool setup(tl_case *c, tl_error *err) {
    tl_linear_case described;
    const bool ok =
        tl_linear_case_describe(tl_case_params(c), &described, err) && add_step(c, &described, err);
    tl_attrs_free(described.attrs);
    return ok;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const tl_attrs *params = tl_case_params(c);
    const int64_t k = tl_attrs_int(params, "k"), n = tl_attrs_int(params, "n");
    const tl_linear_errors errors =
        tl_linear_measure(tl_tensor_list_find(outputs, "y"), tl_case_find(c, "exact")->data,
                          tl_case_find(c, "norms")->data, k);
    char where[64];
    snprintf(where, sizeof where, "row %" PRId64 ", column %" PRId64, n ? errors.worst_at / n : 0,
             n ? errors.worst_at % n : 0);
    tl_verdict_measure(verdict, "error", errors.worst,
                       tl_linear_limit(k, tl_param_is(params, "precision", "tf32")), where);
    tl_verdict_measure(verdict, "relative_error", errors.relative, INFINITY, NULL);
    return true;
}

const tl_workload tl_workload_linear = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "linear",
    .summary = "x[m, k] times w[n, k] transposed, with weights from f32 down to MXFP4",
    .params = params_spec,
    .axis = "m",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = "error relative_error"};
