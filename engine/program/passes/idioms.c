/* What models spell out in several operators, and one of our operations does alone. The spellings
 * are those of Hugging Face's transformers. Steps that nothing reads any more are dropped later. */
#include "engine/program/passes/passes.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The step that made just this tensor, if it is that operation. NULL otherwise, or for NULL. */
static const tl_step *made_by(const tl_lowering *l, tl_view x, const char *op) {
    const tl_step *step = x ? tl_pass_writer(l, x) : NULL;
    if (!step || strcmp(step->op, op) != 0) return NULL;
    tl_view made = step->outputs.at[0];
    return made->data == x->data && made->offset == x->offset && tl_lie_alike(made, x) ? step
                                                                                       : NULL;
}

/* The `input` of which x is this expression, or NULL. */
static tl_view undo(const tl_lowering *l, tl_view x, const char *expr, size_t input) {
    const tl_step *step = made_by(l, x, "pointwise");
    if (!step || !tl_step_has(step, "expr", expr)) return NULL;
    return tl_tensor_same_shape(step->inputs.at[input], x) ? step->inputs.at[input] : NULL;
}

/* The tensor of which x is the sum or product, by `sign`, with a number. Or NULL. */
static tl_view undo_number(const tl_lowering *l, tl_view x, char sign, double *number) {
    const tl_step *step = made_by(l, x, "pointwise");
    const char *expr = step ? tl_attrs_text(step->attrs, "expr") : "";
    char found;
    int end = 0;
    if (sscanf(expr, "a %c %*[bf0-9](%lf)%n", &found, number, &end) != 2) return NULL;
    return found == sign && end && !expr[end] ? undo(l, x, expr, 0) : NULL;
}

static tl_view undo_constant(const tl_lowering *l, tl_view x, char sign, double wanted) {
    double number;
    x = undo_number(l, x, sign, &number);
    return x && fabs(number - wanted) < 1e-7 * wanted ? x : NULL;
}

/* 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3))) */
static bool find_gelu(tl_lowering *l, const tl_step *step) {
    tl_view out = step->outputs.at[0], x = undo_constant(l, step->inputs.at[0], '*', 0.5);
    tl_view angle = undo(l, undo_constant(l, step->inputs.at[1], '+', 1), "tanh(a)", 0);
    tl_view sum = undo_constant(l, angle, '*', sqrt(2 / M_PI));
    tl_view cube = undo_constant(l, undo(l, sum, "a + b", 1), '*', 0.044715);
    if (!x || undo(l, sum, "a + b", 0) != x || undo(l, cube, "a * a * a", 0) != x ||
        x->dtype == TL_F64)
        return false;
    tl_step *made = tl_ir_operation(l, "pointwise", TL_VIEWS(x), "expr=gelu_tanh(a)\ndtype=%s",
                                    tl_dtype_name(out->dtype));
    made->outputs.at[0] = out;
    return true;
}

/* The x of x * rsqrt(mean(x ** 2, -1, keepdim=True) + eps), or NULL. */
static tl_view undo_rms_norm(const tl_lowering *l, tl_view normed, double *eps) {
    const tl_step *product = made_by(l, normed, "pointwise");
    if (!product || !tl_step_has(product, "expr", "a * b")) return NULL;
    tl_view x = product->inputs.at[0], root = undo(l, product->inputs.at[1], "rsqrt(a)", 0);
    const tl_step *mean = made_by(l, undo_number(l, root, '+', eps), "reduce");
    char last[16];
    snprintf(last, sizeof last, "%d", x->rank - 1);
    if (!mean || !tl_step_has(mean, "op", "mean") || !tl_step_has(mean, "dims", last) ||
        !tl_attrs_bool(mean->attrs, "keepdim") || !(*eps >= 0 && *eps <= 1))
        return NULL;
    return undo(l, mean->inputs.at[0], "a * a", 0) == x && x->dtype == TL_F32 ? x : NULL;
}

/* weight * norm(x), where the norm may be computed in f32 and rounded back. */
static bool find_rms_norm(tl_lowering *l, const tl_step *step, tl_view weight, tl_view normed) {
    tl_view out = step->outputs.at[0];
    const bool is_narrow = out->dtype != TL_F32;
    double eps = 0;
    tl_view x = undo_rms_norm(l, is_narrow ? undo(l, normed, "a", 0) : normed, &eps);
    if (is_narrow) x = undo(l, x, "a", 0);
    if (!x || !tl_is_floating(x->dtype) || x->dtype != out->dtype || weight->dtype != out->dtype ||
        weight->rank != 1 || weight->shape[0] != x->shape[x->rank - 1])
        return false;
    tl_ir_operation(l, "layer_norm", TL_VIEWS(x, weight), "rms=true\neps=%.17g", eps)
        ->outputs.at[0] = out;
    return true;
}

/* The heads of which x[batch, heads, keys, dim] repeats each, or NULL. */
static tl_view undo_repeat(tl_lowering *l, tl_view x) {
    const tl_step *copy = tl_pass_writer(l, x);
    if (!copy || !tl_step_has(copy, "expr", "a")) return NULL;
    tl_view from = copy->inputs.at[0], to = copy->outputs.at[0];
    if (from->rank != 5 || from->strides[2] != 0 || from->dtype != x->dtype ||
        !tl_tensor_same_shape(from, to) || !tl_tensor_is_contiguous(to) ||
        to->offset != x->offset || !tl_lie_alike(tl_ir_flatten(l, to, 1, 2), x))
        return NULL;
    return tl_ir_select(l, from, 2, 0);
}

/* Attention shares heads among groups of queries by itself. */
static void share_heads(tl_lowering *l, const tl_step *step) {
    enum { KEYS = 1, VALUES };
    tl_view keys = undo_repeat(l, step->inputs.at[KEYS]);
    tl_view values = undo_repeat(l, step->inputs.at[VALUES]);
    if (!keys || !values || keys->shape[1] != values->shape[1]) return;
    step->inputs.at[KEYS] = keys;
    step->inputs.at[VALUES] = values;
}

bool tl_pass_find_idioms(tl_lowering *l, tl_step *step) {
    if (strcmp(step->op, "attention") == 0) share_heads(l, step);
    if (!tl_step_has(step, "expr", "a * b")) return false;
    tl_view a = step->inputs.at[0], b = step->inputs.at[1];
    return find_gelu(l, step) || find_rms_norm(l, step, a, b) || find_rms_norm(l, step, b, a);
}
