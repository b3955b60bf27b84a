/* Public structs start with their size, and grow only at the end. */
#ifndef TL_BASE_SIZED_H
#define TL_BASE_SIZED_H

#include <stddef.h>

/* Copies such a struct into one of `size` bytes. Members that an older module lacks become zero. */
void tl_copy_sized(void *to, size_t size, const void *from);

#endif
