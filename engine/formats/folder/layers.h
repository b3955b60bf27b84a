/* Which of a checkpoint's tensors transformers can load as MX. A folder does not say what kind of
 * layer a tensor belongs to, so this goes by names, which holds for the types of model that have
 * been tried. */
#ifndef TL_FORMATS_FOLDER_LAYERS_H
#define TL_FORMATS_FOLDER_LAYERS_H

#include "engine/formats/tensors/items.h"

/* Tells whether ci/dev/try_model_types.py has found that such a model loads. */
bool tl_model_type_was_tried(const char *type);

/* Gives the reason why a tensor of two or more dimensions must stay as it is, or NULL. */
const char *tl_layer_why_kept(const tl_item *item);

/* Tells whether the tensor is one of a layer's routed experts, which the loader stacks. */
bool tl_layer_is_expert(const char *name);

/* Gives the part of a name from the list of its first numbered layer on: "layers.3.up.weight" for
 * "model.layers.3.up.weight". It gives NULL if the name has no number. */
const char *tl_layer_tail(const char *name);

#endif
