/* Reductions and normalisations. Arguments 0 to 2 of a reduction are self, dim and keepdim. */
#include "engine/program/operators/operators.h"
#include <float.h>
#include <math.h>
#include <string.h>

static const char *dims_of(tl_lowering *l, const tl_call_site *n) {
    const int rank = tl_arg_tensor(l, n, 0)->rank;
    tl_sizes dims = tl_arg_sizes(l, n, 1);
    for (int i = 0; i < dims.count; i++) dims.at[i] = tl_ir_dim(l, dims.at[i], rank ? rank : 1);
    return dims.count && rank ? tl_ir_list(l, dims.at, dims.count) : "all";
}

static tl_view reduce(tl_lowering *l, const tl_call_site *n, const char *op, tl_view x) {
    return tl_ir_reduce(l, op, x, dims_of(l, n), tl_arg_int(l, n, 2));
}

/* Argument 0, in the dtype that the argument at `index` asks for. */
static tl_view converted_input(tl_lowering *l, const tl_call_site *n, size_t index) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_ir_cast(l, x, tl_arg_dtype(l, n, index, x->dtype));
}

tl_value tl_lower_reduce(tl_lowering *l, const tl_call_site *n) {
    tl_view x = converted_input(l, n, 3), y = reduce(l, n, n->detail, x);
    return tl_value_of(tl_arg_given(n, 3) ? tl_ir_cast(l, y, x->dtype) : y);
}

/* Unlike other reductions, these take an empty list for no dimension, and keep u8. */
tl_value tl_lower_any_or_all(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const bool reduces = n->args[1].kind != TL_VALUE_LIST || n->args[1].count > 0;
    tl_view y =
        reduces ? reduce(l, n, n->detail, x) : tl_ir_compute(l, TL_BOOL, "a != 0", TL_VIEWS(x));
    return tl_value_of(x->dtype == TL_U8 ? tl_ir_cast(l, y, TL_U8) : y);
}

tl_value tl_lower_extreme(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_list(
        l, TL_VIEWS(reduce(l, n, n->detail + strlen("arg"), x), reduce(l, n, n->detail, x)));
}

tl_value tl_lower_spread(tl_lowering *l, const tl_call_site *n) {
    const double correction = tl_arg_real(l, n, tl_arg_given(n, 3) ? 3 : 4);
    const tl_step *step =
        tl_ir_operation(l, "reduce", TL_VIEWS(tl_arg_tensor(l, n, 0)),
                        "op=%s\ndims=%s\nkeepdim=%s\ncorrection=%.17g", n->detail, dims_of(l, n),
                        tl_arg_int(l, n, 2) ? "true" : "false", correction);
    return tl_value_of(step->outputs.at[0]);
}

tl_value tl_lower_spread_and_mean(tl_lowering *l, const tl_call_site *n) {
    tl_view spread = tl_lower_spread(l, n).tensor;
    return tl_value_list(l, TL_VIEWS(spread, reduce(l, n, "mean", tl_arg_tensor(l, n, 0))));
}

tl_value tl_lower_logsumexp(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0);
    const tl_dtype result = tl_is_floating(given->dtype) ? given->dtype : TL_F32;
    tl_view x = tl_ir_cast(l, given, result == TL_F64 ? TL_F64 : TL_F32);
    if (tl_tensor_elements(x) == 0)
        return tl_value_of(tl_ir_compute(l, result, "log(a)", TL_VIEWS(reduce(l, n, "sum", x))));
    tl_view largest = tl_ir_reduce(l, "max", x, dims_of(l, n), true);
    tl_view shift = tl_ir_compute(l, x->dtype, "where(isinf(a), 0, a)", TL_VIEWS(largest));
    tl_view sum = reduce(l, n, "sum", tl_ir_compute(l, x->dtype, "exp(a - b)", TL_VIEWS(x, shift)));
    return tl_value_of(tl_ir_compute(l, result, "log(a) + b",
                                     TL_VIEWS(sum, tl_ir_reshape(l, shift, tl_ir_shape(sum)))));
}

/* With a detail, an order over two dimensions means a norm of matrices. */
tl_value tl_lower_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view x = converted_input(l, n, 3);
    if (n->detail && tl_arg_given(n, 4) &&
        (tl_arg_given(n, 1) ? tl_arg_sizes(l, n, 1).count : x->rank) != 1)
        tl_ir_lack(l, "norms of matrices, other than the default");
    const double p = tl_arg_given(n, 4) ? tl_arg_real(l, n, 4) : 2;
    const tl_dtype wide = x->dtype == TL_F64 ? TL_F64 : TL_F32;
    const char *term = "pow(abs($0), $1)", *op = "sum", *root = "pow($0, 1 / $1)";
    if (p == 2) {
        term = "$0 * $0";
        root = "sqrt($0)";
    } else if (isinf(p) || p == 0 || p == 1) {
        term = p == 0 ? "$0 != 0" : "abs($0)";
        root = "$0";
    }
    if (isinf(p)) op = p > 0 ? "max" : "min";
    tl_value values[] = {tl_value_of(x), tl_value_real(p)};
    tl_view terms = tl_ir_formula(l, (tl_formula){term, values, wide, .result = wide});
    values[0] = tl_value_of(reduce(l, n, op, terms));
    return tl_value_of(tl_ir_formula(l, (tl_formula){root, values, wide, .result = x->dtype}));
}

tl_value tl_lower_weight_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0), v = tl_ir_widen(l, given);
    const int kept = tl_arg_int(l, n, 2) == -1 ? -1 : tl_arg_dim(l, n, 2, v->rank);
    tl_view sum = tl_ir_compute(l, v->dtype, "a * a", TL_VIEWS(v));
    for (int dim = v->rank - 1; dim >= 0; dim--)
        if (dim != kept) sum = tl_ir_reduce(l, "sum", sum, tl_ir_text(l, "%d", dim), true);
    return tl_value_of(tl_ir_compute(l, given->dtype, "a * (b / sqrt(c))",
                                     TL_VIEWS(v, tl_arg_tensor(l, n, 1), sum)));
}

/* Operations along a dimension see a tensor of rank 0 as a vector. */
static tl_view with_a_dimension(tl_lowering *l, tl_view x) {
    return x->rank ? x : tl_ir_unsqueeze(l, x, 0);
}

tl_value tl_lower_cumsum(tl_lowering *l, const tl_call_site *n) {
    tl_view given = converted_input(l, n, 2), x = with_a_dimension(l, given);
    tl_view y = tl_ir_operation(l, "cumsum", TL_VIEWS(x), "dim=%d", tl_arg_dim(l, n, 1, x->rank))
                    ->outputs.at[0];
    if (tl_arg_given(n, 2)) y = tl_ir_cast(l, y, x->dtype);
    return tl_value_of(tl_ir_reshape(l, y, tl_ir_shape(given)));
}

tl_view tl_ir_softmax(tl_lowering *l, tl_view x, int dim, const char *kind) {
    return tl_ir_operation(l, "softmax", TL_VIEWS(x), "dim=%d\n%s", dim, kind)->outputs.at[0];
}

tl_value tl_lower_softmax(tl_lowering *l, const tl_call_site *n) {
    tl_view given = converted_input(l, n, 2), x = with_a_dimension(l, given);
    if (tl_arg_int(l, n, 3)) x = tl_ir_widen(l, x);
    tl_view y = tl_ir_softmax(l, x, tl_arg_dim(l, n, 1, x->rank), n->detail);
    return tl_value_of(tl_ir_reshape(l, y, tl_ir_shape(given)));
}

tl_value tl_lower_layer_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0), weight = tl_arg_optional(l, n, 2);
    tl_view bias = tl_arg_optional(l, n, 3), x = given;
    const tl_sizes shape = tl_arg_sizes(l, n, 1);
    if (shape.count > x->rank || memcmp(shape.at, x->shape + x->rank - shape.count,
                                        (size_t)shape.count * sizeof *shape.at) != 0)
        tl_ir_refuse(l, "%s does not end in [%s]", tl_ir_format(l, x),
                     tl_ir_list(l, shape.at, shape.count));
    if (bias && !weight) weight = tl_ir_compute(l, bias->dtype, "1", TL_VIEWS(bias));
    if (weight && weight->dtype != x->dtype) x = tl_ir_cast(l, x, weight->dtype);
    const double usual_eps =
        x->dtype == TL_F64 && !l->model->is_widened ? DBL_EPSILON : FLT_EPSILON;
    const double eps = tl_arg_given(n, 4) ? tl_arg_real(l, n, 4) : usual_eps;
    tl_view inputs[] = {x, weight, bias};
    const tl_step *step =
        tl_ir_operation(l, "layer_norm", (tl_views){inputs, 1u + !!weight + !!bias},
                        "dims=%d\neps=%.17g\n%s", shape.count, eps, n->detail);
    tl_view results[3];
    for (size_t i = 0; i < step->outputs.count; i++)
        results[i] = tl_ir_cast(l, step->outputs.at[i], i ? x->dtype : given->dtype);
    return tl_value_list(l, (tl_views){results, step->outputs.count});
}

/* The argument at `index`, lined up with dimension 1 of argument 0. */
static tl_value per_channel(tl_lowering *l, const tl_call_site *n, size_t index,
                            tl_value otherwise) {
    tl_view each = tl_arg_optional(l, n, index), x = tl_arg_tensor(l, n, 0);
    return each ? tl_value_of(tl_ir_align(l, each, 1, x->rank)) : otherwise;
}

tl_value tl_lower_batch_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (tl_arg_int(l, n, 7) || !tl_arg_given(n, 3) || !tl_arg_given(n, 4))
        tl_ir_lack(l, "statistics of the batch (call eval() before exporting)");
    tl_value values[] = {n->args[0], tl_value_int(1), tl_value_int(0), {0}, {0}, n->args[5]};
    for (size_t i = 1; i <= 4; i++) values[i] = per_channel(l, n, i, values[i]);
    const tl_dtype wide = x->dtype == TL_F64 ? TL_F64 : TL_F32;
    values[4] = tl_value_of(
        tl_ir_formula(l, (tl_formula){"#1rsqrt($4 + $5)", values, wide, .result = wide}));
    tl_view y = tl_ir_formula(l, (tl_formula){"($0 - $3) * $4 + $2", values, wide,
                                              .out = tl_ir_new_like(l, x->dtype, x)});
    tl_view no_statistics = tl_ir_new(l, x->dtype, (tl_sizes){{0}, 1});
    return tl_value_list(l, TL_VIEWS(y, no_statistics, no_statistics));
}

tl_value tl_lower_group_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int64_t groups = tl_arg_int(l, n, 1);
    if (groups < 1 || x->shape[tl_ir_dim(l, 1, x->rank)] % groups != 0)
        tl_ir_refuse(l, "the channels of %s do not make equal groups", tl_ir_format(l, x));
    tl_view grouped = tl_ir_reshape(l, tl_ir_widen(l, x), (tl_sizes){{x->shape[0], groups, -1}, 3});
    const tl_step *step = tl_ir_operation(l, "layer_norm", TL_VIEWS(grouped),
                                          "stats=true\neps=%.17g", tl_arg_real(l, n, 4));
    const tl_value values[] = {tl_value_of(tl_ir_reshape(l, step->outputs.at[0], tl_ir_shape(x))),
                               per_channel(l, n, 2, tl_value_int(1)),
                               per_channel(l, n, 3, tl_value_int(0))};
    tl_view results[3] = {tl_ir_formula(l, (tl_formula){"#1$0 + $2", values, grouped->dtype,
                                                        .out = tl_ir_new_like(l, x->dtype, x)})};
    for (size_t i = 1; i < TL_COUNT(results); i++)
        results[i] = tl_ir_cast(l, tl_ir_select(l, step->outputs.at[i], 2, 0), x->dtype);
    return tl_value_list(l, (tl_views){results, TL_COUNT(results)});
}

/* Its arguments begin as group_norm's do. */
tl_value tl_lower_instance_norm(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (!tl_arg_int(l, n, 1) || tl_arg_given(n, 5) || tl_arg_given(n, 6))
        tl_ir_lack(l, "running statistics here");
    const tl_value args[] = {n->args[0], tl_value_int(x->shape[tl_ir_dim(l, 1, x->rank)]),
                             n->args[2], n->args[3], n->args[4]};
    tl_call_site grouped = *n;
    grouped.args = args;
    grouped.count = TL_COUNT(args);
    return tl_lower_group_norm(l, &grouped);
}

tl_value tl_lower_both_extremes(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_list(l, TL_VIEWS(reduce(l, n, "min", x), reduce(l, n, "max", x)));
}

tl_value tl_lower_count(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(reduce(l, n, "sum", tl_ir_compute(l, TL_BOOL, "a != 0", TL_VIEWS(x))));
}

tl_value tl_lower_nansum(tl_lowering *l, const tl_call_site *n) {
    tl_view x = converted_input(l, n, 3);
    x = tl_ir_compute(l, x->dtype, "where(isnan(a), 0, a)", TL_VIEWS(x));
    return tl_value_of(reduce(l, n, "sum", x));
}

tl_value tl_lower_trace(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (x->rank != 2) tl_ir_refuse(l, "it needs a matrix");
    return tl_value_of(tl_ir_reduce(l, "sum", tl_ir_diagonal(l, x, 0, 0, 1), "all", false));
}

tl_value tl_lower_cosine(tl_lowering *l, const tl_call_site *n) {
    const tl_views pair = TL_VIEWS(tl_arg_tensor(l, n, 0), tl_arg_tensor(l, n, 1));
    const tl_sizes shape = tl_ir_broadcast(l, pair);
    const char *dim = tl_ir_text(l, "%d", tl_arg_dim(l, n, 2, shape.count));
    const tl_dtype dtype = tl_ir_promote(l, n->args, 2), wide = dtype == TL_F64 ? TL_F64 : TL_F32;
    for (size_t i = 0; i < pair.count; i++) {
        tl_view x = tl_ir_expand(l, tl_ir_cast(l, pair.at[i], wide), shape);
        tl_view sum =
            tl_ir_reduce(l, "sum", tl_ir_compute(l, wide, "a * a", TL_VIEWS(x)), dim, true);
        const tl_value values[] = {tl_value_of(x), tl_value_of(sum),
                                   tl_value_real(tl_arg_real(l, n, 3))};
        pair.at[i] =
            tl_ir_formula(l, (tl_formula){"$0 / max(sqrt($1), $2)", values, wide, .result = wide});
    }
    tl_view cosine = tl_ir_reduce(l, "sum", tl_ir_compute(l, wide, "a * b", pair), dim, false);
    return tl_value_of(tl_ir_cast(l, cosine, dtype));
}

enum { NONE, MEAN }; /* A loss's reduction. */

tl_value tl_lower_loss(tl_lowering *l, const tl_call_site *n) {
    const tl_value each = tl_lower_floating(l, n);
    const int64_t kind = tl_arg_int(l, n, 2);
    if (kind == NONE) return each;
    return tl_value_of(tl_ir_reduce(l, kind == MEAN ? "mean" : "sum", each.tensor, "all", false));
}

/* nll_loss, or with a detail cross_entropy. */
tl_value tl_lower_class_loss(tl_lowering *l, const tl_call_site *n) {
    enum { SCORES, TARGET, KIND, WEIGHT, IGNORED, SMOOTHING };
    tl_view given = tl_arg_tensor(l, n, SCORES), x = tl_ir_widen(l, given);
    tl_view target = tl_arg_tensor(l, n, TARGET), weights = tl_arg_optional(l, n, WEIGHT);
    if (tl_is_floating(target->dtype) || tl_arg_real(l, n, SMOOTHING) != 0)
        tl_ir_lack(l, "probabilities as targets, or label smoothing");
    const int dim = tl_ir_dim(l, x->rank > 1, x->rank);
    if (n->detail) x = tl_ir_softmax(l, x, dim, "log=true");
    target = tl_ir_reshape(l, target, tl_ir_shape(tl_ir_select(l, x, dim, 0)));
    const char *counts = tl_ir_text(l, "a != %s", tl_ir_literal(l, &n->args[IGNORED], TL_I64));
    tl_view kept = tl_ir_compute(l, TL_BOOL, counts, TL_VIEWS(target));
    tl_view index = tl_ir_compute(l, TL_I64, "where(b, a, 0)", TL_VIEWS(target, kept));
    tl_view picked =
        tl_ir_gather(l, x, TL_VIEWS(tl_ir_unsqueeze(l, index, dim)), dim, "along=true");
    weights = weights ? tl_ir_gather(l, weights, TL_VIEWS(index), 0, "negative=false") : kept;
    weights = tl_ir_compute(l, x->dtype, "where(b, a, 0)", TL_VIEWS(weights, kept));
    tl_view loss = tl_ir_compute(l, x->dtype, "where(c, -a * b, 0)",
                                 TL_VIEWS(tl_ir_select(l, picked, dim, 0), weights, kept));
    if (tl_arg_int(l, n, KIND) != NONE) loss = tl_ir_reduce(l, "sum", loss, "all", false);
    if (tl_arg_int(l, n, KIND) == MEAN)
        loss = tl_ir_compute(l, x->dtype, "a / b",
                             TL_VIEWS(loss, tl_ir_reduce(l, "sum", weights, "all", false)));
    return tl_value_of(tl_ir_cast(l, loss, given->dtype));
}
