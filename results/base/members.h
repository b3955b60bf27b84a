/* Reading and setting the members of JSON objects. */
#ifndef TL_RESULTS_BASE_MEMBERS_H
#define TL_RESULTS_BASE_MEMBERS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* The readers take any value, or NULL. For a member that is missing or of another type they give
 * NULL, "", NaN, 0 or false. What they return belongs to `object`. */
json_object *tl_json_member(const json_object *object, const char *key);
json_object *tl_json_object(const json_object *object, const char *key);
const char *tl_json_string(const json_object *object, const char *key);
double tl_json_real(const json_object *object, const char *key);
int64_t tl_json_int(const json_object *object, const char *key);
bool tl_json_bool(const json_object *object, const char *key);

/* Returns the value as a number, or NaN if it is none. */
double tl_json_number(json_object *value);

/* Returns the length of an array, or 0 for anything else. */
size_t tl_json_length(const json_object *array);

/* Returns the member `key`, which `make` makes if it is not there. It returns NULL without an
 * object, a key or memory. */
json_object *tl_json_member_for(json_object *object, const char *key, json_object *(*make)(void));

/* These set a member of an object that exists. */
void tl_json_set_text(json_object *object, const char *key, const char *value);
void tl_json_set_int(json_object *object, const char *key, int64_t value);
void tl_json_set_real(json_object *object, const char *key, double value);
void tl_json_set_bool(json_object *object, const char *key, bool value);

/* These make `*object` if it is NULL, and leave out what is unknown: "", NaN or NULL. The last
 * copies the member `name` of `from`, unless that is a list or an object. */
void tl_json_put_text(json_object **object, const char *key, const char *text);
void tl_json_put_real(json_object **object, const char *key, double number);
void tl_json_put_copy(json_object **object, const char *key, const json_object *from,
                      const char *name);

/* Copies the members of `from` that are neither lists nor objects. */
void tl_json_merge_flat(json_object *into, json_object *from);

#endif
