/* The `quantization_config` in a model's configuration. */
#ifndef TL_FORMATS_FOLDER_CONFIG_H
#define TL_FORMATS_FOLDER_CONFIG_H

#include "engine/formats/tensors/items.h"

#include <json-c/json.h>

/* Takes it out, and fails if it says more than how the weights are stored. */
bool tl_config_remove_quantization(json_object *config, tl_error *err);

/* Puts in one that names the MX weights among `items`, a map of tl_item, if there are any. The
 * model is then one of bf16. */
bool tl_config_add_quantization(json_object *config, const tl_map *items, tl_error *err);

#endif
