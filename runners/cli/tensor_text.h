/* How `convert` and `inspect` show a tensor. */
#ifndef TL_CLI_TENSOR_TEXT_H
#define TL_CLI_TENSOR_TEXT_H

#include "engine/formats/tensors/items.h"
#include "results/base/json.h"
#include "runners/case/wire.h"

const char *tl_size_text(int64_t bytes, char text[static 16]);         /* "1.5 MiB" */
const char *tl_shape_text(const tl_item *item, char text[static 128]); /* "[3,4]" */

/* Returns a tensor's name, format, shape and bytes as JSON, which the caller releases. */
json_object *tl_item_json(const tl_item *item);

/* Appends `row`, which it takes, as text: a hundred thousand trees would not fit in little memory.
 */
void tl_json_append_flat(json_object *list, json_object *row);

#endif
