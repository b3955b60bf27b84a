/* The tensors of a file as a user counts them: an MX tensor's blocks and scales are one. */
#ifndef TL_FORMATS_TENSORS_ITEMS_H
#define TL_FORMATS_TENSORS_ITEMS_H

#include "engine/formats/tensors/catalog.h"

#include <trueline/mx.h>

typedef struct tl_item {
    const char *name;
    tl_entry *data;   /* The tensor, or its blocks. */
    tl_entry *scales; /* NULL unless it is MX. */
    tl_mx_format format;
    int64_t cols;
} tl_item;

/* Fills a map of tl_item, to be cleared with `free`. Blocks and scales that disagree with their
 * metadata are refused. With none, they are MX if they look like gpt-oss's MXFP4 or if the blocks'
 * dtype tells; otherwise they stay plain tensors, or with `strict` are refused. */
bool tl_items_find(const tl_tensor_set *set, bool strict, tl_map *items, tl_error *err);

tl_tensor tl_item_layout(const tl_item *item); /* Row-major; f32 if it is MX. */
int64_t tl_item_bytes(const tl_item *item);
int64_t tl_item_bytes_as_mx(const tl_item *item, tl_mx_format format);
const char *tl_item_type(const tl_item *item); /* "bf16", "mxfp4", ... */

/* Records, under `name`, the format and shape of an MX tensor. */
bool tl_item_describe(const tl_item *item, const char *name, tl_map *metadata, tl_error *err);

/* Gives the MX tensor that a metadata key such as "X.shape" describes, or NULL. */
const tl_item *tl_item_of_key(const tl_map *items, const char *key);

/* Joins `stem` and `ending`, for the caller to free. A failure gives NULL. */
char *tl_name_join(const char *stem, const char *ending, tl_error *err);

#endif
