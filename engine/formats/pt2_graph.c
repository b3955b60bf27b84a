/* What a graph does with its values. */
#include "pt2_archive.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *tensor, *value;
} spec_paths[] = {{"parameter.parameter_name", "parameter.arg.name"},
                  {"buffer.buffer_name", "buffer.arg.name"},
                  {"tensor_constant.tensor_constant_name", "tensor_constant.arg.name"}};

/* Operators whose result may be a view of their first argument. */
static const char *const views[] = {
    "alias",   "as_strided",       "chunk",   "contiguous", "detach",  "diagonal",
    "expand",  "expand_as",        "flatten", "mT",         "movedim", "narrow",
    "numpy_T", "permute",          "reshape", "reshape_as", "select",  "slice",
    "split",   "split_with_sizes", "squeeze", "swapaxes",   "t",       "tensor_split",
    "to",      "transpose",        "unbind",  "unflatten",  "unfold",  "unsqueeze",
    "view",    "view_as"};

const char *tl_pt2_spec_tensor(json_object *spec) {
    const char *name = NULL;
    for (size_t i = 0; !name && i < TL_COUNT(spec_paths); i++)
        name = tl_json_text_at(spec, spec_paths[i].tensor);
    return name;
}

const char *tl_pt2_spec_value(json_object *spec) {
    const char *name = NULL;
    for (size_t i = 0; !name && i < TL_COUNT(spec_paths); i++)
        name = tl_json_text_at(spec, spec_paths[i].value);
    return name;
}

static bool walk_tree(json_object *json, const tl_pt2_walker *walker) {
    for (size_t i = 0; i < tl_json_items(json); i++)
        if (!tl_pt2_walk(json_object_array_get_idx(json, i), walker)) return false;
    if (!json_object_is_type(json, json_type_object)) return true;
    json_object *graph = tl_json_at(json, "as_graph.graph", json_type_object);
    if (graph) return !walker->visit_graph || walker->visit_graph(walker->context, graph);
    const char *name = tl_json_text_at(json, "name");
    if (name && json_object_object_length(json) == 1)
        return !walker->visit || walker->visit(walker->context, name);
    json_object_iter member;
    json_object_object_foreachC(json, member) {
        if (!tl_pt2_walk(member.val, walker)) return false;
    }
    return true;
}

bool tl_pt2_walk(json_object *json, const tl_pt2_walker *walker) {
    json_object *tree;
    const bool ok = tl_json_expand(json, &tree, walker->err) && walk_tree(tree, walker);
    json_object_put(tree);
    return ok;
}

typedef struct counting {
    tl_map *uses;
    tl_error *err;
} counting;

static bool count_use(void *context, const char *value) {
    const counting *c = context;
    void **slot = tl_map_slot(c->uses, value, c->err);
    if (!slot || !(*slot || (*slot = calloc(1, sizeof(size_t))))) return tl_fail_memory(c->err);
    return ++*(size_t *)*slot;
}

bool tl_pt2_count_uses(json_object *json, tl_map *uses, tl_error *err) {
    return tl_pt2_walk(json, &(tl_pt2_walker){count_use, NULL, &(counting){uses, err}, err});
}

size_t tl_pt2_uses(const tl_map *uses, const char *value) {
    const size_t *count = tl_map_find(uses, value);
    return count ? *count : 0;
}

/* Follows a graph's inputs through views, to find those that it writes to or reads by address. */
typedef struct tracing {
    tl_map roots; /* From a value to the name of the input that it is a view of. */
    tl_map pinned;
    const char *root;
    bool subgraph_pins;
    tl_error *err;
} tracing;

static bool note_view(void *context, const char *value) {
    tracing *t = context;
    return tl_map_put(&t->roots, value, t->root ? t->root : value, t->err);
}

static bool pin(void *context, const char *value) {
    tracing *t = context;
    const char *root = tl_map_find(&t->roots, value);
    return !root || tl_map_put(&t->pinned, root, root, t->err);
}

static bool trace(tracing *t, json_object *graph);

static void clear_tracing(tracing *t) {
    tl_map_clear(&t->roots, NULL);
    tl_map_clear(&t->pinned, NULL);
}

static bool trace_subgraph(void *context, json_object *graph) {
    tracing *outer = context, inner = {.err = outer->err};
    const bool ok = trace(&inner, graph);
    outer->subgraph_pins |= inner.pinned.count > 0;
    clear_tracing(&inner);
    return ok;
}

static bool trace_node(tracing *t, json_object *node) {
    json_object *inputs = tl_json_at(node, "inputs", json_type_array);
    const char *target = tl_json_text_at(node, "target");
    if (!target || !tl_json_items(inputs)) return true;
    t->subgraph_pins = false;
    if (!tl_pt2_walk(inputs, &(tl_pt2_walker){NULL, trace_subgraph, t, t->err})) return false;
    if (t->subgraph_pins) return tl_pt2_walk(inputs, &(tl_pt2_walker){pin, NULL, t, t->err});
    if (strncmp(target, TL_PT2_ATEN, strlen(TL_PT2_ATEN)) != 0) return true;
    const char *name = target + strlen(TL_PT2_ATEN);
    const size_t length = strcspn(name, ".");
    json_object *first = json_object_array_get_idx(inputs, 0);
    const bool in_place = length > 2 && name[length - 1] == '_' && name[length - 2] != '_' &&
                          strncmp(name, "detach_.", length + 1) != 0;
    if (in_place || strncmp(name, "as_strided.", length + 1) == 0)
        return tl_pt2_walk(first, &(tl_pt2_walker){pin, NULL, t, t->err});
    const char *self = tl_json_text_at(first, "arg.as_tensor.name");
    t->root = self ? tl_map_find(&t->roots, self) : NULL;
    for (size_t i = 0; t->root && i < TL_COUNT(views); i++)
        if (strlen(views[i]) == length && strncmp(views[i], name, length) == 0)
            return tl_pt2_walk(tl_json_at(node, "outputs", json_type_array),
                               &(tl_pt2_walker){note_view, NULL, t, t->err});
    return true;
}

static bool trace(tracing *t, json_object *graph) {
    json_object *nodes = tl_json_at(graph, "nodes", json_type_array);
    bool ok = tl_pt2_walk(tl_json_at(graph, "inputs", json_type_array),
                          &(tl_pt2_walker){note_view, NULL, t, t->err});
    for (size_t i = 0; ok && i < tl_json_items(nodes); i++) {
        json_object *node;
        ok = tl_json_expand(json_object_array_get_idx(nodes, i), &node, t->err) &&
             trace_node(t, node);
        json_object_put(node);
    }
    return ok;
}

static bool pin_storage(const tl_pt2_model *model, const char *tensor, tl_map *storages,
                        tl_error *err) {
    const tl_entry *entry = tensor ? tl_map_find(&model->set.entries, tensor) : NULL;
    return !entry || tl_map_put(storages, entry->storage->name, entry, err);
}

static bool find_pinned_storages(const tl_pt2_model *model, tl_map *storages, tl_error *err) {
    static const char *const updates[] = {"parameter_mutation.parameter_name",
                                          "buffer_mutation.buffer_name",
                                          "gradient_to_parameter.parameter_name"};
    json_object *inputs =
        tl_json_at(model->program, "graph_module.signature.input_specs", json_type_array);
    json_object *outputs =
        tl_json_at(model->program, "graph_module.signature.output_specs", json_type_array);
    tracing t = {.err = err};
    bool ok = trace(&t, tl_json_at(model->program, "graph_module.graph", json_type_object));
    for (size_t i = 0; ok && i < tl_json_items(inputs); i++) {
        json_object *spec = json_object_array_get_idx(inputs, i);
        const char *value = tl_pt2_spec_value(spec);
        if (value && tl_map_find(&t.pinned, value))
            ok = pin_storage(model, tl_pt2_spec_tensor(spec), storages, err);
    }
    for (size_t i = 0; i < tl_json_items(outputs); i++)
        for (size_t k = 0; ok && k < TL_COUNT(updates); k++)
            ok = pin_storage(model,
                             tl_json_text_at(json_object_array_get_idx(outputs, i), updates[k]),
                             storages, err);
    clear_tracing(&t);
    return ok;
}

bool tl_pt2_find_fixed(tl_pt2_model *model, tl_map *reasons, tl_error *err) {
    json_object *specs =
        tl_json_at(model->program, "graph_module.signature.input_specs", json_type_array);
    tl_map storages = {0};
    bool ok = find_pinned_storages(model, &storages, err);
    for (size_t i = 0; ok && i < model->set.entries.count; i++)
        ok = tl_map_put(reasons, tl_map_key(&model->set.entries, i), "not a parameter", err);
    for (size_t i = 0; ok && i < tl_json_items(specs); i++) {
        json_object *spec = json_object_array_get_idx(specs, i);
        const char *name = tl_json_text_at(spec, "parameter.parameter_name");
        const tl_entry *entry =
            name && tl_pt2_spec_value(spec) ? tl_map_find(&model->set.entries, name) : NULL;
        if (entry)
            ok = tl_map_put(reasons, name,
                            tl_map_find(&storages, entry->storage->name)
                                ? "the graph updates or restrides it"
                                : NULL,
                            err);
    }
    tl_map_clear(&storages, NULL);
    return ok;
}
