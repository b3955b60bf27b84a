#include "engine/base/map.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/tensor.h>

typedef struct {
    const char *name;
    tl_tensor tensor;
    bool is_view;
    char name_text[];
} entry;

struct tl_tensor_list {
    entry **entries;
    size_t count, capacity;
    void *by_name; /* A search tree: models have thousands of tensors. */
    tl_map metadata;
};

static int compare_names(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static void free_entry(void *item) {
    if (!((entry *)item)->is_view) tl_tensor_free(&((entry *)item)->tensor);
    free(item);
}

tl_tensor_list *tl_tensor_list_new(void) { return calloc(1, sizeof(tl_tensor_list)); }

void tl_tensor_list_free(tl_tensor_list *list) {
    if (!list) return;
    tdestroy(list->by_name, free_entry);
    tl_map_clear(&list->metadata, free);
    free(list->entries);
    free(list);
}

static bool make_room(tl_tensor_list *list) {
    if (list->count < list->capacity) return true;
    const size_t capacity = 2 * list->capacity + 4;
    entry **grown = realloc(list->entries, capacity * sizeof *grown);
    if (!grown) return false;
    list->entries = grown;
    list->capacity = capacity;
    return true;
}

static tl_tensor *add(tl_tensor_list *list, const char *name, const tl_tensor *like, bool is_view,
                      tl_device *device, tl_error *err) {
    if (tl_tensor_list_find(list, name)) {
        tl_error_set(err, TL_E_INPUT, "give each tensor its own name",
                     "there are two tensors named '%s'", name);
        return NULL;
    }
    const size_t name_size = strlen(name) + 1;
    entry *item = make_room(list) ? malloc(sizeof *item + name_size) : NULL;
    if (!item) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    item->name = memcpy(item->name_text, name, name_size);
    item->tensor = *like;
    item->is_view = is_view;
    if (!(is_view || tl_tensor_allocate(&item->tensor, device, err)) ||
        !(tsearch(item, &list->by_name, compare_names) || tl_fail_memory(err))) {
        free_entry(item);
        return NULL;
    }
    list->entries[list->count++] = item;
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

size_t tl_tensor_list_count(const tl_tensor_list *list) { return list ? list->count : 0; }

const char *tl_tensor_list_name(const tl_tensor_list *list, size_t index) {
    return list->entries[index]->name;
}

tl_tensor *tl_tensor_list_at(const tl_tensor_list *list, size_t index) {
    return &list->entries[index]->tensor;
}

tl_tensor *tl_tensor_list_find(const tl_tensor_list *list, const char *name) {
    entry *const *found =
        list ? tfind(&(entry){.name = name}, &list->by_name, compare_names) : NULL;
    return found ? &(*found)->tensor : NULL;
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
