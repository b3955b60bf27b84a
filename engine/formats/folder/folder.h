/* A model as Hugging Face keeps it: config.json, safetensors shards with their index, and a
 * tokenizer. See docs/reference/model-folders.md. */
#ifndef TL_FORMATS_FOLDER_FOLDER_H
#define TL_FORMATS_FOLDER_FOLDER_H

#include "engine/formats/tensors/items.h"

#include <json-c/json.h>

#define TL_FOLDER_CONFIG "config.json"
#define TL_FOLDER_WEIGHTS "model.safetensors"
#define TL_FOLDER_INDEX "model.safetensors.index.json"

typedef struct tl_model_folder {
    char path[PATH_MAX];
    json_object *config; /* NULL if it has none. */
    tl_map shards;       /* Each one's tl_catalog, by its file's name. */
} tl_model_folder;

/* Tells whether the path is that of a folder, or of an index of shards. */
bool tl_is_model_folder(const char *path);

/* Opens every shard, and makes `all` a catalog of their tensors together. MX weights in the
 * compressed-tensors layout appear there as blocks and scales. Close `all` and then the folder,
 * whatever happens. Errors leave out the path. */
bool tl_model_folder_open(tl_model_folder *folder, const char *path, tl_catalog *all,
                          tl_error *err);
void tl_model_folder_close(tl_model_folder *folder);

/* Gives the configuration's `model_type`, or "". */
const char *tl_model_folder_type(const tl_model_folder *folder);

/* Writes the path of a file in a folder and returns it. One that is too long becomes "". */
const char *tl_path_in(const char *folder, const char *name, char path[PATH_MAX]);

/* Reads a file of JSON that must hold an object. The caller releases `*object`. */
bool tl_folder_read_json(const char *folder, const char *name, json_object **object, tl_error *err);

#endif
