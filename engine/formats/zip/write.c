/* The records around a zip archive's stored members. libzip is not used here, because it writes one
 * member at a time and cannot align them. The date is fixed, so equal tensors give equal files. */

#include "engine/formats/zip/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum {
    FIELD_HEADER = 4,
    LOCAL_ZIP64_FIELD = FIELD_HEADER + 16,
    CENTRAL_ZIP64_FIELD = FIELD_HEADER + 24,
    ALIGNMENT = 64,
    VERSION_PLAIN = 20,
    VERSION_ZIP64 = 45,
    MADE_ON_UNIX = 3 << 8,
    NAME_IS_UTF8 = 1 << 11,
    JANUARY_1_1980 = 1 << 5 | 1
};

/* libzip refuses a whole archive over one name with a control character other than these. */
static const char *name_fault(const char *member) {
    if (strlen(member) > UINT16_MAX) return "is too long";
    if (tl_zip_is_packaging(member)) return "would be taken for a folder or for macOS's own data";
    if (u8_check((const uint8_t *)member, strlen(member))) return "is not valid UTF-8";
    for (const unsigned char *at = (const unsigned char *)member; *at; at++)
        if (*at < ' ' && !strchr("\t\n\r", *at)) return "has a control character";
    return NULL;
}

bool tl_zip_check_name(const char *member, tl_error *err) {
    const char *fault = name_fault(member);
    return !fault ||
           tl_fail(err, TL_E_INPUT, "rename it, or write a .safetensors file",
                   "a zip archive cannot hold the name '%.100s', which %s", member, fault);
}

static bool needs_zip64(const tl_part *part) {
    return part->size >= UINT32_MAX || part->header >= UINT32_MAX;
}

static int64_t unpadded_start(const tl_part *part) {
    return part->header + TL_ZIP_LOCAL_HEADER + (int64_t)strlen(part->member) +
           (needs_zip64(part) ? LOCAL_ZIP64_FIELD : 0) + FIELD_HEADER;
}

int64_t tl_zip_data_start(const tl_part *part) {
    return (unpadded_start(part) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void put(FILE *out, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++, value >>= 8) putc_unlocked((int)(value & 0xff), out);
}

static void put_or_ones(FILE *out, uint64_t value, uint64_t ones, int bytes) {
    put(out, value < ones ? value : ones, bytes);
}

static void put_description(FILE *out, const tl_part *part, int64_t extra_bytes) {
    put(out, needs_zip64(part) ? VERSION_ZIP64 : VERSION_PLAIN, 2);
    put(out, NAME_IS_UTF8, 2);
    put(out, 0, 4); /* Stored, at midnight. */
    put(out, JANUARY_1_1980, 2);
    put(out, part->crc, 4);
    for (int i = 0; i < 2; i++) put(out, needs_zip64(part) ? UINT32_MAX : part->size, 4);
    put(out, strlen(part->member), 2);
    put(out, extra_bytes, 2);
}

static void put_zip64_field(FILE *out, const tl_part *part, int bytes) {
    put(out, 1, 2);
    put(out, bytes - FIELD_HEADER, 2);
    for (int i = 0; i < 2; i++) put(out, part->size, 8);
    if (bytes == CENTRAL_ZIP64_FIELD) put(out, part->header, 8);
}

static void put_local_header(FILE *out, const tl_part *part) {
    const int64_t padding = part->start - unpadded_start(part);
    fputs("PK\3\4", out);
    put_description(out, part,
                    part->start - part->header - TL_ZIP_LOCAL_HEADER -
                        (int64_t)strlen(part->member));
    fputs(part->member, out);
    if (needs_zip64(part)) put_zip64_field(out, part, LOCAL_ZIP64_FIELD);
    fputs("FB", out); /* PyTorch's field for padding. */
    put(out, padding, 2);
    put(out, 0, (int)padding);
}

static void put_central_header(FILE *out, const tl_part *part) {
    fputs("PK\1\2", out);
    put(out, MADE_ON_UNIX | VERSION_ZIP64, 2);
    put_description(out, part, needs_zip64(part) ? CENTRAL_ZIP64_FIELD : 0);
    put(out, 0, 6);                       /* No comment, disk 0, binary. */
    put(out, (uint64_t)0100644 << 16, 4); /* An ordinary file's mode. */
    put(out, needs_zip64(part) ? UINT32_MAX : part->header, 4);
    fputs(part->member, out);
    if (needs_zip64(part)) put_zip64_field(out, part, CENTRAL_ZIP64_FIELD);
}

static void put_zip64_end(FILE *out, uint64_t count, uint64_t start, uint64_t size) {
    fputs("PK\6\6", out);
    put(out, 44, 8); /* The rest of this record. */
    put(out, MADE_ON_UNIX | VERSION_ZIP64, 2);
    put(out, VERSION_ZIP64, 2);
    put(out, 0, 8); /* Disks. */
    for (int i = 0; i < 2; i++) put(out, count, 8);
    put(out, size, 8);
    put(out, start, 8);
    fputs("PK\6\7", out);
    put(out, 0, 4);
    put(out, start + size, 8);
    put(out, 1, 4); /* One disk. */
}

static void put_directory(FILE *out, const tl_part *first, uint64_t start) {
    uint64_t count = 0;
    for (const tl_part *part = first; part; part = part->next, count++)
        put_central_header(out, part);
    const uint64_t size = ftello(out);
    if (count >= UINT16_MAX || start + size >= UINT32_MAX) put_zip64_end(out, count, start, size);
    fputs("PK\5\6", out);
    put(out, 0, 4); /* Disks. */
    for (int i = 0; i < 2; i++) put_or_ones(out, count, UINT16_MAX, 2);
    put_or_ones(out, size, UINT32_MAX, 4);
    put_or_ones(out, start, UINT32_MAX, 4);
    put(out, 0, 2); /* No comment. */
}

/* Writes a member's header, or with no member the directory. */
static bool write_record(int descriptor, const tl_part *first, const tl_part *part, int64_t *end,
                         tl_error *err) {
    char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out) return tl_fail_memory(err);
    if (part)
        put_local_header(out, part);
    else
        put_directory(out, first, *end);
    const bool complete = !ferror(out);
    const bool ok = ((fclose(out) == 0 && complete) || tl_fail_memory(err)) &&
                    tl_write_at(descriptor, part ? part->header : *end, (int64_t)size, bytes, err);
    if (ok && !part) *end += (int64_t)size;
    free(bytes);
    return ok;
}

bool tl_zip_write_records(int descriptor, const tl_part *first, int64_t *end, tl_error *err) {
    for (const tl_part *part = first; part; part = part->next)
        if (!write_record(descriptor, first, part, end, err)) return false;
    return write_record(descriptor, first, NULL, end, err);
}
