/* A worker's free-form options, as JSON. Unquoted numbers, truth values and null keep their type.
 */
#include "reader.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_object *scalar_json(const tl_node *node) {
    const char *text = node->text;
    if (!node->unquoted) return json_object_new_string(text);
    bool truth;
    if (tl_word_as_bool(text, &truth)) return json_object_new_boolean(truth);
    char *end;
    errno = 0;
    const long long whole = strtoll(text, &end, 10);
    if (!*end && !errno) return json_object_new_int64(whole);
    const double real = strtod(text, &end);
    return !*end && isfinite(real) ? json_object_new_double(real) : json_object_new_string(text);
}

static bool to_json(const tl_node *node, json_object **json) {
    *json = NULL;
    if (tl_node_is_null(node)) return true;
    switch (node->kind) {
    case TL_NODE_TEXT: *json = scalar_json(node); break;
    case TL_NODE_LIST: *json = json_object_new_array(); break;
    case TL_NODE_MAP: *json = json_object_new_object(); break;
    }
    for (size_t i = 0; *json && i < node->count; i++) {
        const tl_entry *entry = &node->entries[i];
        json_object *child;
        if (!to_json(entry->value, &child) ||
            (entry->key ? json_object_object_add(*json, entry->key, child)
                        : json_object_array_add(*json, child)) != 0) {
            json_object_put(child);
            return false;
        }
    }
    return *json != NULL;
}

bool tl_read_options(tl_reader *r, const tl_entry *entry, void *text) {
    if (!tl_expect(r, entry, TL_NODE_MAP)) return false;
    if (entry->value->count == 0) return true;
    json_object *json;
    const char *printed = to_json(entry->value, &json)
                              ? json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE)
                              : NULL;
    const char *kept = printed ? tl_keep(r, printed) : NULL;
    json_object_put(json);
    *(const char **)text = kept;
    return kept || tl_fail_memory(r->err);
}
