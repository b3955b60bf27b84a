/* Plain tensors as a .pt2: a program with no inputs that returns them in a dict, with MX decoded.
 */
#include "engine/formats/pt2/editor.h"

#include <stdlib.h>
#include <string.h>

#define STAND_IN "renamed_"
#define NO_INPUTS                                                                                  \
    "[1,{\"type\":\"builtins.tuple\",\"context\":\"null\",\"children_spec\":["                     \
    "{\"type\":\"builtins.tuple\",\"context\":\"null\",\"children_spec\":[]},"                     \
    "{\"type\":\"builtins.dict\",\"context\":\"[]\",\"children_spec\":[]}]}]"

enum { LONGEST_NAME = 200 };

/* It claims the schema of PyTorch 2.9, so that every release from that one on can load it. */
static const char skeleton[] =
    "{\"schema_version\":{\"major\":8,\"minor\":14},\"opset_version\":{\"aten\":10},"
    "\"range_constraints\":{},\"verifiers\":[\"TRAINING\"],\"graph_module\":{\"signature\":{},"
    "\"graph\":"
    "{\"tensor_values\":{},\"sym_int_values\":{},\"sym_bool_values\":{}}}}";

static const char *const fixed_members[][2] = {{"archive_format", "pt2"},
                                               {"archive_version", "0"},
                                               {".data/version", "6\n"},
                                               {"byteorder", "little"},
                                               {"data/sample_inputs/model.pt", ""}};

/* PyTorch makes an attribute of a module, and Python code, from each dotted part of a name. */
static const char reserved_words[] =
    " False None T_destination True and apply as assert async await bfloat16 break buffers "
    "call_super_init children class"
    " code compile continue cpu cuda def del double dump_patches elif else eval except extra_repr "
    "finally float for"
    " forward from global graph half if import in ipu is lambda load_state_dict meta modules mtia "
    "nonlocal not or"
    " parameters pass print_readable raise range_constraints recompile requires_grad_ return "
    "shape_env share_memory"
    " state_dict to train training try type validate_inputs while with xpu yield zero_grad ";
static const char *const reserved_starts[] = {
    "_",    "add_",     "delete_",   "get_",   "named_",           "register_",
    "set_", "to_empty", "to_folder", STAND_IN, TL_PT2_TABLE_PREFIX};

static bool is_attribute(const char *word, size_t length) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char spaced[LONGEST_NAME + 3];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    for (size_t i = 0; i < TL_COUNT(reserved_starts); i++)
        if (strncmp(word, reserved_starts[i], strlen(reserved_starts[i])) == 0) return false;
    return length > 0 && strspn(word, letters) == length && !strstr(reserved_words, spaced);
}

static bool is_attribute_path(const char *name) {
    if (strlen(name) > LONGEST_NAME) return false;
    for (size_t length;; name += length + 1) {
        length = strcspn(name, ".");
        if (!is_attribute(name, length)) return false;
        if (!name[length]) return true;
    }
}

/* The names that will be submodules, and so cannot be tensors too. */
static bool find_modules(const tl_map *items, tl_map *modules, tl_error *err) {
    for (size_t i = 0; i < items->count; i++) {
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%s", tl_map_key(items, i));
        for (char *dot = strrchr(name, '.'); dot; dot = strrchr(name, '.')) {
            *dot = '\0';
            if (!tl_map_put(modules, name, items, err)) return false;
        }
    }
    return true;
}

static bool add_item(tl_pt2_editor *editor, const tl_item *item, size_t index, bool can_keep_name,
                     tl_map *metadata) {
    char stand_in[32], value[32];
    snprintf(stand_in, sizeof stand_in, STAND_IN "%zu", index);
    snprintf(value, sizeof value, "p_tensor_%zu", index);
    const char *name = can_keep_name ? item->name : stand_in;
    const tl_tensor layout = tl_item_layout(item);
    tl_pt2_model *model = editor->model;
    return (can_keep_name || tl_map_set_text(&model->names, name, item->name, editor->err)) &&
           (tl_pt2_dtype_number(layout.dtype) ||
            tl_map_set_text(&model->dtypes, name, tl_item_type(item), editor->err)) &&
           (!item->scales || tl_item_describe(item, name, metadata, editor->err)) &&
           tl_pt2_add_weight(editor, item, TL_PT2_PARAMETER, name, value, &layout);
}

static bool add_items(tl_pt2_editor *editor, const tl_map *items, tl_map *metadata) {
    tl_map modules = {0};
    bool ok = find_modules(items, &modules, editor->err);
    for (size_t i = 0; ok && i < items->count; i++) {
        const tl_item *item = tl_map_at(items, i);
        ok =
            add_item(editor, item, i,
                     is_attribute_path(item->name) && !tl_map_find(&modules, item->name), metadata);
    }
    tl_map_clear(&modules, NULL);
    return ok;
}

static bool set_text(tl_pt2_editor *editor, const char *path, const char *key,
                     tl_string_buffer *text) {
    json_object *program = editor->model->program;
    json_object *value = tl_json_verbatim(&editor->target->spill, text, editor->err);
    if (!value ||
        json_object_object_add(tl_json_at(program, path, json_type_object), key, value) == 0)
        return value != NULL;
    json_object_put(value);
    return tl_fail_memory(editor->err);
}

static void print_outputs(tl_string_buffer *text, size_t count, const char *before,
                          const char *after) {
    tl_string_add(text, "[");
    for (size_t i = 0; i < count; i++)
        tl_string_add(text, "%s%s{\"as_tensor\":{\"name\":\"p_tensor_%zu\"}}%s", i ? "," : "",
                      before, i, after);
    tl_string_add(text, "]");
}

/* JSON within a string within a string. */
static bool print_call_graph(tl_string_buffer *text, const tl_map *items, tl_error *err) {
    tl_string_buffer keys = {0}, tree = {0};
    for (size_t i = 0; i < items->count; i++) {
        tl_string_add(&keys, i ? "," : "[");
        tl_string_add_quoted(&keys, tl_map_key(items, i));
    }
    tl_string_add(&keys, "]");
    bool ok = tl_string_check(&keys, err);
    tl_string_add(&tree, "[1,{\"type\":\"builtins.dict\",\"context\":");
    tl_string_add_quoted(&tree, ok ? keys.at : "");
    for (size_t i = 0; i < items->count; i++)
        tl_string_add(&tree, "%s{\"type\":null,\"context\":null,\"children_spec\":[]}",
                      i ? "," : ",\"children_spec\":[");
    tl_string_add(&tree, "]}]");
    ok = ok && tl_string_check(&tree, err);
    tl_string_add(text, "[{\"fqn\":\"\",\"signature\":{\"inputs\":[],\"outputs\":[],\"in_spec\":");
    tl_string_add_quoted(text, NO_INPUTS);
    tl_string_add(text, ",\"out_spec\":");
    tl_string_add_quoted(text, ok ? tree.at : "");
    tl_string_add(text, "}}]");
    tl_string_clear(&keys);
    tl_string_clear(&tree);
    if (!ok) tl_string_clear(text);
    return ok;
}

static bool add_outputs(tl_pt2_editor *editor, const tl_map *items) {
    tl_string_buffer text = {0};
    print_outputs(&text, items->count, "", "");
    if (!set_text(editor, "graph_module.graph", "outputs", &text)) return false;
    print_outputs(&text, items->count, "{\"user_output\":{\"arg\":", "}}");
    return set_text(editor, "graph_module.signature", "output_specs", &text) &&
           print_call_graph(&text, items, editor->err) &&
           set_text(editor, "graph_module", "module_call_graph", &text);
}

static bool write_model(tl_pt2_target *target, tl_pt2_model *model, const tl_tensor_set *set,
                        tl_error *err) {
    tl_pt2_editor editor;
    tl_map items = {0}, *metadata = &model->set.metadata;
    bool ok =
        tl_pt2_editor_begin(&editor, target, model, err) && tl_items_find(set, false, &items, err);
    for (size_t i = 0; ok && i < set->metadata.count; i++) {
        const char *key = tl_map_key(&set->metadata, i);
        ok = tl_item_of_key(&items, key) ||
             tl_map_set_text(metadata, key, tl_map_at(&set->metadata, i), err);
    }
    ok = ok && add_items(&editor, &items, metadata) && add_outputs(&editor, &items) &&
         tl_pt2_editor_write(&editor, metadata);
    tl_pt2_editor_clear(&editor);
    tl_map_clear(&items, free);
    return ok;
}

bool tl_pt2_lay_out(tl_output *output, tl_tensor_set *set, tl_error *err) {
    tl_pt2_target target = {output, .top = "model/"};
    tl_pt2_model *model = calloc(1, sizeof *model);
    if (!model) return tl_fail_memory(err);
    model->name = strdup("model");
    model->program = json_tokener_parse(skeleton);
    bool ok = model->name && model->program;
    for (int kind = 0; kind < TL_PT2_KINDS; kind++) {
        model->configs[kind] = json_tokener_parse("{\"config\":{}}");
        ok = ok && model->configs[kind];
    }
    ok = (ok || tl_fail_memory(err)) && write_model(&target, model, set, err);
    for (size_t i = 0; ok && i < TL_COUNT(fixed_members); i++)
        ok = tl_pt2_put_member(&target, "", fixed_members[i][0], "", fixed_members[i][1], err);
    tl_pt2_model_free(model);
    tl_spill_clear(&target.spill);
    return ok;
}
