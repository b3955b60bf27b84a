/* Pointers under text keys, in the order in which they were added. A zeroed map is empty. */
#ifndef TL_CORE_MAP_H
#define TL_CORE_MAP_H

#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_map {
    struct tl_map_item **items;
    size_t count, capacity;
    void *by_key; /* A search tree, which no choice of keys makes slow. */
} tl_map;

/* The place of the key's value, which is NULL if the key is new. NULL when out of memory. */
void **tl_map_slot(tl_map *map, const char *key, tl_error *err);
bool tl_map_put(tl_map *map, const char *key, const void *value, tl_error *err);
void *tl_map_find(const tl_map *map, const char *key); /* Or NULL. */
const char *tl_map_key(const tl_map *map, size_t index);
void *tl_map_at(const tl_map *map, size_t index);
void tl_map_clear(tl_map *map, void (*free_value)(void *)); /* Which may be NULL. */

/* For a map that owns its values, which are text. */
bool tl_map_set_text(tl_map *map, const char *key, const char *value, tl_error *err);

#endif
