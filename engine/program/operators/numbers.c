/* Python's numbers. Those that follow from sizes are computed while lowering; those that come from
 * Tensor.item() stay on the device. */
#include "engine/program/operators/operators.h"
#include <math.h>
#include <string.h>

tl_value tl_lower_size(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_int(tl_arg_given(n, 1) ? x->shape[tl_arg_dim(l, n, 1, x->rank)]
                                           : tl_tensor_elements(x));
}

/* A copy, since the tensor may change later. */
tl_value tl_lower_item(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (tl_tensor_elements(x) != 1) tl_ir_refuse(l, "%s is not one value", tl_ir_format(l, x));
    tl_dtype dtype = tl_is_floating(x->dtype) ? TL_F64 : TL_I64;
    if (x->dtype == TL_BOOL) dtype = TL_BOOL;
    x = tl_ir_reshape(l, x, (tl_sizes){0});
    return (tl_value){TL_VALUE_ITEM, .tensor = tl_ir_compute(l, dtype, "a", TL_VIEWS(x))};
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static tl_dtype result_dtype(const char *formula, tl_dtype common) {
    if (strpbrk(formula, "=<>")) return TL_BOOL;
    if (starts_with(formula, "trunc") || starts_with(formula, "floor") ||
        starts_with(formula, "ceil"))
        return TL_I64;
    if (strstr(formula, " / ") || starts_with(formula, "sqrt") || starts_with(formula, "f64"))
        return TL_F64;
    return common == TL_BOOL && !strpbrk(formula, "&|") ? TL_I64 : common;
}

/* Sizes are far below 2^53, so doubles are exact for them. */
static double evaluate(tl_lowering *l, const tl_call_site *n) {
    const double a = tl_arg_real(l, n, 0), b = strstr(n->detail, "$1") ? tl_arg_real(l, n, 1) : 0;
    static const struct {
        const char *start;
        double (*apply)(double);
    } unary[] = {{"sqrt", sqrt}, {"trunc", trunc}, {"floor", floor}, {"ceil", ceil}};
    for (size_t i = 0; i < TL_COUNT(unary); i++)
        if (starts_with(n->detail, unary[i].start)) return unary[i].apply(a);
    if (starts_with(n->detail, "f64")) return a;
    if (strchr(n->detail, '&')) return (double)(tl_arg_int(l, n, 0) & tl_arg_int(l, n, 1));
    if (strchr(n->detail, '|')) return (double)(tl_arg_int(l, n, 0) | tl_arg_int(l, n, 1));
    tl_ir_must(l, tl_symbols_set(&l->symbols, "$0", a, l->err) &&
                      tl_symbols_set(&l->symbols, "$1", b, l->err));
    return tl_symbols_evaluate(&l->symbols, n->detail);
}

tl_value tl_lower_number(tl_lowering *l, const tl_call_site *n) {
    for (size_t i = 0; i < n->count; i++)
        if (n->args[i].kind != TL_VALUE_ITEM && !tl_value_is_number(&n->args[i]))
            tl_ir_refuse(l, "argument %zu is not a number", i);
    tl_dtype common = tl_ir_promote(l, n->args, n->count);
    if (tl_is_floating(common)) common = TL_F64;
    const tl_dtype result = result_dtype(n->detail, common);
    if (n->args[0].tensor || n->args[1].tensor) {
        const tl_formula formula = {n->detail, n->args, result == TL_F64 ? result : common,
                                    .result = result};
        return (tl_value){TL_VALUE_ITEM, .tensor = tl_ir_formula(l, formula)};
    }
    const double value = evaluate(l, n);
    if (result == TL_F64 || (result == TL_I64 && isfinite(value) && value != floor(value)))
        return tl_value_real(value);
    if (!(fabs(value) <= 0x1p53)) tl_ir_refuse(l, "it divides by zero or overflows");
    return result == TL_BOOL ? tl_value_bool(value != 0) : tl_value_int((int64_t)value);
}

tl_value tl_lower_assert(tl_lowering *l, const tl_call_site *n) {
    const char *cause = tl_ir_text(l, "an assertion failed: %.300s", tl_arg_text(l, n, 1));
    tl_view truth = n->args[0].tensor;
    if (truth)
        tl_ir_check(l, tl_ir_compute(l, TL_BOOL, "a == 0", TL_VIEWS(truth)), cause);
    else if (!tl_arg_int(l, n, 0))
        tl_ir_refuse(l, "%s", cause);
    return (tl_value){0};
}

tl_value tl_lower_nothing(tl_lowering *l, const tl_call_site *n) {
    (void)l, (void)n;
    return (tl_value){0};
}
