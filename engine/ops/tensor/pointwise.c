/* What makes a pointwise operation valid. Its meaning stands in <trueline/tensor_ops.h>. */
#include "engine/ops/tensor/pointwise.h"
#include "engine/base/suggest.h"
#include "engine/pointwise/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const input_names[] = {"a", "b", "c", "d", "e", "f", "g", "h", NULL};

static bool wanted_dtype(const tl_op *op, tl_dtype *dtype, tl_error *err) {
    const char *name = tl_attrs_text(op->attrs, "dtype");
    *dtype = TL_DTYPE_AUTO;
    if (!*name || strcasecmp(name, "auto") == 0 || tl_dtype_from_name(name, dtype)) return true;
    tl_suggestion suggestion = {.typed = name};
    tl_suggest_offer(&suggestion, "auto");
    for (int i = 0; i < TL_DTYPE_COUNT; i++)
        tl_suggest_offer(&suggestion, tl_dtype_name((tl_dtype)i));
    return tl_fail_unknown(&suggestion, "dtype", err);
}

const char *tl_pointwise_text(const tl_op *op) {
    return tl_attrs_find(op->attrs, "expr") ? tl_attrs_text(op->attrs, "expr") : "a";
}

bool tl_pointwise_is_copy(const tl_op *op) {
    const tl_token first = tl_token_at(tl_pointwise_text(op));
    tl_dtype dtype;
    return op->inputs.count && tl_token_is(first, "a") &&
           tl_token_after(first).kind == TL_TOKEN_END && wanted_dtype(op, &dtype, &(tl_error){0}) &&
           (dtype == TL_DTYPE_AUTO || dtype == op->inputs.at[0]->dtype);
}

tl_expression *tl_pointwise_compile(const tl_op *op, int rank, tl_error *err) {
    tl_variable variables[TL_POINTWISE_MAX_INPUTS + 1 + TL_MAX_RANK];
    char coordinates[TL_MAX_RANK][16];
    size_t count = 0;
    for (; count < op->inputs.count; count++)
        variables[count] = (tl_variable){input_names[count], op->inputs.at[count]->dtype};
    variables[count++] = (tl_variable){"index", TL_I64};
    for (int dim = 0; dim < rank; dim++) {
        snprintf(coordinates[dim], sizeof coordinates[dim], "i%d", dim);
        variables[count++] = (tl_variable){coordinates[dim], TL_I64};
    }
    tl_dtype dtype;
    if (!wanted_dtype(op, &dtype, err)) return NULL;
    return tl_expression_compile(tl_pointwise_text(op), variables, count, dtype, err);
}

static bool find_shape(const tl_op *op, tl_tensor *shape, tl_error *err) {
    if (op->inputs.count > TL_POINTWISE_MAX_INPUTS || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "to work in place, give an input as the output too",
                       "it takes at most %d inputs, and no in-place tensors",
                       TL_POINTWISE_MAX_INPUTS);
    int64_t sizes[TL_MAX_RANK];
    int rank;
    if (!tl_parse_numbers("shape", tl_attrs_text(op->attrs, "shape"), sizes, &rank, err) ||
        !tl_tensor_init(shape, TL_U8, rank, sizes, err))
        return false;
    for (size_t i = 0; i < op->inputs.count; i++)
        if (!tl_broadcast_shape(shape, op->inputs.at[i], err))
            return tl_fail_within(err, "input '%s'", input_names[i]);
    return true;
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    tl_tensor shape;
    if (!find_shape(op, &shape, err)) return false;
    *count = 1;
    if (tl_pointwise_is_copy(op))
        return tl_tensor_init(outputs, op->inputs.at[0]->dtype, shape.rank, shape.shape, err);
    tl_expression *expression = tl_pointwise_compile(op, shape.rank, err);
    if (!expression) return false;
    *count = (size_t)expression->result_count;
    bool ok = true;
    for (size_t i = 0; ok && i < *count; i++)
        ok =
            tl_tensor_init(&outputs[i], expression->result_dtypes[i], shape.rank, shape.shape, err);
    free(expression);
    return ok;
}

static void add_tensor(tl_pointwise *bound, const tl_tensor *tensor) {
    tl_walk *walk = &bound->walk;
    const int operand = walk->operands++;
    bound->tensors[operand] = tensor;
    bound->dtypes[operand] = tensor->dtype;
    for (int dim = 0; dim < walk->rank; dim++)
        walk->strides[dim][operand] = tl_broadcast_stride(tensor, walk->rank, dim);
}

/* A coordinate, or with `coordinate` -1 the row-major index. */
static void add_counter(tl_pointwise *bound, int coordinate) {
    tl_walk *walk = &bound->walk;
    const int operand = walk->operands++;
    bound->dtypes[operand] = TL_I64;
    int64_t stride = 1;
    for (int dim = walk->rank - 1; dim >= 0; stride *= walk->shape[dim--])
        walk->strides[dim][operand] = coordinate < 0 ? stride : dim == coordinate;
}

static bool bind_copy(tl_pointwise *bound, tl_error *err) {
    const size_t width = tl_dtype_size(bound->dtypes[0]);
    const tl_dtype dtype = width == 1 ? TL_U8 : width == 2 ? TL_U16 : width == 4 ? TL_U32 : TL_U64;
    bound->dtypes[0] = bound->dtypes[1] = dtype;
    tl_walk *walk = &bound->walk;
    if (width == 16) { /* Two words. */
        for (int dim = 0; dim < walk->rank; dim++)
            for (int i = 0; i < 2; i++) walk->strides[dim][i] *= 2;
        walk->strides[walk->rank][0] = walk->strides[walk->rank][1] = 1;
        walk->shape[walk->rank++] = 2;
    }
    bound->expression = tl_expression_compile("a", &(tl_variable){"a", dtype}, 1, dtype, err);
    return bound->expression;
}

bool tl_pointwise_bind(const tl_op *op, tl_pointwise *bound, tl_error *err) {
    const tl_tensor *out = op->outputs.at[0];
    *bound = (tl_pointwise){.is_copy = tl_pointwise_is_copy(op), .walk.rank = out->rank};
    memcpy(bound->walk.shape, out->shape, (size_t)out->rank * sizeof *out->shape);
    for (size_t i = 0; i < op->outputs.count; i++) add_tensor(bound, op->outputs.at[i]);
    if (bound->is_copy) {
        add_tensor(bound, op->inputs.at[0]);
        if (!bind_copy(bound, err)) return false;
    } else {
        if (!(bound->expression = tl_pointwise_compile(op, out->rank, err))) return false;
        for (int r = 0; r < bound->expression->variable_count; r++) {
            const int variable = bound->expression->variables[r], inputs = (int)op->inputs.count;
            if (variable < inputs)
                add_tensor(bound, op->inputs.at[variable]);
            else
                add_counter(bound, variable - inputs - 1);
        }
    }
    tl_walk_sort(&bound->walk, 0);
    tl_walk_merge(&bound->walk);
    return true;
}

static const tl_attr_spec attrs[] = {
    {"expr", TL_ATTR_TEXT, "a", .help = "an expression of the inputs, such as max(a * b, 0)"},
    {"dtype", TL_ATTR_TEXT, "auto", .help = "the outputs' dtype; auto promotes as PyTorch does"},
    {"shape", TL_ATTR_TEXT, "", .help = "sizes, such as 4,3, that the inputs broadcast with"},
    {0}};

const tl_op_def tl_op_pointwise = {.size = sizeof(tl_op_def),
                                   .name = "pointwise",
                                   .summary = "an expression of each element of broadcast tensors",
                                   .attrs = attrs,
                                   .inputs = input_names,
                                   .outputs =
                                       (const char *const[]){"out", "out1", "out2", "out3", NULL},
                                   .describe = describe,
                                   .optional_inputs = TL_POINTWISE_MAX_INPUTS - 1};
