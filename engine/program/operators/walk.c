/* Walking a graph's nodes, with the value of each name. */
#include "engine/ops/scatter.h"
#include "engine/program/operators/operators.h"
#include <stdlib.h>
#include <string.h>

typedef struct tl_scope {
    struct tl_scope *outer;
    tl_map values;
} scope;

static void leave_scope(tl_lowering *l) {
    tl_map_clear(&l->scopes->values, NULL);
    l->scopes = l->scopes->outer;
}

void tl_ir_free_scopes(tl_lowering *l) {
    while (l->scopes) leave_scope(l);
    tl_map_clear(&l->uses, NULL);
}

static tl_value as_computed(tl_lowering *l, tl_value value) {
    if (value.kind == TL_VALUE_TENSOR)
        value.tensor = tl_ir_cast(l, value.tensor, tl_ir_computed_dtype(l, value.tensor->dtype));
    return value;
}

tl_value tl_ir_look_up(tl_lowering *l, const char *name) {
    const tl_value *value = tl_map_find(&l->scopes->values, name);
    if (!value) tl_ir_refuse(l, "nothing has given '%.100s' a value", name);
    const tl_value computed = as_computed(l, *value);
    /* As a constant it would be kept, and all the weights in f64 may not fit in memory. */
    if (computed.tensor != value->tensor) tl_storage_of(computed.tensor)->varies = true;
    return computed;
}

static void define(tl_lowering *l, const char *name, tl_value value) {
    if (!*name) return;
    /* A weight is widened at each use, unless the program may change it. */
    if (value.kind == TL_VALUE_TENSOR &&
        (l->model->has_state || tl_storage_of(value.tensor)->kind != TL_STORAGE_WEIGHT))
        value = as_computed(l, value);
    void **slot = tl_map_slot(&l->scopes->values, name, l->err);
    tl_ir_must(l, slot);
    if (*slot) tl_ir_refuse(l, "'%.100s' is defined twice", name);
    *slot = memcpy(tl_ir_allocate(l, 1, sizeof value), &value, sizeof value);
}

static bool has_strides_of(tl_view x, tl_view recorded) {
    for (int dim = 0; dim < x->rank; dim++)
        if (x->shape[dim] > 1 && x->strides[dim] != recorded->strides[dim]) return false;
    return true;
}

/* Whether a later reshape is a view or a copy depends on strides. Where a program could tell, a new
 * tensor is given those that it had in PyTorch. */
static tl_view with_recorded_layout(tl_lowering *l, const json_object *graph, const char *name,
                                    tl_view x) {
    tl_tensor recorded;
    if (!tl_sizes_recorded(graph, name, &l->symbols, &recorded) || recorded.dtype != x->dtype ||
        !tl_tensor_same_shape(&recorded, x) || has_strides_of(x, &recorded))
        return x;
    tl_view copy = tl_ir_store(l, TL_STORAGE_TEMPORARY, &recorded);
    tl_ir_assign(l, copy, "a", TL_VIEWS(x));
    return copy;
}

static tl_view dithered(tl_lowering *l, const json_object *graph, const char *name, tl_view x) {
    tl_tensor recorded;
    if (x->dtype != TL_F64 || !tl_sizes_recorded(graph, name, &l->symbols, &recorded) ||
        tl_ir_computed_dtype(l, recorded.dtype) == recorded.dtype)
        return x;
    const char *dither = tl_ir_text(l, "f64(%.17e)", l->model->dither);
    tl_view rounded =
        tl_ir_compute(l, recorded.dtype, tl_ir_text(l, "a * %s", dither), TL_VIEWS(x));
    return tl_ir_compute(l, TL_F64, tl_ir_text(l, "f64(a) / %s", dither), TL_VIEWS(rounded));
}

/* A node's outputs are one list of tensors, or values of any kind. */
static const json_object *output_list(const json_object *node) {
    const json_object *outputs = tl_json_member(node, "outputs");
    const json_object *tensors = tl_json_member(tl_json_item(outputs, 0), "as_tensors");
    return tensors ? tensors : outputs;
}

static const char *output_name(const json_object *node, size_t index) {
    const json_object *output = tl_json_item(output_list(node), index);
    return tl_json_member(output, "name") ? tl_json_string(output, "name") : tl_doc_name(output);
}

static void define_outputs(tl_lowering *l, const json_object *graph, const json_object *node,
                           const tl_value *result, size_t first_new_storage) {
    const bool is_list = result->kind == TL_VALUE_LIST;
    for (size_t i = 0; i < tl_json_length(output_list(node)); i++) {
        const char *name = output_name(node, i);
        if (!*name) continue;
        if (i >= (is_list ? result->count : 1)) tl_ir_refuse(l, "it has no output %zu", i);
        tl_value value = is_list ? result->items[i] : *result;
        if (l->model->dither > 0 && value.kind == TL_VALUE_TENSOR &&
            tl_storage_of(value.tensor)->number >= first_new_storage)
            value.tensor = dithered(l, graph, name, value.tensor);
        const bool is_new = value.kind == TL_VALUE_TENSOR &&
                            tl_storage_of(value.tensor)->number >= first_new_storage;
        if (is_new && i == 0 && graph == l->model->graph && tl_ir_is_private(l, name) &&
            tl_operator_makes_new(node))
            tl_storage_of(value.tensor)->is_private = true;
        else if (is_new && l->model->shows_layout)
            value.tensor = with_recorded_layout(l, graph, name, value.tensor);
        define(l, name, value);
    }
}

static bool overlaps_itself(tl_view x) {
    for (int dim = 0; dim < x->rank; dim++) {
        int64_t reach = 0; /* Of the dimensions with smaller strides. */
        for (int other = 0; other < x->rank; other++)
            if (other != dim && x->strides[other] <= x->strides[dim])
                reach += (x->shape[other] - 1) * x->strides[other];
        if (x->shape[dim] > 1 && x->strides[dim] <= reach) return tl_tensor_elements(x) > 0;
    }
    return false;
}

void tl_ir_overwrite(tl_lowering *l, tl_view target, tl_view value) {
    if (overlaps_itself(target))
        tl_ir_refuse(l, "it writes to %s, whose elements share memory", tl_ir_format(l, target));
    if (!tl_tensor_same_shape(target, value))
        tl_ir_refuse(l, "%s does not fit into %s", tl_ir_format(l, value), tl_ir_format(l, target));
    tl_ir_assign(l, target, "a", TL_VIEWS(value));
}

static bool have_same_elements(tl_view a, tl_view b) {
    return a->data == b->data && a->offset == b->offset && a->dtype == b->dtype &&
           tl_tensor_is_contiguous(a) && tl_tensor_is_contiguous(b) &&
           tl_tensor_elements(a) == tl_tensor_elements(b);
}

/* If the last step scatters into a copy of the target, it is made to change the target itself. An
 * update of a cache then costs what it writes, and not what the cache holds. */
static bool scatter_in_place(tl_lowering *l, tl_view target, tl_view result) {
    tl_step *last = l->block->last;
    if (!last || last->kind != TL_STEP_OPERATION || strcmp(last->op, "scatter") != 0) return false;
    tl_view *inputs = last->inputs.at;
    if (!have_same_elements(inputs[TL_SCATTER_X], target) ||
        !have_same_elements(last->outputs.at[0], result) || !tl_tensor_same_shape(target, result) ||
        inputs[TL_SCATTER_INDEX]->data == target->data ||
        inputs[TL_SCATTER_VALUES]->data == target->data)
        return false;
    tl_steps_remove(l->block, last);
    last->outputs.at[0] = inputs[TL_SCATTER_X];
    tl_ir_add_step(l, last);
    return true;
}

/* The result is made apart and then copied, so operands may overlap; fusion removes the copy. */
static tl_value store_in_place(tl_lowering *l, const tl_call_site *site, tl_value result) {
    tl_view target = tl_arg_tensor(l, site, 0);
    if (result.kind != TL_VALUE_TENSOR) tl_ir_refuse(l, "it has no in-place form");
    if (result.tensor->data == target->data) return result; /* squeeze_, t_ and their like. */
    if (tl_is_floating(result.tensor->dtype) && !tl_is_floating(target->dtype))
        tl_ir_refuse(l, "%s cannot be stored in %s", tl_ir_format(l, result.tensor),
                     tl_ir_format(l, target));
    if (tl_storage_of(target)->is_private && tl_tensor_same_shape(target, result.tensor))
        return tl_value_of(tl_ir_cast(l, result.tensor, target->dtype));
    if (!scatter_in_place(l, target, result.tensor)) tl_ir_overwrite(l, target, result.tensor);
    return tl_value_of(target);
}

static tl_value copy_views(tl_lowering *l, tl_value result) {
    if (result.tensor) return tl_value_of(tl_ir_row_major(l, result.tensor));
    tl_value *items = tl_ir_allocate(l, result.count, sizeof *items);
    for (size_t i = 0; i < result.count; i++) items[i] = copy_views(l, result.items[i]);
    result.items = items;
    return result;
}

static void lower_node(tl_lowering *l, const json_object *graph, const json_object *node) {
    l->node = tl_ir_text(l, "node '%.100s' (%.100s)", output_name(node, 0), tl_operator_name(node));
    const tl_form form = tl_operator_find(node);
    if (!form.op) tl_ir_lack(l, "this operator");
    tl_call_site site = tl_call_site_read(l, form.op, node);
    site.graph = graph;
    site.result = output_name(node, 0);
    site.results = tl_json_length(output_list(node));
    const size_t first_new_storage = l->recipe->storage_count;
    tl_value result = form.op->lower(l, &site);
    if (form.copies) result = copy_views(l, result);
    if (form.in_place) result = store_in_place(l, &site, result);
    define_outputs(l, graph, node, &result, first_new_storage);
}

static void lower_nodes(tl_lowering *l, const json_object *graph) {
    const json_object *nodes = tl_json_member(graph, "nodes");
    const tl_pt2_mx_weight *mx = l->model->mx_weights;
    size_t mx_left = graph == l->model->graph ? l->model->mx_count : 0;
    for (size_t i = 0; i < tl_json_length(nodes);) {
        if (mx_left && mx->first_node == i) {
            l->node = tl_ir_text(l, "the MX weight '%.100s'", mx->blocks);
            define(l, mx->value, tl_value_of(tl_ir_mx_weight(l, mx)));
            i += mx++->node_count;
            mx_left--;
        } else {
            lower_node(l, graph, tl_json_item(nodes, i++));
        }
    }
}

tl_value tl_ir_graph(tl_lowering *l, const json_object *graph, const tl_value *inputs,
                     size_t count) {
    const json_object *formal = tl_json_member(graph, "inputs"),
                      *outputs = tl_json_member(graph, "outputs");
    if (tl_json_length(formal) != count)
        tl_ir_refuse(l, "a graph takes %zu values, but is given %zu", tl_json_length(formal),
                     count);
    scope *inner = tl_ir_allocate(l, 1, sizeof *inner);
    inner->outer = l->scopes;
    l->scopes = inner;
    const char *caller = l->node;
    for (size_t i = 0; i < count; i++) define(l, tl_doc_name(tl_json_item(formal, i)), inputs[i]);
    lower_nodes(l, graph);
    l->node = caller;
    tl_value *results = tl_ir_allocate(l, tl_json_length(outputs), sizeof *results);
    for (size_t i = 0; i < tl_json_length(outputs); i++)
        results[i] = tl_ir_read(l, tl_json_item(outputs, i));
    leave_scope(l);
    return (tl_value){TL_VALUE_LIST, .items = results, .count = tl_json_length(outputs)};
}

bool tl_doc_visit_nodes(const json_object *graph, tl_node_visitor *visit, void *context) {
    const json_object *nodes = tl_json_member(graph, "nodes");
    for (size_t i = 0; i < tl_json_length(nodes); i++) {
        const json_object *node = tl_json_item(nodes, i), *inputs = tl_json_member(node, "inputs");
        if (!visit(node, context)) return false;
        for (size_t k = 0; k < tl_json_length(inputs); k++) {
            const json_object *inner =
                tl_json_member(tl_json_member(tl_json_item(inputs, k), "arg"), "as_graph");
            if (inner && !tl_doc_visit_nodes(tl_json_member(inner, "graph"), visit, context))
                return false;
        }
    }
    return true;
}

static bool is_pure(const json_object *node, void *context) {
    (void)context;
    return !tl_operator_is_in_place(node);
}

bool tl_doc_has_in_place(const json_object *graph) {
    return !tl_doc_visit_nodes(graph, is_pure, NULL);
}
