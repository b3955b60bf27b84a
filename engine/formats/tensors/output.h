/* A file that appears whole or not at all. It is laid out in parts of known size, which may then be
 * filled side by side, each from its start. */
#ifndef TL_FORMATS_TENSORS_OUTPUT_H
#define TL_FORMATS_TENSORS_OUTPUT_H

#include "engine/base/map.h"
#include "engine/formats/io/storage.h"

#include <limits.h>

typedef struct tl_output {
    int descriptor;
    bool replaces;
    char target[PATH_MAX], temporary[PATH_MAX];
    tl_part *first, *last;
    int64_t end;
} tl_output;

/* tl_output_close follows, whatever happens, and removes a file that was not committed. */
bool tl_output_open(tl_output *output, const char *path, tl_error *err);
bool tl_output_commit(tl_output *output, tl_error *err);
void tl_output_close(tl_output *output);

/* `member` is a name in a zip archive for every part of a file, or NULL for every part. */
tl_part *tl_output_add(tl_output *output, const char *member, int64_t size, tl_error *err);
bool tl_output_append(tl_output *output, tl_part *part, const void *data, int64_t bytes,
                      tl_error *err);
bool tl_output_add_bytes(tl_output *output, const char *member, const void *data, size_t bytes,
                         tl_error *err);

/* Makes the last part, which must be full, longer by these bytes. It must stay below 4 GiB. */
bool tl_output_extend(tl_output *output, const void *data, size_t bytes, tl_error *err);

/* Fails if the disk has no room for the parts so far and `more` bytes. */
bool tl_output_check_room(const tl_output *output, double more, tl_error *err);

#endif
