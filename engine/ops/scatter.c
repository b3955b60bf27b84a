/* What makes a scatter valid. Its meaning stands in the header. */
#include "engine/ops/scatter.h"
#include "engine/ops/tensor/walk.h"
#include <trueline/op.h>
#include <trueline/tensor_ops.h>

static bool check_inputs(const tl_op *op, tl_error *err) {
    if (op->inputs.count != 3 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give x, index and values",
                       "it takes exactly three inputs");
    const tl_tensor *x = op->inputs.at[TL_SCATTER_X], *index = op->inputs.at[TL_SCATTER_INDEX];
    const tl_tensor *values = op->inputs.at[TL_SCATTER_VALUES];
    int dim;
    if (!tl_resolve_dim(x, tl_attrs_int(op->attrs, "dim"), &dim, err)) return false;
    bool fits = index->dtype == TL_I64 && x->rank > 0 && index->rank == x->rank;
    for (int d = 0; fits && d < x->rank; d++) fits = d == dim || index->shape[d] <= x->shape[d];
    char x_text[128], text[128];
    tl_tensor_format(x, x_text, sizeof x_text);
    if (!fits)
        return tl_fail(err, TL_E_INPUT, "give an i64 index of x's rank, no larger outside 'dim'",
                       "%s cannot index along %s", tl_tensor_format(index, text, sizeof text),
                       x_text);
    if (values->dtype != x->dtype || !tl_tensor_same_shape(values, index))
        return tl_fail(err, TL_E_INPUT, "give values of the index's shape and x's dtype",
                       "%s cannot be put into %s", tl_tensor_format(values, text, sizeof text),
                       x_text);
    return !tl_attrs_bool(op->attrs, "add") || x->dtype == TL_F64 || x->dtype == TL_I64 ||
           tl_fail(err, TL_E_INPUT, "convert it to f64 or i64", "it cannot add to %s", x_text);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (!check_inputs(op, err)) return false;
    const tl_tensor *x = op->inputs.at[TL_SCATTER_X];
    *count = 2;
    return tl_tensor_init(&outputs[TL_GATHER_Y], x->dtype, x->rank, x->shape, err) &&
           tl_tensor_init(&outputs[TL_GATHER_INFO], TL_I32, 0, NULL, err);
}

static bool status(const tl_op *op, tl_error *err) {
    const int32_t *info = tl_tensor_address(op->outputs.at[TL_GATHER_INFO]);
    char text[128];
    return !info || *info == TL_GATHER_OK ||
           tl_fail(err, TL_E_INPUT, "check the indices; their values were left out",
                   "an index is out of range for %s",
                   tl_tensor_format(op->inputs.at[TL_SCATTER_X], text, sizeof text));
}

static const tl_attr_spec attrs[] = {
    {"dim", TL_ATTR_INT, "0", .help = "the dimension that is indexed"},
    {"add", TL_ATTR_BOOL, "false", .help = "add the values to what is there"},
    {0}};

const tl_op_def tl_op_scatter = {.size = sizeof(tl_op_def),
                                 .name = "scatter",
                                 .summary = "a tensor with values put where an index says",
                                 .attrs = attrs,
                                 .inputs = (const char *const[]){"x", "index", "values", NULL},
                                 .outputs = (const char *const[]){"y", "info", NULL},
                                 .describe = describe,
                                 .status = status};
