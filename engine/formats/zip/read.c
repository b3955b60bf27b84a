/* Reading zip archives. libzip reads the directory and inflates. A stored member is read straight
 * from the file, which allows any order of access and a faster checksum. */
#include "engine/base/map.h"
#include "engine/formats/zip/archive.h"

#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

enum { DEFLATE_BEST_RATIO = 1032, PIECE = 256 << 10 /* Stays in cache for the checksum. */ };

struct tl_zip {
    zip_t *archive;
    int descriptor;
    int64_t size, position, last_read; /* Of libzip's reading. */
    zip_error_t error;
    tl_map members;
    char piece[PIECE];
};

typedef struct member {
    tl_storage storage;
    tl_zip *zip;
    zip_uint64_t index;
    bool is_stored, is_verified;
    uint32_t crc, crc_so_far;
    int64_t start;      /* Of its bytes in the file. */
    int64_t passed;     /* Bytes from its start that were summed, or inflated. */
    zip_file_t *stream; /* While it is being inflated. */
    int spill;          /* A nameless file that holds it inflated, or -1. */
} member;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static zip_int64_t serve_read(tl_zip *zip, void *to, zip_uint64_t bytes) {
    const ssize_t count = pread(zip->descriptor, to, bytes, zip->position);
    if (count < 0) zip_error_set(&zip->error, ZIP_ER_READ, errno);
    zip->last_read = zip->position;
    zip->position += count > 0 ? count : 0;
    return count;
}

static zip_int64_t serve(void *context, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
    tl_zip *zip = context;
    zip_int64_t position;
    switch (command) {
    case ZIP_SOURCE_READ: return serve_read(zip, data, bytes);
    case ZIP_SOURCE_SEEK:
        position =
            zip_source_seek_compute_offset(zip->position, zip->size, data, bytes, &zip->error);
        if (position >= 0) zip->position = position;
        return position >= 0 ? 0 : -1;
    case ZIP_SOURCE_TELL: return zip->position;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = (zip_uint64_t)zip->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&zip->error, data, bytes);
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default: return 0;
    }
}

static void close_stream(member *m) {
    if (m->stream) zip_fclose(m->stream);
    m->stream = NULL;
    m->passed = 0;
}

static bool pull(member *m, void *to, int64_t bytes, tl_error *err) {
    if (!m->stream) m->stream = zip_fopen_index(m->zip->archive, m->index, 0);
    if (!m->stream)
        return tl_fail_damaged(err, "cannot open it (%s)", zip_strerror(m->zip->archive));
    for (int64_t done = 0, count; done < bytes; done += count, m->passed += count) {
        count = zip_fread(m->stream, (char *)to + done, (zip_uint64_t)least(bytes - done, INT_MAX));
        if (count < 0)
            return tl_fail_damaged(err, "it is damaged (%s)", zip_file_strerror(m->stream));
        if (count == 0) return tl_fail_damaged(err, "it is shorter than the archive says");
    }
    return true;
}

static bool skip_to(member *m, int64_t offset, tl_error *err) {
    do {
        if (!pull(m, m->zip->piece, least(offset - m->passed, PIECE), err)) return false;
    } while (m->passed < offset);
    return true;
}

/* Reading past the end is what makes libzip check the CRC. */
static bool verify_inflated(member *m, tl_error *err) {
    if (!skip_to(m, m->storage.size, err)) return false;
    const zip_int64_t count = zip_fread(m->stream, m->zip->piece, 1);
    if (count < 0) return tl_fail_damaged(err, "it is damaged (%s)", zip_file_strerror(m->stream));
    m->is_verified = count == 0;
    return m->is_verified ||
           tl_fail_damaged(
               err, "it is longer than the archive says: it inflates past its declared size");
}

static bool spill(member *m, tl_error *err) {
    m->spill = tl_scratch_open();
    bool ok = m->spill >= 0;
    for (close_stream(m); ok && m->passed < m->storage.size;) {
        const int64_t offset = m->passed, bytes = least(m->storage.size - offset, PIECE);
        if (!pull(m, m->zip->piece, bytes, err)) return false;
        ok = tl_write_at(m->spill, offset, bytes, m->zip->piece, err);
    }
    return ok || tl_fail_scratch(err);
}

static bool read_inflated(member *m, int64_t offset, int64_t bytes, void *to, tl_error *err) {
    if (m->spill < 0 && offset < m->passed && !spill(m, err)) return false;
    if (m->spill >= 0) return tl_read_at(m->spill, offset, bytes, to, err);
    return skip_to(m, offset, err) && pull(m, to, bytes, err);
}

/* libzip has no call for where a member starts, but shows it by reading the first byte. */
static bool locate(member *m, tl_error *err) {
    char first;
    zip_file_t *raw = zip_fopen_index(m->zip->archive, m->index, ZIP_FL_COMPRESSED);
    if (!raw) return tl_fail_damaged(err, "cannot open it (%s)", zip_strerror(m->zip->archive));
    const bool ok = zip_fread(raw, &first, 1) == 1 ||
                    tl_fail_damaged(err, "it is shorter than the archive says");
    m->start = m->zip->last_read;
    zip_fclose(raw);
    return ok;
}

/* Whether these bytes are exactly one member's header, with this name as its own or, as for a name
 * in an old code page, in an extra field. */
static bool is_header_of(const char *name, const uint8_t *header, size_t bytes) {
    const size_t length = strlen(name), own = header[26] + 256u * header[27],
                 extra = header[28] + 256u * header[29];
    return memcmp(header, "PK\3\4", 4) == 0 && TL_ZIP_LOCAL_HEADER + own + extra == bytes &&
           ((own == length && memcmp(header + TL_ZIP_LOCAL_HEADER, name, length) == 0) ||
            (extra > length && memmem(header + bytes - extra, extra, name, length)));
}

/* No checksum covers a name, but the header before the member's bytes repeats it. */
static bool check_name(member *m, tl_error *err) {
    static const int64_t reaches[] = {512, TL_ZIP_LOCAL_HEADER + 2 * UINT16_MAX};
    const char *name = zip_get_name(m->zip->archive, m->index, ZIP_FL_ENC_RAW);
    for (size_t i = 0; name && i < TL_COUNT(reaches); i++) {
        const int64_t held = least(m->start, reaches[i]);
        if (!tl_read_at(m->zip->descriptor, m->start - held, held, m->zip->piece, err))
            return false;
        for (int64_t bytes = TL_ZIP_LOCAL_HEADER; bytes <= held; bytes++)
            if (is_header_of(name, (const uint8_t *)m->zip->piece + held - bytes, (size_t)bytes))
                return true;
    }
    return tl_fail_damaged(err, "it is damaged (its header and the archive's directory disagree)");
}

static bool read_stored(member *m, int64_t offset, int64_t bytes, char *to, tl_error *err) {
    for (int64_t count; bytes > 0; offset += count, to += count, bytes -= count) {
        count = least(bytes, PIECE);
        if (!tl_read_at(m->zip->descriptor, m->start + offset, count, to, err)) return false;
        if (m->passed < offset || m->passed >= offset + count) continue;
        m->crc_so_far = libdeflate_crc32(m->crc_so_far, to + (m->passed - offset),
                                         (size_t)(offset + count - m->passed));
        m->passed = offset + count;
    }
    return true;
}

static bool verify_stored(member *m, tl_error *err) {
    while (m->passed < m->storage.size)
        if (!read_stored(m, m->passed, least(m->storage.size - m->passed, PIECE), m->zip->piece,
                         err))
            return false;
    m->is_verified = m->crc_so_far == m->crc;
    return m->is_verified ||
           tl_fail_damaged(err, "it is damaged (CRC error: its checksum does not match)");
}

static bool read_member(tl_storage *storage, int64_t offset, int64_t bytes, void *to,
                        tl_error *err) {
    member *m = (member *)storage;
    return (m->is_stored ? read_stored(m, offset, bytes, to, err)
                         : read_inflated(m, offset, bytes, to, err)) ||
           tl_fail_in_member(storage, err);
}

static void rest(member *m) {
    if (!m->is_stored) close_stream(m);
    if (m->spill >= 0) close(m->spill);
    m->spill = -1;
}

static bool finish_member(tl_storage *storage, bool verify, tl_error *err) {
    member *m = (member *)storage;
    const bool ok = !verify || m->is_verified ||
                    (m->is_stored ? verify_stored(m, err) : verify_inflated(m, err));
    rest(m);
    return ok || tl_fail_in_member(storage, err);
}

static void free_member(void *item) {
    member *m = item;
    rest(m);
    free(m->storage.loaded);
    free(m);
}

/* Members that overlap could make a small file take for ever, so each uses up its `room`. */
static bool check_sizes(const zip_stat_t *entry, uint64_t *room, tl_error *err) {
    const uint64_t most = entry->comp_method == ZIP_CM_STORE ? entry->comp_size
                          : entry->comp_method == ZIP_CM_DEFLATE
                              ? entry->comp_size * DEFLATE_BEST_RATIO
                              : INT64_MAX / 2;
    if (entry->comp_size > *room || entry->size > most)
        return tl_fail_damaged(err, "it claims %" PRIu64 " bytes, more than the archive can hold",
                               entry->size > entry->comp_size ? entry->size : entry->comp_size);
    *room -= entry->comp_size;
    if (entry->encryption_method != ZIP_EM_NONE)
        return tl_fail(err, TL_E_INPUT, "save the archive without a password", "it is encrypted");
    return entry->comp_method != ZIP_CM_STORE || entry->size == entry->comp_size ||
           tl_fail_damaged(err, "it is longer than the archive says: it passes its declared size");
}

static bool add_member(tl_zip *zip, const zip_stat_t *entry, tl_error *err) {
    void **slot = tl_map_slot(&zip->members, entry->name, err);
    if (!slot) return false;
    if (*slot) return tl_fail_damaged(err, "the archive has two members of this name");
    member *m = malloc(sizeof *m);
    *slot = m;
    if (!m) return tl_fail_memory(err);
    *m = (member){{(int64_t)entry->size, entry->name, NULL, read_member, finish_member, false},
                  zip,
                  entry->index,
                  entry->comp_method == ZIP_CM_STORE,
                  .crc = entry->crc,
                  .spill = -1};
    return entry->comp_size == 0 || (locate(m, err) && check_name(m, err));
}

static bool list_members(tl_zip *zip, tl_error *err) {
    uint64_t room = (uint64_t)zip->size;
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip->archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(zip->archive, (zip_uint64_t)i, 0, &entry) != 0)
            return tl_fail_damaged(err, "the archive is damaged (%s)", zip_strerror(zip->archive));
        if (!tl_zip_is_packaging(entry.name) &&
            !(check_sizes(&entry, &room, err) && add_member(zip, &entry, err)))
            return tl_fail_within(err, "%.200s", entry.name);
    }
    return true;
}

static bool read_directory(tl_zip *zip, tl_error *err) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(serve, zip, &error);
    zip->archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip->archive) {
        zip_source_free(source);
        (void)tl_fail_damaged(err, "the archive is truncated or damaged (%s)",
                              zip_error_code_zip(&error) == ZIP_ER_NOZIP
                                  ? "its directory is missing"
                                  : zip_error_strerror(&error));
    }
    zip_error_fini(&error);
    return zip->archive != NULL;
}

bool tl_zip_open(int descriptor, int64_t size, tl_zip **zip, tl_error *err) {
    tl_zip *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    made->descriptor = descriptor;
    made->size = size;
    zip_error_init(&made->error);
    const bool ok = read_directory(made, err) && list_members(made, err);
    if (!ok) tl_zip_close(made);
    *zip = ok ? made : NULL;
    return ok;
}

void tl_zip_close(tl_zip *zip) {
    if (!zip) return;
    tl_map_clear(&zip->members, free_member);
    if (zip->archive) zip_discard(zip->archive);
    zip_error_fini(&zip->error);
    free(zip);
}

size_t tl_zip_count(const tl_zip *zip) { return zip->members.count; }

tl_storage *tl_zip_at(const tl_zip *zip, size_t index) { return tl_map_at(&zip->members, index); }

tl_storage *tl_zip_find(const tl_zip *zip, const char *name) {
    return tl_map_find(&zip->members, name);
}
