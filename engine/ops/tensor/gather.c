/* What makes a gather valid. Its meaning stands in <trueline/tensor_ops.h>. */
#include "engine/ops/tensor/gather.h"
#include "engine/pointwise/expression.h"

static bool check_inputs(const tl_op *op, int *dim, tl_error *err) {
    const int indices = (int)op->inputs.count - 1;
    if (indices < 1 || indices > TL_GATHER_MAX_INDICES || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "see <trueline/tensor_ops.h>",
                       "it takes x and one to %d indices", TL_GATHER_MAX_INDICES);
    const tl_tensor *x = op->inputs.at[0];
    for (int i = 1; i <= indices; i++)
        if (!tl_dtype_is_integer(op->inputs.at[i]->dtype) || op->inputs.at[i]->dtype == TL_U64)
            return tl_fail(err, TL_E_INPUT, "convert it to i64", "an index cannot be %s",
                           tl_dtype_name(op->inputs.at[i]->dtype));
    if (!tl_resolve_dim(x, tl_attrs_int(op->attrs, "dim"), dim, err)) return false;
    char text[128];
    return *dim + indices <= x->rank ||
           tl_fail(err, TL_E_INPUT, "give fewer indices, or a lower 'dim'",
                   "%s has no dimension %d to index", tl_tensor_format(x, text, sizeof text),
                   *dim + indices - 1);
}

static bool describe_along(const tl_op *op, int dim, tl_tensor *y, tl_error *err) {
    const tl_tensor *x = op->inputs.at[0], *index = op->inputs.at[1];
    bool fits = op->inputs.count == 2 && index->rank == x->rank;
    for (int d = 0; fits && d < x->rank; d++) fits = d == dim || index->shape[d] <= x->shape[d];
    char x_text[128], index_text[128];
    if (!fits)
        return tl_fail(err, TL_E_INPUT, "give one index of x's rank, no larger outside 'dim'",
                       "%s cannot index along %s",
                       tl_tensor_format(index, index_text, sizeof index_text),
                       tl_tensor_format(x, x_text, sizeof x_text));
    return tl_tensor_init(y, x->dtype, index->rank, index->shape, err);
}

static bool describe_indexed(const tl_op *op, int dim, tl_tensor *y, tl_error *err) {
    const tl_tensor *x = op->inputs.at[0];
    tl_tensor indexed = {.dtype = TL_I64};
    for (size_t i = 1; i < op->inputs.count; i++)
        if (!tl_broadcast_shape(&indexed, op->inputs.at[i], err)) return false;
    int64_t shape[2 * TL_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < dim; d++) shape[rank++] = x->shape[d];
    for (int d = 0; d < indexed.rank; d++) shape[rank++] = indexed.shape[d];
    for (int d = dim + (int)op->inputs.count - 1; d < x->rank; d++) shape[rank++] = x->shape[d];
    return tl_tensor_init(y, x->dtype, rank, shape, err);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    int dim;
    *count = 2;
    return check_inputs(op, &dim, err) &&
           (tl_attrs_bool(op->attrs, "along") ? describe_along : describe_indexed)(op, dim, outputs,
                                                                                   err) &&
           tl_tensor_init(&outputs[TL_GATHER_INFO], TL_I32, 0, NULL, err);
}

static bool status(const tl_op *op, tl_error *err) {
    const int32_t *info = tl_tensor_address(op->outputs.at[TL_GATHER_INFO]);
    char text[128];
    return !info || *info == TL_GATHER_OK ||
           tl_fail(err, TL_E_INPUT, "check the indices; their elements of the result are zero",
                   "an index is out of range for %s",
                   tl_tensor_format(op->inputs.at[0], text, sizeof text));
}

void tl_gather_bind(const tl_op *op, tl_gather *gather) {
    const tl_tensor *x = op->inputs.at[0], *y = op->outputs.at[TL_GATHER_Y];
    const int indices = (int)op->inputs.count - 1, given = (int)tl_attrs_int(op->attrs, "dim");
    const int dim = given < 0 ? given + x->rank : given;
    const bool along = tl_attrs_bool(op->attrs, "along");
    const int end = dim + indices + y->rank - x->rank; /* y's indexed dimensions are dim to end. */
    *gather = (tl_gather){.walk = {y->rank, .operands = TL_GATHER_WALK_INDEX + indices},
                          .indices = indices,
                          .allows_negative = tl_attrs_bool(op->attrs, "negative")};
    for (int d = 0; d < y->rank; d++) {
        int64_t *strides = gather->walk.strides[d];
        gather->walk.shape[d] = y->shape[d];
        strides[TL_GATHER_WALK_Y] = y->strides[d];
        if (d < dim || d >= end)
            strides[TL_GATHER_WALK_X] = x->strides[d < dim ? d : d + x->rank - y->rank];
        for (int i = 0; i < indices && (along || d < end); i++)
            strides[TL_GATHER_WALK_INDEX + i] =
                tl_broadcast_stride(op->inputs.at[1 + i], along ? y->rank : end, d);
    }
    for (int i = 0; i < indices; i++) {
        gather->sizes[i] = x->shape[dim + i];
        gather->strides[i] = x->strides[dim + i];
    }
    tl_walk_sort(&gather->walk, TL_GATHER_WALK_Y);
    tl_walk_merge(&gather->walk);
}

static const tl_attr_spec attrs[] = {
    {"dim", TL_ATTR_INT, "0", .help = "the first dimension that is indexed"},
    {"along", TL_ATTR_BOOL, "false", .help = "one index for each element, as in torch.gather"},
    {"negative", TL_ATTR_BOOL, "false", .help = "negative indices count from the end"},
    {0}};

const tl_op_def tl_op_gather = {
    .size = sizeof(tl_op_def),
    .name = "gather",
    .summary = "the elements that tensors of indices name",
    .attrs = attrs,
    .inputs = (const char *const[]){"x", "index", "index1", "index2", "index3", NULL},
    .outputs = (const char *const[]){"y", "info", NULL},
    .describe = describe,
    .status = status,
    .optional_inputs = 3,
    .lookalikes = (const tl_lookalike[]){{"index1", "index?*"}, {0}}};
