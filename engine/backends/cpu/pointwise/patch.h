/* Rectangles of a tensor, to and from arrays of their dtype's kind (see machine.h). */
#ifndef TL_CPU_POINTWISE_PATCH_H
#define TL_CPU_POINTWISE_PATCH_H

#include "machine.h"

enum { TL_PATCH_ELEMENTS = 4096 }; /* The most that a patch may have. */

/* Strides are in elements. */
typedef struct tl_patch {
    tl_dtype dtype;
    char *first;
    int64_t rows, columns, row_stride, stride;
} tl_patch;

/* The array is row-major, without gaps. */
void tl_patch_load(tl_isa isa, const tl_patch *patch, void *array);
void tl_patch_store(tl_isa isa, const tl_patch *patch, const void *array);

#endif
