#include "runners/host/hash.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 16 }; /* Stored hashes of files depend on it. */

void tl_hash_add(tl_hash *hash, const void *bytes, size_t count) {
    const XXH64_hash_t so_far = XXH3_64bits(hash->hex, strlen(hash->hex));
    const XXH128_hash_t value = XXH3_128bits_withSeed(bytes, count, so_far);
    snprintf(hash->hex, sizeof hash->hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
}

bool tl_hash_add_file(tl_hash *hash, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    if (!S_ISREG(status.st_mode)) {
        errno = ENOENT;
        return false;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    tl_hash whole = *hash;
    char block[BLOCK_BYTES];
    size_t count;
    do {
        count = fread(block, 1, sizeof block, file);
        tl_hash_add(&whole, block, count);
    } while (count == sizeof block);
    const bool is_read = !ferror(file);
    const int cause = errno;
    fclose(file);
    errno = cause;
    if (is_read) *hash = whole;
    return is_read;
}

bool tl_hash_add_output(tl_hash *hash, const char *path, tl_error *err) {
    return tl_hash_add_file(hash, path) || errno == ENOENT ||
           tl_fail(err, TL_E_IO, "check the disk that TMPDIR is on",
                   "cannot read the output in %s: %s", path, strerror(errno));
}
