/* The CUDA driver, for modules that link the target gpu-cuda-driver.
 *
 * A stream is a CUstream, an event a CUevent, and a tensor's `data` a device address. A device's
 * context is its primary context, which NVIDIA's libraries use too. */
#ifndef TL_GPU_CUDA_DRIVER_H
#define TL_GPU_CUDA_DRIVER_H

#include "engine/backends/gpu/driver.h"
#include "engine/backends/gpu/vendor/library.h"
#include <cuda.h>

extern const tl_gpu_driver tl_cuda_driver;

/* More candidates for linear and eigh, which the libraries that stand on this driver define. */
extern const tl_kernel *const tl_cuda_library_linear, *const tl_cuda_library_eigh;

/* Loads one of NVIDIA's libraries, once the driver has counted its devices. A driver for CUDA 12
 * cannot run those of CUDA 13, and so gets a list of its own. */
bool tl_cuda_load_library(tl_library *library, const char *const *files_for_cuda_12, tl_error *err);

/* Makes the context current on this thread. `device` comes from tl_gpu_driver_device. */
bool tl_cuda_make_current(void *device, tl_error *err);

#endif
