#include "engine/backends/cusolver/library.h"

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel *const kernels[] = {&tl_cusolver_eigh_loop, NULL};
    return tl_cusolver_backend("cusolver-loop", "NVIDIA's cuSOLVER, one call for each matrix",
                               kernels);
}
