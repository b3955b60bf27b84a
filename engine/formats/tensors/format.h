/* One file format. Errors from a format leave out the path, which the caller adds. */
#ifndef TL_FORMATS_TENSORS_FORMAT_H
#define TL_FORMATS_TENSORS_FORMAT_H

#include "engine/formats/tensors/catalog.h"

#include <trueline/tensor_file.h>

typedef struct tl_format {
    const char *ending;
    bool holds_many, holds_metadata;
    /* `head`, the file's first bytes, is followed by a NUL. A zip archive is already open. */
    bool (*recognises)(const tl_catalog *catalog, const char *head, size_t size);
    bool (*scan)(tl_catalog *catalog, tl_error *err);
    /* Writes all but the elements, and gives each entry its part. NULL if it is only read. */
    bool (*lay_out)(tl_output *output, tl_tensor_set *set, tl_error *err);
} tl_format;

extern const tl_format tl_format_matrix_market, tl_format_npy, tl_format_npz, tl_format_pt2,
    tl_format_safetensors;

#endif
