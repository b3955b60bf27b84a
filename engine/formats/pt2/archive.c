/* An open .pt2 archive. */
#include "engine/formats/pt2/archive.h"
#include "engine/base/suggest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

static const int dtype_numbers[TL_DTYPE_COUNT] = {
    [TL_U8] = 1,           [TL_I8] = 2,       [TL_I16] = 3,      [TL_I32] = 4,
    [TL_I64] = 5,          [TL_F16] = 6,      [TL_F32] = 7,      [TL_F64] = 8,
    [TL_C64] = 10,         [TL_C128] = 11,    [TL_BOOL] = 12,    [TL_BF16] = 13,
    [TL_U16] = 28,         [TL_F8_E4M3] = 29, [TL_F8_E5M2] = 30, [TL_F8_E4M3FNUZ] = 31,
    [TL_F8_E5M2FNUZ] = 32, [TL_F8_E8M0] = 33, [TL_U32] = 34,     [TL_U64] = 35};

bool tl_pt2_dtype(int64_t number, tl_dtype *dtype, tl_error *err) {
    for (int i = 0; number > 0 && i < TL_DTYPE_COUNT; i++) {
        *dtype = (tl_dtype)i;
        if (dtype_numbers[i] == number) return true;
    }
    return tl_fail(err, TL_E_INPUT, "convert the tensor to another dtype before exporting",
                   "the dtype number %" PRId64 "%s is not supported", number,
                   number == 9 ? " (complex32)" : "");
}

int tl_pt2_dtype_number(tl_dtype dtype) {
    return (unsigned)dtype < TL_DTYPE_COUNT ? dtype_numbers[dtype] : 0;
}

tl_storage *tl_pt2_member(const tl_pt2 *archive, const char *folder, const char *name,
                          const char *ending) {
    char *path;
    if (asprintf(&path, "%s%s%s%s", archive->top, folder, name, ending) < 0) return NULL;
    tl_storage *member = tl_zip_find(archive->catalog->zip, path);
    free(path);
    return member;
}

bool tl_pt2_check_text_size(int64_t bytes, tl_error *err) {
    return bytes <= TL_PT2_MAX_TEXT ||
           tl_fail(err, TL_E_INPUT, "split the model", "its text passes the limit of %d MiB",
                   TL_PT2_MAX_TEXT >> 20);
}

char *tl_pt2_read_text(tl_storage *member, tl_error *err) {
    if (!tl_pt2_check_text_size(member->size, err)) {
        tl_blame_member(member, err);
        return NULL;
    }
    char *text = calloc((size_t)member->size + 1, 1);
    if ((text || tl_fail_memory(err)) && member->read(member, 0, member->size, text, err) &&
        member->finish(member, true, err))
        return text;
    free(text);
    return NULL;
}

json_object *tl_pt2_custom(json_object *program) {
    const char *text = tl_json_text_at(program, "graph_module.metadata.custom");
    if (!text) return json_object_new_object();
    json_object *custom;
    if (!tl_json_parse_bounded(text, strlen(text), &custom, &(tl_error){0})) return NULL;
    if (json_object_is_type(custom, json_type_object)) return custom;
    json_object_put(custom);
    return json_object_new_object();
}

void tl_pt2_model_free(tl_pt2_model *model) {
    json_object_put(model->program);
    for (int kind = 0; kind < TL_PT2_KINDS; kind++) json_object_put(model->configs[kind]);
    for (size_t i = 0; i < model->binding_count; i++) {
        free(model->bindings[i].tensor);
        free(model->bindings[i].value);
    }
    free(model->bindings);
    tl_set_clear(&model->set);
    tl_map_clear(&model->names, free);
    tl_map_clear(&model->dtypes, free);
    tl_map_clear(&model->values, free);
    free(model->name);
    free(model);
}

static void free_model(void *model) { tl_pt2_model_free(model); }

void tl_pt2_free(tl_pt2 *archive) {
    if (!archive) return;
    tl_map_clear(&archive->models, free_model);
    tl_spill_clear(&archive->spill);
    free(archive->path);
    free(archive->top);
    free(archive);
}

size_t tl_pt2_model_count(const tl_pt2 *archive) { return archive->models.count; }

tl_pt2_model *tl_pt2_model_at(const tl_pt2 *archive, size_t index) {
    return tl_map_at(&archive->models, index);
}

const char *tl_pt2_model_name(const tl_pt2_model *model) { return model->name; }

tl_pt2_model *tl_pt2_model_find(const tl_pt2 *archive, const char *name, tl_error *err) {
    const bool named = name && name[0];
    tl_suggestion suggestion = {.typed = named ? name : "model"};
    for (size_t i = 0; i < archive->models.count; i++) {
        tl_pt2_model *model = tl_pt2_model_at(archive, i);
        if ((!named && archive->models.count == 1) || strcmp(model->name, suggestion.typed) == 0)
            return model;
        tl_suggest_offer(&suggestion, model->name);
    }
    tl_error_set(err, TL_E_INPUT, "name one of them",
                 "the archive has no model named '%.100s'; it holds %s", suggestion.typed,
                 suggestion.all);
    return NULL;
}

json_object *tl_pt2_graph(const tl_pt2_model *model) { return model->program; }

size_t tl_pt2_tensor_count(const tl_pt2_model *model) { return model->set.entries.count; }

const char *tl_pt2_tensor_name(const tl_pt2_model *model, size_t index) {
    return tl_map_key(&model->set.entries, index);
}

bool tl_pt2_tensor_describe(const tl_pt2_model *model, const char *name, tl_tensor *tensor,
                            tl_error *err) {
    const tl_entry *entry = tl_map_find(&model->set.entries, name);
    if (!entry)
        return tl_fail_damaged(err, "the archive has no weight or constant named '%.200s'", name);
    *tensor = tl_entry_layout(entry);
    return true;
}

/* Gives `room` at least that many bytes. What it held is lost. */
static bool make_room(tl_pt2_room *room, int64_t bytes, tl_error *err) {
    if (room->memory && room->bytes >= bytes) return true;
    free(room->memory);
    *room = (tl_pt2_room){0};
    if (!tl_check_memory((double)bytes, err)) return false;
    if (posix_memalign(&room->memory, ALIGNMENT, bytes ? (size_t)bytes : 1) != 0)
        return tl_fail_memory(err);
    room->bytes = bytes;
    tl_prefer_large_pages(room->memory, bytes);
    return true;
}

static bool read_storage(tl_storage *storage, tl_pt2_room *room, tl_error *err) {
    return make_room(room, storage->size, err) &&
           storage->read(storage, 0, storage->size, room->memory, err) &&
           storage->finish(storage, true, err);
}

static bool load_storage(tl_storage *storage, tl_error *err) {
    tl_pt2_room room = {0};
    if (read_storage(storage, &room, err))
        storage->loaded = room.memory;
    else
        free(room.memory);
    return storage->loaded;
}

const tl_storage *tl_pt2_tensor_storage(const tl_pt2_model *model, const char *name) {
    const tl_entry *entry = tl_map_find(&model->set.entries, name);
    return entry ? entry->storage : NULL;
}

/* A storage that holds much else is kept, since it would be read again for each of its tensors. */
static bool load_tensor(tl_pt2_model *model, const char *name, tl_tensor *tensor, tl_pt2_room *room,
                        tl_error *err) {
    if (!tl_pt2_tensor_describe(model, name, tensor, err)) return false;
    tl_storage *storage = ((const tl_entry *)tl_map_find(&model->set.entries, name))->storage;
    if (room && !storage->loaded && tl_tensor_span(tensor) >= storage->size / 2) {
        if (!read_storage(storage, room, err)) return false;
        tensor->data = room->memory;
        return true;
    }
    if (!storage->loaded && !load_storage(storage, err)) return false;
    tensor->data = storage->loaded;
    return true;
}

bool tl_pt2_tensor_borrow(tl_pt2_model *model, const char *name, tl_tensor *tensor,
                          tl_pt2_room *room, tl_error *err) {
    if (load_tensor(model, name, tensor, room, err)) return true;
    if (model->archive->path) tl_error_prefix(err, "%s", model->archive->path);
    return false;
}

bool tl_pt2_tensor_load(tl_pt2_model *model, const char *name, tl_tensor *tensor, tl_error *err) {
    return tl_pt2_tensor_borrow(model, name, tensor, NULL, err);
}
