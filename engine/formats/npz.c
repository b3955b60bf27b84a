/* NumPy's .npz format: a zip archive of .npy files. */
#include "npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#define MEMBER_ENDING ".npy"
enum { DEFLATE_BEST_RATIO = 1032, JANUARY_1_1980 = 1 << 5 | 1 };

static bool recognises(const char *head, size_t size) {
    return size >= 4 && (memcmp(head, "PK\3\4", 4) == 0 || memcmp(head, "PK\5\6", 4) == 0);
}

static bool read_bytes(void *member, void *to, size_t bytes, tl_error *err) {
    while (bytes > 0) {
        const zip_int64_t count = zip_fread(member, to, bytes);
        if (count < 0) return tl_fail_damaged(err, "it is damaged (%s)", zip_file_strerror(member));
        if (count == 0) return tl_fail_damaged(err, "it is shorter than the archive says");
        to = (char *)to + count;
        bytes -= (size_t)count;
    }
    return true;
}

/* Reading past the end is what makes libzip check the CRC. */
static bool check_end(zip_file_t *member, tl_error *err) {
    char extra;
    const zip_int64_t count = zip_fread(member, &extra, 1);
    if (count < 0) return tl_fail_damaged(err, "it is damaged (%s)", zip_file_strerror(member));
    return count == 0 || tl_fail_damaged(err, "it is longer than the archive says");
}

static bool check_sizes(const zip_stat_t *entry, int64_t archive_size, tl_error *err) {
    const uint64_t most = entry->comp_method == ZIP_CM_STORE ? entry->comp_size
                          : entry->comp_method == ZIP_CM_DEFLATE
                              ? entry->comp_size * DEFLATE_BEST_RATIO
                              : INT64_MAX;
    return (entry->comp_size <= (uint64_t)archive_size && entry->size <= most) ||
           tl_fail_damaged(err, "it claims %" PRIu64 " bytes, more than the archive can hold",
                           entry->size);
}

static bool read_member(tl_reading *reading, zip_t *archive, const zip_stat_t *entry,
                        tl_error *err) {
    const char *ending = strrchr(entry->name, '.');
    if (!ending || strcasecmp(ending, MEMBER_ENDING) != 0)
        return tl_fail(err, TL_E_INPUT, "save the tensors with numpy.savez",
                       "it is not a .npy file, so this archive is not a .npz");
    if (!check_sizes(entry, reading->size, err)) return false;
    zip_file_t *member = zip_fopen_index(archive, entry->index, 0);
    if (!member) return tl_fail_damaged(err, "cannot open it (%s)", zip_strerror(archive));
    char *name = strndup(entry->name, (size_t)(ending - entry->name));
    tl_byte_source source = {read_bytes, member, (int64_t)entry->size};
    const bool ok = (name || tl_fail_memory(err)) && tl_npy_read(reading, name, &source, err) &&
                    (reading->describe_only || check_end(member, err));
    free(name);
    zip_fclose(member);
    return ok;
}

/* Archivers add entries for folders, and macOS adds some of its own. */
static bool is_packaging(const char *name) {
    return !name[0] || name[strlen(name) - 1] == '/' || strncmp(name, "__MACOSX/", 9) == 0;
}

static bool read_members(tl_reading *reading, zip_t *archive, tl_error *err) {
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0)
            return tl_fail_damaged(err, "the archive is damaged (%s)", zip_strerror(archive));
        if (!is_packaging(entry.name) && !read_member(reading, archive, &entry, err))
            return tl_fail_within(err, "%.200s", entry.name);
    }
    return true;
}

static bool read_file(tl_reading *reading, tl_error *err) {
    const int descriptor = dup(fileno(reading->file));
    int code = ZIP_ER_OPEN;
    zip_t *archive = descriptor < 0 ? NULL : zip_fdopen(descriptor, 0, &code);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        (void)tl_fail_damaged(err, "the archive is truncated or damaged (%s)",
                              code == ZIP_ER_NOZIP ? "its directory is missing"
                                                   : zip_error_strerror(&error));
        zip_error_fini(&error);
        if (descriptor >= 0) close(descriptor);
        return false;
    }
    const bool ok = read_members(reading, archive, err);
    zip_discard(archive);
    return ok;
}

static bool refuse_write(zip_t *archive, tl_error *err) {
    zip_error_t *error = zip_get_error(archive);
    errno = zip_error_code_system(error);
    if (errno && zip_error_system_type(error) == ZIP_ET_SYS) return tl_fail_write(err);
    return tl_fail(err, TL_E_IO, "", "cannot write it: %s", zip_error_strerror(error));
}

/* Members are stored as numpy.savez stores them, with a fixed date so that equal tensors give
 * equal files. `image` must last until the archive is closed. */
static bool add_member(zip_t *archive, const char *name, tl_npy_image *image, tl_error *err) {
    const zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)image->header, image->header_size},
                                           {image->data, image->data_size}};
    char *member;
    if (asprintf(&member, "%s" MEMBER_ENDING, name[0] ? name : "arr_0") < 0)
        return tl_fail_memory(err);
    zip_source_t *source = zip_source_buffer_fragment(archive, parts, image->data_size ? 2 : 1, 0);
    const zip_int64_t index = source ? zip_file_add(archive, member, source, ZIP_FL_ENC_UTF_8) : -1;
    free(member);
    if (index < 0) zip_source_free(source);
    return (index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
            zip_file_set_dostime(archive, index, 0, JANUARY_1_1980, 0) == 0) ||
           refuse_write(archive, err);
}

static bool write_archive(const char *path, const tl_tensor_list *tensors, tl_npy_image *images,
                          tl_error *err) {
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive) return tl_fail_write(err);
    bool ok = true;
    for (size_t i = 0; ok && i < tl_tensor_list_count(tensors); i++)
        ok = tl_npy_image_make(&images[i], tl_tensor_list_at(tensors, i), err) &&
             add_member(archive, tl_tensor_list_name(tensors, i), &images[i], err);
    ok = ok && (zip_close(archive) == 0 || refuse_write(archive, err));
    if (!ok) zip_discard(archive);
    return ok;
}

static bool write_file(const char *path, const tl_tensor_list *tensors, tl_error *err) {
    const size_t count = tl_tensor_list_count(tensors);
    tl_npy_image *images = calloc(count, sizeof *images);
    if (!images) return tl_fail_memory(err);
    const bool ok = write_archive(path, tensors, images, err);
    for (size_t i = 0; i < count; i++) tl_npy_image_free(&images[i]);
    free(images);
    return ok;
}

const tl_format tl_format_npz = {".npz", true, recognises, read_file, write_file};
