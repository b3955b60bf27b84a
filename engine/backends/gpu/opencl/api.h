/* libOpenCL, loaded at run time, and what the parts of the driver share. */
#ifndef TL_OPENCL_API_H
#define TL_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "engine/backends/gpu/driver.h"
#include <CL/cl.h>
#include <pthread.h>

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

/* Of OpenCL 2.0. They may be called if `has_svm`. */
#define TL_OPENCL_SVM_FUNCTIONS(X)                                                                 \
    X(clSVMAlloc) X(clSVMFree) X(clEnqueueSVMMemcpy) X(clSetKernelArgSVMPointer)                   \
    X(clSetKernelExecInfo)
/* clang-format on */

#define TL_OPENCL_MEMBER(name) __typeof__(name) *(name);
typedef struct tl_opencl_api {
    TL_OPENCL_FUNCTIONS(TL_OPENCL_MEMBER)
    TL_OPENCL_SVM_FUNCTIONS(TL_OPENCL_MEMBER)
    bool has_svm;
} tl_opencl_api;

extern tl_opencl_api tl_cl; /* Filled by tl_opencl_load. */
bool tl_opencl_load(tl_error *err);

/* True for CL_SUCCESS; otherwise an error that names the call and the status. */
bool tl_opencl_check(cl_int status, const char *call, tl_error *err);
#define TL_CL(err, call, ...) tl_opencl_check(tl_cl.call(__VA_ARGS__), #call, err)

typedef struct tl_opencl_queue tl_opencl_queue;

typedef struct tl_opencl_device {
    cl_device_id id;
    cl_context context;
    bool emulated, is_pocl_on_cpu, rounds_correctly, uses_svm;
    pthread_mutex_t queues_lock;
    tl_opencl_queue *queues;
    cl_event gate;
    cl_command_queue gated;
} tl_opencl_device;

bool tl_opencl_device_count(int *count, tl_error *err);
bool tl_opencl_open(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                    tl_error *err);
void tl_opencl_close(void *device);

bool tl_opencl_allocate(void *device, int64_t bytes, void **buffer, tl_error *err);
void tl_opencl_release(void *device, void *buffer);
bool tl_opencl_upload(void *device, void *stream, void *buffer, int64_t offset, const void *from,
                      int64_t bytes, tl_error *err);
bool tl_opencl_download(void *device, void *stream, void *to, void *buffer, int64_t offset,
                        int64_t bytes, tl_error *err);
bool tl_opencl_stream_create(void *device, void **stream, tl_error *err);
void tl_opencl_stream_destroy(void *device, void *stream);

#endif
