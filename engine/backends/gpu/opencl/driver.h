#ifndef TL_OPENCL_DRIVER_H
#define TL_OPENCL_DRIVER_H

#include "engine/backends/gpu/driver.h"

extern const tl_gpu_driver tl_opencl_driver;

#endif
