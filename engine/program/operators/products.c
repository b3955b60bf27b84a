/* Matrix products, and eigh. */
#include "engine/program/operators/operators.h"
#include <strings.h>

static tl_view counted(tl_step *product, tl_view left) {
    tl_view result = product->outputs.at[0];
    product->flops = 2 * (double)tl_tensor_elements(result) * (double)left->shape[left->rank - 1];
    return result;
}

static void check_dtypes(tl_lowering *l, tl_view a, tl_view b) {
    if (a->dtype != b->dtype)
        tl_ir_refuse(l, "%s and %s must have one dtype", tl_ir_format(l, a), tl_ir_format(l, b));
    if (a->dtype != TL_F32 && a->dtype != TL_F64 && a->dtype != TL_F16 && a->dtype != TL_BF16)
        tl_ir_lack(l, "products of %s", tl_dtype_name(a->dtype));
    if (!a->rank || !b->rank) tl_ir_refuse(l, "a product needs tensors with dimensions");
}

static tl_view plain_matmul(tl_lowering *l, tl_view a, tl_view b) {
    return counted(tl_ir_operation(l, "matmul", TL_VIEWS(a, b), "precision=ieee"), a);
}

/* x times the matrix w transposed, plus the vector `bias`, which may be NULL. */
static tl_view linear(tl_lowering *l, tl_view x, tl_view w, tl_view bias) {
    if (x->dtype == TL_F64) {
        tl_view y = plain_matmul(l, x, tl_ir_transpose(l, w, 0, 1));
        return bias ? tl_ir_compute(l, TL_F64, "a + b", TL_VIEWS(y, bias)) : y;
    }
    const tl_packed *packed = tl_ir_packed(w);
    const bool stays_narrow = l->recipe->is_for_cpu && !packed;
    tl_view inputs[4] = {stays_narrow ? x : tl_ir_widen(l, x), packed ? packed->blocks : w};
    size_t count = 2;
    if (packed) inputs[count++] = packed->scales;
    if (bias)
        inputs[count++] = bias->dtype == inputs[0]->dtype ? bias : tl_ir_cast(l, bias, TL_F32);
    if (x->shape[x->rank - 1] != w->shape[1])
        tl_ir_refuse(l, "%s does not fit the weights %s", tl_ir_format(l, x), tl_ir_format(l, w));
    tl_step *step = tl_ir_operation(l, "linear", (tl_views){inputs, count}, "format=%s",
                                    packed ? packed->format : "none");
    return tl_ir_cast(l, counted(step, x), x->dtype);
}

tl_view tl_ir_matmul(tl_lowering *l, tl_view a, tl_view b) {
    check_dtypes(l, a, b);
    tl_view w = b->rank == 2 ? tl_ir_transpose(l, b, 0, 1) : NULL;
    return w && tl_ir_packed(w) ? linear(l, a, w, NULL) : plain_matmul(l, a, b);
}

static bool is_bias_for(tl_view bias, tl_view w) {
    return bias->rank == 1 && bias->shape[0] == w->shape[0];
}

static tl_view add_scaled(tl_lowering *l, tl_view product, const char *formula,
                          const tl_value *values) {
    tl_view out = tl_ir_new_like(l, product->dtype, product);
    return tl_ir_formula(l, (tl_formula){formula, values, product->dtype, .out = out});
}

tl_view tl_ir_linear(tl_lowering *l, tl_view x, tl_view w, tl_view bias) {
    check_dtypes(l, x, w);
    if (w->rank > 2) tl_ir_refuse(l, "its weights must be a matrix, not %s", tl_ir_format(l, w));
    if (w->rank == 2 && (!bias || is_bias_for(bias, w))) return linear(l, x, w, bias);
    tl_view y = w->rank == 2 ? linear(l, x, w, NULL) : plain_matmul(l, x, w);
    return bias ? add_scaled(l, y, "$0 + $1", (tl_value[]){tl_value_of(y), tl_value_of(bias)}) : y;
}

tl_value tl_lower_linear(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(
        tl_ir_linear(l, tl_arg_tensor(l, n, 0), tl_arg_tensor(l, n, 1), tl_arg_optional(l, n, 2)));
}

tl_value tl_lower_matmul(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_matmul(l, tl_arg_tensor(l, n, 0), tl_arg_tensor(l, n, 1)));
}

tl_value tl_lower_addmm(tl_lowering *l, const tl_call_site *n) {
    tl_view bias = tl_arg_tensor(l, n, 0), a = tl_arg_tensor(l, n, 1), b = tl_arg_tensor(l, n, 2);
    const double beta = tl_arg_real(l, n, 3), alpha = tl_arg_real(l, n, 4);
    check_dtypes(l, a, b);
    tl_view w = b->rank == 2 ? tl_ir_transpose(l, b, 0, 1) : NULL;
    if (w && beta == 1 && alpha == 1 && is_bias_for(bias, w))
        return tl_value_of(linear(l, a, w, bias));
    tl_view product = tl_ir_matmul(l, a, b);
    const tl_value values[] = {n->args[0], tl_value_of(product), n->args[3], n->args[4]};
    /* With a beta of zero, not even NaN comes through. */
    return tl_value_of(add_scaled(l, product, beta == 0 ? "#3$1" : "#2$0 + #3$1", values));
}

tl_value tl_lower_outer(tl_lowering *l, const tl_call_site *n) {
    tl_view a = tl_arg_tensor(l, n, 0), b = tl_arg_tensor(l, n, 1);
    if (a->rank != 1 || b->rank != 1) tl_ir_refuse(l, "it needs two vectors");
    const tl_value values[] = {tl_value_of(tl_ir_unsqueeze(l, a, 1)), n->args[1]};
    const tl_dtype dtype = tl_ir_promote(l, values, 2);
    return tl_value_of(tl_ir_formula(l, (tl_formula){"$0 * $1", values, dtype, .result = dtype}));
}

tl_value tl_lower_eigh(tl_lowering *l, const tl_call_site *n) {
    tl_view a = tl_arg_tensor(l, n, 0);
    const char *uplo = tl_arg_text(l, n, 1);
    const bool vectors = tl_arg_int(l, n, 2);
    if (strcasecmp(uplo, "L") != 0 && strcasecmp(uplo, "U") != 0)
        tl_ir_refuse(l, "UPLO must be L or U");
    const tl_step *step = tl_ir_operation(l, "eigh", TL_VIEWS(a), "uplo=%s\nvectors=%s", uplo,
                                          vectors ? "true" : "false");
    tl_ir_check(l, step->outputs.at[TL_EIGH_INFO],
                "a matrix holds NaN or Inf, or did not converge");
    return tl_value_list(l, TL_VIEWS(step->outputs.at[TL_EIGH_W],
                                     vectors ? step->outputs.at[TL_EIGH_V]
                                             : tl_ir_new(l, a->dtype, (tl_sizes){{0}, 1})));
}
