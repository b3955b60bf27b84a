/* Choosing a format: by content for reading, and by name for writing. */
#include "engine/core/suggest.h"
#include "format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <trueline/device.h>
#include <unistd.h>

static const tl_format *const formats[] = {
    &tl_format_npy,
    &tl_format_npz,
    &tl_format_matrix_market,
};

static const struct {
    const char *start, *cause, *remedy;
} near_misses[] = {
    {"\x1f\x8b", "it is compressed with gzip", "unpack it first, with gunzip or tar"},
    {"\x80", "it looks like a Python pickle, which is never loaded", "save it with numpy.save"},
    {"\xff\xfe", "it is UTF-16 text", "save it as UTF-8"},
    {"\xfe\xff", "it is UTF-16 text", "save it as UTF-8"},
    {"version https://git-lfs", "it is a Git LFS pointer", "fetch the file with git lfs pull"},
    {"", "it is not a .npy, .npz or Matrix Market file",
     "save it with numpy.save, or start a Matrix Market file with %%MatrixMarket"}};

static bool add_placeholder(tl_reading *reading, const char *name, const tl_tensor *like,
                            tl_error *err) {
    tl_tensor nothing;
    if (!tl_tensor_init(&nothing, like->dtype, 1, (int64_t[]){0}, err)) return false;
    tl_tensor *added = tl_tensor_list_add(reading->tensors, name, &nothing, NULL, err);
    if (!added) return false;
    tl_tensor_free(added);
    *added = *like;
    return true;
}

bool tl_reading_add(tl_reading *reading, const char *name, const tl_tensor *like, void **data,
                    tl_error *err) {
    *data = NULL;
    if (reading->describe_only) return add_placeholder(reading, name, like, err);
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    reading->allocated += tl_tensor_span(like);
    if ((double)reading->allocated > memory)
        return tl_fail(err, TL_E_MEMORY, "use a smaller input",
                       "as dense tensors it needs %.1f GiB of memory, and the machine has %.1f GiB",
                       (double)reading->allocated / 0x1p30, memory / 0x1p30);
    const tl_tensor *added = tl_tensor_list_add(reading->tensors, name, like, NULL, err);
    if (added) *data = tl_tensor_address(added);
    return added != NULL;
}

static bool read_by_content(tl_reading *reading, tl_error *err) {
    char head[512];
    const ssize_t size = pread(fileno(reading->file), head, sizeof head - 1, 0);
    if (size < 0) return tl_fail(err, TL_E_IO, "", "cannot read it: %s", strerror(errno));
    if (size == 0) return tl_fail_damaged(err, "the file is empty");
    head[size] = '\0';
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (formats[i]->recognises(head, (size_t)size)) return formats[i]->read(reading, err);
    size_t miss = 0;
    while (strncmp(head, near_misses[miss].start, strlen(near_misses[miss].start)) != 0) miss++;
    return tl_fail(err, TL_E_INPUT, near_misses[miss].remedy, "%s", near_misses[miss].cause);
}

static bool open_regular(const char *path, tl_reading *reading, tl_error *err) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe would block. */
    if (descriptor < 0)
        return tl_fail(err, TL_E_INPUT, "check the path", "cannot open it: %s", strerror(errno));
    reading->file = fdopen(descriptor, "rb");
    if (!reading->file) {
        close(descriptor);
        return tl_fail_memory(err);
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return tl_fail(err, TL_E_INPUT, "give the path of a file",
                       "it is a folder, a pipe or a device");
    reading->size = status.st_size;
    return true;
}

static tl_tensor_list *read_list(const char *path, bool describe_only, tl_error *err) {
    tl_reading reading = {.describe_only = describe_only, .tensors = tl_tensor_list_new()};
    const bool ok = (reading.tensors || tl_fail_memory(err)) && open_regular(path, &reading, err) &&
                    read_by_content(&reading, err);
    if (reading.file) fclose(reading.file);
    if (ok) return reading.tensors;
    tl_tensor_list_free(reading.tensors);
    tl_error_prefix(err, "%s", path);
    return NULL;
}

bool tl_tensor_file_read(const char *path, tl_tensor_list **tensors, tl_error *err) {
    *tensors = read_list(path, false, err);
    return *tensors != NULL;
}

bool tl_tensor_file_describe(const char *path, const char *name, tl_tensor *tensor, tl_error *err) {
    tl_tensor_list *placeholders = read_list(path, true, err);
    const tl_tensor *found =
        placeholders ? tl_tensor_file_pick(placeholders, path, name, err) : NULL;
    if (found) *tensor = *found;
    tl_tensor_list_free(placeholders);
    return found != NULL;
}

tl_tensor *tl_tensor_file_pick(const tl_tensor_list *tensors, const char *path, const char *name,
                               tl_error *err) {
    tl_suggestion suggestion = {.typed = name ? name : ""};
    const size_t count = tl_tensor_list_count(tensors);
    tl_tensor *found =
        count == 1 ? tl_tensor_list_at(tensors, 0) : tl_tensor_list_find(tensors, suggestion.typed);
    if (found) return found;
    for (size_t i = 0; i < count; i++)
        tl_suggest_offer(&suggestion, tl_tensor_list_name(tensors, i));
    tl_error_set(err, TL_E_INPUT, "save the one to use under that name, or in a file of its own",
                 "%s has no tensor named '%.100s'; it holds %s", path, suggestion.typed,
                 count ? suggestion.all : "nothing");
    return NULL;
}

static const tl_format *format_for_writing(const char *path, size_t count, tl_error *err) {
    const char *ending = strrchr(path, '.');
    char remedy[sizeof err->remedy] = "end the name with";
    const tl_format *named = NULL;
    for (size_t i = 0, offered = 0; i < TL_COUNT(formats); i++) {
        if (!formats[i]->write) continue;
        if (ending && strcasecmp(ending, formats[i]->ending) == 0) named = formats[i];
        if (count > 1 && !formats[i]->holds_many) continue;
        const size_t used = strlen(remedy);
        snprintf(remedy + used, sizeof remedy - used, "%s %s", offered++ ? " or" : "",
                 formats[i]->ending);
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

bool tl_tensor_file_check_name(const char *path, size_t count, tl_error *err) {
    return format_for_writing(path, count, err) != NULL;
}

bool tl_tensor_file_write(const char *path, const tl_tensor_list *tensors, tl_error *err) {
    const tl_format *format = format_for_writing(path, tl_tensor_list_count(tensors), err);
    if (!format) return false;
    for (size_t i = 0; i < tl_tensor_list_count(tensors); i++) {
        const tl_device *device = tl_tensor_list_at(tensors, i)->device;
        if (device && !tl_device_is_host(device))
            return tl_fail(err, TL_E_INPUT, "copy it to the host first",
                           "%s: the tensor '%s' is in a device's memory", path,
                           tl_tensor_list_name(tensors, i));
    }
    return tl_write_whole(path, format, tensors, err) || tl_fail_within(err, "%s", path);
}
