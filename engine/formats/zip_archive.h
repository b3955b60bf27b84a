/* Zip archives. */
#ifndef TL_FORMATS_ZIP_ARCHIVE_H
#define TL_FORMATS_ZIP_ARCHIVE_H

#include "storage.h"

typedef struct tl_zip tl_zip;

/* The descriptor stays the caller's. Folders, and what macOS adds, are left out of the members. */
bool tl_zip_open(int descriptor, int64_t size, tl_zip **zip, tl_error *err);
void tl_zip_close(tl_zip *zip);

size_t tl_zip_count(const tl_zip *zip);
tl_storage *tl_zip_at(const tl_zip *zip, size_t index);
tl_storage *tl_zip_find(const tl_zip *zip, const char *name); /* Or NULL. */

uint32_t tl_crc32(uint32_t crc, const void *data, size_t bytes);

#endif
