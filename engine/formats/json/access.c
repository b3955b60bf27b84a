#include "engine/formats/json/access.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { LONGEST_KEY = 63 /* In a path. */ };

double tl_json_number(json_object *value) {
    const json_type type = json_object_get_type(value);
    return type == json_type_double || type == json_type_int ? json_object_get_double(value) : NAN;
}

json_object *tl_json_member(const json_object *object, const char *key) {
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return member;
}

static json_object *get_typed(const json_object *object, const char *key, json_type type) {
    json_object *value = tl_json_member(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

json_object *tl_json_object(const json_object *object, const char *key) {
    return get_typed(object, key, json_type_object);
}

const char *tl_json_string(const json_object *object, const char *key) {
    json_object *value = get_typed(object, key, json_type_string);
    return value ? json_object_get_string(value) : "";
}

int64_t tl_json_int(const json_object *object, const char *key) {
    return json_object_get_int64(tl_json_member(object, key));
}

bool tl_json_bool(const json_object *object, const char *key) {
    return json_object_get_boolean(get_typed(object, key, json_type_boolean));
}

size_t tl_json_length(const json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

double tl_json_real(const json_object *object, const char *key) {
    return tl_json_number(tl_json_member(object, key));
}

json_object *tl_json_item(const json_object *array, size_t index) {
    return index < tl_json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

json_object *tl_json_at(const json_object *from, const char *path, json_type type) {
    while (from && *path) {
        char key[LONGEST_KEY + 1];
        const size_t length = strcspn(path, ".");
        assert(length <= LONGEST_KEY);
        memcpy(key, path, length);
        key[length] = '\0';
        from = tl_json_member(from, key);
        path += length + (path[length] == '.');
    }
    return json_object_is_type(from, type) ? (json_object *)from : NULL;
}

const char *tl_json_text_at(const json_object *from, const char *path) {
    json_object *value = tl_json_at(from, path, json_type_string);
    const char *text = value ? json_object_get_string(value) : NULL;
    return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

/* json-c holds a number that is too large as the largest. */
bool tl_json_whole(const json_object *value, int64_t *number) {
    *number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;
    return *number >= 0 && *number < INT64_MAX;
}
