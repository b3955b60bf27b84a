/* With libdeflate, checksums cost less than the copy from the page cache; with zlib, more. */
#include "engine/formats/zip/archive.h"

#if defined(TL_WITH_LIBDEFLATE)
#include <libdeflate.h>

uint32_t tl_crc32(uint32_t crc, const void *data, size_t bytes) {
    return libdeflate_crc32(crc, data, bytes);
}
#elif defined(TL_WITH_LIBZ)
#include <zlib.h>

uint32_t tl_crc32(uint32_t crc, const void *data, size_t bytes) {
    return (uint32_t)crc32_z(crc, data, bytes);
}
#else
uint32_t tl_crc32(uint32_t crc, const void *data, size_t bytes) {
    crc = ~crc;
    for (const unsigned char *byte = data; bytes > 0; bytes--) {
        crc ^= *byte++;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    }
    return ~crc;
}
#endif
