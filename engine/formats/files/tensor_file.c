/* Tensor files to and from lists of tensors in memory. */
#include "engine/base/suggest.h"
#include "engine/formats/files/open.h"

#include <stdlib.h>
#include <trueline/device.h>

enum { COPY_BYTES = 4 << 20 };

static bool load_all(tl_catalog *catalog, tl_tensor_list *list, tl_error *err) {
    const tl_map *entries = &catalog->set.entries, *metadata = &catalog->set.metadata;
    double bytes = 0;
    for (size_t i = 0; i < entries->count; i++)
        bytes += (double)tl_entry_bytes(tl_map_at(entries, i));
    if (!tl_check_memory(bytes, err)) return false;
    for (size_t i = 0; i < metadata->count; i++)
        if (!tl_tensor_list_set_metadata(list, tl_map_key(metadata, i), tl_map_at(metadata, i),
                                         err))
            return false;
    if (catalog->parsed.data) {
        tl_tensor nothing;
        if (!tl_tensor_init(&nothing, TL_U8, 0, NULL, err)) return false;
        tl_tensor *added = tl_tensor_list_add(list, "", &nothing, NULL, err);
        if (!added) return false;
        tl_tensor_free(added);
        *added = catalog->parsed; /* The list takes over its memory. */
        catalog->parsed.data = NULL;
        return true;
    }
    for (size_t i = 0; i < entries->count; i++)
        if (!tl_entry_load(tl_map_at(entries, i), list, err)) return false;
    return true;
}

static bool describe_all(const tl_catalog *catalog, tl_tensor_list *list, tl_error *err) {
    for (size_t i = 0; i < catalog->set.entries.count; i++) {
        const tl_entry *entry = tl_map_at(&catalog->set.entries, i);
        tl_tensor layout = tl_entry_layout(entry);
        layout.offset = 0;
        if ((!tl_tensor_is_dense(&layout) &&
             !tl_tensor_init(&layout, entry->dtype, entry->rank, entry->geometry, err)) ||
            !tl_tensor_list_add_view(list, entry->name, &layout, err))
            return false;
    }
    return true;
}

static tl_tensor_list *read_list(const char *path, bool describe_only, tl_error *err) {
    tl_catalog catalog;
    tl_tensor_list *list = tl_tensor_list_new();
    const bool ok =
        tl_catalog_open(&catalog, path, describe_only, err) && (list || tl_fail_memory(err)) &&
        (describe_only ? describe_all(&catalog, list, err) : load_all(&catalog, list, err));
    tl_catalog_close(&catalog);
    if (ok) return list;
    tl_tensor_list_free(list);
    tl_error_prefix(err, "%s", path);
    return NULL;
}

bool tl_tensor_file_read(const char *path, tl_tensor_list **tensors, tl_error *err) {
    *tensors = read_list(path, false, err);
    return *tensors != NULL;
}

bool tl_tensor_file_describe(const char *path, const char *name, tl_tensor *tensor, tl_error *err) {
    tl_tensor_list *placeholders = read_list(path, true, err);
    const tl_tensor *found =
        placeholders ? tl_tensor_file_pick(placeholders, path, name, err) : NULL;
    if (found) *tensor = *found;
    tl_tensor_list_free(placeholders);
    return found != NULL;
}

tl_tensor *tl_tensor_file_pick(const tl_tensor_list *tensors, const char *path, const char *name,
                               tl_error *err) {
    tl_suggestion suggestion = {.typed = name ? name : ""};
    const size_t count = tl_tensor_list_count(tensors);
    tl_tensor *found =
        count == 1 ? tl_tensor_list_at(tensors, 0) : tl_tensor_list_find(tensors, suggestion.typed);
    if (found) return found;
    for (size_t i = 0; i < count; i++)
        tl_suggest_offer(&suggestion, tl_tensor_list_name(tensors, i));
    tl_error_set(err, TL_E_INPUT, "save the one to use under that name, or in a file of its own",
                 "%s has no tensor named '%.100s'; it holds %s", path, suggestion.typed,
                 count ? suggestion.all : "nothing");
    return NULL;
}

bool tl_tensor_file_check_name(const char *path, size_t count, tl_error *err) {
    return tl_format_for_writing(path, count, err) != NULL;
}

static bool list_entries(const tl_tensor_list *tensors, tl_tensor_set *set, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(tensors); i++) {
        const tl_tensor *tensor = tl_tensor_list_at(tensors, i);
        const char *name = tl_tensor_list_name(tensors, i);
        if (tensor->device && !tl_device_is_host(tensor->device))
            return tl_fail(err, TL_E_INPUT, "copy it to the host first",
                           "the tensor '%s' is in a device's memory", name);
        if (!tl_set_add(set, name, tensor, err)) return false;
    }
    const char *key;
    for (size_t i = 0; (key = tl_tensor_list_metadata_key(tensors, i)); i++)
        if (!tl_map_set_text(&set->metadata, key, tl_tensor_list_metadata(tensors, key), err))
            return false;
    return true;
}

static bool write_elements(tl_output *output, const tl_entry *entry, tl_error *err) {
    const tl_tensor tensor = tl_entry_layout(entry);
    if (tensor.data && tl_tensor_is_contiguous(&tensor))
        return tl_output_append(output, entry->part, tl_tensor_address(&tensor),
                                tl_entry_bytes(entry), err);
    const int64_t width = (int64_t)tl_dtype_size(entry->dtype), total = tl_entry_elements(entry);
    void *buffer = malloc(COPY_BYTES);
    bool ok = buffer || tl_fail_memory(err);
    for (int64_t first = 0, count; ok && first < total; first += count) {
        count = total - first < COPY_BYTES / width ? total - first : COPY_BYTES / width;
        ok = tl_entry_read(entry, first, count, buffer, err) &&
             tl_output_append(output, entry->part, buffer, count * width, err);
    }
    free(buffer);
    return ok;
}

bool tl_tensor_file_write(const char *path, const tl_tensor_list *tensors, tl_error *err) {
    const tl_format *format = tl_format_for_writing(path, tl_tensor_list_count(tensors), err);
    if (!format) return false;
    tl_tensor_set set = {0};
    tl_output output;
    bool ok = tl_output_open(&output, path, err) && list_entries(tensors, &set, err) &&
              format->lay_out(&output, &set, err);
    for (size_t i = 0; ok && i < set.entries.count; i++)
        ok = write_elements(&output, tl_map_at(&set.entries, i), err);
    ok = ok && tl_output_commit(&output, err);
    tl_output_close(&output);
    tl_set_clear(&set);
    return ok || tl_fail_within(err, "%s", path);
}
