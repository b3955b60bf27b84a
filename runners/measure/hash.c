#include "runners/measure/hash.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

void tl_hash_add(tl_hash *hash, const void *bytes, size_t count) {
    const XXH64_hash_t so_far = XXH3_64bits(hash->hex, strlen(hash->hex));
    const XXH128_hash_t value = XXH3_128bits_withSeed(bytes, count, so_far);
    snprintf(hash->hex, sizeof hash->hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
}
