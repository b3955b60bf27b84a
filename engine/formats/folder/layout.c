#include "engine/formats/folder/layout.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const tl_layout layouts[] = {{TL_MXFP4, "mxfp4-pack-quantized", "_packed", TL_U8},
                                    {TL_MXFP6_E2M3, "mxfp6-pack-quantized", "_packed", TL_U8},
                                    {TL_MXFP8_E4M3, "mxfp8-quantized", "", TL_F8_E4M3}};

const tl_layout *tl_layout_of(tl_mx_format format) {
    for (size_t i = 0; i < TL_COUNT(layouts); i++)
        if (layouts[i].format == format) return &layouts[i];
    return NULL;
}

static tl_entry *find(const tl_tensor_set *set, const char *weight, const char *ending) {
    char *name = tl_name_join(weight, ending, &(tl_error){0});
    tl_entry *entry = name ? tl_map_find(&set->entries, name) : NULL;
    free(name);
    return entry;
}

static tl_entry *add(tl_tensor_set *set, const char *weight, const char *ending,
                     const tl_tensor *layout, tl_error *err) {
    char *name = tl_name_join(weight, ending, err);
    tl_entry *entry = name ? tl_set_add(set, name, layout, err) : NULL;
    free(name);
    return entry;
}

/* The shapes tell the format, so the configuration's patterns need not be matched. */
static bool find_item(const tl_tensor_set *set, const char *weight, tl_item *item) {
    *item = (tl_item){.name = weight, .scales = find(set, weight, "_scale")};
    if (!item->scales || item->scales->dtype != TL_U8 || item->scales->rank != 2 ||
        find(set, weight, "_zero_point"))
        return false;
    const int64_t rows = item->scales->geometry[0], blocks = item->scales->geometry[1];
    item->cols = blocks * TL_MX_BLOCK;
    for (const tl_layout *layout = layouts; layout < layouts + TL_COUNT(layouts); layout++) {
        item->format = layout->format;
        item->data = find(set, weight, layout->ending);
        if (item->data && item->data->dtype == layout->dtype && item->data->rank == 2 &&
            item->data->geometry[0] == rows && rows > 0 &&
            item->data->geometry[1] == blocks * tl_mx_format_info(layout->format)->block_bytes)
            return true;
    }
    return false;
}

static bool add_as(tl_tensor_set *set, const char *name, const char *ending, const tl_entry *stored,
                   tl_tensor layout, tl_error *err) {
    layout.offset = stored->offset;
    tl_entry *entry = add(set, name, ending, &layout, err);
    if (entry) entry->storage = stored->storage;
    return entry != NULL;
}

static bool add_blocks_and_scales(const tl_item *item, tl_tensor_set *set, tl_error *err) {
    const tl_tensor plain = tl_item_layout(item);
    tl_tensor blocks, scales;
    return tl_mx_describe(&plain, item->format, &blocks, &scales, err) &&
           add_as(set, item->name, ".blocks", item->data, blocks, err) &&
           add_as(set, item->name, ".scales", item->scales, scales, err) &&
           tl_item_describe(item, item->name, &set->metadata, err);
}

/* A weight takes the place of its codes, and its scales are passed over. */
static bool read_entry(const tl_tensor_set *stored, const tl_entry *entry, tl_tensor_set *set,
                       tl_error *err) {
    const char *leaf = strrchr(entry->name, '.');
    if (!leaf || strncmp(leaf, ".weight", strlen(".weight")) != 0)
        return add_as(set, entry->name, "", entry, tl_entry_layout(entry), err);
    char *weight = strndup(entry->name, (size_t)(leaf - entry->name) + strlen(".weight"));
    if (!weight) return tl_fail_memory(err);
    tl_item item;
    const bool is_mx = find_item(stored, weight, &item);
    bool ok = true;
    if (is_mx && entry == item.data)
        ok = add_blocks_and_scales(&item, set, err);
    else if (!is_mx || entry != item.scales)
        ok = add_as(set, entry->name, "", entry, tl_entry_layout(entry), err);
    free(weight);
    return ok;
}

bool tl_layout_read(tl_tensor_set *set, tl_error *err) {
    tl_tensor_set stored = {.entries = set->entries};
    set->entries = (tl_map){0};
    bool ok = true;
    for (size_t i = 0; ok && i < stored.entries.count; i++)
        ok = read_entry(&stored, tl_map_at(&stored.entries, i), set, err);
    tl_set_clear(&stored);
    return ok;
}

bool tl_layout_holds(const tl_item *item) {
    return item->scales && item->scales->rank == 2 && item->cols % TL_MX_BLOCK == 0 &&
           tl_layout_of(item->format) && fnmatch("*.weight", item->name, 0) == 0;
}

bool tl_layout_add(const tl_item *item, tl_tensor_set *set, tl_entry *added[2], tl_error *err) {
    const tl_layout *layout = tl_layout_of(item->format);
    const int64_t *sizes = item->scales->geometry;
    const int64_t row_bytes = sizes[1] * tl_mx_format_info(item->format)->block_bytes;
    tl_tensor codes, scales;
    if (!tl_tensor_init(&codes, layout->dtype, 2, (int64_t[]){sizes[0], row_bytes}, err) ||
        !tl_tensor_init(&scales, TL_U8, 2, sizes, err))
        return false;
    added[0] = add(set, item->name, layout->ending, &codes, err);
    added[1] = added[0] ? add(set, item->name, "_scale", &scales, err) : NULL;
    return added[1] != NULL;
}
