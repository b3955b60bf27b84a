/* Opening a .pt2 archive: its versions, its models and the layouts of their tensors. */
#include "engine/formats/pt2/archive.h"
#include "engine/formats/tensors/format.h"
#include "engine/formats/tensors/items.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MARKER "archive_format"
#define SAVE_AGAIN "export the model again with PyTorch 2.9 or later, and torch.export.save"

const struct tl_pt2_kind tl_pt2_kinds[TL_PT2_KINDS] = {
    {"data/weights/", "_weights_config.json", "weight_"},
    {"data/constants/", "_constants_config.json", "tensor_"}};

static const char *find_marker(const tl_zip *zip) {
    for (size_t i = 0; zip && i < tl_zip_count(zip); i++) {
        const char *name = tl_zip_at(zip, i)->name, *slash = strchr(name, '/');
        if (strcmp(slash ? slash + 1 : name, MARKER) == 0) return name;
    }
    return NULL;
}

static bool recognises(const tl_catalog *catalog, const char *head, size_t size) {
    (void)head, (void)size;
    return find_marker(catalog->zip) != NULL;
}

static bool check_word(const tl_pt2 *archive, const char *name, const char *known, bool required,
                       tl_error *err) {
    tl_storage *member = tl_pt2_member(archive, "", name, "");
    if (!member) return !required || tl_fail_damaged(err, "it has no %s", name);
    char *text = tl_pt2_read_text(member, err);
    if (!text) return false;
    text[strcspn(text, "\r\n")] = '\0';
    const bool ok =
        strcmp(text, known) == 0 ||
        tl_fail(err, TL_E_VERSION, "upgrade Trueline, or export the model with PyTorch 2.13",
                "its %s is '%.40s', and only '%s' is known", name, text, known);
    free(text);
    return ok;
}

/* A checksum that fails is the better explanation of JSON that does. */
static bool read_json(tl_pt2 *archive, tl_storage *member, json_object **json, tl_error *err) {
    if (!tl_pt2_check_text_size(member->size, err)) return tl_fail_in_member(member, err);
    const bool ok = tl_json_read_folded(member, &archive->spill, json, err);
    return (member->finish(member, true, err) && ok) || tl_fail_in_member(member, err);
}

static bool read_sizes(json_object *meta, const char *key, int64_t *numbers, size_t count,
                       tl_error *err) {
    json_object *list = tl_json_at(meta, key, json_type_array);
    if (!list || tl_json_length(list) != count || count > TL_MAX_RANK)
        return tl_fail_damaged(err, "it needs as many sizes as strides, and at most %d",
                               TL_MAX_RANK);
    for (size_t dim = 0; dim < count; dim++)
        if (!tl_json_whole(
                tl_json_at(json_object_array_get_idx(list, dim), "as_int", json_type_int),
                &numbers[dim]))
            return tl_fail_damaged(
                err, "one of its %s is negative, overflows or is not a whole number", key);
    return true;
}

/* `*end` is the number of bytes that its storage must have. */
static bool read_layout(json_object *meta, tl_tensor *layout, int64_t *end, tl_error *err) {
    json_object *number = tl_json_at(meta, "dtype", json_type_int);
    if (!number) return tl_fail_damaged(err, "it has no dtype");
    if (json_object_get_int64(tl_json_at(meta, "layout", json_type_int)) != TL_PT2_STRIDED)
        return tl_fail(err, TL_E_INPUT, "make it dense with to_dense() before exporting",
                       "its layout is not strided");
    const size_t rank = tl_json_length(tl_json_at(meta, "sizes", json_type_array));
    int64_t shape[TL_MAX_RANK], first;
    tl_dtype dtype;
    if (!tl_pt2_dtype(json_object_get_int64(number), &dtype, err) ||
        !read_sizes(meta, "sizes", shape, rank, err) ||
        !tl_tensor_init(layout, dtype, (int)rank, shape, err) ||
        !read_sizes(meta, "strides", layout->strides, rank, err))
        return false;
    if (!tl_json_whole(tl_json_at(meta, "storage_offset.as_int", json_type_int), &first))
        return tl_fail_damaged(
            err, "its storage offset is negative, overflows or is not a whole number");
    *end = 0;
    if (tl_tensor_elements(layout) == 0)
        return tl_tensor_init(layout, dtype, (int)rank, shape, err);
    const int64_t width = (int64_t)tl_dtype_size(dtype), most = INT64_MAX / 2 / width;
    int64_t last = first;
    for (size_t dim = 0; dim < rank; dim++) {
        if (last > most ||
            layout->strides[dim] > (most - last) / (shape[dim] > 1 ? shape[dim] - 1 : 1))
            return tl_fail_damaged(err,
                                   "its offset and strides overflow, and lie outside its storage");
        last += layout->strides[dim] * (shape[dim] - 1);
    }
    if (last > most)
        return tl_fail_damaged(err, "its offset overflows, and lies outside its storage");
    layout->offset = first * width;
    *end = (last + 1) * width;
    return true;
}

/* PyTorch loads an empty payload as zeros, and so do we. */
static bool fit_storage(tl_storage *storage, int64_t end, tl_error *err) {
    if (end <= storage->size) return true;
    if (storage->size > 0 && !storage->is_zeros)
        return tl_fail_damaged(err,
                               "its offset, sizes and strides reach byte %" PRId64
                               ", outside its storage %.200s of %" PRId64 " bytes",
                               end, storage->name, storage->size);
    if (!storage->finish(storage, true, err)) return false;
    tl_storage_make_zeros(storage, end);
    return true;
}

static bool scan_tensor(tl_pt2_model *model, int kind, const char *name, json_object *record,
                        tl_error *err) {
    if (json_object_get_boolean(json_object_object_get(record, "use_pickle")))
        return tl_fail(
            err, TL_E_INPUT,
            "export the model with plain tensors in its place (dequantize a tensor subclass "
            "such as torchao's first), then use trueline convert --mx",
            "it is stored as a pickle, which is never loaded");
    const char *payload = tl_json_text_at(record, "path_name");
    tl_storage *storage =
        payload ? tl_pt2_member(model->archive, tl_pt2_kinds[kind].folder, payload, "") : NULL;
    if (!storage)
        return tl_fail_damaged(err, "its storage '%.200s' is missing", payload ? payload : "");
    tl_tensor layout;
    int64_t end;
    if (!read_layout(tl_json_at(record, "tensor_meta", json_type_object), &layout, &end, err) ||
        !fit_storage(storage, end, err))
        return false;
    tl_entry *entry = tl_set_add(&model->set, name, &layout, err);
    if (!entry) return false;
    entry->storage = storage;
    return true;
}

static bool scan_config(tl_pt2_model *model, int kind, tl_error *err) {
    const struct tl_pt2_kind *names = &tl_pt2_kinds[kind];
    if (tl_pt2_member(model->archive, names->folder, model->name, ".pt"))
        return tl_fail(
            err, TL_E_INPUT, SAVE_AGAIN,
            "%s%.200s.pt is a pickle, as older releases of PyTorch wrote, which is never loaded",
            names->folder, model->name);
    tl_storage *member =
        tl_pt2_member(model->archive, names->folder, model->name, names->config_ending);
    if (!member)
        return tl_fail_damaged(err, "%s%.200s%s is missing", names->folder, model->name,
                               names->config_ending);
    model->config_members[kind] = member;
    if (!read_json(model->archive, member, &model->configs[kind], err)) return false;
    json_object *records = tl_json_at(model->configs[kind], "config", json_type_object);
    if (!records) return tl_fail_damaged(err, "%.200s has no config", member->name);
    json_object_iter record;
    json_object_object_foreachC(records, record) {
        json_object *tree;
        const bool ok = tl_json_expand(record.val, &tree, err) &&
                        (json_object_is_type(tree, json_type_object) ||
                         tl_fail_damaged(err, "its record is not an object")) &&
                        scan_tensor(model, kind, record.key, tree, err);
        json_object_put(tree);
        if (!ok)
            return tl_fail_within(err, "%s '%.200s'",
                                  kind == TL_PT2_WEIGHTS ? "weight" : "constant", record.key);
    }
    return true;
}

static bool check_program(json_object *program, tl_error *err) {
    json_object *major = tl_json_at(program, "schema_version.major", json_type_int);
    if (!major) return tl_fail_damaged(err, "it has no schema version");
    if (json_object_get_int64(major) != TL_PT2_SCHEMA_MAJOR)
        return tl_fail(err, TL_E_VERSION,
                       json_object_get_int64(major) < TL_PT2_SCHEMA_MAJOR ? SAVE_AGAIN
                                                                          : "upgrade Trueline",
                       "its schema version %" PRId64 " is unknown; this release reads version %d",
                       json_object_get_int64(major), TL_PT2_SCHEMA_MAJOR);
    return (tl_json_at(program, "graph_module.graph", json_type_object) &&
            tl_json_at(program, "graph_module.signature", json_type_object)) ||
           tl_fail_damaged(err, "it has no graph and signature");
}

static bool read_custom(tl_pt2_model *model, tl_error *err) {
    json_object *custom = tl_pt2_custom(model->program);
    const bool ok = tl_json_to_map(tl_json_at(custom, "trueline.metadata", json_type_object),
                                   &model->set.metadata, err) &&
                    tl_json_to_map(tl_json_at(custom, "trueline.names", json_type_object),
                                   &model->names, err) &&
                    tl_json_to_map(tl_json_at(custom, "trueline.dtypes", json_type_object),
                                   &model->dtypes, err);
    json_object_put(custom);
    return ok;
}

static bool scan_model(tl_pt2 *archive, tl_storage *member, tl_error *err) {
    const size_t top = strlen(archive->top), length = strlen(member->name);
    const size_t start = top + strlen("models/"), ending = strlen(".json");
    if (length <= start + ending || strncmp(member->name, archive->top, top) != 0 ||
        strncmp(member->name + top, "models/", start - top) != 0 ||
        strcmp(member->name + length - ending, ".json") != 0)
        return true;
    void **slot = tl_map_slot(&archive->models, member->name, err);
    tl_pt2_model *model = slot ? calloc(1, sizeof *model) : NULL;
    if (!model) return tl_fail_memory(err);
    *slot = model;
    model->name = strndup(member->name + start, length - start - ending);
    if (!model->name) return tl_fail_memory(err);
    model->program_member = member;
    model->archive = archive;
    if (!read_json(archive, member, &model->program, err) || !check_program(model->program, err) ||
        !read_custom(model, err) || !tl_pt2_read_bindings(model, err))
        return tl_fail_in_member(member, err);
    return scan_config(model, TL_PT2_WEIGHTS, err) && scan_config(model, TL_PT2_CONSTANTS, err);
}

/* The name in a plain tensor file: the true one for a stand-in, after the model's if there are
 * several. */
static char *plain_name(const tl_pt2_model *model, const char *stored, tl_error *err) {
    char stand_in[32], *name;
    const size_t length = strcspn(stored, ".");
    snprintf(stand_in, sizeof stand_in, "%.*s", (int)length, stored);
    const char *true_name = length < sizeof stand_in ? tl_map_find(&model->names, stand_in) : NULL;
    const bool several = model->archive->models.count > 1;
    if (asprintf(&name, "%s%s%s%s", several ? model->name : "", several ? "/" : "",
                 true_name ? true_name : "", stored + (true_name ? length : 0)) >= 0)
        return name;
    (void)tl_fail_memory(err);
    return NULL;
}

static bool list_entry(const tl_pt2_model *model, const tl_entry *stored, bool as_bytes,
                       tl_tensor_set *set, tl_error *err) {
    tl_tensor layout = tl_entry_layout(stored);
    if (as_bytes) layout.dtype = TL_U8;
    if (layout.dtype == TL_U8 && tl_map_find(&model->dtypes, stored->name)) layout.dtype = TL_F4X2;
    char *name = plain_name(model, stored->name, err);
    tl_entry *entry = name ? tl_set_add(set, name, &layout, err) : NULL;
    if (entry) entry->storage = stored->storage;
    free(name);
    return entry != NULL;
}

static bool list_tensors(const tl_pt2_model *model, tl_tensor_set *set, tl_error *err) {
    tl_map items = {0};
    bool ok = tl_items_find(&model->set, false, &items, err);
    for (size_t i = 0; ok && i < items.count; i++) {
        const tl_item *item = tl_map_at(&items, i);
        if (strncmp(item->name, TL_PT2_TABLE_PREFIX, strlen(TL_PT2_TABLE_PREFIX)) == 0) continue;
        ok = list_entry(model, item->data, false, set, err) &&
             (!item->scales || list_entry(model, item->scales, true, set, err));
    }
    for (size_t i = 0; ok && i < model->set.metadata.count; i++) {
        char *key = plain_name(model, tl_map_key(&model->set.metadata, i), err);
        ok = key && tl_map_set_text(&set->metadata, key, tl_map_at(&model->set.metadata, i), err);
        free(key);
    }
    tl_map_clear(&items, free);
    return ok;
}

static bool scan(tl_catalog *catalog, tl_error *err) {
    const char *marker = find_marker(catalog->zip);
    tl_pt2 *archive = calloc(1, sizeof *archive);
    if (!archive) return tl_fail_memory(err);
    catalog->pt2 = archive;
    archive->top = strndup(marker, strlen(marker) - strlen(MARKER));
    if (!archive->top) return tl_fail_memory(err);
    archive->catalog = catalog;
    bool ok = check_word(archive, MARKER, "pt2", true, err) &&
              check_word(archive, "archive_version", "0", true, err) &&
              check_word(archive, "byteorder", "little", false, err);
    for (size_t i = 0; ok && i < tl_zip_count(catalog->zip); i++)
        ok = scan_model(archive, tl_zip_at(catalog->zip, i), err);
    if (ok && archive->models.count == 0)
        return tl_fail(
            err, TL_E_INPUT,
            "save the program with torch.export.save; AOTInductor's compiled code is never loaded",
            "it holds no exported program (models/NAME.json is missing)");
    for (size_t i = 0; ok && i < archive->models.count; i++)
        ok = list_tensors(tl_map_at(&archive->models, i), &catalog->set, err);
    return ok;
}

const tl_format tl_format_pt2 = {".pt2", true, true, recognises, scan, tl_pt2_lay_out};
