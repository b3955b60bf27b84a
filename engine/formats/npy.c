/* NumPy's .npy format, versions 1 to 3. */
#include "npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, VERSION_1_PREFIX = 10, HEADER_ALIGNMENT = 64, MAX_HEADER = 1 << 20 };

static bool take(tl_byte_source *source, void *to, size_t bytes, tl_error *err) {
    if ((int64_t)bytes > source->remaining)
        return tl_fail_damaged(err, "it is truncated within its header");
    source->remaining -= (int64_t)bytes;
    return source->read(source->context, to, bytes, err);
}

static bool read_header_length(tl_byte_source *source, size_t *length, tl_error *err) {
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

static bool read_header(tl_byte_source *source, tl_tensor *layout, bool *swapped, tl_error *err) {
    size_t length;
    if (!read_header_length(source, &length, err)) return false;
    char *text = calloc(length + 1, 1);
    if (!text) return tl_fail_memory(err);
    const bool ok =
        take(source, text, length, err) && tl_npy_parse_header(text, layout, swapped, err);
    free(text);
    return ok;
}

static void swap_bytes(unsigned char *data, size_t bytes, size_t width) {
    for (unsigned char *number = data; number < data + bytes; number += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const unsigned char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
    }
}

bool tl_npy_read(tl_reading *reading, const char *name, tl_byte_source *source, tl_error *err) {
    tl_tensor layout;
    bool swapped;
    if (!read_header(source, &layout, &swapped, err)) return false;
    const int64_t bytes = tl_tensor_span(&layout);
    if (bytes != source->remaining) {
        char text[200];
        return tl_fail_damaged(
            err, "it is %s: %s takes %" PRId64 " bytes, and it has %" PRId64,
            bytes > source->remaining ? "truncated" : "longer than its header says",
            tl_tensor_format(&layout, text, sizeof text), bytes, source->remaining);
    }
    void *data;
    if (!tl_reading_add(reading, name, &layout, &data, err)) return false;
    if (!data) return true;
    if (!take(source, data, (size_t)bytes, err)) return false;
    if (swapped) swap_bytes(data, (size_t)bytes, tl_dtype_size(tl_dtype_real(layout.dtype)));
    unsigned char *truths = data; /* NumPy takes any other byte as true; C does not. */
    for (int64_t i = 0; layout.dtype == TL_BOOL && i < bytes; i++) truths[i] = truths[i] != 0;
    return true;
}

static bool make_header(tl_npy_image *image, const tl_tensor *tensor, tl_error *err) {
    char *text = image->header + VERSION_1_PREFIX;
    if (!tl_npy_print_header(tensor, text, sizeof image->header - VERSION_1_PREFIX, err))
        return false;
    const size_t used = strlen(text);
    image->header_size = ((VERSION_1_PREFIX + used) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT;
    const size_t length = image->header_size - VERSION_1_PREFIX;
    memset(text + used, ' ', length - used);
    text[length - 1] = '\n';
    const unsigned char version_and_length[] = {1, 0, length & 0xff, length >> 8};
    memcpy(mempcpy(image->header, MAGIC, MAGIC_BYTES), version_and_length, 4);
    return true;
}

bool tl_npy_image_make(tl_npy_image *image, const tl_tensor *tensor, tl_error *err) {
    *image = (tl_npy_image){0};
    if (!make_header(image, tensor, err)) return false;
    if (!tl_tensor_is_contiguous(tensor)) {
        if (!tl_tensor_init(&image->copy, tensor->dtype, tensor->rank, tensor->shape, err) ||
            !tl_tensor_allocate(&image->copy, NULL, err) ||
            !tl_tensor_copy_host(&image->copy, tensor, err))
            return false;
        tensor = &image->copy;
    }
    image->data = tl_tensor_address(tensor);
    image->data_size = (size_t)tl_tensor_span(tensor);
    return true;
}

void tl_npy_image_free(tl_npy_image *image) { tl_tensor_free(&image->copy); }

static bool recognises(const char *head, size_t size) {
    return memcmp(head, MAGIC, size < MAGIC_BYTES ? size : MAGIC_BYTES) == 0;
}

static bool read_bytes(void *file, void *to, size_t bytes, tl_error *err) {
    if (fread(to, 1, bytes, file) == bytes) return true;
    return tl_fail(err, TL_E_IO, "try again", "cannot read it: %s",
                   ferror(file) ? strerror(errno) : "it shrank while it was being read");
}

static bool read_file(tl_reading *reading, tl_error *err) {
    tl_byte_source source = {read_bytes, reading->file, reading->size};
    return tl_npy_read(reading, "", &source, err);
}

static bool write_image(const char *path, const tl_npy_image *image, tl_error *err) {
    FILE *file = fopen(path, "wbe");
    if (!file) return tl_fail_write(err);
    const bool written = fwrite(image->header, image->header_size, 1, file) == 1 &&
                         (!image->data_size || fwrite(image->data, image->data_size, 1, file) == 1);
    return (fclose(file) == 0 && written) || tl_fail_write(err);
}

static bool write_file(const char *path, const tl_tensor_list *tensors, tl_error *err) {
    tl_npy_image image;
    const bool ok = tl_npy_image_make(&image, tl_tensor_list_at(tensors, 0), err) &&
                    write_image(path, &image, err);
    tl_npy_image_free(&image);
    return ok;
}

const tl_format tl_format_npy = {".npy", false, recognises, read_file, write_file};
