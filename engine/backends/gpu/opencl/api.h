/* libOpenCL, loaded at run time, and what the parts of the driver share. */
#ifndef TL_OPENCL_API_H
#define TL_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 120
#include "engine/backends/gpu/driver.h"
#include <CL/cl.h>

/* clang-format off */
#define TL_OPENCL_FUNCTIONS(X)                                                                     \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                  \
    X(clCreateContext) X(clReleaseContext) X(clCreateBuffer) X(clReleaseMemObject)                 \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clCreateCommandQueue)                         \
    X(clReleaseCommandQueue) X(clFlush) X(clFinish) X(clEnqueueMarkerWithWaitList)                 \
    X(clEnqueueBarrierWithWaitList) X(clCreateUserEvent) X(clSetUserEventStatus)                   \
    X(clWaitForEvents) X(clGetEventProfilingInfo) X(clReleaseEvent) X(clCreateProgramWithSource)   \
    X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel)               \
    X(clReleaseKernel) X(clSetKernelArg) X(clEnqueueNDRangeKernel)
/* clang-format on */

#define TL_OPENCL_MEMBER(name) __typeof__(name) *(name);
typedef struct tl_opencl_api {
    TL_OPENCL_FUNCTIONS(TL_OPENCL_MEMBER)
} tl_opencl_api;

extern tl_opencl_api tl_cl; /* Filled by tl_opencl_load. */
bool tl_opencl_load(tl_error *err);

/* True for CL_SUCCESS; otherwise an error that names the call and the status. */
bool tl_opencl_check(cl_int status, const char *call, tl_error *err);
#define TL_CL(err, call, ...) tl_opencl_check(tl_cl.call(__VA_ARGS__), #call, err)

typedef struct tl_opencl_device {
    cl_device_id id;
    cl_context context;
    bool emulated, is_pocl_on_cpu, rounds_correctly;
    cl_event gate;
    cl_command_queue gated;
} tl_opencl_device;

bool tl_opencl_device_count(int *count, tl_error *err);
bool tl_opencl_open(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                    tl_error *err);
void tl_opencl_close(void *device);

#endif
