#include "engine/backends/cusolver/library.h"

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel *const kernels[] = {&tl_cusolver_eigh_batched, NULL};
    return tl_cusolver_backend("cusolver", "NVIDIA's cuSOLVER, in batched calls", kernels);
}
