#include "results/records/profile.h"

enum { DEPTH, NAME, BASE, HEAD, DIRECTION };

void tl_stacks_add(json_object *stacks, const tl_stack_node *node) {
    json_object *row = json_object_new_array();
    json_object_array_add(row, json_object_new_int(node->depth));
    json_object_array_add(row, json_object_new_string(node->name));
    json_object_array_add(row, json_object_new_double(node->base_seconds));
    json_object_array_add(row, json_object_new_double(node->head_seconds));
    json_object_array_add(row, json_object_new_int(node->direction));
    json_object_array_add(stacks, row);
}

tl_stack_node tl_stacks_at(const json_object *stacks, size_t index) {
    const json_object *row = tl_json_item(stacks, index);
    const char *name = json_object_get_string(tl_json_item(row, NAME));
    return (tl_stack_node){.depth = json_object_get_int(tl_json_item(row, DEPTH)),
                           .name = name ? name : "",
                           .base_seconds = tl_json_number(tl_json_item(row, BASE)),
                           .head_seconds = tl_json_number(tl_json_item(row, HEAD)),
                           .direction = json_object_get_int(tl_json_item(row, DIRECTION))};
}

bool tl_comparison_has_stacks(const tl_comparison *comparison) {
    for (size_t i = 0; i < comparison->change_count; i++)
        if (tl_json_length(comparison->changes[i].stacks)) return true;
    return false;
}
