/* Matrices from files. */
#include "engine/tests/eigh/eigh_rig.h"

#include <glob.h>
#include <stdio.h>

static void check_file(const device_rig *rig, const char *path, tl_dtype dtype) {
    tl_tensor stored;
    MUST(tl_tensor_file_describe(path, "a", &stored, &err));
    eigh_problem p = eigh_describe(dtype, 0, NULL, stored.shape[0]);
    p.label = path;
    eigh_allocate(&p);
    MUST(tl_eigh_read(&p.a, path, false, &err));
    eigh_check(rig, &p);
    eigh_free(&p);
}

EIGH_TEST(matrices_from_applications) {
    glob_t files;
    if (glob(TL_SOURCE_DIR "/../shared/data/matrices/*.mtx", 0, NULL, &files) != 0) {
        fprintf(stderr, "[SKIP] ../shared/data/matrices is not there\n");
        return;
    }
    for (size_t i = 0; i < files.gl_pathc; i++) {
        check_file(rig, files.gl_pathv[i], TL_F32);
        check_file(rig, files.gl_pathv[i], TL_F64);
    }
    globfree(&files);
}
