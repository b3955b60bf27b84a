/* The tree that a suite is read into, and the limits on its size. */
#include "reader.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

const tl_node tl_empty_map = {.kind = TL_NODE_MAP};

void tl_locate_error(tl_reader *r, int line, const char *key) {
    if (key) tl_error_prefix(r->err, "%.100s", key);
    tl_error_prefix(r->err, "%s:%d", r->suite->path, line);
}

bool tl_check_size(tl_reader *r, int line, size_t weight, int height) {
    if (height > TL_MAX_NESTING)
        return tl_refuse(r, line, NULL, "flatten the suite", "nesting is past the limit of %d",
                         TL_MAX_NESTING);
    if (weight > TL_MAX_VALUES)
        return tl_refuse(r, line, NULL, "split the suite, or repeat less in it",
                         "with aliases, variables and matrices expanded, the suite is past the "
                         "limit of 100,000 cases or 10 million values");
    return true;
}

bool tl_count_expansion(tl_reader *r, int line, size_t values) {
    r->expanded += values;
    return tl_check_size(r, line, r->expanded, 0);
}

tl_node *tl_text_node(tl_reader *r, const char *text, size_t length, int line) {
    tl_node *node = tl_arena_array(r->scratch, 1, sizeof *node, r->err);
    if (!node) return NULL;
    *node = (tl_node){.kind = TL_NODE_TEXT,
                      .text = tl_arena_text(r->scratch, text, length, r->err),
                      .weight = 1 + length / TL_BYTES_PER_VALUE,
                      .line = line,
                      .has_dollar = memchr(text, '$', length) != NULL};
    return node->text ? node : NULL;
}

tl_node *tl_collection_node(tl_reader *r, tl_node_kind kind, size_t capacity, int line) {
    tl_node *node = tl_arena_array(r->scratch, 1, sizeof *node, r->err);
    if (!node) return NULL;
    *node = (tl_node){.kind = kind,
                      .entries = tl_arena_array(r->scratch, capacity, sizeof(tl_entry), r->err),
                      .line = line};
    return node->entries ? node : NULL;
}

const tl_node *tl_list_of_one(tl_reader *r, const tl_entry *entry) {
    tl_node *list = tl_collection_node(r, TL_NODE_LIST, 1, entry->value->line);
    if (!list) return NULL;
    list->entries[list->count++] = (tl_entry){.value = entry->value, .line = entry->line};
    return tl_node_measure(r, list) ? list : NULL;
}

bool tl_node_measure(tl_reader *r, tl_node *collection) {
    collection->weight = 1;
    collection->height = 1;
    for (size_t i = 0; i < collection->count; i++) {
        const tl_entry *entry = &collection->entries[i];
        collection->weight += entry->value->weight;
        if (entry->key) collection->weight += strlen(entry->key) / TL_BYTES_PER_VALUE;
        if (entry->value->height >= collection->height)
            collection->height = entry->value->height + 1;
        collection->has_dollar |= entry->value->has_dollar;
    }
    return tl_check_size(r, collection->line, collection->weight, collection->height);
}

static int by_key_then_position(const void *a, const void *b) {
    const tl_entry *x = *(const tl_entry *const *)a, *y = *(const tl_entry *const *)b;
    const int order = strcmp(x->key, y->key);
    return order ? order : (x > y) - (x < y);
}

static int by_name_then_position(const void *a, const void *b) {
    const tl_entry *x = *(const tl_entry *const *)a, *y = *(const tl_entry *const *)b;
    const int order = tl_compare_names(x->key, y->key);
    return order ? order : (x > y) - (x < y);
}

static void sort_keys(tl_node *map) {
    for (size_t i = 0; i < map->count; i++) {
        map->by_key[i] = &map->entries[i];
        map->by_name[i] = &map->entries[i];
    }
    qsort(map->by_key, map->count, sizeof *map->by_key, by_key_then_position);
    qsort(map->by_name, map->count, sizeof *map->by_name, by_name_then_position);
}

bool tl_node_sort_keys(tl_reader *r, tl_node *map, bool refuse_repeats) {
    map->by_key = tl_arena_array(r->scratch, map->count, sizeof *map->by_key, r->err);
    map->by_name = tl_arena_array(r->scratch, map->count, sizeof *map->by_name, r->err);
    if (!map->by_key || !map->by_name) return false;
    sort_keys(map);
    for (size_t i = 1; i < map->count; i++) {
        const tl_entry *earlier = map->by_key[i - 1], *later = map->by_key[i];
        if (strcmp(earlier->key, later->key) != 0) continue;
        if (refuse_repeats)
            return tl_refuse(r, later->line, NULL, "remove one of them",
                             "duplicate key '%.100s', also on line %d", later->key, earlier->line);
        map->entries[later - map->entries].value = NULL;
    }
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].value) map->entries[kept++] = map->entries[i];
    if (kept == map->count) return true;
    map->count = kept;
    sort_keys(map);
    return true;
}

static int key_against_entry(const void *key, const void *entry) {
    return strcmp(key, (*(const tl_entry *const *)entry)->key);
}

const tl_entry *tl_node_find_exact(const tl_node *map, const char *key) {
    if (map->kind != TL_NODE_MAP || map->count == 0) return NULL;
    const tl_entry *const *found =
        bsearch(key, map->by_key, map->count, sizeof *map->by_key, key_against_entry);
    return found ? *found : NULL;
}

static int name_against_entry(const void *name, const void *entry) {
    return tl_compare_names(name, (*(const tl_entry *const *)entry)->key);
}

const tl_entry *tl_node_find(const tl_node *map, const char *key) {
    if (map->kind != TL_NODE_MAP || map->count == 0) return NULL;
    const tl_entry *exact = tl_node_find_exact(map, key);
    if (exact) return exact;
    const tl_entry *const *found =
        bsearch(key, map->by_name, map->count, sizeof *map->by_name, name_against_entry);
    return found ? *found : NULL;
}

bool tl_check_one_spelling(tl_reader *r, const tl_node *map, const tl_entry *entry,
                           const char *key) {
    const tl_entry *taken = tl_node_find(map, key);
    assert(taken);
    return taken == entry || tl_refuse(r, entry->line, NULL, "keep one, or spell both alike",
                                       "duplicate key '%.100s', also on line %d as '%.100s'",
                                       entry->key, taken->line, taken->key);
}

bool tl_node_is_null(const tl_node *node) {
    return node->kind == TL_NODE_TEXT && node->unquoted &&
           (!node->text[0] || strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0);
}
