/* Parsing the JSON of tensor files, which may be damaged, and too large to hold as a tree. yajl
 * scans the text; only the parts that are wanted become json-c trees. Nesting, and the number of
 * values that are held at once, have limits. */
#ifndef TL_FORMATS_JSON_PARSE_H
#define TL_FORMATS_JSON_PARSE_H

#include "engine/formats/io/storage.h"
#include "engine/formats/json/access.h"
#include "engine/formats/json/folded.h"

/* Parses all of `text`. The caller releases `*value`, which is NULL after a failure. */
bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err);

/* The same for a tree that is only read. Its equal short parts are one object, which saves most of
 * a graph's memory. */
bool tl_json_parse_shared(const char *text, size_t length, json_object **value, tl_error *err);

/* Parses a graph or a configuration, which is never in memory as a whole: each member of its long
 * lists ("nodes", "inputs", "config", ...) is checked, and then folded into the spill file. The
 * caller releases `*value`. */
bool tl_json_read_folded(tl_storage *source, tl_spill_file *spill, json_object **value,
                         tl_error *err);

/* Calls `visit` with each member of the object that is all of `text`, repeated keys included. Only
 * one member is in memory at a time. */
typedef bool tl_json_visitor(void *context, const char *key, json_object *value, tl_error *err);
bool tl_json_visit(const char *text, size_t length, tl_json_visitor *visit, void *context,
                   tl_error *err);

/* Adds an object's members, which must be text, to a map of text. `object` may be NULL. */
bool tl_json_to_map(json_object *object, tl_map *map, tl_error *err);

#endif
