/* The cuda back end. */
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/ops/product.h"

const tl_backend *tl_backend_entry(void) {
#ifdef TL_HAVE_CUBLAS
    tl_gpu_cublas = tl_cuda_library_linear;
#endif
#ifdef TL_HAVE_CUSOLVER
    tl_gpu_cusolver = tl_cuda_library_eigh;
#endif
    return tl_gpu_backend(&tl_cuda_driver, "cuda", "our kernels on NVIDIA GPUs", tl_gpu_kernels);
}
