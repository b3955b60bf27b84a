/* OpenBLAS, the peer of the cpu back end. */
#include "engine/backends/openblas/kernels.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

/* A sequential build need not lock its pool of buffers. A threaded one does, and sizes the pool
 * for the number of threads that its configuration names. */
int tl_openblas_most_callers(void) {
    static const char key[] = "MAX_THREADS=";
    const char *limit = strstr(openblas_get_config(), key);
    if (!limit || openblas_get_parallel() == OPENBLAS_SEQUENTIAL) return 1;
    const int most = (int)strtol(limit + strlen(key), NULL, 10);
    return most > 1 ? most : 1;
}

static const char *threading(void) {
    switch (openblas_get_parallel()) {
    case OPENBLAS_SEQUENTIAL: return "sequential";
    case OPENBLAS_OPENMP: return "openmp";
    default: return "pthreads";
    }
}

static bool open_host(int index, void **context, tl_device_info *info, tl_error *err) {
    (void)index;
    *context = NULL;
    return tl_attrs_set_text(info->properties, "openblas_config", openblas_get_config(), err) &&
           tl_attrs_set_text(info->properties, "openblas_core", openblas_get_corename(), err) &&
           tl_attrs_set_text(info->properties, "openblas_threading", threading(), err);
}

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = "openblas",
                                       .summary = "BLAS and LAPACK from OpenBLAS",
                                       .kernels = tl_openblas_kernels,
                                       .open = open_host};
    return &backend;
}
