#include "runners/host/hash.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

void tl_hash_add(tl_hash *hash, const void *bytes, size_t count) {
    const XXH64_hash_t so_far = XXH3_64bits(hash->hex, strlen(hash->hex));
    const XXH128_hash_t value = XXH3_128bits_withSeed(bytes, count, so_far);
    snprintf(hash->hex, sizeof hash->hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
}

bool tl_hash_add_file(tl_hash *hash, const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    char block[1 << 16];
    size_t count;
    do {
        count = fread(block, 1, sizeof block, file);
        tl_hash_add(hash, block, count);
    } while (count == sizeof block);
    fclose(file);
    return true;
}
