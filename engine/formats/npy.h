/* One NumPy array, alone in a .npy file or as a member of a .npz. */
#ifndef TL_FORMATS_NPY_H
#define TL_FORMATS_NPY_H

#include "format.h"

typedef struct tl_byte_source {
    bool (*read)(void *context, void *to, size_t bytes, tl_error *err); /* All of them, or fails. */
    void *context;
    int64_t remaining;
} tl_byte_source;

bool tl_npy_read(tl_reading *reading, const char *name, tl_byte_source *source, tl_error *err);

/* A file's bytes: `header`, then `data`, which is the tensor's own memory if that is row-major. */
typedef struct tl_npy_image {
    char header[1024];
    size_t header_size;
    void *data;
    size_t data_size;
    tl_tensor copy;
} tl_npy_image;

bool tl_npy_image_make(tl_npy_image *image, const tl_tensor *tensor, tl_error *err);
void tl_npy_image_free(tl_npy_image *image); /* Also after a failure. */

/* The header's text, a Python dictionary. `*swapped`: the bytes are not in the host's order. */
bool tl_npy_parse_header(const char *text, tl_tensor *layout, bool *swapped, tl_error *err);
bool tl_npy_print_header(const tl_tensor *tensor, char *text, size_t capacity, tl_error *err);

#endif
