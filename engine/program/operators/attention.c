/* scaled_dot_product_attention, as two products around a softmax. */
#include "engine/program/operators/operators.h"
#include <math.h>

enum { QUERY, KEY, VALUE, MASK, DROPOUT, IS_CAUSAL, SCALE, IS_GROUPED };

/* Gives each of the query's heads the head of x that its group shares. */
static tl_view share_heads(tl_lowering *l, tl_view x, tl_view query) {
    const int dim = tl_ir_dim(l, -3, x->rank);
    const int64_t heads = query->shape[tl_ir_dim(l, -3, query->rank)];
    if (x->shape[dim] == 0 || heads % x->shape[dim] != 0)
        tl_ir_refuse(l, "the heads of %s do not divide those of %s", tl_ir_format(l, x),
                     tl_ir_format(l, query));
    tl_view grouped = tl_ir_unsqueeze(l, x, dim + 1);
    tl_sizes shape = tl_ir_shape(grouped);
    shape.at[dim + 1] = heads / x->shape[dim];
    return tl_ir_flatten(l, tl_ir_expand(l, grouped, shape), dim, dim + 1);
}

/* What to add to the scores, or NULL. It is computed once unless the mask depends on an input. */
static tl_view score_bias(tl_lowering *l, const tl_call_site *n, tl_view scores) {
    tl_view mask = tl_arg_optional(l, n, MASK);
    if (!tl_arg_int(l, n, IS_CAUSAL))
        return mask && mask->dtype == TL_BOOL
                   ? tl_ir_compute(l, scores->dtype, "where(a, 0.0, -inf)", TL_VIEWS(mask))
                   : mask;
    if (mask) tl_ir_refuse(l, "it cannot have both a mask and is_causal");
    const int64_t *last = scores->shape + scores->rank - 2;
    tl_view bias = tl_ir_new(l, scores->dtype, (tl_sizes){{last[0], last[1]}, 2});
    tl_ir_assign(l, bias, "where(i1 <= i0, 0.0, -inf)", TL_NO_VIEWS);
    return bias;
}

tl_value tl_lower_attention(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, QUERY), query = tl_ir_widen(l, given);
    tl_view key = tl_ir_widen(l, tl_arg_tensor(l, n, KEY));
    tl_view value = tl_ir_widen(l, tl_arg_tensor(l, n, VALUE));
    if (tl_arg_real(l, n, DROPOUT) != 0)
        tl_ir_lack(l, "random dropout (call eval() before exporting)");
    if (query->rank < 2 || key->rank < 2 || value->rank < 2)
        tl_ir_refuse(l, "query, key and value need two dimensions or more");
    if (tl_arg_int(l, n, IS_GROUPED)) {
        key = share_heads(l, key, query);
        value = share_heads(l, value, query);
    }
    const double usual_scale = 1 / sqrt((double)query->shape[query->rank - 1]);
    tl_view scores = tl_ir_matmul(l, query, tl_ir_transpose(l, key, key->rank - 2, key->rank - 1));
    tl_view bias = score_bias(l, n, scores);
    const tl_value values[] = {tl_value_of(scores),
                               tl_arg_given(n, SCALE) ? n->args[SCALE] : tl_value_real(usual_scale),
                               tl_value_of(bias)};
    scores = tl_ir_formula(l, (tl_formula){bias ? "$0 * $1 + $2" : "$0 * $1", values, scores->dtype,
                                           .result = scores->dtype});
    tl_view weights = tl_ir_softmax(l, scores, scores->rank - 1, "safe=true");
    return tl_value_of(tl_ir_cast(l, tl_ir_matmul(l, weights, value), given->dtype));
}
