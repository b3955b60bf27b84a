/* scaled_dot_product_attention. */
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
    const int64_t *last = scores->shape + scores->rank - 2;
    tl_view bias = tl_ir_new(l, scores->dtype, (tl_sizes){{last[0], last[1]}, 2});
    tl_ir_assign(l, bias, "where(i1 <= i0, 0.0, -inf)", TL_NO_VIEWS);
    return bias;
}

/* Two products around a softmax, for f64, which the attention operation lacks. */
static tl_view unfused(tl_lowering *l, const tl_call_site *n, tl_view query, tl_view key,
                       tl_view value) {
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
    return tl_ir_matmul(l, tl_ir_softmax(l, scores, scores->rank - 1, "safe=true"), value);
}

static int64_t heads_of(tl_view x) { return x->rank > 2 ? x->shape[x->rank - 3] : 1; }

/* The dimensions before the heads, broadcast together. */
static tl_sizes batch_shape(tl_lowering *l, tl_views operands) {
    tl_view leading[MASK + 1];
    for (size_t i = 0; i < operands.count; i++) {
        tl_tensor *alias = tl_ir_alias(l, operands.at[i]);
        alias->rank = alias->rank > 3 ? alias->rank - 3 : 0;
        leading[i] = alias;
    }
    return tl_ir_broadcast(l, (tl_views){leading, operands.count});
}

/* As [batch, heads, rows, columns]. */
static tl_view with_one_batch(tl_lowering *l, tl_view x, tl_sizes batch, int64_t heads) {
    while (x->rank < 2) x = tl_ir_unsqueeze(l, x, 0);
    if (batch.count == 0) tl_sizes_append(l, &batch, 1);
    tl_sizes_append(l, &batch, heads);
    for (int dim = x->rank - 2; dim < x->rank; dim++) tl_sizes_append(l, &batch, x->shape[dim]);
    return tl_ir_flatten(l, tl_ir_expand(l, x, batch), 0, batch.count - 4);
}

static tl_view fused(tl_lowering *l, const tl_call_site *n, tl_view query, tl_view key,
                     tl_view value) {
    if (tl_arg_int(l, n, IS_GROUPED) && heads_of(key) != heads_of(value)) {
        key = share_heads(l, key, query);
        value = share_heads(l, value, query);
    }
    tl_view mask = tl_arg_optional(l, n, MASK), inputs[] = {query, key, value, mask};
    const tl_views operands = {inputs, mask ? 4 : 3};
    const bool is_causal = tl_arg_int(l, n, IS_CAUSAL);
    const int64_t kv_heads = heads_of(heads_of(key) == 1 ? value : key);
    const int64_t heads = heads_of(query) == 1 ? kv_heads : heads_of(query);
    if (kv_heads != 1 && kv_heads != heads && !tl_arg_int(l, n, IS_GROUPED))
        tl_ir_refuse(l, "without enable_gqa, %s and %s need the same number of heads",
                     tl_ir_format(l, query), tl_ir_format(l, key));
    tl_sizes shape = batch_shape(l, operands);
    for (size_t i = 0; i < operands.count; i++)
        inputs[i] = with_one_batch(l, inputs[i], shape,
                                   i == QUERY  ? heads
                                   : i == MASK ? heads_of(mask)
                                               : kv_heads);
    char scratch[32];
    const char *scale =
        tl_arg_given(n, SCALE)
            ? tl_attr_format(
                  &(tl_attr){"scale", TL_ATTR_FLOAT, .as.real = tl_arg_real(l, n, SCALE)}, scratch)
            : "auto";
    tl_step *step = tl_ir_operation(l, "attention", operands, "mask=%s\nscale=%s\nextras=%s",
                                    is_causal ? "causal" : "none", scale, mask ? "attn_mask" : "");
    /* With a query's heads side by side, a model joins them without a copy. */
    if (l->recipe->is_for_cpu && query->rank == 4) {
        const tl_sizes turned = tl_ir_shape(tl_ir_transpose(l, step->outputs.at[0], 1, 2));
        step->outputs.at[0] = tl_ir_transpose(l, tl_ir_new(l, query->dtype, turned), 1, 2);
    }
    tl_view out = step->outputs.at[0];
    /* What a mask hides need not be computed, so only the least work counts. */
    const double queries = (double)out->shape[2], keys = (double)inputs[KEY]->shape[2];
    const double unmasked = is_causal ? fmin(queries, keys) / 2 : keys;
    const double seen = mask ? 0 : unmasked;
    step->flops = 2 * (double)tl_tensor_batch_count(out, 3) * seen *
                  (double)(inputs[KEY]->shape[3] + out->shape[3]);
    for (int dim = query->rank > 2 || key->rank > 2 || value->rank > 2 ? 1 : 2; dim < 4; dim++)
        tl_sizes_append(l, &shape, out->shape[dim]);
    return tl_ir_reshape(l, out, shape);
}

tl_value tl_lower_attention(tl_lowering *l, const tl_call_site *n) {
    tl_view query = tl_arg_tensor(l, n, QUERY), key = tl_arg_tensor(l, n, KEY);
    tl_view value = tl_arg_tensor(l, n, VALUE);
    if (tl_arg_real(l, n, DROPOUT) != 0)
        tl_ir_lack(l, "random dropout (call eval() before exporting)");
    if (query->rank < 2 || key->rank < 2 || value->rank < 2)
        tl_ir_refuse(l, "query, key and value need two dimensions or more");
    if (tl_arg_given(n, MASK) && tl_arg_int(l, n, IS_CAUSAL))
        tl_ir_refuse(l, "it cannot have both a mask and is_causal");
    return tl_value_of((query->dtype == TL_F64 ? unfused : fused)(l, n, query, key, value));
}
