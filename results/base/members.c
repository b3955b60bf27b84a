#include "results/base/members.h"

#include <math.h>

json_object *tl_json_member_for(json_object *object, const char *key, json_object *(*make)(void)) {
    json_object *member = object && key ? tl_json_member(object, key) : NULL;
    if (member || !object || !key) return member;
    member = make();
    return member && !json_object_object_add(object, key, member) ? member : NULL;
}

void tl_json_set_text(json_object *object, const char *key, const char *value) {
    json_object_object_add(object, key, value ? json_object_new_string(value) : NULL);
}

void tl_json_set_int(json_object *object, const char *key, int64_t value) {
    json_object_object_add(object, key, json_object_new_int64(value));
}

void tl_json_set_real(json_object *object, const char *key, double value) {
    json_object_object_add(object, key, json_object_new_double(value));
}

void tl_json_set_bool(json_object *object, const char *key, bool value) {
    json_object_object_add(object, key, json_object_new_boolean(value));
}

void tl_json_merge_flat(json_object *into, json_object *from) {
    if (!json_object_is_type(from, json_type_object)) return;
    json_object_iter member;
    json_object_object_foreachC(from, member) {
        if (!json_object_is_type(member.val, json_type_object) &&
            !json_object_is_type(member.val, json_type_array))
            json_object_object_add(into, member.key, json_object_get(member.val));
    }
}

static void put(json_object **object, const char *key, json_object *value) {
    if (value && !*object) *object = json_object_new_object();
    if (value && (!*object || json_object_object_add(*object, key, value) != 0))
        json_object_put(value);
}

void tl_json_put_text(json_object **object, const char *key, const char *text) {
    if (text && *text) put(object, key, json_object_new_string(text));
}

void tl_json_put_real(json_object **object, const char *key, double number) {
    if (isfinite(number)) put(object, key, json_object_new_double(number));
}

void tl_json_put_copy(json_object **object, const char *key, const json_object *from,
                      const char *name) {
    json_object *value = tl_json_member(from, name);
    if (!json_object_is_type(value, json_type_object) &&
        !json_object_is_type(value, json_type_array))
        put(object, key, json_object_get(value));
}
