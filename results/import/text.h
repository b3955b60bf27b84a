/* A file's text, and its JSON. */
#ifndef TL_IMPORT_TEXT_H
#define TL_IMPORT_TEXT_H

#include "results/import/import.h"

/* As UTF-8 without a byte order mark, for the caller to free. */
bool tl_import_load(const tl_import *import, char **text, tl_error *err);

/* Takes every spelling of NaN and infinity, for which it may change `text`. */
bool tl_import_parse_json(char *text, json_object **root, tl_error *err);

/* Past the end of the line at `text`, whether that is LF, CRLF or CR. */
const char *tl_next_line(const char *text);

#endif
