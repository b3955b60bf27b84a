#include "harness.h"
#include "engine/formats/convert/convert.h"
#include "engine/formats/files/open.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <trueline/tensor_file.h>
#include <unistd.h>

/* A small file can rightly describe a large tensor, by compression or by strides of zero. */
enum { MOST_BYTES = 1 << 20 };

/* json-c's usual hash has a random seed, which would make two runs differ. */
__attribute__((constructor)) static void fix_the_hash(void) {
    json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
}

void fuzz_abort(const tl_error *err) {
    fprintf(stderr, "broken promise; the last error was: %s\n", err->cause);
    abort();
}

void fuzz_write(const char *path, const void *data, size_t size) {
    unlink(path); /* Truncating would make ext4 wait for the disk. */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static bool go_on(void *context, const char *name, int64_t done, int64_t total) {
    (void)context, (void)name, (void)done;
    return total <= MOST_BYTES;
}

static void ignore_job(void *context, const tl_convert_job *job) { (void)context, (void)job; }
static void ignore_warning(void *context, const char *text) { (void)context, (void)text; }

static bool is_small(const char *path, tl_error *err) {
    tl_catalog catalog;
    double bytes = 0;
    const bool ok = tl_catalog_open(&catalog, path, true, err);
    for (size_t i = 0; ok && i < catalog.set.entries.count; i++)
        bytes += (double)tl_entry_bytes(tl_map_at(&catalog.set.entries, i));
    fuzz_require(ok || err->cause[0], err);
    tl_catalog_close(&catalog);
    return ok && bytes <= MOST_BYTES;
}

static void convert(const char *path, size_t choice) {
    static const char *const outputs[] = {"out.pt2", "out.safetensors", "out.pt2", "out.npz"};
    static tl_device *device;
    tl_error err = {0};
    fuzz_require(device || tl_device_open_named("reference", &device, &err), &err);
    tl_conversion conversion = {path,
                                outputs[choice % 4],
                                choice / 4 % 3 == 0,
                                choice / 4 % 3 == 1,
                                (tl_mx_format)(choice / 12 % TL_MX_FORMAT_COUNT),
                                .device = device,
                                .progress = go_on,
                                .report = ignore_job,
                                .warn = ignore_warning};
    if (!tl_convert(&conversion, &err)) {
        fuzz_require(err.cause[0] && access(conversion.out, F_OK) != 0, &err);
        return;
    }
    tl_catalog written;
    fuzz_require(tl_catalog_open(&written, conversion.out, true, &err) &&
                     tl_catalog_verify(&written, &err),
                 &err);
    tl_catalog_close(&written);
    unlink(conversion.out);
}

void fuzz_tensor_file(const char *path, size_t choice) {
    tl_error err = {0};
    tl_tensor_list *tensors;
    if (!is_small(path, &err)) return;
    if (tl_tensor_file_read(path, &tensors, &err)) tl_tensor_list_free(tensors);
    convert(path, choice);
}
