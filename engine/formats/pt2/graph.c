/* A graph's inputs, and the references to its values. */
#include "engine/formats/pt2/archive.h"

#include <stdlib.h>
#include <string.h>

const struct tl_pt2_role_info tl_pt2_roles[TL_PT2_ROLES] = {
    {"parameter", "parameter_name", TL_PT2_WEIGHTS},
    {"buffer", "buffer_name", TL_PT2_WEIGHTS},
    {"buffer", "buffer_name", TL_PT2_CONSTANTS},
    {"tensor_constant", "tensor_constant_name", TL_PT2_CONSTANTS}};

static bool read_binding(json_object *spec, tl_pt2_binding *binding, tl_error *err) {
    for (int role = 0; role < TL_PT2_ROLES; role++) {
        json_object *body = tl_json_at(spec, tl_pt2_roles[role].key, json_type_object);
        const char *tensor = tl_json_text_at(body, tl_pt2_roles[role].name_key);
        const char *value = tl_json_text_at(body, "arg.name");
        const bool is_persistent =
            json_object_get_boolean(tl_json_at(body, "persistent", json_type_boolean));
        if (!tensor || !value || (role == TL_PT2_BUFFER && !is_persistent)) continue;
        *binding = (tl_pt2_binding){strdup(tensor), strdup(value), (tl_pt2_role)role};
        return (binding->tensor && binding->value) || tl_fail_memory(err);
    }
    return true;
}

bool tl_pt2_read_bindings(tl_pt2_model *model, tl_error *err) {
    json_object *specs =
        tl_json_at(model->program, "graph_module.signature.input_specs", json_type_array);
    model->bindings = calloc(tl_json_length(specs) + 1, sizeof *model->bindings);
    if (!model->bindings) return tl_fail_memory(err);
    model->binding_count = tl_json_length(specs);
    bool ok = true;
    for (size_t i = 0; ok && i < model->binding_count; i++) {
        json_object *spec;
        ok = tl_json_expand(json_object_array_get_idx(specs, i), &spec, err) &&
             read_binding(spec, &model->bindings[i], err);
        json_object_put(spec);
    }
    return ok;
}

static bool walk_tree(json_object *json, const tl_pt2_walker *walker) {
    for (size_t i = 0; i < tl_json_length(json); i++)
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
    if (!slot) return false;
    if (!*slot) *slot = calloc(1, sizeof(size_t));
    if (!*slot) return tl_fail_memory(c->err);
    ++*(size_t *)*slot;
    return true;
}

bool tl_pt2_count_uses(json_object *json, tl_map *uses, tl_error *err) {
    return tl_pt2_walk(json, &(tl_pt2_walker){count_use, NULL, &(counting){uses, err}, err});
}

size_t tl_pt2_uses(const tl_map *uses, const char *value) {
    const size_t *count = tl_map_find(uses, value);
    return count ? *count : 0;
}
