/* One file format. Errors from a format leave out the path, which the caller adds. */
#ifndef TL_FORMATS_FORMAT_H
#define TL_FORMATS_FORMAT_H

#include <stdio.h>
#include <trueline/tensor_file.h>

typedef struct tl_reading {
    FILE *file; /* A regular file, at its start. */
    int64_t size;
    bool describe_only;
    tl_tensor_list *tensors;
    int64_t allocated;
} tl_reading;

/* Adds a tensor laid out like `like`, once the file is known to be large enough for it. `*data` is
 * where its elements go, or NULL if they are not wanted. */
bool tl_reading_add(tl_reading *reading, const char *name, const tl_tensor *like, void **data,
                    tl_error *err);

typedef struct tl_format {
    const char *ending;
    bool holds_many;
    bool (*recognises)(const char *head, size_t size); /* `head` is followed by a NUL. */
    bool (*read)(tl_reading *reading, tl_error *err);
    bool (*write)(const char *path, const tl_tensor_list *tensors, tl_error *err); /* Or NULL. */
} tl_format;

extern const tl_format tl_format_matrix_market, tl_format_npy, tl_format_npz;

#define tl_fail_damaged(err, ...)                                                                  \
    tl_fail(err, TL_E_INPUT, "write or copy the file again", __VA_ARGS__)

/* Reports errno. */
void tl_write_error(tl_error *err);
#define tl_fail_write(err) (tl_write_error(err), tl_false())

/* Lets `format` write a temporary file, which then replaces `path`. */
bool tl_write_whole(const char *path, const tl_format *format, const tl_tensor_list *tensors,
                    tl_error *err);

#endif
