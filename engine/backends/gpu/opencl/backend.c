#include "engine/backends/gpu/opencl/driver.h"

const tl_backend *tl_backend_entry(void) {
    return tl_gpu_backend(&tl_opencl_driver, "opencl", "our GPU kernels on any OpenCL device",
                          tl_gpu_kernels);
}
