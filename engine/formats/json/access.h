/* Reading a json-c tree that nobody has checked. These functions take any value, NULL included, and
 * give NULL, 0 or the like for what is missing or of another type. Results belong to the tree. */
#ifndef TL_FORMATS_JSON_ACCESS_H
#define TL_FORMATS_JSON_ACCESS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* For a member that is missing or of another type these give NULL, "", NaN, 0 or false. */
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

/* Returns the item of an array, or NULL if it has none at that index. */
json_object *tl_json_item(const json_object *array, size_t index);

/* Gives the value at a path such as "graph_module.graph", if it has that type. The empty path
 * stands for `from` itself. */
json_object *tl_json_at(const json_object *from, const char *path, json_type type);

/* Gives the text at a path, or NULL if there is none or it holds a NUL. */
const char *tl_json_text_at(const json_object *from, const char *path);

/* Says whether the value is a whole number from 0 to 2^63 - 2, and stores it if so. */
bool tl_json_whole(const json_object *value, int64_t *number);

#endif
