/* Zip archives. */
#ifndef TL_FORMATS_ZIP_ARCHIVE_H
#define TL_FORMATS_ZIP_ARCHIVE_H

#include "engine/formats/io/storage.h"

#include <string.h>

enum { TL_ZIP_LOCAL_HEADER = 30 /* Bytes before a member's name. */ };

typedef struct tl_zip tl_zip;

/* Folders, and what macOS adds, are left out of the members. */
static inline bool tl_zip_is_packaging(const char *name) {
    return !name[0] || name[strlen(name) - 1] == '/' || strncmp(name, "__MACOSX/", 9) == 0;
}

/* Reads the directory. The descriptor stays the caller's, who closes `*zip`. */
bool tl_zip_open(int descriptor, int64_t size, tl_zip **zip, tl_error *err);
void tl_zip_close(tl_zip *zip);

size_t tl_zip_count(const tl_zip *zip);
tl_storage *tl_zip_at(const tl_zip *zip, size_t index);
tl_storage *tl_zip_find(const tl_zip *zip, const char *name); /* Or NULL. */

/* Fails unless a member of this name would be read back under it. */
bool tl_zip_check_name(const char *member, tl_error *err);

/* Gives where the bytes of a member start, given its header's place, name and size. */
int64_t tl_zip_data_start(const tl_part *part);

/* Writes the header of each member, and at `*end` the directory, past which it moves `*end`. */
bool tl_zip_write_records(int descriptor, const tl_part *first, int64_t *end, tl_error *err);

#endif
