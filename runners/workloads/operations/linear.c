/* The linear workload: x[m, k] times w[n, k] transposed. See docs/reference/workloads/linear.md. */
#include "engine/ops/linear.h"
#include "runners/workloads/operations/linear.h"

#include "engine/checks/linear.h"
#include "results/records/metrics.h"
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
    TL_LINEAR_ACTIVATIONS_ATTR,
    TL_PRODUCT_ATTRS,
    {0}};

static bool quantizes(const tl_attrs *params) {
    return strncmp(tl_attrs_text(params, "activations"), "mx", 2) == 0;
}

static bool check_params(const tl_attrs *params, tl_error *err) {
    const char *weight = tl_attrs_text(params, "weight"), *dtype = tl_attrs_text(params, "dtype");
    const bool is_f32 = tl_param_is(params, "dtype", "f32");
    if (is_f32 ? tl_param_is(params, "weight", "f64") : strcmp(weight, dtype) != 0)
        return tl_fail(err, TL_E_INPUT, "give dtype and weight the same value",
                       "there is no product of %s activations and %s weights", dtype, weight);
    if (!is_f32 && tl_attrs_bool(params, "bias"))
        return tl_fail(err, TL_E_INPUT, "leave out bias or dtype", "a bias needs dtype f32");
    if (quantizes(params) && (!is_f32 || tl_param_is(params, "precision", "tf32")))
        return tl_fail(err, TL_E_INPUT, "leave out dtype and precision, or activations",
                       "MX activations need dtype f32 and precision ieee");
    if (tl_param_is(params, "precision", "tf32") && !tl_param_is(params, "weight", "f32"))
        return tl_fail(err, TL_E_INPUT, "leave out precision", "tf32 needs f32 weights");
    return strncmp(weight, "mx", 2) != 0 || tl_param_is(params, "layout", "nk") ||
           tl_fail(err, TL_E_INPUT, "leave out layout", "%s blocks always lie along k", weight);
}

static bool describe_weights(const tl_attrs *params, tl_step *s, tl_error *err) {
    const char *weight = tl_attrs_text(params, "weight");
    const int64_t n = tl_attrs_int(params, "n"), k = tl_attrs_int(params, "k");
    const bool turned = tl_param_is(params, "layout", "kn");
    const bool is_linear = tl_param_dtype(params) == TL_F32;
    tl_dtype dtype = TL_F32;
    tl_mx_format format;
    tl_dtype_from_name(weight, &dtype);
    tl_tensor values, *w = tl_step_add_input(s, "w");
    if (!tl_tensor_init(&values, dtype, 2, (int64_t[]){turned ? k : n, turned ? n : k}, err))
        return false;
    if (tl_mx_format_from_name(weight, &format))
        return tl_mx_describe(&values, format, w, tl_step_add_input(s, "scales"), err) &&
               tl_attrs_set_text(s->attrs, "format", weight, err);
    *w = values;
    if (turned == is_linear) tl_tensor_transpose(w, 0, 1);
    return true;
}

bool tl_linear_describe(const tl_attrs *params, tl_step *s, tl_error *err) {
    const tl_dtype dtype = tl_param_dtype(params);
    if (!tl_step_begin(s, dtype == TL_F32 ? "linear" : "matmul", params, err) ||
        !check_params(params, err))
        return false;
    const int64_t x[] = {tl_attrs_int(params, "m"), tl_attrs_int(params, "k")};
    const int64_t n = tl_attrs_int(params, "n");
    if (!tl_tensor_init(tl_step_add_input(s, "x"), dtype, 2, x, err) ||
        !describe_weights(params, s, err))
        return false;
    if (tl_attrs_bool(params, "bias") &&
        !tl_tensor_init(tl_step_add_input(s, "bias"), TL_F32, 1, &n, err))
        return false;
    if (!tl_step_describe(s, err)) return false;
    s->outputs.names[0] = "y"; /* matmul has another name for it. */
    return true;
}

/* The narrowest units that may do the work. */
static tl_dtype precision_of(const tl_attrs *params) {
    if (tl_param_is(params, "activations", "mxint8")) return TL_I8;
    if (quantizes(params)) return TL_F8_E4M3;
    /* tf32 has the fraction of f16, and runs on the same units. */
    return tl_param_is(params, "precision", "tf32") ? TL_F16 : tl_param_dtype(params);
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    if (tl_param_is(params, "weight", "auto") &&
        !tl_attrs_set_text(params, "weight", tl_dtype_name(tl_param_dtype(params)), err))
        return false;
    tl_step s;
    const bool ok = tl_linear_describe(params, &s, err);
    tl_step_clear(&s);
    if (!ok) return false;
    const double m = (double)tl_attrs_int(params, "m"), n = (double)tl_attrs_int(params, "n");
    const double k = (double)tl_attrs_int(params, "k");
    *cost = (tl_cost){.size = sizeof *cost,
                      .traffic = m * n > (m + n) * k / 2 ? TL_TRAFFIC_COPY : TL_TRAFFIC_READ,
                      .flops = 2 * m * n * k,
                      .precision = precision_of(params),
                      .tensors = tl_step_input_bytes(&s) + tl_step_output_bytes(&s),
                      .scratch = ((2 + quantizes(params)) * m * n + (m + 64) * k) * sizeof(double)};
    cost->bytes = m > 0 && n > 0 ? cost->tensors : 0;
    return true;
}

static bool setup(tl_case *c, tl_error *err) {
    tl_step s;
    const bool ok = tl_linear_describe(tl_case_params(c), &s, err) && tl_step_declare(&s, c, err);
    if (ok) tl_linear_generate(&s.op, tl_case_seed(c));
    tl_step_clear(&s);
    return ok;
}

/* The product of x as it is, which shows what quantizing costs. */
static bool add_unquantized(tl_case *c, tl_op op, const tl_tensor *layout, double *spare,
                            tl_error *err) {
    const tl_tensor *unquantized = tl_case_private(c, "unquantized", layout, err);
    if (!unquantized) return false;
    tl_attrs *attrs = tl_attrs_new();
    if (!attrs) return tl_fail_memory(err);
    const char *format = tl_attrs_text(op.attrs, "format");
    op.attrs = attrs;
    const bool ok = tl_attrs_set_text(attrs, "format", format, err) &&
                    tl_linear_expect(&op, unquantized->data, spare, err);
    tl_attrs_free(attrs);
    return ok;
}

static bool add_expected(tl_case *c, tl_step *s, tl_error *err) {
    tl_step_bind(s, c);
    tl_tensor layout = s->outputs.layouts[0];
    layout.dtype = TL_F64;
    const tl_tensor *exact = tl_case_private(c, "exact", &layout, err);
    const tl_tensor *norms = exact ? tl_case_private(c, "norms", &layout, err) : NULL;
    if (!norms) return false;
    if (quantizes(tl_case_params(c)) && !add_unquantized(c, s->op, &layout, norms->data, err))
        return false;
    return tl_linear_expect(&s->op, exact->data, norms->data, err);
}

/* It waits for the first judging, since some inputs are only clocked. */
static bool expect(tl_case *c, tl_error *err) {
    if (tl_case_find(c, "exact")) return true;
    tl_step s;
    const bool ok = tl_linear_describe(tl_case_params(c), &s, err) && add_expected(c, &s, err);
    tl_step_clear(&s);
    return ok;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    if (!expect(c, err)) return false;
    const tl_attrs *params = tl_case_params(c);
    const int64_t k = tl_attrs_int(params, "k"), n = tl_attrs_int(params, "n");
    const tl_tensor *y = tl_tensor_list_find(outputs, "y");
    const double *norms = tl_case_find(c, "norms")->data;
    tl_linear_errors errors = tl_linear_measure(y, tl_case_find(c, "exact")->data, norms, k);
    if (quantizes(params))
        errors.relative =
            tl_linear_measure(y, tl_case_find(c, "unquantized")->data, norms, k).relative;
    char where[64];
    snprintf(where, sizeof where, "row %" PRId64 ", column %" PRId64, n ? errors.worst_at / n : 0,
             n ? errors.worst_at % n : 0);
    tl_verdict_measure(verdict, "error", errors.worst,
                       tl_linear_limit(k, tl_param_is(params, "precision", "tf32")), where);
    tl_verdict_measure(verdict, TL_FIGURE_RELATIVE_ERROR, errors.relative, INFINITY, NULL);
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
