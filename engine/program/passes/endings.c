/* Batch norms, sums with a residual, and activations, as the endings of the products before them.
 * The product moves to the place of the operation that it takes in, where all operands exist. */
#include "engine/ops/convolution.h"
#include "engine/program/passes/passes.h"
#include <string.h>

static bool is_convolution(const tl_step *product) {
    return strcmp(product->op, "convolution") == 0;
}

/* Whether it has each element of its storage once, in any order of dimensions. */
static bool is_whole(tl_view x) {
    const int64_t elements = tl_tensor_elements(x);
    if (x->offset || elements * (int64_t)tl_dtype_size(x->dtype) != tl_storage_of(x)->bytes)
        return false;
    for (int64_t stride = 1; stride < elements;) {
        int dim = 0;
        while (dim < x->rank && (x->shape[dim] == 1 || x->strides[dim] != stride)) dim++;
        if (dim == x->rank) return false;
        stride *= x->shape[dim];
    }
    return true;
}

/* The product that makes this input of a pointwise step, if it can take the step in. Or NULL. */
static tl_step *product_before(const tl_lowering *l, const tl_step *step, size_t input) {
    tl_view value = step->inputs.at[input];
    tl_step *product = tl_pass_writer(l, value);
    if (!product || tl_storage_of(value)->readers != 1 ||
        (!is_convolution(product) && strcmp(product->op, "linear") != 0))
        return NULL;
    tl_view y = product->outputs.at[0];
    const bool has_same_elements = is_whole(y) && is_whole(value) && y->dtype == value->dtype;
    return has_same_elements && tl_lie_alike(value, step->outputs.at[0]) ? product : NULL;
}

/* The product's output, in the memory of a view that lies like the value that was read. */
static tl_view as_output(tl_lowering *l, const tl_step *product, tl_view memory) {
    tl_tensor *made = tl_ir_alias(l, product->outputs.at[0]);
    made->data = memory->data;
    made->offset = memory->offset;
    return made;
}

static bool take_in(tl_lowering *l, tl_step *product, const tl_step *step) {
    product->outputs.at[0] = as_output(l, product, step->outputs.at[0]);
    tl_steps_remove(l->block, product);
    tl_steps_append(l->block, product);
    return true;
}

/* A convolution adds its other input before the activation, and a linear combines it afterwards. */
static bool has_other(const tl_step *product) {
    return is_convolution(product) ? product->inputs.count > TL_CONV_OTHER
                                   : !tl_step_has(product, "combine", "none");
}

static bool fuse_activation(tl_lowering *l, tl_step *step, const char *name) {
    tl_step *product = product_before(l, step, 0);
    if (!product || !tl_step_has(product, "then", "none")) return false;
    if (!is_convolution(product) && has_other(product)) return false;
    tl_ir_must(l, tl_attrs_set_text(product->attrs, "then", name, l->err));
    return take_in(l, product, step);
}

static bool fuse_other(tl_lowering *l, tl_step *step, size_t input, const char *combine) {
    tl_step *product = product_before(l, step, input);
    tl_view other = step->inputs.at[1 - input];
    if (!product || has_other(product) || !tl_lie_alike(other, step->inputs.at[input]) ||
        other->data == step->outputs.at[0]->data)
        return false;
    if (!is_convolution(product))
        tl_ir_must(l, tl_attrs_set_text(product->attrs, "combine", combine, l->err));
    else if (strcmp(combine, "add") != 0 || !tl_step_has(product, "then", "none"))
        return false;
    const size_t count = product->inputs.count;
    tl_view *inputs = tl_ir_allocate(l, count + 1, sizeof *inputs);
    memcpy((void *)inputs, (const void *)product->inputs.at, count * sizeof *inputs);
    inputs[count] = as_output(l, product, other);
    product->inputs = (tl_views){inputs, count + 1};
    return take_in(l, product, step);
}

static bool fuse_either(tl_lowering *l, tl_step *step, const char *combine) {
    return fuse_other(l, step, 0, combine) || fuse_other(l, step, 1, combine);
}

/* `each` as a vector, if it has one f32 for each filter and meets `value` along those. Or NULL. */
static tl_view along_filters(tl_lowering *l, tl_view each, tl_view value, int64_t filters) {
    if (each->dtype != TL_F32 || tl_tensor_elements(each) != filters) return NULL;
    for (int dim = 0; dim < each->rank; dim++)
        if (each->shape[dim] == filters && value->strides[value->rank - each->rank + dim] == 1)
            return tl_ir_reshape(l, each, (tl_sizes){{filters}, 1});
    return NULL;
}

static bool fuse_batch_norm(tl_lowering *l, tl_step *step) {
    tl_step *product = product_before(l, step, 0);
    if (!product || !is_convolution(product) || has_other(product) ||
        !tl_step_has(product, "then", "none"))
        return false;
    tl_view *own = product->inputs.at;
    const int64_t filters = own[TL_CONV_BIAS]->shape[0];
    tl_view terms[] = {own[TL_CONV_BIAS], NULL, NULL, NULL};
    for (size_t i = 1; i < TL_COUNT(terms); i++) {
        terms[i] = along_filters(l, step->inputs.at[i], step->inputs.at[0], filters);
        if (!terms[i]) return false;
    }
    own[TL_CONV_SCALE] =
        tl_ir_for_each_filter(l, filters, "a * b", TL_VIEWS(own[TL_CONV_SCALE], terms[2]));
    own[TL_CONV_BIAS] = tl_ir_for_each_filter(l, filters, tl_attrs_text(step->attrs, "expr"),
                                              (tl_views){terms, TL_COUNT(terms)});
    return take_in(l, product, step);
}

bool tl_pass_fuse_ending(tl_lowering *l, tl_step *step) {
    static const char *const activations[] = {"relu", "gelu", "gelu_tanh", "silu"};
    if (strcmp(step->op, "pointwise") != 0) return false;
    if (tl_step_has(step, "expr", "a + b")) return fuse_either(l, step, "add");
    if (tl_step_has(step, "expr", "a * b")) return fuse_either(l, step, "multiply");
    if (tl_step_has(step, "expr", "(a - b) * c + d")) return fuse_batch_norm(l, step);
    const char *expr = tl_attrs_text(step->attrs, "expr");
    for (size_t i = 0; i < TL_COUNT(activations); i++) {
        const size_t length = strlen(activations[i]);
        if (strncmp(expr, activations[i], length) == 0 && strcmp(expr + length, "(a)") == 0)
            return fuse_activation(l, step, activations[i]);
    }
    return false;
}
