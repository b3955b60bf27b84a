/* The layout in which compressed-tensors stores a linear layer's MX weight. Its bytes are those of
 * our blocks and scales, under other names and with each row's blocks run together. */
#ifndef TL_FORMATS_FOLDER_LAYOUT_H
#define TL_FORMATS_FOLDER_LAYOUT_H

#include "engine/formats/tensors/items.h"

#define TL_LAYOUT_METHOD "compressed-tensors"
#define TL_LAYOUT_FORMATS "mxfp4, mxfp6_e2m3 and mxfp8_e4m3"

typedef struct tl_layout {
    tl_mx_format format;
    const char *name;   /* The library's, for the format. */
    const char *ending; /* What follows the weight's name in that of its codes. */
    tl_dtype dtype;     /* Of the codes. */
} tl_layout;

/* Gives the layout of a format, or NULL if the library has none. */
const tl_layout *tl_layout_of(tl_mx_format format);

/* Replaces the weights that are in such a layout by blocks and scales, with their metadata. */
bool tl_layout_read(tl_tensor_set *set, tl_error *err);

/* Tells whether an item is an MX weight that can be written in such a layout. */
bool tl_layout_holds(const tl_item *item);

/* Adds the codes and scales of such an item to `set`, and gives the two entries. */
bool tl_layout_add(const tl_item *item, tl_tensor_set *set, tl_entry *added[2], tl_error *err);

#endif
