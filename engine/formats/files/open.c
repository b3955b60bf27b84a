/* Choosing a format: by content for reading, and by name for writing. */
#include "engine/formats/files/open.h"
#include "engine/formats/pt2/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A safetensors file starts with any number, so it is asked first; .npz takes any other archive. */
static const tl_format *const for_reading[] = {&tl_format_safetensors, &tl_format_npy,
                                               &tl_format_pt2, &tl_format_npz,
                                               &tl_format_matrix_market};
static const tl_format *const for_writing[] = {&tl_format_npy, &tl_format_npz,
                                               &tl_format_safetensors, &tl_format_pt2};

static const struct {
    const char *start, *cause, *remedy;
} near_misses[] = {
    {"\x1f\x8b", "it is compressed with gzip", "unpack it first, with gunzip or tar"},
    {"\x80", "it looks like a Python pickle, which is never loaded",
     "save it with numpy.save or safetensors.torch.save_file"},
    {"\xff\xfe", "it is UTF-16 text", "save it as UTF-8"},
    {"\xfe\xff", "it is UTF-16 text", "save it as UTF-8"},
    {"GGUF", "it is a GGUF file", "use the model's .safetensors files"},
    {"version https://git-lfs", "it is a Git LFS pointer", "fetch the file with git lfs pull"},
    {"",
     "it is not a .npy, .npz, .safetensors, .pt2 or Matrix Market file, or its start is truncated "
     "or damaged",
     "save it with numpy.save, or start a Matrix Market file with %%MatrixMarket"}};

static bool is_zip(const char *head, size_t size) {
    return size >= 4 && (memcmp(head, "PK\3\4", 4) == 0 || memcmp(head, "PK\5\6", 4) == 0);
}

static bool scan_by_content(tl_catalog *catalog, tl_error *err) {
    char head[512];
    const ssize_t size = pread(catalog->whole.descriptor, head, sizeof head - 1, 0);
    if (size < 0) return tl_fail(err, TL_E_IO, "", "cannot read it: %s", strerror(errno));
    if (size == 0) return tl_fail_damaged(err, "the file is empty");
    head[size] = '\0';
    if (is_zip(head, (size_t)size) &&
        !tl_zip_open(catalog->whole.descriptor, catalog->whole.storage.size, &catalog->zip, err))
        return false;
    for (size_t i = 0; i < TL_COUNT(for_reading); i++) {
        catalog->format = for_reading[i];
        if (catalog->format->recognises(catalog, head, (size_t)size))
            return catalog->format->scan(catalog, err);
    }
    size_t miss = 0;
    while (strncmp(head, near_misses[miss].start, strlen(near_misses[miss].start)) != 0) miss++;
    return tl_fail(err, TL_E_INPUT, near_misses[miss].remedy, "%s", near_misses[miss].cause);
}

bool tl_catalog_open(tl_catalog *catalog, const char *path, bool describe_only, tl_error *err) {
    *catalog = (tl_catalog){.describe_only = describe_only};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe would block. */
    if (descriptor < 0)
        return tl_fail(err, TL_E_INPUT, "check the path", "cannot open it: %s", strerror(errno));
    catalog->file = fdopen(descriptor, "rb");
    if (!catalog->file) {
        close(descriptor);
        return tl_fail_memory(err);
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return tl_fail(err, TL_E_INPUT, "give the path of a file",
                       "it is a folder, a pipe or a device");
    catalog->whole = tl_storage_of_file(descriptor, status.st_size);
    return scan_by_content(catalog, err);
}

bool tl_catalog_verify(tl_catalog *catalog, tl_error *err) {
    for (size_t i = 0; catalog->zip && i < tl_zip_count(catalog->zip); i++) {
        tl_storage *member = tl_zip_at(catalog->zip, i);
        if (!member->finish(member, true, err)) return false;
    }
    return true;
}

void tl_catalog_close(tl_catalog *catalog) {
    tl_set_clear(&catalog->set);
    tl_pt2_free(catalog->pt2);
    tl_zip_close(catalog->zip);
    tl_tensor_free(&catalog->parsed);
    if (catalog->file) fclose(catalog->file);
}

const tl_format *tl_format_for_writing(const char *path, size_t count, tl_error *err) {
    const char *ending = strrchr(path, '.');
    char remedy[sizeof err->remedy] = "end the name with";
    const tl_format *named = NULL;
    for (size_t i = 0, offered = 0; i < TL_COUNT(for_writing); i++) {
        if (ending && strcasecmp(ending, for_writing[i]->ending) == 0) named = for_writing[i];
        if (count > 1 && !for_writing[i]->holds_many) continue;
        const size_t used = strlen(remedy);
        snprintf(remedy + used, sizeof remedy - used, "%s %s", offered++ ? " or" : "",
                 for_writing[i]->ending);
    }
    if (!named)
        tl_error_set(err, TL_E_INPUT, remedy, "%s: no format that can be written has this ending",
                     path);
    else if (count == 0)
        tl_error_set(err, TL_E_INPUT, "", "%s: there are no tensors to write", path);
    else if (count > 1 && !named->holds_many)
        tl_error_set(err, TL_E_INPUT, remedy, "%s: a %s file holds one tensor, and there are %zu",
                     path, named->ending, count);
    else
        return named;
    return NULL;
}
