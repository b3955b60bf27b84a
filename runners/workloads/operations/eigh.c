/* The eigh workload: a batch of matrices from a family or a file. See
 * docs/reference/workloads/eigh.md. */
#include "engine/ops/eigh.h"
#include "engine/checks/eigh/eigh.h"
#include "runners/case/later.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"

#include <inttypes.h>
#include <stdio.h>
#include <trueline/tensor_file.h>
#include <trueline/workload.h>

static const double ERROR_LIMIT = 50;

static const tl_attr_spec params_spec[] = {
    {"n", TL_ATTR_INT, "10", "rows and columns of each matrix", .min = 0, .max = 1 << 20},
    {"batch", TL_ATTR_INT, "1", "matrices in one call", .min = 0, .max = 0x1p40},
    {"dtype", TL_ATTR_TEXT, "auto", "element type; auto is f32, or the input file's",
     .choices = "auto f32 f64 c64 c128"},
    TL_EIGH_ATTRS,
    {"input", TL_ATTR_TEXT, "random", "a family, or a .npy, .npz or Matrix Market file",
     .choices = TL_EIGH_FAMILIES, .or_path = true},
    {"other_triangle", TL_ATTR_TEXT, "mirror", "what stands where eigh must not read",
     .choices = "mirror nan"},
    {"v_layout", TL_ATTR_TEXT, "columns", "how the eigenvectors' matrix lies in memory",
     .choices = "columns rows"},
    {0}};

static bool has_file(const tl_attrs *params) {
    for (size_t i = 0; tl_eigh_family_at(i); i++)
        if (tl_param_is(params, "input", tl_eigh_family_at(i))) return false;
    return true;
}

/* The dtype in which a file's numbers are solved unless another is asked for. */
static tl_dtype dtype_for(tl_dtype stored) {
    if (stored == TL_F32 || stored == TL_F16 || stored == TL_BF16) return TL_F32;
    return tl_dtype_is_complex(stored) ? stored : TL_F64;
}

/* Lets the file decide n, the batch unless it holds one matrix, and a dtype of `auto`. */
static bool plan_file(tl_attrs *params, tl_cost *cost, tl_error *err) {
    const char *path = tl_attrs_text(params, "input");
    tl_tensor stored;
    char text[128];
    if (!tl_tensor_file_describe(path, "a", &stored, err)) return false;
    if (stored.rank < 2 || stored.shape[stored.rank - 1] != stored.shape[stored.rank - 2])
        return tl_fail(err, TL_E_INPUT, "give a file with the shape [..., n, n]",
                       "%s must hold square matrices, but holds %s", path,
                       tl_tensor_format(&stored, text, sizeof text));
    tl_dtype dtype;
    if (!tl_dtype_from_name(tl_attrs_text(params, "dtype"), &dtype))
        dtype = dtype_for(stored.dtype);
    if (tl_dtype_is_complex(stored.dtype) && !tl_dtype_is_complex(dtype))
        return tl_fail(err, TL_E_INPUT, "set dtype to c64 or c128, or leave it out",
                       "%s is complex, and %s would drop its imaginary parts", path,
                       tl_dtype_name(dtype));
    const int64_t count = tl_tensor_batch_count(&stored, stored.rank - 2);
    cost->scratch = (double)tl_tensor_span(&stored);
    return tl_attrs_set_text(params, "dtype", tl_dtype_name(dtype), err) &&
           tl_attrs_set_int(params, "n", stored.shape[stored.rank - 1], err) &&
           (count == 1 || tl_attrs_set_int(params, "batch", count, err));
}

static bool describe_input(const tl_attrs *params, tl_tensor *a, tl_error *err) {
    const int64_t n = tl_attrs_int(params, "n"), shape[] = {tl_attrs_int(params, "batch"), n, n};
    const tl_dtype dtype = tl_param_dtype(params);
    return tl_tensor_init(a, dtype, 3, shape, err);
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    *cost = (tl_cost){.size = sizeof *cost};
    tl_tensor a;
    if ((has_file(params) && !plan_file(params, cost, err)) || !describe_input(params, &a, err))
        return false;
    const bool vectors = tl_attrs_bool(params, "vectors");
    const double batch = (double)a.shape[0], n = (double)a.shape[1];
    const double element = (double)tl_dtype_size(a.dtype);
    cost->precision = tl_dtype_real(a.dtype);
    const double written = n * (double)tl_dtype_size(cost->precision) + (double)sizeof(int32_t) +
                           (vectors ? n * n * element : 0);
    cost->bytes = batch * (n * (n + 1) / 2 * element + written);
    cost->tensors = batch * (n * n * element + written);
    cost->traffic = vectors ? TL_TRAFFIC_COPY : TL_TRAFFIC_READ;
    cost->scratch += tl_eigh_scratch_bytes(&a);
    cost->items = batch;
    /* The reduction to tridiagonal form and the back-transformation. Any other input may have
     * structure that lets a solver skip both. */
    if (tl_param_is(params, "input", "random"))
        cost->flops = batch * n * n * n * (4.0 / 3 + (vectors ? 2 : 0)) *
                      (tl_dtype_is_complex(a.dtype) ? 4 : 1);
    return tl_attrs_set_text(params, "dtype", tl_dtype_name(a.dtype), err);
}

static bool fill_input(tl_case *c, const tl_tensor *a, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    const char *input = tl_attrs_text(params, "input");
    const bool upper = tl_param_is(params, "uplo", "U");
    const bool filled = has_file(params) ? tl_eigh_read(a, input, upper, err)
                                         : tl_eigh_generate(a, input, tl_case_seed(c), err);
    if (!filled) return false;
    tl_case_vary(c, a);
    if (tl_param_is(params, "other_triangle", "nan")) tl_eigh_poison_unread(a, upper);
    return true;
}

static bool describe_outputs(tl_step *s, const tl_attrs *params, tl_error *err) {
    if (!tl_step_describe(s, err)) return false;
    if (tl_attrs_bool(params, "vectors") && tl_param_is(params, "v_layout", "rows")) {
        tl_tensor *v = s->outputs.at[TL_EIGH_V];
        tl_tensor_transpose(v, v->rank - 2, v->rank - 1);
    }
    return true;
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    tl_step s;
    const bool ok = tl_step_begin(&s, "eigh", params, err) &&
                    describe_input(params, tl_step_add_input(&s, "a"), err) &&
                    describe_outputs(&s, params, err) && tl_step_declare(&s, c, err) &&
                    fill_input(c, s.inputs.at[0], err);
    tl_step_clear(&s);
    return ok;
}

static void record(tl_verdict *verdict, const char *name, tl_worst worst) {
    char where[48];
    snprintf(where, sizeof where, "matrix %" PRId64, worst.matrix);
    tl_verdict_measure(verdict, name, worst.value, ERROR_LIMIT, where);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    const bool vectors = tl_attrs_bool(tl_case_params(c), "vectors");
    tl_tensor *a = tl_case_find(c, "a");
    tl_tensor *given[] = {[TL_EIGH_W] = tl_tensor_list_find(outputs, "w"),
                          [TL_EIGH_INFO] = tl_tensor_list_find(outputs, "info"),
                          [TL_EIGH_V] = tl_tensor_list_find(outputs, "v")};
    const tl_op op = {sizeof op, "eigh", tl_case_params(c), .inputs = {&a, 1},
                      .outputs = {given, vectors ? 3 : 2}};
    tl_eigh_errors errors;
    if (!tl_eigh_measure(&op, &errors, err)) return false;
    if (errors.fault[0]) tl_verdict_wrong(verdict, "%s", errors.fault);
    record(verdict, "eigenvalues", errors.eigenvalues);
    if (vectors) {
        record(verdict, "residual", errors.residual);
        record(verdict, "orthogonality", errors.orthogonality);
    }
    return true;
}

const tl_workload tl_workload_eigh = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "eigh",
    .summary = "eigenvalues and eigenvectors of a batch of symmetric or Hermitian matrices",
    .params = params_spec,
    .axis = "n",
    .item = "matrix",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = "eigenvalues residual orthogonality"};
