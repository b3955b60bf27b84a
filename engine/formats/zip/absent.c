/* Stands in for zip_read.c in a build of the engine alone that lacks libzip. */
#include "engine/formats/zip/archive.h"

bool tl_zip_open(int descriptor, int64_t size, tl_zip **zip, tl_error *err) {
    (void)descriptor, (void)size, (void)zip;
    return tl_fail(err, TL_E_ABSENT, "install libzip-dev and build again",
                   "this build cannot read .npz and .pt2 files");
}

void tl_zip_close(tl_zip *zip) { (void)zip; }

size_t tl_zip_count(const tl_zip *zip) {
    (void)zip;
    return 0;
}

tl_storage *tl_zip_at(const tl_zip *zip, size_t index) {
    (void)zip, (void)index;
    return NULL;
}

tl_storage *tl_zip_find(const tl_zip *zip, const char *name) {
    (void)zip, (void)name;
    return NULL;
}
