/* Stands in for npz.c in a build of the engine alone that lacks libzip, such as a cross build. */
#include "format.h"

#include <string.h>

static bool recognises(const char *head, size_t size) {
    return size >= 2 && memcmp(head, "PK", 2) == 0;
}

static bool refuse(tl_error *err) {
    return tl_fail(err, TL_E_ABSENT, "install libzip-dev and build again",
                   "this build has no support for .npz files");
}

static bool read_file(tl_reading *reading, tl_error *err) {
    (void)reading;
    return refuse(err);
}

static bool write_file(const char *path, const tl_tensor_list *tensors, tl_error *err) {
    (void)path, (void)tensors;
    return refuse(err);
}

const tl_format tl_format_npz = {".npz", true, recognises, read_file, write_file};
