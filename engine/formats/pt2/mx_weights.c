/* Recognising the decoding of MX weights, by drawing it again over the graph's own nodes. */
#include "engine/formats/pt2/mx_weights.h"
#include "engine/formats/pt2/archive.h"
#include "engine/formats/pt2/decoding.h"

#include <stdlib.h>
#include <string.h>

typedef struct matching {
    tl_pt2_pen pen;
    tl_pt2_model *model;
    json_object *nodes, *node; /* The second is number `next`, or NULL. */
    size_t next;
    tl_map items, uses;
    tl_map tensor_of_value, value_of_tensor, item_of_blocks;
    bool failed;
    tl_error *err;
} matching;

static json_object *element(json_object *node, const char *key, size_t index) {
    return tl_json_item(tl_json_member(node, key), index);
}

static void go_to(matching *m, size_t index) {
    json_object_put(m->node);
    m->node = NULL;
    m->next = index;
    if (index < tl_json_length(m->nodes))
        m->failed |= !tl_json_expand(json_object_array_get_idx(m->nodes, index), &m->node, m->err);
}

static const char *tensor_argument(const matching *m, size_t index) {
    return tl_json_text_at(element(m->node, "inputs", index), "arg.as_tensor.name");
}

static bool same_inputs(json_object *node, const tl_string_buffer *text) {
    json_object *expected = text->out_of_memory ? NULL : json_tokener_parse(text->at);
    bool same = expected && tl_json_length(expected) ==
                                tl_json_length(tl_json_at(node, "inputs", json_type_array));
    for (size_t i = 0; same && i < tl_json_length(expected); i++) {
        json_object *a = json_object_array_get_idx(expected, i), *b = element(node, "inputs", i);
        same = json_object_equal(tl_json_at(a, "name", json_type_string),
                                 tl_json_at(b, "name", json_type_string)) &&
               json_object_equal(tl_json_at(a, "arg", json_type_object),
                                 tl_json_at(b, "arg", json_type_object));
    }
    json_object_put(expected);
    return same;
}

/* An inner value is referred to twice: where it is made, and by the one node that takes it. */
static const char *match_node(tl_pt2_pen *pen, const char *operator_name,
                              const tl_string_buffer *inputs, const tl_tensor *result,
                              bool is_last) {
    (void)result;
    matching *m = (matching *)pen;
    json_object *node = m->node;
    const char *target = tl_json_text_at(node, "target");
    const char *made = tl_json_text_at(element(node, "outputs", 0), "as_tensor.name");
    if (!target || !made || strncmp(target, TL_PT2_ATEN, strlen(TL_PT2_ATEN)) != 0 ||
        strcmp(target + strlen(TL_PT2_ATEN), operator_name) != 0 || !same_inputs(node, inputs) ||
        (!is_last && tl_pt2_uses(&m->uses, made) != 2))
        return NULL;
    tl_map *kept = &m->model->values;
    m->failed |= !tl_map_find(kept, made) && !tl_map_set_text(kept, made, made, m->err);
    made = tl_map_find(kept, made);
    go_to(m, m->next + 1);
    return made;
}

static const char *match_table(tl_pt2_pen *pen, int which, size_t argument) {
    matching *m = (matching *)pen;
    const char *value = tensor_argument(m, argument);
    const char *name = value ? tl_map_find(&m->tensor_of_value, value) : NULL;
    const tl_entry *entry = name ? tl_map_find(&m->model->set.entries, name) : NULL;
    if (!entry) return NULL;
    tl_pt2_table expected, found;
    tl_pt2_table_make(which, &expected);
    found.layout = tl_entry_layout(entry);
    if (entry->dtype != expected.layout.dtype ||
        !tl_tensor_same_shape(&found.layout, &expected.layout))
        return NULL;
    m->failed |= !tl_entry_read(entry, 0, tl_entry_elements(entry), found.values, m->err) ||
                 !tl_entry_finish(entry, m->err);
    return !m->failed &&
                   memcmp(found.integers, expected.integers, (size_t)tl_entry_bytes(entry)) == 0
               ? value
               : NULL;
}

static bool index_model(matching *m) {
    json_object *graph = tl_json_at(m->model->program, "graph_module.graph", json_type_object);
    m->nodes = tl_json_at(graph, "nodes", json_type_array);
    bool ok = tl_items_find(&m->model->set, false, &m->items, m->err);
    for (size_t i = 0; ok && i < m->items.count; i++) {
        const tl_item *item = tl_map_at(&m->items, i);
        if (item->scales && item->data->dtype == TL_U8)
            ok = tl_map_put(&m->item_of_blocks, item->data->name, item, m->err);
    }
    if (!ok || !m->item_of_blocks.count) return ok;
    for (size_t i = 0; ok && i < m->model->binding_count; i++) {
        const char *tensor = m->model->bindings[i].tensor, *value = m->model->bindings[i].value;
        if (tensor)
            ok = tl_map_put(&m->tensor_of_value, value, tensor, m->err) &&
                 tl_map_put(&m->value_of_tensor, tensor, value, m->err);
    }
    return ok && tl_pt2_count_uses(m->nodes, &m->uses, m->err) &&
           tl_pt2_count_uses(tl_json_at(graph, "outputs", json_type_array), &m->uses, m->err);
}

static bool match_run(matching *m, tl_pt2_mx_weight *weight) {
    const char *blocks = tensor_argument(m, 0);
    const char *name = blocks ? tl_map_find(&m->tensor_of_value, blocks) : NULL;
    const tl_item *item = name ? tl_map_find(&m->item_of_blocks, name) : NULL;
    const char *scales = item ? tl_map_find(&m->value_of_tensor, item->scales->name) : NULL;
    if (!scales || tl_pt2_uses(&m->uses, blocks) != 1 || tl_pt2_uses(&m->uses, scales) != 1)
        return false;
    *weight = (tl_pt2_mx_weight){tl_item_type(item), item->data->name, item->scales->name,
                                 .decoded = tl_item_layout(item), .first_node = m->next};
    weight->value =
        tl_pt2_draw_decoding(&m->pen, item, blocks, scales, item->scales->dtype, &weight->decoded);
    weight->node_count = m->next - weight->first_node;
    return weight->value != NULL;
}

bool tl_pt2_mx_weights(tl_pt2_model *model, tl_pt2_mx_weight **weights, size_t *count,
                       tl_error *err) {
    matching m = {{match_node, match_table}, model, .err = err};
    *count = 0;
    *weights = NULL;
    m.failed = !index_model(&m);
    if (!m.failed) {
        *weights = calloc(m.item_of_blocks.count + 1, sizeof **weights);
        m.failed = !(*weights || tl_fail_memory(err));
    }
    go_to(&m, 0);
    while (*weights && !m.failed && *count < m.item_of_blocks.count &&
           m.next < tl_json_length(m.nodes)) {
        const size_t first = m.next;
        if (match_run(&m, *weights + *count))
            ++*count;
        else
            go_to(&m, first + 1);
    }
    json_object_put(m.node);
    tl_map_clear(&m.items, free);
    tl_map_clear(&m.uses, free);
    tl_map_clear(&m.tensor_of_value, NULL);
    tl_map_clear(&m.value_of_tensor, NULL);
    tl_map_clear(&m.item_of_blocks, NULL);
    if (!m.failed) return true;
    free(*weights);
    *weights = NULL;
    *count = 0;
    return false;
}
