#include "engine/formats/pt2/editor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* torch.export.unflatten needs every node to have a module. */
#define IN_ROOT_MODULE "\"metadata\":{\"nn_module_stack\":\"L__self__,,torch.nn.Module\"}"

/* The graph's name for the blocks of a parameter that are stored as a buffer starts so. */
#define PARAMETER_BLOCKS "b_mx_parameter"

static json_object *part_of(const tl_pt2_editor *e, const char *path) {
    return tl_json_at(e->model->program, path, json_type_object);
}

static json_object *tensor_values(const tl_pt2_editor *e) {
    return part_of(e, "graph_module.graph.tensor_values");
}

static json_object *verbatim(tl_pt2_editor *e, tl_string_buffer *text) {
    return tl_json_verbatim(&e->target->spill, text, e->err);
}

/* These two take the value, which is NULL if making it failed. */
static bool append(tl_pt2_editor *e, json_object *list, json_object *value) {
    if (!value || json_object_array_add(list, value) == 0) return value != NULL;
    json_object_put(value);
    return tl_fail_memory(e->err);
}

static bool set(tl_pt2_editor *e, json_object *object, const char *key, json_object *value) {
    if (!value || json_object_object_add(object, key, value) == 0) return value != NULL;
    json_object_put(value);
    return tl_fail_memory(e->err);
}

static const char *fresh_name(tl_pt2_editor *e, const char *stem) {
    char name[64];
    for (size_t number = e->fresh_names.count;; number++) {
        snprintf(name, sizeof name, "%s_%zu", stem, number);
        if (!json_object_object_get_ex(tensor_values(e), name, NULL) &&
            !tl_map_find(&e->model->set.entries, name) && !tl_map_find(&e->fresh_names, name))
            break;
    }
    return tl_map_put(&e->fresh_names, name, e, e->err)
               ? tl_map_key(&e->fresh_names, e->fresh_names.count - 1)
               : NULL;
}

static void print_sizes(tl_string_buffer *text, const char *key, const int64_t *sizes, int count) {
    tl_string_add(text, "\"%s\":[", key);
    for (int i = 0; i < count; i++)
        tl_string_add(text, "%s{\"as_int\":%" PRId64 "}", i ? "," : "", sizes[i]);
    tl_string_add(text, "],");
}

static void print_meta(const tl_pt2_editor *e, tl_string_buffer *text, const tl_tensor *layout) {
    tl_string_add(text, "{\"dtype\":%d,", tl_pt2_dtype_number(layout->dtype));
    print_sizes(text, "sizes", layout->shape, layout->rank);
    print_sizes(text, "strides", layout->strides, layout->rank);
    tl_string_add(
        text,
        "\"storage_offset\":{\"as_int\":0},\"requires_grad\":false,\"layout\":%d,\"device\":%s}",
        TL_PT2_STRIDED,
        e->device ? json_object_to_json_string_ext(e->device, JSON_C_TO_STRING_PLAIN)
                  : "{\"type\":\"cpu\",\"index\":null}");
}

static bool declare(tl_pt2_editor *e, const char *value, const tl_tensor *layout) {
    tl_string_buffer text = {0};
    print_meta(e, &text, layout);
    return set(e, tensor_values(e), value, verbatim(e, &text));
}

static void print_between(tl_string_buffer *text, const char *before, const char *string,
                          const char *after) {
    tl_string_add(text, "%s", before);
    tl_string_add_quoted(text, string);
    tl_string_add(text, "%s", after);
}

static tl_part *add_payload(tl_pt2_editor *e, int kind, int64_t bytes) {
    tl_pt2_target *target = e->target;
    char name[64];
    do {
        snprintf(name, sizeof name, "%s%s%zu", tl_pt2_kinds[kind].folder,
                 tl_pt2_kinds[kind].payload_prefix, target->payloads++);
    } while (target->source && tl_pt2_member(target->source, "", name, ""));
    char *path = tl_name_join(target->top, name, e->err);
    tl_part *part = path ? tl_output_add(target->output, path, bytes, e->err) : NULL;
    free(path);
    return part;
}

static void print_spec(tl_string_buffer *text, tl_pt2_role role, const char *name,
                       const char *value) {
    tl_string_add(text, "{\"%s\":{", tl_pt2_roles[role].key);
    if (role == TL_PT2_BUFFER || role == TL_PT2_TRANSIENT_BUFFER)
        tl_string_add(text, "\"persistent\":%s,", role == TL_PT2_BUFFER ? "true" : "false");
    print_between(text, "\"arg\":{\"name\":", value, "},");
    tl_string_add(text, "\"%s\"", tl_pt2_roles[role].name_key);
    print_between(text, ":", name, "}}");
}

static tl_pt2_group group_of(tl_pt2_role role) {
    if (role == TL_PT2_PARAMETER) return TL_PT2_GROUP_PARAMETERS;
    return role == TL_PT2_CONSTANT ? TL_PT2_GROUP_REST : TL_PT2_GROUP_BUFFERS;
}

static bool bind(tl_pt2_editor *e, tl_pt2_role role, tl_pt2_group group, const char *name,
                 const char *value, const tl_tensor *layout, const tl_part *part) {
    const int kind = tl_pt2_roles[role].kind;
    json_object *config = tl_json_at(e->model->configs[kind], "config", json_type_object);
    if (json_object_object_get_ex(config, name, NULL))
        return tl_fail(e->err, TL_E_INPUT, "rename one of them",
                       "there would be two tensors named '%.200s'", name);
    tl_string_buffer text = {0};
    tl_string_add(&text,
                  "{\"path_name\":\"%s\",\"is_param\":%s,\"use_pickle\":false,\"tensor_meta\":",
                  strrchr(part->member, '/') + 1, role == TL_PT2_PARAMETER ? "true" : "false");
    print_meta(e, &text, layout);
    tl_string_add(&text, "}");
    if (!set(e, config, name, verbatim(e, &text))) return false;
    print_between(&text, "{\"as_tensor\":{\"name\":", value, "}}");
    if (!append(e, e->inputs[group], verbatim(e, &text))) return false;
    e->has_stored_input = true;
    print_spec(&text, role, name, value);
    return append(e, e->specs[group], verbatim(e, &text)) && declare(e, value, layout);
}

/* A table is a buffer, so that it moves with the module. */
static const char *draw_table(tl_pt2_pen *pen, int which, size_t argument) {
    (void)argument;
    tl_pt2_editor *e = (tl_pt2_editor *)pen;
    if (e->tables[which]) return e->tables[which];
    tl_pt2_table table;
    tl_pt2_table_make(which, &table);
    char stem[32];
    snprintf(stem, sizeof stem, TL_PT2_TABLE_PREFIX "%s", table.name);
    const char *name = fresh_name(e, stem);
    tl_part *part = name ? add_payload(e, TL_PT2_CONSTANTS, tl_tensor_span(&table.layout)) : NULL;
    const bool ok =
        part && tl_output_append(e->target->output, part, table.values, part->size, e->err) &&
        bind(e, TL_PT2_TRANSIENT_BUFFER, TL_PT2_GROUP_TABLES, name, name, &table.layout, part);
    e->tables[which] = ok ? name : NULL;
    return e->tables[which];
}

static const char *draw_node(tl_pt2_pen *pen, const char *operator_name,
                             const tl_string_buffer *inputs, const tl_tensor *result,
                             bool is_last) {
    tl_pt2_editor *e = (tl_pt2_editor *)pen;
    if (!result->size) {
        tl_error_set(e->err, TL_E_INPUT, "leave it alone with --keep",
                     "it has too many dimensions or elements to decode in a graph");
        return NULL;
    }
    const char *name = is_last ? e->result : fresh_name(e, "mx");
    if (!name || !tl_string_check(inputs, e->err)) return NULL;
    tl_string_buffer text = {0};
    tl_string_add(&text, "{\"target\":\"" TL_PT2_ATEN "%s\"," IN_ROOT_MODULE ",\"inputs\":%s,",
                  operator_name, inputs->at);
    print_between(&text, "\"outputs\":[{\"as_tensor\":{\"name\":", name, "}}]}");
    return append(e, e->nodes, verbatim(e, &text)) && declare(e, name, result) ? name : NULL;
}

/* Older releases of PyTorch lack f8_e8m0, and 2.9 cannot load a parameter of integers. */
static bool is_for_older_pytorch(const tl_pt2_editor *e) {
    return tl_json_int(tl_json_object(e->model->program, "schema_version"), "minor") <
           TL_PT2_MINOR_WITH_E8M0;
}

static tl_pt2_role role_that_loads(const tl_pt2_editor *e, tl_pt2_role role, tl_dtype dtype) {
    const bool is_integer = dtype >= TL_I8 && dtype <= TL_BOOL;
    return role == TL_PT2_PARAMETER && is_integer && is_for_older_pytorch(e) ? TL_PT2_BUFFER : role;
}

tl_pt2_role tl_pt2_weight_role(const tl_pt2_binding *binding) {
    const bool was_parameter =
        binding->role == TL_PT2_BUFFER &&
        strncmp(binding->value, PARAMETER_BLOCKS, strlen(PARAMETER_BLOCKS)) == 0;
    return was_parameter ? TL_PT2_PARAMETER : binding->role;
}

static bool add_stored(tl_pt2_editor *e, tl_pt2_role wanted, tl_entry *entry, tl_dtype dtype,
                       const char *stem, const char *ending, const char *value) {
    const tl_pt2_role role = role_that_loads(e, wanted, dtype);
    tl_tensor layout;
    if (!tl_tensor_init(&layout, dtype, entry->rank, entry->geometry, e->err)) return false;
    if (!entry->part) entry->part = add_payload(e, tl_pt2_roles[role].kind, tl_entry_bytes(entry));
    char *name = entry->part ? tl_name_join(stem, ending, e->err) : NULL;
    const bool ok = name && bind(e, role, group_of(role), name, value, &layout, entry->part);
    free(name);
    return ok;
}

static bool add_mx(tl_pt2_editor *e, const tl_item *item, tl_pt2_role role, const char *name,
                   const tl_tensor *wanted) {
    const tl_dtype scale_dtype = is_for_older_pytorch(e) ? TL_U8 : TL_F8_E8M0;
    const char *blocks =
        fresh_name(e, role_that_loads(e, role, TL_U8) == role ? "p_mx_blocks" : PARAMETER_BLOCKS);
    const char *scales = fresh_name(e, "p_mx_scales");
    return blocks && scales && add_stored(e, role, item->data, TL_U8, name, ".blocks", blocks) &&
           add_stored(e, role, item->scales, scale_dtype, name, ".scales", scales) &&
           tl_pt2_draw_decoding(&e->pen, item, blocks, scales, scale_dtype, wanted);
}

bool tl_pt2_add_weight(tl_pt2_editor *e, const tl_item *item, tl_pt2_role role, const char *name,
                       const char *value, const tl_tensor *wanted) {
    const tl_dtype dtype = tl_pt2_dtype_number(item->data->dtype) ? item->data->dtype : TL_U8;
    e->result = value;
    const bool ok = item->scales ? add_mx(e, item, role, name, wanted)
                                 : add_stored(e, role, item->data, dtype, name, "", value);
    return ok || tl_fail_within(e->err, "tensor '%.200s'", item->name);
}

bool tl_pt2_keep_input(tl_pt2_editor *e, json_object *input, json_object *spec,
                       const tl_pt2_binding *binding) {
    if (!input || !spec) return tl_fail_damaged(e->err, "an input of its graph is null");
    tl_pt2_group group = e->has_stored_input ? TL_PT2_GROUP_REST : TL_PT2_GROUP_LEADING;
    if (binding->tensor) group = group_of(binding->role);
    e->has_stored_input |= binding->tensor != NULL;
    return append(e, e->inputs[group], json_object_get(input)) &&
           append(e, e->specs[group], json_object_get(spec));
}

bool tl_pt2_keep_node(tl_pt2_editor *e, json_object *node) {
    return node ? append(e, e->nodes, json_object_get(node))
                : tl_fail_damaged(e->err, "a node of its graph is null");
}

bool tl_pt2_editor_begin(tl_pt2_editor *e, tl_pt2_target *target, tl_pt2_model *model,
                         tl_error *err) {
    *e = (tl_pt2_editor){
        {draw_node, draw_table}, target, model, .nodes = json_object_new_array(), .err = err};
    if (!e->nodes) return tl_fail_memory(err);
    for (int group = 0; group < TL_PT2_GROUPS; group++) {
        e->inputs[group] = json_object_new_array();
        e->specs[group] = json_object_new_array();
        if (!e->inputs[group] || !e->specs[group]) return tl_fail_memory(err);
    }
    return tensor_values(e) || tl_fail_damaged(err, "its graph has no tensor_values");
}

void tl_pt2_editor_clear(tl_pt2_editor *e) {
    for (int group = 0; group < TL_PT2_GROUPS; group++) {
        json_object_put(e->inputs[group]);
        json_object_put(e->specs[group]);
    }
    json_object_put(e->nodes);
    tl_map_clear(&e->fresh_names, NULL);
}

static bool set_joined(tl_pt2_editor *e, const char *path, const char *key,
                       json_object *const lists[TL_PT2_GROUPS]) {
    json_object *all = json_object_new_array();
    bool ok = (all || tl_fail_memory(e->err)) && set(e, part_of(e, path), key, all);
    for (int group = 0; group < TL_PT2_GROUPS; group++)
        for (size_t i = 0; ok && i < tl_json_length(lists[group]); i++)
            ok = append(e, all, json_object_get(tl_json_item(lists[group], i)));
    return ok;
}

static bool set_custom(tl_pt2_editor *e, const tl_map *metadata) {
    json_object *custom = tl_pt2_custom(e->model->program);
    if (!custom)
        return tl_fail(e->err, TL_E_INPUT,
                       "take NaN and Inf out of meta['custom'], and export it again",
                       "its custom metadata is not valid JSON, and would be lost");
    json_object_object_del(custom, "trueline");
    bool ok = true;
    if (metadata->count || e->model->names.count || e->model->dtypes.count) {
        tl_string_buffer text = {0};
        tl_string_add(&text, "{\"metadata\":");
        tl_string_add_map(&text, metadata);
        tl_string_add(&text, ",\"names\":");
        tl_string_add_map(&text, &e->model->names);
        tl_string_add(&text, ",\"dtypes\":");
        tl_string_add_map(&text, &e->model->dtypes);
        tl_string_add(&text, "}");
        ok = set(e, custom, "trueline", verbatim(e, &text));
    }
    tl_json_printer printer = {0};
    ok = ok && tl_json_print(&printer, custom, e->err);
    ok = ok && (((part_of(e, "graph_module.metadata") ||
                  set(e, part_of(e, "graph_module"), "metadata", json_object_new_object())) &&
                 set(e, part_of(e, "graph_module.metadata"), "custom",
                     json_object_new_string(printer.text.at))) ||
                tl_fail_memory(e->err));
    tl_string_clear(&printer.text);
    json_object_put(custom);
    return ok;
}

bool tl_pt2_put_member(tl_pt2_target *target, const char *folder, const char *name,
                       const char *ending, const char *text, tl_error *err) {
    char *path;
    if (asprintf(&path, "%s%s%s%s", target->top, folder, name, ending) < 0)
        return tl_fail_memory(err);
    const bool ok = tl_output_add_bytes(target->output, path, text, strlen(text), err);
    free(path);
    return ok;
}

static bool extend_member(void *context, const tl_string_buffer *text, tl_error *err) {
    tl_output *output = context;
    return tl_pt2_check_text_size(output->last->size + (int64_t)text->length, err) &&
           tl_output_extend(output, text->at, text->length, err);
}

static bool put_json(tl_pt2_editor *e, const char *folder, const char *ending, json_object *tree) {
    tl_json_printer printer = {.drain = extend_member, .context = e->target->output};
    const bool ok = tl_pt2_put_member(e->target, folder, e->model->name, ending, "", e->err) &&
                    tl_json_print(&printer, tree, e->err);
    tl_string_clear(&printer.text);
    return ok;
}

bool tl_pt2_editor_write(tl_pt2_editor *e, const tl_map *metadata) {
    const tl_pt2_model *model = e->model;
    bool ok = set_joined(e, "graph_module.graph", "inputs", e->inputs) &&
              set_joined(e, "graph_module.signature", "input_specs", e->specs) &&
              set(e, part_of(e, "graph_module.graph"), "nodes", json_object_get(e->nodes)) &&
              set_custom(e, metadata) && put_json(e, "models/", ".json", model->program);
    for (int kind = 0; ok && kind < TL_PT2_KINDS; kind++)
        ok = put_json(e, tl_pt2_kinds[kind].folder, tl_pt2_kinds[kind].config_ending,
                      model->configs[kind]);
    return ok;
}
