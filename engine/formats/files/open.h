/* Opening a tensor file of any format, and choosing the format of one to write. */
#ifndef TL_FORMATS_FILES_OPEN_H
#define TL_FORMATS_FILES_OPEN_H

#include "engine/formats/tensors/format.h"

/* Finds the format from the content. tl_catalog_close must follow, whatever happens. Errors leave
 * out the path. */
bool tl_catalog_open(tl_catalog *catalog, const char *path, bool describe_only, tl_error *err);

/* Verifies the checksums of what has not been read. */
bool tl_catalog_verify(tl_catalog *catalog, tl_error *err);
void tl_catalog_close(tl_catalog *catalog);

/* Gives the format that the name's ending stands for, if it can hold `count` tensors, and otherwise
 * NULL. Errors name the path. */
const tl_format *tl_format_for_writing(const char *path, size_t count, tl_error *err);

#endif
