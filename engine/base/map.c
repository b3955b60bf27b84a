#include "map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct tl_map_item {
    const char *key;
    void *value;
    char key_text[];
} item;

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const item *)a)->key, ((const item *)b)->key);
}

static item *find(const tl_map *map, const char *key) {
    item *const *found = tfind(&(item){.key = key}, &map->by_key, compare_keys);
    return found ? *found : NULL;
}

static item *add(tl_map *map, const char *key) {
    if (map->count == map->capacity) {
        const size_t capacity = 2 * map->capacity + 4;
        item **grown = realloc(map->items, capacity * sizeof(item *));
        if (!grown) return NULL;
        map->items = grown;
        map->capacity = capacity;
    }
    const size_t key_size = strlen(key) + 1;
    item *added = calloc(1, sizeof *added + key_size);
    if (!added) return NULL;
    added->key = memcpy(added->key_text, key, key_size);
    if (!tsearch(added, &map->by_key, compare_keys)) {
        free(added);
        return NULL;
    }
    map->items[map->count++] = added;
    return added;
}

void **tl_map_slot(tl_map *map, const char *key, tl_error *err) {
    item *found = find(map, key);
    if (!found) found = add(map, key);
    if (found) return &found->value;
    (void)tl_fail_memory(err);
    return NULL;
}

bool tl_map_put(tl_map *map, const char *key, const void *value, tl_error *err) {
    void **slot = tl_map_slot(map, key, err);
    if (slot) *slot = (void *)value;
    return slot != NULL;
}

void *tl_map_find(const tl_map *map, const char *key) {
    const item *found = find(map, key);
    return found ? found->value : NULL;
}

const char *tl_map_key(const tl_map *map, size_t index) { return map->items[index]->key; }

void *tl_map_at(const tl_map *map, size_t index) { return map->items[index]->value; }

void tl_map_clear(tl_map *map, void (*free_value)(void *)) {
    for (size_t i = 0; free_value && i < map->count; i++)
        if (map->items[i]->value) free_value(map->items[i]->value);
    tdestroy(map->by_key, free);
    free(map->items);
    *map = (tl_map){0};
}

bool tl_map_set_text(tl_map *map, const char *key, const char *value, tl_error *err) {
    char *copy = strdup(value);
    if (!copy) return tl_fail_memory(err);
    void **slot = tl_map_slot(map, key, err);
    free(slot ? *slot : copy);
    if (slot) *slot = copy;
    return slot != NULL;
}
