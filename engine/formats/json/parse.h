/* JSON in files that may be damaged, and JSON that we write. */
#ifndef TL_FORMATS_JSON_PARSE_H
#define TL_FORMATS_JSON_PARSE_H

#include "engine/formats/io/storage.h"
#include "engine/formats/json/folded.h"

#include <stdio.h>

/* Parses all of `text`, within limits on its nesting and on the memory that it takes. */
bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err);

/* The same for a graph or a configuration, which is never in memory as a whole: each member of its
 * long lists ("nodes", "inputs", "config", ...) is checked, and then folded into the spill file. */
bool tl_json_read_folded(tl_storage *source, tl_spill_file *spill, json_object **value,
                         tl_error *err);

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

#endif
