#include "engine/formats/folder/folder.h"
#include "engine/formats/files/open.h"
#include "engine/formats/folder/layout.h"
#include "engine/formats/json/access.h"

#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tl_path_in(const char *folder, const char *name, char path[PATH_MAX]) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX) path[0] = '\0';
    return path;
}

static bool has_file(const tl_model_folder *folder, const char *name) {
    char path[PATH_MAX];
    return access(tl_path_in(folder->path, name, path), F_OK) == 0;
}

static bool is_index(const char *path) { return fnmatch("*.safetensors.index.json", path, 0) == 0; }

bool tl_is_model_folder(const char *path) {
    struct stat status;
    return is_index(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* json-c takes the Infinity that Python writes, and keeps each number as it was spelt. */
bool tl_folder_read_json(const char *folder, const char *name, json_object **object,
                         tl_error *err) {
    char path[PATH_MAX];
    if (access(tl_path_in(folder, name, path), R_OK) != 0)
        return tl_fail(err, TL_E_INPUT, "check the path", "cannot open %s: %m", name);
    *object = json_object_from_file(path);
    return json_object_is_type(*object, json_type_object) ||
           tl_fail(err, TL_E_INPUT,
                   "download it again, or save it as UTF-8 with no byte order mark",
                   "%s does not hold a JSON object", name);
}

const char *tl_model_folder_type(const tl_model_folder *folder) {
    return tl_json_string(folder->config, "model_type");
}

static const tl_catalog *open_shard(tl_model_folder *folder, const char *name, tl_error *err) {
    void **slot = tl_map_slot(&folder->shards, name, err);
    if (!slot || *slot) return slot ? *slot : NULL;
    tl_catalog *shard = calloc(1, sizeof *shard);
    *slot = shard;
    char path[PATH_MAX];
    bool ok = shard || tl_fail_memory(err);
    ok = ok && tl_catalog_open(shard, tl_path_in(folder->path, name, path), false, err);
    ok = ok && (shard->format == &tl_format_safetensors ||
                tl_fail_damaged(err, "it is not a safetensors file"));
    if (ok) return shard;
    tl_error_prefix(err, "%.200s", name);
    return NULL;
}

static bool open_listed(tl_model_folder *folder, json_object *places, tl_error *err) {
    json_object_iter place;
    json_object_object_foreachC(places, place) {
        const char *name = tl_json_text_at(place.val, "");
        if (!name || strchr(name, '/'))
            return tl_fail_damaged(err, "its index puts '%.200s' in no file beside it", place.key);
        const tl_catalog *shard = open_shard(folder, name, err);
        if (!shard) return false;
        if (!tl_map_find(&shard->set.entries, place.key))
            return tl_fail(err, TL_E_INPUT, "use the shards and the index of one checkpoint",
                           "its index puts '%.200s' in %.200s, which lacks it", place.key, name);
    }
    return true;
}

static bool open_indexed(tl_model_folder *folder, const char *name, tl_error *err) {
    json_object *index = NULL;
    bool ok = tl_folder_read_json(folder->path, name, &index, err);
    json_object *places = tl_json_object(index, "weight_map");
    ok = ok && (places || tl_fail_damaged(err, "%s has no weight_map", name)) &&
         open_listed(folder, places, err);
    json_object_put(index);
    return ok;
}

/* transformers too takes the single file where there are both. */
static bool open_shards(tl_model_folder *folder, const char *path, tl_error *err) {
    if (is_index(path)) {
        const char *slash = strrchr(path, '/');
        return open_indexed(folder, slash ? slash + 1 : path, err);
    }
    if (has_file(folder, TL_FOLDER_WEIGHTS)) return open_shard(folder, TL_FOLDER_WEIGHTS, err);
    if (has_file(folder, TL_FOLDER_INDEX)) return open_indexed(folder, TL_FOLDER_INDEX, err);
    if (has_file(folder, "pytorch_model.bin") || has_file(folder, "pytorch_model.bin.index.json"))
        return tl_fail(err, TL_E_INPUT, "load the model, and save it with save_pretrained",
                       "its weights are Python pickles, which are never loaded");
    return tl_fail(err, TL_E_INPUT, "give a model's folder, or a tensor file",
                   "it is a folder with neither " TL_FOLDER_WEIGHTS " nor " TL_FOLDER_INDEX);
}

static bool add_shard(const tl_catalog *shard, tl_tensor_set *all, tl_error *err) {
    for (size_t i = 0; i < shard->set.entries.count; i++) {
        const tl_entry *entry = tl_map_at(&shard->set.entries, i);
        const tl_tensor layout = tl_entry_layout(entry);
        tl_entry *copy = tl_set_add(all, entry->name, &layout, err);
        if (!copy) return false;
        copy->storage = entry->storage;
    }
    const tl_map *metadata = &shard->set.metadata;
    for (size_t i = 0; i < metadata->count; i++)
        if (!tl_map_set_text(&all->metadata, tl_map_key(metadata, i), tl_map_at(metadata, i), err))
            return false;
    return true;
}

bool tl_model_folder_open(tl_model_folder *folder, const char *path, tl_catalog *all,
                          tl_error *err) {
    char copy[PATH_MAX];
    *folder = (tl_model_folder){0};
    *all = (tl_catalog){.format = &tl_format_safetensors};
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(folder->path, sizeof folder->path, "%s", is_index(path) ? dirname(copy) : copy);
    if (!open_shards(folder, path, err)) return false;
    if (has_file(folder, TL_FOLDER_CONFIG) &&
        !tl_folder_read_json(folder->path, TL_FOLDER_CONFIG, &folder->config, err))
        return false;
    for (size_t i = 0; i < folder->shards.count; i++) {
        const tl_catalog *shard = tl_map_at(&folder->shards, i);
        if (!add_shard(shard, &all->set, err)) return false;
        all->whole.storage.size += shard->whole.storage.size;
    }
    const char *method = tl_json_text_at(folder->config, "quantization_config.quant_method");
    return !method || strcmp(method, TL_LAYOUT_METHOD) != 0 || tl_layout_read(&all->set, err);
}

static void close_shard(void *shard) {
    tl_catalog_close(shard);
    free(shard);
}

void tl_model_folder_close(tl_model_folder *folder) {
    tl_map_clear(&folder->shards, close_shard);
    json_object_put(folder->config);
}
