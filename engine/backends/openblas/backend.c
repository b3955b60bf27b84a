/* OpenBLAS, the peer of the cpu back end. */
#include "engine/backends/common/openblas_core.h"
#include "engine/backends/openblas/kernels.h"

#include <cblas.h>
#include <dlfcn.h>
#include <stdio.h>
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

/* A peer with poor kernels would flatter every back end beside it. */
static bool caution_of_core(tl_attrs *properties, tl_error *err) {
    const char *core = openblas_get_corename();
    const char *better = tl_openblas_better_core(core);
    if (!better) return true;
    char caution[256];
    snprintf(caution, sizeof caution,
             "OpenBLAS uses its %s kernels %s, though this CPU can run the faster %s ones", core,
             getenv(TL_OPENBLAS_CORE_VARIABLE) ? "because of " TL_OPENBLAS_CORE_VARIABLE
                                               : "as it was built to",
             better);
    return tl_attrs_set_text(properties, "caution", caution, err);
}

static bool open_host(int index, void **context, tl_device_info *info, tl_error *err) {
    (void)index;
    *context = NULL;
    tl_openblas_improve_core(RTLD_DEFAULT);
    return caution_of_core(info->properties, err) &&
           tl_attrs_set_text(info->properties, "openblas_config", openblas_get_config(), err) &&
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
