/* `inspect`: the tensors, metadata and operators of a file, whose checksums it verifies. */
#include "engine/formats/files/open.h"
#include "engine/formats/folder/folder.h"
#include "engine/formats/pt2/archive.h"
#include "runners/cli/commands.h"
#include "runners/cli/tensor_text.h"
#include <stdlib.h>
#include <string.h>

typedef struct inspection {
    tl_catalog catalog;
    tl_model_folder folder; /* It has no shards if a file is inspected. */
    tl_map items;
    json_object *models, *extra;
} inspection;

typedef struct counting {
    json_object *counts;
    tl_error *err;
} counting;

static void count_one(json_object *counts, const char *target) {
    if (strncmp(target, "torch.ops.", strlen("torch.ops.")) == 0) target += strlen("torch.ops.");
    const int64_t before = json_object_get_int64(json_object_object_get(counts, target));
    tl_json_set_int(counts, target, before + 1);
}

static bool count_operators(void *context, json_object *graph) {
    counting *c = context;
    json_object *nodes = tl_json_at(graph, "nodes", json_type_array);
    bool ok = true;
    for (size_t i = 0; ok && i < tl_json_length(nodes); i++) {
        json_object *node;
        ok = tl_json_expand(json_object_array_get_idx(nodes, i), &node, c->err);
        const char *target = tl_json_text_at(node, "target");
        if (target) count_one(c->counts, target);
        ok = ok && tl_pt2_walk(node, &(tl_pt2_walker){NULL, count_operators, c, c->err});
        json_object_put(node);
    }
    return ok;
}

/* A size that is only known at run time is null. */
static bool add_input(json_object *inputs, json_object *graph, const char *name, tl_error *err) {
    json_object *values = tl_json_at(graph, "tensor_values", json_type_object);
    json_object *meta;
    if (!tl_json_expand(json_object_object_get(values, name), &meta, err)) return false;
    json_object *sizes = tl_json_at(meta, "sizes", json_type_array);
    json_object *input = json_object_new_object(), *shape = json_object_new_array();
    tl_dtype dtype;
    const bool known = tl_pt2_dtype(json_object_get_int64(tl_json_at(meta, "dtype", json_type_int)),
                                    &dtype, &(tl_error){0});
    for (size_t dim = 0; dim < tl_json_length(sizes); dim++)
        json_object_array_add(shape,
                              json_object_get(tl_json_at(json_object_array_get_idx(sizes, dim),
                                                         "as_int", json_type_int)));
    tl_json_set_text(input, "name", name);
    tl_json_set_text(input, "format", known ? tl_dtype_name(dtype) : "unknown");
    json_object_object_add(input, "shape", shape);
    json_object_array_add(inputs, input);
    json_object_put(meta);
    return true;
}

static bool add_model(json_object *models, const tl_pt2_model *model, tl_error *err) {
    json_object *graph = tl_json_at(model->program, "graph_module.graph", json_type_object);
    json_object *specs =
        tl_json_at(model->program, "graph_module.signature.input_specs", json_type_array);
    json_object *answer = json_object_new_object(), *inputs = json_object_new_array(),
                *operators = json_object_new_object();
    bool ok = count_operators(&(counting){operators, err}, graph);
    for (size_t i = 0; ok && i < tl_json_length(specs); i++) {
        json_object *spec;
        ok = tl_json_expand(json_object_array_get_idx(specs, i), &spec, err);
        const char *name = tl_json_text_at(spec, "user_input.arg.as_tensor.name");
        ok = ok && (!name || add_input(inputs, graph, name, err));
        json_object_put(spec);
    }
    tl_json_set_text(answer, "name", model->name);
    json_object_object_add(answer, "inputs", inputs);
    json_object_object_add(answer, "operators", operators);
    json_object_array_add(models, answer);
    return ok;
}

static bool describe_archive(inspection *s, tl_error *err) {
    const tl_pt2 *archive = s->catalog.pt2;
    const size_t top = strlen(archive->top), folder = strlen("extra/");
    for (size_t i = 0; i < tl_pt2_model_count(archive); i++)
        if (!add_model(s->models, tl_pt2_model_at(archive, i), err)) return false;
    for (size_t i = 0; i < tl_zip_count(s->catalog.zip); i++) {
        const char *name = tl_zip_at(s->catalog.zip, i)->name;
        if (strncmp(name, archive->top, top) == 0 && strncmp(name + top, "extra/", folder) == 0)
            json_object_array_add(s->extra, json_object_new_string(name + top + folder));
    }
    return true;
}

static void print_model(json_object *model) {
    json_object *inputs = json_object_object_get(model, "inputs");
    tl_print_line("%s", "");
    tl_print_line("model %s", tl_json_text_at(model, "name"));
    for (size_t i = 0; i < tl_json_length(inputs); i++) {
        json_object *input = json_object_array_get_idx(inputs, i),
                    *sizes = json_object_object_get(input, "shape");
        tl_string_buffer shape = {0};
        for (size_t dim = 0; dim < tl_json_length(sizes); dim++) {
            json_object *size = json_object_array_get_idx(sizes, dim);
            tl_string_add(&shape, "%s%s", dim ? "," : "",
                          size ? json_object_get_string(size) : "?");
        }
        tl_print_line("  input %s: %s[%s]", tl_json_text_at(input, "name"),
                      tl_json_text_at(input, "format"), shape.at ? shape.at : "");
        tl_string_clear(&shape);
    }
    json_object_iter counted;
    json_object_object_foreachC(json_object_object_get(model, "operators"), counted) {
        tl_print_line("  %6d %s", json_object_get_int(counted.val), counted.key);
    }
}

static const char *kind_of(const inspection *s) {
    return s->folder.path[0] ? "folder" : s->catalog.format->ending + 1;
}

static const char *method_of(const inspection *s) {
    return tl_json_text_at(s->folder.config, "quantization_config.quant_method");
}

/* In a folder, an MX weight may be stored under other names. */
static bool shows_parts(const inspection *s, const tl_item *item) {
    return item->scales && !s->folder.path[0];
}

static void print_text(const inspection *s, const char *path) {
    const tl_map *metadata = &s->catalog.set.metadata;
    char size[16], shape[128];
    tl_print_line("%s: %s, %s, %zu tensor%s", path, kind_of(s),
                  tl_size_text(s->catalog.whole.storage.size, size), s->items.count,
                  s->items.count == 1 ? "" : "s");
    for (size_t i = 0; i < s->items.count; i++) {
        const tl_item *item = tl_map_at(&s->items, i);
        char parts[1024] = "";
        if (shows_parts(s, item))
            snprintf(parts, sizeof parts, " (%s, %s)", item->data->name, item->scales->name);
        tl_print_line("  %-11s %-16s %9s  %s%s", tl_item_type(item), tl_shape_text(item, shape),
                      tl_size_text(tl_item_bytes(item), size), item->name, parts);
    }
    if (s->folder.config) tl_print_line("model type %.200s", tl_model_folder_type(&s->folder));
    if (method_of(s)) tl_print_line("quantized by %.200s", method_of(s));
    for (size_t i = 0; i < metadata->count; i++)
        if (!tl_item_of_key(&s->items, tl_map_key(metadata, i)))
            tl_print_line("metadata %s: %.200s", tl_map_key(metadata, i),
                          (char *)tl_map_at(metadata, i));
    for (size_t i = 0; i < tl_json_length(s->extra); i++)
        tl_print_line("extra file %s",
                      json_object_get_string(json_object_array_get_idx(s->extra, i)));
    for (size_t i = 0; i < tl_json_length(s->models); i++)
        print_model(json_object_array_get_idx(s->models, i));
}

static bool print_json(const inspection *s, const char *path, tl_error *err) {
    const tl_map *map = &s->catalog.set.metadata;
    json_object *answer = json_object_new_object(), *tensors = json_object_new_array(),
                *metadata = json_object_new_object();
    for (size_t i = 0; i < s->items.count; i++) {
        const tl_item *item = tl_map_at(&s->items, i);
        json_object *row = tl_item_json(item);
        if (shows_parts(s, item)) tl_json_set_text(row, "blocks", item->data->name);
        if (shows_parts(s, item)) tl_json_set_text(row, "scales", item->scales->name);
        tl_json_append_flat(tensors, row);
    }
    for (size_t i = 0; i < map->count; i++)
        tl_json_set_text(metadata, tl_map_key(map, i), tl_map_at(map, i));
    tl_json_set_text(answer, "file", path);
    tl_json_set_text(answer, "format", kind_of(s));
    tl_json_set_int(answer, "bytes", s->catalog.whole.storage.size);
    if (s->folder.config) tl_json_set_text(answer, "model_type", tl_model_folder_type(&s->folder));
    if (method_of(s)) tl_json_set_text(answer, "quant_method", method_of(s));
    json_object_object_add(answer, "tensors", tensors);
    json_object_object_add(answer, "metadata", metadata);
    json_object_object_add(answer, "models", json_object_get(s->models));
    json_object_object_add(answer, "extra", json_object_get(s->extra));
    const bool ok = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static bool open_input(inspection *s, const char *path, tl_error *err) {
    return tl_is_model_folder(path) ? tl_model_folder_open(&s->folder, path, &s->catalog, err)
                                    : tl_catalog_open(&s->catalog, path, true, err);
}

static int inspect(const tl_options *options) {
    tl_error err;
    if (!options->operands.count) {
        tl_error_set(&err, TL_E_INPUT, "for example: trueline inspect model.pt2",
                     "inspect needs a file");
        return tl_complain(&err);
    }
    const char *path = options->operands.at[0];
    inspection s = {.models = json_object_new_array(), .extra = json_object_new_array()};
    bool ok = (open_input(&s, path, &err) && tl_items_find(&s.catalog.set, false, &s.items, &err) &&
               tl_catalog_verify(&s.catalog, &err)) ||
              tl_fail_within(&err, "%s", path);
    ok = ok && (!s.catalog.pt2 || describe_archive(&s, &err));
    if (ok && !options->json) print_text(&s, path);
    ok = ok && (!options->json || print_json(&s, path, &err));
    json_object_put(s.models);
    json_object_put(s.extra);
    tl_map_clear(&s.items, free);
    tl_catalog_close(&s.catalog);
    tl_model_folder_close(&s.folder);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_inspect = {
    .name = "inspect",
    .usage = "FILE",
    .summary = "lists a file's tensors, formats and operators",
    .most_operands = 1,
    .details =
        "FILE is a .safetensors, .pt2, .npz, .npy or Matrix Market file, or a model's folder.\nAn "
        "archive's "
        "checksums are verified.\nAn MX tensor is listed once, with its format and true shape.\n\n"
        "Example:\n  trueline inspect model.pt2\n",
    .run = inspect};
