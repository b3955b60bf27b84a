/* JSON in files that may be damaged, and JSON that we write. */
#ifndef TL_FORMATS_JSON_TEXT_H
#define TL_FORMATS_JSON_TEXT_H

#include "draft.h"
#include "storage.h"

#include <json-c/json.h>
#include <stdio.h>

/* Parses all of `text`, within limits on its nesting and on the memory that it takes. */
bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err);

/* The same for a graph or a configuration, in a tenth of the memory: each member of its "nodes",
 * "tensor_values" or "config" is checked, and then kept as text until tl_json_expand is asked. */
bool tl_json_parse_folded(const char *text, size_t length, json_object **value, tl_error *err);

/* A reference for the caller to release: to the tree of a folded value, or to any other itself. */
bool tl_json_expand(json_object *value, json_object **tree, tl_error *err);

/* Calls `visit` with each member of the object that is all of `text`, repeated keys included. Only
 * one member is in memory at a time. */
typedef bool tl_json_visitor(void *context, const char *key, json_object *value, tl_error *err);
bool tl_json_visit(const char *text, size_t length, tl_json_visitor *visit, void *context,
                   tl_error *err);

/* The value at a path such as "graph_module.graph", if it has that type. Otherwise NULL. */
json_object *tl_json_at(json_object *from, const char *path, json_type type);
const char *tl_json_text_at(json_object *from, const char *path); /* NULL too if it holds a NUL. */
bool tl_json_whole(json_object *value, int64_t *number);          /* From 0 to 2^63 - 2. */
size_t tl_json_items(json_object *array);                         /* 0 for anything else. */

/* Adds an object's members, which must be text, to a map of text. */
bool tl_json_to_map(json_object *object, tl_map *map, tl_error *err);

bool tl_json_is_verbatim(json_object *value);

/* A value that is written as the JSON in `text`, and is a tenth the size of a tree. It takes the
 * text, leaving it empty. NULL on failure. */
json_object *tl_json_verbatim(tl_draft *text, tl_error *err);

#endif
