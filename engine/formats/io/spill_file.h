/* Pieces of text that are put aside. Beyond a few MiB they lie in a nameless file. */
#ifndef TL_FORMATS_IO_SPILL_FILE_H
#define TL_FORMATS_IO_SPILL_FILE_H

#include "engine/formats/io/string_buffer.h"

/* Start as {0}. */
typedef struct tl_spool {
    tl_draft recent;
    int64_t filed; /* The bytes before `recent`. */
    bool has_file;
    int descriptor;
} tl_spool;

bool tl_spool_add(tl_spool *spool, const char *text, size_t length, int64_t *offset, tl_error *err);

/* One piece, with a NUL after it, for the caller to free. NULL on failure. */
char *tl_spool_read(const tl_spool *spool, int64_t offset, size_t length, tl_error *err);

void tl_spool_clear(tl_spool *spool);

#endif
