/* A value that stands in a JSON tree as its text, which lies in a spill file. As a tree it would
 * take ten times the text's size in memory. The spill must last for as long as the text is asked
 * for. */
#ifndef TL_FORMATS_JSON_FOLDED_H
#define TL_FORMATS_JSON_FOLDED_H

#include "engine/formats/io/spill_file.h"

#include <json-c/json.h>

/* Of text that was read and checked. NULL on failure. */
json_object *tl_json_fold(tl_spill_file *spill, const char *text, size_t length, tl_error *err);

/* Of text that we wrote. It takes the text, leaving it empty. NULL on failure. */
json_object *tl_json_verbatim(tl_spill_file *spill, tl_string_buffer *text, tl_error *err);
bool tl_json_is_verbatim(json_object *value);

/* A reference for the caller to release: to the tree of a folded value, or to any other itself. */
bool tl_json_expand(json_object *value, json_object **tree, tl_error *err);

/* Adds a tree's JSON to `text`. `drain`, unless NULL, is given the text whenever it has grown long
 * and at the end, after which it is emptied. */
typedef struct tl_json_printer {
    tl_string_buffer text;
    bool (*drain)(void *context, const tl_string_buffer *text, tl_error *err);
    void *context;
} tl_json_printer;
bool tl_json_print(tl_json_printer *printer, json_object *tree, tl_error *err);

#endif
