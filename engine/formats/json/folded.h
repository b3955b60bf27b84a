/* A value that stands in a JSON tree as its text, which lies in a spill file. As a tree it would
 * take ten times the text's size in memory. The spill must last for as long as the text is asked
 * for. */
#ifndef TL_FORMATS_JSON_FOLDED_H
#define TL_FORMATS_JSON_FOLDED_H

#include "engine/formats/io/spill_file.h"

#include <json-c/json.h>

/* These put `text` aside, which leaves it empty, and give a value that stands for it, or NULL on
 * failure. The caller owns the value. Folded text was read and checked, and can be expanded.
 * Verbatim text is our own, and is only printed. */
json_object *tl_json_fold(tl_spill_file *spill, tl_string_buffer *text, tl_error *err);
json_object *tl_json_verbatim(tl_spill_file *spill, tl_string_buffer *text, tl_error *err);
bool tl_json_is_verbatim(json_object *value);

/* Gives the tree of a folded value, and any other value itself. The caller releases `*tree`. */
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
