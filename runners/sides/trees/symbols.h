/* The functions that a compiled file defines. */
#ifndef TL_SIDES_TREES_SYMBOLS_H
#define TL_SIDES_TREES_SYMBOLS_H

#include <json-c/json.h>

/* Returns the global functions of a 64-bit ELF file, or of an archive of them, as the keys of an
 * object that the caller releases. A mangled name is cut down to the function's own. */
json_object *tl_exported_functions(const char *path);

#endif
