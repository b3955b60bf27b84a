/* The CUDA driver, for modules that link the target gpu-cuda-driver.
 *
 * A stream is a CUstream, an event a CUevent, and a tensor's `data` a device address. A device's
 * context is its primary context, which NVIDIA's libraries use too. */
#ifndef TL_GPU_CUDA_DRIVER_H
#define TL_GPU_CUDA_DRIVER_H

#include "engine/backends/gpu/driver.h"
#include <cuda.h>

extern const tl_gpu_driver tl_cuda_driver;

/* One more candidate for linear, which a library that stands on this driver defines. */
extern const tl_kernel *const tl_cuda_library_linear;

/* Makes the context current on this thread. `device` comes from tl_gpu_driver_device. */
bool tl_cuda_make_current(void *device, tl_error *err);

#endif
