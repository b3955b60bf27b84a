/* cond and while_loop. */
#include "engine/program/operators/operators.h"
#include <string.h>

static const json_object *graph_arg(tl_lowering *l, const tl_call_site *n, size_t index) {
    if (n->args[index].kind != TL_VALUE_GRAPH) tl_ir_refuse(l, "argument %zu is no graph", index);
    return n->args[index].graph;
}

static tl_views as_tensors(tl_lowering *l, const tl_value *list) {
    const tl_views views = {tl_ir_allocate(l, list->count, sizeof(tl_view)), list->count};
    for (size_t i = 0; i < list->count; i++) views.at[i] = tl_ir_as_tensor(l, &list->items[i]);
    return views;
}

static tl_view as_predicate(tl_lowering *l, tl_view x) {
    if (tl_tensor_elements(x) != 1)
        tl_ir_refuse(l, "its predicate must be one value, but is %s", tl_ir_format(l, x));
    return tl_ir_cast(l, x, TL_BOOL);
}

static tl_value lower_block(tl_lowering *l, tl_steps *block, const json_object *graph,
                            const tl_value *operands, bool is_test) {
    if (l->depth == TL_RECIPE_DEEPEST)
        tl_ir_refuse(l, "branches and loops nest at most %d deep", TL_RECIPE_DEEPEST);
    tl_steps *outer = l->block;
    l->block = block;
    l->depth++;
    const tl_value results = tl_ir_graph(l, graph, operands->items, operands->count);
    block->results = as_tensors(l, &results);
    if (is_test && results.count != 1)
        tl_ir_refuse(l, "its predicate must be one value, but the test gives %zu", results.count);
    if (is_test) block->results.at[0] = as_predicate(l, block->results.at[0]);
    tl_ir_seal(l, block->results);
    l->depth--;
    l->block = outer;
    return results;
}

static void check_alike(tl_lowering *l, tl_views a, tl_views b, const char *what) {
    if (a.count != b.count)
        tl_ir_refuse(l, "%s differ: %zu outputs against %zu", what, a.count, b.count);
    for (size_t i = 0; i < a.count; i++)
        if (a.at[i]->dtype != b.at[i]->dtype || !tl_tensor_same_shape(a.at[i], b.at[i]))
            tl_ir_refuse(l, "%s differ: output %zu is %s against %s", what, i,
                         tl_ir_format(l, a.at[i]), tl_ir_format(l, b.at[i]));
}

/* A list of the tensors, in which those that stand for numbers in `like` do so still. */
static tl_value results_like(tl_lowering *l, tl_views tensors, const tl_value *like) {
    const tl_value list = tl_value_list(l, tensors);
    for (size_t i = 0; i < list.count; i++)
        if (like->items[i].kind != TL_VALUE_TENSOR)
            ((tl_value *)list.items)[i].kind = TL_VALUE_ITEM;
    return list;
}

/* A predicate that follows from the sizes picks its branch now. Other sizes may pick the other, so
 * what that one could change must not be taken for constant. */
static tl_value lower_decided(tl_lowering *l, const tl_call_site *n) {
    const bool truth = tl_arg_real(l, n, 0) != 0;
    const tl_value *operands = &n->args[3];
    if (tl_doc_has_in_place(graph_arg(l, n, truth ? 2 : 1)))
        for (size_t i = 0; i < operands->count; i++)
            if (operands->items[i].tensor)
                tl_storage_of(operands->items[i].tensor)->is_changed = true;
    return tl_ir_graph(l, graph_arg(l, n, truth ? 1 : 2), operands->items, operands->count);
}

tl_value tl_lower_cond(tl_lowering *l, const tl_call_site *n) {
    if (tl_value_is_number(&n->args[0])) return lower_decided(l, n);
    tl_view predicate = as_predicate(l, tl_ir_as_tensor(l, &n->args[0]));
    tl_step step = {.kind = TL_STEP_COND, .inputs = TL_VIEWS(predicate)};
    const tl_value results =
        lower_block(l, &step.blocks[0], graph_arg(l, n, 1), &n->args[3], false);
    lower_block(l, &step.blocks[1], graph_arg(l, n, 2), &n->args[3], false);
    const tl_views first = step.blocks[0].results;
    check_alike(l, first, step.blocks[1].results, "the branches");
    step.outputs = (tl_views){tl_ir_allocate(l, first.count, sizeof(tl_view)), first.count};
    for (size_t i = 0; i < first.count; i++)
        step.outputs.at[i] = tl_ir_new_like(l, first.at[i]->dtype, first.at[i]);
    return results_like(l, tl_ir_add_step(l, &step)->outputs, &results);
}

tl_value tl_lower_while_loop(tl_lowering *l, const tl_call_site *n) {
    const tl_value *first = &n->args[2], *rest = &n->args[3];
    tl_step step = {.kind = TL_STEP_LOOP, .outputs = as_tensors(l, first)};
    for (size_t i = 0; i < first->count; i++) {
        step.outputs.at[i] = tl_ir_clone(l, step.outputs.at[i]);
        tl_storage_of(step.outputs.at[i])->is_changed = true;
    }
    const tl_value carried = results_like(l, step.outputs, first);
    const size_t count = first->count + rest->count;
    tl_value *items = tl_ir_allocate(l, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = i < first->count ? carried.items[i] : rest->items[i - first->count];
    const tl_value operands = {TL_VALUE_LIST, .items = items, .count = count};
    lower_block(l, &step.blocks[0], graph_arg(l, n, 0), &operands, true);
    lower_block(l, &step.blocks[1], graph_arg(l, n, 1), &operands, false);
    check_alike(l, step.outputs, step.blocks[1].results, "the carried values and the body's");
    tl_ir_add_step(l, &step);
    return carried;
}

/* A region under torch.no_grad() or its like, which means nothing without gradients. */
tl_value tl_lower_region(tl_lowering *l, const tl_call_site *n) {
    const json_object *graph = graph_arg(l, n, 1);
    return tl_ir_graph(l, graph, n->args + 2, n->count - 2);
}

/* Models switch autocast off around their rotary tables, which changes nothing outside autocast. */
tl_value tl_lower_autocast(tl_lowering *l, const tl_call_site *n) {
    enum { ENABLED = 2, GRAPH = 4, OPERANDS };
    const json_object *graph = graph_arg(l, n, GRAPH);
    if (tl_arg_int(l, n, ENABLED)) tl_ir_lack(l, "autocast (cast the model before exporting)");
    return tl_ir_graph(l, graph, n->args + OPERANDS, n->count - OPERANDS);
}
