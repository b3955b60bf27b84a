/* Hashes that name the contents of tensors and files. */
#ifndef TL_HOST_HASH_H
#define TL_HOST_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_hash {
    char hex[33]; /* Start as {0}. */
} tl_hash;

void tl_hash_add(tl_hash *hash, const void *bytes, size_t count);

/* Adds a regular file's contents. Unless all of it can be read, the hash stays as it was and this
 * returns false, with errno set: to ENOENT if there is no such regular file. */
bool tl_hash_add_file(tl_hash *hash, const char *path);

/* Adds a file that the code under test may have written. It fails if one is there but unreadable.
 */
bool tl_hash_add_output(tl_hash *hash, const char *path, tl_error *err);

#endif
