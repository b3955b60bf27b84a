/* The definition of `collective`. Ranks' shares lie along the first dimension. */
#include "engine/ops/collective.h"
#include "engine/team/collective.h"
#include "engine/team/team.h"
#include <string.h>

static const tl_attr_spec attrs[] = {TL_COLLECTIVE_ATTRS, TL_COLLECTIVE_DETAIL_ATTRS, {0}};

int tl_collective_kind(const char *op) {
    int kind = TL_ALL_REDUCE;
    while (kind < TL_BROADCAST && strcmp(op, tl_flight_kind_name(kind)) != 0) kind++;
    return kind;
}

static bool check_attrs(const tl_attrs *given, int kind, tl_error *err) {
    const int64_t ranks = tl_attrs_int(given, "ranks"), root = tl_attrs_int(given, "root");
    if (kind != TL_ALL_REDUCE && strcmp(tl_attrs_text(given, "algorithm"), "auto") != 0)
        return tl_fail(err, TL_E_INPUT, "leave it out", "only all_reduce has an algorithm");
    if (kind != TL_BROADCAST && root != 0)
        return tl_fail(err, TL_E_INPUT, "leave it out", "only broadcast has a root");
    return root < ranks ||
           tl_fail(err, TL_E_INPUT, "ranks are numbered from 0",
                   "the root is %lld, but there are %lld ranks", (long long)root, (long long)ranks);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 1 || op->in_place.count != 0 || op->inputs.at[0]->rank < 1)
        return tl_fail(err, TL_E_INPUT, "", "it takes one input, x, of one dimension or more");
    const char *name = tl_attrs_text(op->attrs, "op");
    const int kind = tl_collective_kind(name);
    const int64_t ranks = tl_attrs_int(op->attrs, "ranks");
    tl_tensor y = *op->inputs.at[0];
    if (!check_attrs(op->attrs, kind, err)) return false;
    if ((kind == TL_ALL_REDUCE || kind == TL_REDUCE_SCATTER) && y.dtype != TL_F32 &&
        y.dtype != TL_F64 && y.dtype != TL_BF16 && y.dtype != TL_F16)
        return tl_fail(err, TL_E_INPUT, "use f32, f64, bf16 or f16", "%s cannot sum %s", name,
                       tl_dtype_name(y.dtype));
    if ((kind == TL_REDUCE_SCATTER || kind == TL_ALL_TO_ALL) && y.shape[0] % ranks != 0)
        return tl_fail(err, TL_E_INPUT, "use a multiple of the number of ranks",
                       "%s cannot divide a length of %lld among %lld ranks", name,
                       (long long)y.shape[0], (long long)ranks);
    if (kind == TL_REDUCE_SCATTER) y.shape[0] /= ranks;
    if (kind == TL_ALL_GATHER && __builtin_mul_overflow(y.shape[0], ranks, &y.shape[0]))
        return tl_fail(err, TL_E_INPUT, "use a smaller input", "the output's size overflows");
    *count = 1;
    return tl_tensor_init(outputs, y.dtype, y.rank, y.shape, err);
}

const tl_op_def tl_op_collective = {.size = sizeof(tl_op_def),
                                    .name = "collective",
                                    .summary = "exchanges or sums tensors among a team's ranks",
                                    .attrs = attrs,
                                    .inputs = (const char *const[]){"x", NULL},
                                    .outputs = (const char *const[]){"y", NULL},
                                    .describe = describe};
