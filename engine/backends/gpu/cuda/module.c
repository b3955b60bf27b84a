#include "engine/backends/gpu/cuda/driver.h"

const tl_backend *tl_backend_entry(void) {
    return tl_gpu_backend(&tl_cuda_driver, "cuda", "our kernels on NVIDIA GPUs", tl_gpu_kernels);
}
