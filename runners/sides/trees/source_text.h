/* What can be told of source code without parsing its language. */
#ifndef TL_SIDES_TREES_SOURCE_TEXT_H
#define TL_SIDES_TREES_SOURCE_TEXT_H

#include <json-c/json.h>
#include <stdbool.h>

/* Returns the names that stand before a list of parameters and a body in braces, as the keys of an
 * object that the caller releases. Static ones are left out, but not words such as `if`. */
json_object *tl_source_definitions(const char *path);

/* Tells whether a file names another at the end of a path, as an #include does. */
bool tl_source_includes(const char *path, const char *name);

/* Tells whether two files are versions of one: they share most of their lines of code, or
 * many lines that are most of the shorter. */
bool tl_sources_are_akin(const char *one, const char *other);

#endif
