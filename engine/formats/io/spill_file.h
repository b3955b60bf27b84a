/* Pieces of text that are put aside. Beyond a few MiB they lie in a nameless file. */
#ifndef TL_FORMATS_IO_SPILL_FILE_H
#define TL_FORMATS_IO_SPILL_FILE_H

#include "engine/formats/io/string_buffer.h"

/* It starts as {0}, and must not be moved or copied. */
typedef struct tl_spill_file {
    tl_string_buffer recent;
    int64_t filed; /* The bytes before `recent`. */
    bool has_file;
    int descriptor;
} tl_spill_file;

bool tl_spill_add(tl_spill_file *spill, const char *text, size_t length, int64_t *offset,
                  tl_error *err);

/* Gives one piece with a NUL after it, for the caller to free, or NULL on failure. */
char *tl_spill_read(const tl_spill_file *spill, int64_t offset, size_t length, tl_error *err);

void tl_spill_clear(tl_spill_file *spill);

#endif
