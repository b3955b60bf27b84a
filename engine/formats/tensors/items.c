#include "engine/formats/tensors/items.h"
#include "engine/formats/json/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ENDING = sizeof ".blocks" - 1 }; /* The length of all four, and of ".format". */

char *tl_name_join(const char *stem, const char *ending, tl_error *err) {
    char *name;
    if (asprintf(&name, "%s%s", stem, ending) >= 0) return name;
    (void)tl_fail_memory(err);
    return NULL;
}

static bool ends_with_word(const char *name, const char *word) {
    const size_t length = strlen(name);
    return length >= ENDING && strchr("._", name[length - ENDING]) &&
           strcmp(name + length - ENDING + 1, word) == 0;
}

static bool is_block_dtype(tl_dtype dtype, tl_mx_format format) {
    return dtype == TL_U8 || (dtype == TL_F4X2 && format == TL_MXFP4) ||
           (dtype == TL_F8_E4M3 && format == TL_MXFP8_E4M3) ||
           (dtype == TL_F8_E5M2 && format == TL_MXFP8_E5M2) ||
           (dtype == TL_I8 && format == TL_MXINT8);
}

static bool is_scale_dtype(tl_dtype dtype) { return dtype == TL_U8 || dtype == TL_F8_E8M0; }

static bool check_pair(const tl_item *item, tl_error *err) {
    const tl_entry *blocks = item->data, *scales = item->scales;
    const tl_mx_info *info = tl_mx_format_info(item->format);
    const tl_tensor of_blocks = tl_entry_layout(blocks), of_scales = tl_entry_layout(scales);
    tl_tensor decoded;
    if (is_block_dtype(blocks->dtype, item->format) && is_scale_dtype(scales->dtype) &&
        scales->rank >= 1 && blocks->rank == scales->rank + 1 &&
        blocks->geometry[scales->rank] == info->block_bytes &&
        memcmp(blocks->geometry, scales->geometry, (size_t)scales->rank * sizeof(int64_t)) == 0) {
        int64_t shape[TL_MAX_RANK];
        memcpy(shape, of_blocks.shape, sizeof shape);
        shape[scales->rank] = TL_MX_BLOCK;
        return tl_tensor_init(&decoded, TL_F32, blocks->rank, shape, err);
    }
    char blocks_text[200], scales_text[200];
    return tl_fail(err, TL_E_INPUT,
                   "blocks are u8[..., B, bytes] and scales u8[..., B]; the metadata X.format "
                   "names any format but mxfp4",
                   "its blocks %s and scales %s are not %s, whose blocks have %d bytes",
                   tl_tensor_format(&of_blocks, blocks_text, sizeof blocks_text),
                   tl_tensor_format(&of_scales, scales_text, sizeof scales_text), info->name,
                   info->block_bytes);
}

/* Takes "[2,33]", and any other punctuation between the sizes. */
static bool read_shape(tl_item *item, const char *text, tl_error *err) {
    const tl_entry *scales = item->scales;
    const char *at = text;
    bool fits = true;
    for (int dim = 0; fits && dim < scales->rank; dim++) {
        at += strspn(at, " ,x[(");
        char *end;
        item->cols = strtoll(at, &end, 10);
        fits = isdigit((unsigned char)*at) &&
               scales->geometry[dim] ==
                   (dim == scales->rank - 1 ? tl_mx_block_count(item->cols) : item->cols);
        at = end;
    }
    return (fits && !at[strspn(at, " ,])")]) ||
           tl_fail_damaged(err, "the shape '%.100s' in its metadata does not fit its blocks", text);
}

static tl_mx_format guess_format(const tl_entry *blocks) {
    if (blocks->dtype == TL_F8_E4M3) return TL_MXFP8_E4M3;
    return blocks->dtype == TL_F8_E5M2 ? TL_MXFP8_E5M2 : TL_MXFP4;
}

/* `name` is that of the blocks, and is cut to the tensor's own if they are MX. */
static bool pair_up(const tl_tensor_set *set, char *name, bool strict, tl_item *item,
                    tl_error *err) {
    char *ending = name + strlen(name) - ENDING;
    memcpy(ending + 1, "scales", ENDING);
    tl_item pair = {.data = item->data,
                    .scales = tl_map_find(&set->entries, name),
                    .format = guess_format(item->data)};
    memcpy(ending, ".format", ENDING + 1);
    const char *format = tl_map_find(&set->metadata, name);
    memcpy(ending, ".shape", ENDING);
    const char *shape = tl_map_find(&set->metadata, name);
    *ending = '\0';
    if (format && !tl_mx_format_from_name(format, &pair.format))
        return tl_fail(err, TL_E_INPUT, "the formats are " TL_MX_FORMAT_NAMES,
                       "its format '%.40s' is unknown", format);
    if (!pair.scales) return !format || tl_fail_damaged(err, "it has blocks but no scales");
    if (!check_pair(&pair, err))
        return !format &&
               !(strict && pair.data->dtype == TL_U8 && is_scale_dtype(pair.scales->dtype));
    pair.cols = pair.scales->geometry[pair.scales->rank - 1] * TL_MX_BLOCK;
    if (shape && !read_shape(&pair, shape, err)) return false;
    *item = pair;
    return true;
}

static bool add_item(tl_map *items, const char *name, const tl_item *item, tl_error *err) {
    void **slot = tl_map_slot(items, name, err);
    if (!slot) return false;
    if (*slot)
        return tl_fail(err, TL_E_INPUT, "rename one of them",
                       "there are two tensors named '%.200s', counting those stored as MX", name);
    tl_item *copy = malloc(sizeof *copy);
    *slot = copy;
    if (!copy) return tl_fail_memory(err);
    *copy = *item;
    copy->name = tl_map_key(items, items->count - 1);
    return true;
}

/* Scales are passed over here if they belong to blocks, wherever those come. */
static bool add_entry(const tl_tensor_set *set, tl_entry *entry, bool strict, tl_map *items,
                      tl_error *err) {
    tl_item item = {.data = entry};
    if (!ends_with_word(entry->name, "blocks") && !ends_with_word(entry->name, "scales"))
        return add_item(items, entry->name, &item, err);
    char *name = strdup(entry->name);
    if (!name) return tl_fail_memory(err);
    memcpy(name + strlen(name) - ENDING + 1, "blocks", ENDING);
    tl_item pair = {.data = tl_map_find(&set->entries, name)};
    bool ok = !pair.data || pair_up(set, name, strict, &pair, err) ||
              tl_fail_within(err, "MX tensor '%.200s'", name);
    if (ok && entry != pair.scales)
        ok = pair.scales ? add_item(items, name, &pair, err)
                         : add_item(items, entry->name, &item, err);
    free(name);
    return ok;
}

bool tl_items_find(const tl_tensor_set *set, bool strict, tl_map *items, tl_error *err) {
    for (size_t i = 0; i < set->entries.count; i++)
        if (!add_entry(set, tl_map_at(&set->entries, i), strict, items, err)) return false;
    return true;
}

tl_tensor tl_item_layout(const tl_item *item) {
    tl_tensor layout = tl_entry_layout(item->scales ? item->scales : item->data), plain = layout;
    if (item->scales) layout.shape[layout.rank - 1] = item->cols;
    /* The sizes were checked when the item was found. */
    (void)tl_tensor_init(&plain, item->scales ? TL_F32 : layout.dtype, layout.rank, layout.shape,
                         &(tl_error){0});
    return plain;
}

int64_t tl_item_bytes(const tl_item *item) {
    return tl_entry_bytes(item->data) + (item->scales ? tl_entry_bytes(item->scales) : 0);
}

int64_t tl_item_bytes_as_mx(const tl_item *item, tl_mx_format format) {
    const tl_tensor layout = tl_item_layout(item);
    if (tl_tensor_elements(&layout) == 0) return 0;
    const int64_t cols = layout.shape[layout.rank - 1], rows = tl_tensor_elements(&layout) / cols;
    /* Only a view that repeats its elements could overflow, and it would be no smaller. */
    int64_t bytes;
    const bool overflows = __builtin_mul_overflow(
        rows * tl_mx_block_count(cols), tl_mx_format_info(format)->block_bytes + 1, &bytes);
    return overflows ? INT64_MAX : bytes;
}

const char *tl_item_type(const tl_item *item) {
    return item->scales ? tl_mx_format_info(item->format)->name : tl_dtype_name(item->data->dtype);
}

bool tl_item_describe(const tl_item *item, const char *name, tl_map *metadata, tl_error *err) {
    const tl_tensor layout = tl_item_layout(item);
    tl_string_buffer shape = {0};
    tl_string_add_numbers(&shape, layout.shape, layout.rank);
    char *format_key = tl_name_join(name, ".format", err),
         *shape_key = tl_name_join(name, ".shape", err);
    const bool ok = format_key && shape_key && tl_string_check(&shape, err) &&
                    tl_map_set_text(metadata, format_key, tl_item_type(item), err) &&
                    tl_map_set_text(metadata, shape_key, shape.at, err);
    free(format_key);
    free(shape_key);
    tl_string_clear(&shape);
    return ok;
}

const tl_item *tl_item_of_key(const tl_map *items, const char *key) {
    const char *ending = strrchr(key, '.');
    if (!ending || (strcmp(ending, ".format") != 0 && strcmp(ending, ".shape") != 0)) return NULL;
    char *name = strndup(key, (size_t)(ending - key));
    const tl_item *item = name ? tl_map_find(items, name) : NULL;
    free(name);
    return item && item->scales ? item : NULL;
}
