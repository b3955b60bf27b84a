#include "engine/base/map.h"
#include <stdlib.h>
#include <trueline/tensor.h>

typedef struct {
    tl_tensor tensor;
    bool is_view;
} entry;

struct tl_tensor_list {
    tl_map entries, metadata;
};

static void free_entry(void *item) {
    if (!((entry *)item)->is_view) tl_tensor_free(&((entry *)item)->tensor);
    free(item);
}

tl_tensor_list *tl_tensor_list_new(void) { return calloc(1, sizeof(tl_tensor_list)); }

void tl_tensor_list_free(tl_tensor_list *list) {
    if (!list) return;
    tl_map_clear(&list->entries, free_entry);
    tl_map_clear(&list->metadata, free);
    free(list);
}

static tl_tensor *add(tl_tensor_list *list, const char *name, const tl_tensor *like, bool is_view,
                      tl_device *device, tl_error *err) {
    if (tl_tensor_list_find(list, name)) {
        tl_error_set(err, TL_E_INPUT, "give each tensor its own name",
                     "there are two tensors named '%s'", name);
        return NULL;
    }
    entry *item = malloc(sizeof *item);
    if (!item) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    item->tensor = *like;
    item->is_view = is_view;
    if (!(is_view || tl_tensor_allocate(&item->tensor, device, err)) ||
        !tl_map_put(&list->entries, name, item, err)) {
        free_entry(item);
        return NULL;
    }
    return &item->tensor;
}

tl_tensor *tl_tensor_list_add(tl_tensor_list *list, const char *name, const tl_tensor *like,
                              tl_device *device, tl_error *err) {
    return add(list, name, like, false, device, err);
}

tl_tensor *tl_tensor_list_add_view(tl_tensor_list *list, const char *name, const tl_tensor *view,
                                   tl_error *err) {
    return add(list, name, view, true, NULL, err);
}

size_t tl_tensor_list_count(const tl_tensor_list *list) { return list ? list->entries.count : 0; }

const char *tl_tensor_list_name(const tl_tensor_list *list, size_t index) {
    return tl_map_key(&list->entries, index);
}

tl_tensor *tl_tensor_list_at(const tl_tensor_list *list, size_t index) {
    entry *item = tl_map_at(&list->entries, index);
    return &item->tensor;
}

tl_tensor *tl_tensor_list_find(const tl_tensor_list *list, const char *name) {
    entry *found = list ? tl_map_find(&list->entries, name) : NULL;
    return found ? &found->tensor : NULL;
}

bool tl_tensor_list_set_metadata(tl_tensor_list *list, const char *key, const char *value,
                                 tl_error *err) {
    return tl_map_set_text(&list->metadata, key, value, err);
}

const char *tl_tensor_list_metadata(const tl_tensor_list *list, const char *key) {
    return list ? tl_map_find(&list->metadata, key) : NULL;
}

const char *tl_tensor_list_metadata_key(const tl_tensor_list *list, size_t index) {
    return list && index < list->metadata.count ? tl_map_key(&list->metadata, index) : NULL;
}
