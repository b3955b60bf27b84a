/* Hashes that name the contents of tensors and files. */
#ifndef TL_HOST_HASH_H
#define TL_HOST_HASH_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tl_hash {
    char hex[33]; /* Start as {0}. */
} tl_hash;

void tl_hash_add(tl_hash *hash, const void *bytes, size_t count);

bool tl_hash_add_file(tl_hash *hash, const char *path); /* False unless it is a regular file. */

#endif
