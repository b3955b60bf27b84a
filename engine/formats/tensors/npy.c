/* NumPy's .npy format, versions 1 to 3. */
#include "engine/formats/tensors/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, VERSION_1_PREFIX = 10, HEADER_ALIGNMENT = 64, MAX_HEADER = 1 << 20 };

typedef struct cursor {
    tl_storage *storage;
    int64_t position;
} cursor;

static bool take(cursor *source, void *to, size_t bytes, tl_error *err) {
    if ((int64_t)bytes > source->storage->size - source->position)
        return tl_fail_damaged(err, "it is truncated within its header");
    source->position += (int64_t)bytes;
    return source->storage->read(source->storage, source->position - (int64_t)bytes, (int64_t)bytes,
                                 to, err);
}

static bool read_header_length(cursor *source, size_t *length, tl_error *err) {
    unsigned char start[MAGIC_BYTES + 2], digits[4] = {0};
    if (!take(source, start, sizeof start, err)) return false;
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0) return tl_fail_damaged(err, "it is not an array");
    const int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return tl_fail(err, TL_E_INPUT, "save it in version 1.0, 2.0 or 3.0",
                       "it has the unknown .npy version %d.%d", major, minor);
    if (!take(source, digits, major == 1 ? 2 : 4, err)) return false;
    *length = digits[0] | digits[1] << 8 | digits[2] << 16 | (size_t)digits[3] << 24;
    return *length <= MAX_HEADER ||
           tl_fail_damaged(err, "its header claims a length of %zu bytes", *length);
}

static bool read_header(cursor *source, tl_tensor *layout, bool *swapped, tl_error *err) {
    size_t length;
    if (!read_header_length(source, &length, err)) return false;
    char *text = calloc(length + 1, 1);
    if (!text) return tl_fail_memory(err);
    const bool ok =
        take(source, text, length, err) && tl_npy_parse_header(text, layout, swapped, err);
    free(text);
    return ok;
}

bool tl_npy_scan(tl_catalog *catalog, const char *name, tl_storage *storage, tl_error *err) {
    cursor source = {storage, 0};
    tl_tensor layout;
    bool swapped;
    if (!read_header(&source, &layout, &swapped, err)) return false;
    const int64_t bytes = tl_tensor_span(&layout), remaining = storage->size - source.position;
    if (bytes != remaining) {
        char text[200];
        return tl_fail_damaged(err, "it is %s: %s takes %" PRId64 " bytes, and it has %" PRId64,
                               bytes > remaining ? "truncated" : "longer than its header says",
                               tl_tensor_format(&layout, text, sizeof text), bytes, remaining);
    }
    layout.offset = source.position;
    tl_entry *entry = tl_set_add(&catalog->set, name, &layout, err);
    if (!entry) return false;
    entry->storage = storage;
    entry->swapped = swapped;
    return storage->finish(storage, false, err);
}

bool tl_npy_lay_out(tl_output *output, const char *member, tl_entry *entry, tl_error *err) {
    const tl_tensor tensor = tl_entry_layout(entry);
    char header[1024], *text = header + VERSION_1_PREFIX;
    if (!tl_npy_print_header(&tensor, text, sizeof header - VERSION_1_PREFIX, err)) return false;
    const size_t used = strlen(text);
    const size_t size = ((VERSION_1_PREFIX + used) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT;
    const size_t length = size - VERSION_1_PREFIX;
    memset(text + used, ' ', length - used);
    text[length - 1] = '\n';
    const unsigned char version_and_length[] = {1, 0, length & 0xff, length >> 8};
    memcpy(mempcpy(header, MAGIC, MAGIC_BYTES), version_and_length, 4);
    return (entry->part =
                tl_output_add(output, member, (int64_t)size + tl_entry_bytes(entry), err)) &&
           tl_output_append(output, entry->part, header, (int64_t)size, err);
}

static bool recognises(const tl_catalog *catalog, const char *head, size_t size) {
    (void)catalog;
    return memcmp(head, MAGIC, size < MAGIC_BYTES ? size : MAGIC_BYTES) == 0;
}

static bool scan(tl_catalog *catalog, tl_error *err) {
    return tl_npy_scan(catalog, "", &catalog->whole.storage, err);
}

static bool lay_out(tl_output *output, tl_tensor_set *set, tl_error *err) {
    return tl_npy_lay_out(output, NULL, tl_map_at(&set->entries, 0), err);
}

const tl_format tl_format_npy = {".npy", .recognises = recognises, .scan = scan,
                                 .lay_out = lay_out};
