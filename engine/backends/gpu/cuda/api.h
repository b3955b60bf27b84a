/* CUDA's driver API, under the names that vendor/cuda_like.c uses. */
#ifndef TL_GPU_CUDA_API_H
#define TL_GPU_CUDA_API_H

#include "engine/backends/gpu/cuda/driver.h"

#define TL_API_DRIVER tl_cuda_driver
#define TL_API_NAME "cuda"
#define TL_API_VENDOR "NVIDIA"
#define TL_API_NO_DEVICE_REMEDY "check that nvidia-smi lists a GPU, and CUDA_VISIBLE_DEVICES"
#define TL_API_NO_IMAGE_REMEDY                                                                     \
    "build again with its number in TRUELINE_CUDA_ARCHITECTURES; below 75 that takes CUDA 12"

#define TL_API_SUCCESS CUDA_SUCCESS
#define TL_API_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define TL_API_STREAM_FLAGS CU_STREAM_NON_BLOCKING
#define TL_API_EVENT_FLAGS(version) CU_EVENT_DEFAULT
#define TL_API_HOST_FLAGS CU_MEMHOSTALLOC_DEVICEMAP

typedef CUresult tl_api_status;
typedef CUcontext tl_api_context;
typedef CUdeviceptr tl_api_pointer;
typedef CUstream tl_api_stream;
typedef CUevent tl_api_event;
typedef CUmodule tl_api_module;
typedef CUfunction tl_api_function;

typedef struct tl_api_details {
    CUdevice device;
    int capability;    /* 86 for sm_86. */
    int shared_memory; /* The most that a block can opt in to. */
    void *sensors;     /* See sensors.h; NULL without. */
} tl_api_details;

#define TL_API_IPC_FLAGS CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
#define TL_API_IPC_WRONG_FLAGS(status) false
typedef CUipcMemHandle tl_api_ipc_handle;
#define TL_IPC_FUNCTIONS(X)                                                                        \
    X(share, cuIpcGetMemHandle)                                                                    \
    X(open, cuIpcOpenMemHandle) X(close, cuIpcCloseMemHandle) X(can_reach, cuDeviceCanAccessPeer)

#define TL_API_FUNCTIONS(X)                                                                        \
    X(init, cuInit)                                                                                \
    X(driver_version, cuDriverGetVersion)                                                          \
    X(error_name, cuGetErrorName)                                                                  \
    X(error_meaning, cuGetErrorString)                                                             \
    X(device_count, cuDeviceGetCount)                                                              \
    X(device_get, cuDeviceGet)                                                                     \
    X(device_name, cuDeviceGetName)                                                                \
    X(device_memory, cuDeviceTotalMem)                                                             \
    X(device_attribute, cuDeviceGetAttribute)                                                      \
    X(device_pci_address, cuDeviceGetPCIBusId)                                                     \
    X(context_retain, cuDevicePrimaryCtxRetain)                                                    \
    X(context_release, cuDevicePrimaryCtxRelease)                                                  \
    X(make_current, cuCtxSetCurrent)                                                               \
    X(device_synchronize, cuCtxSynchronize)                                                        \
    X(allocate, cuMemAlloc)                                                                        \
    X(release, cuMemFree)                                                                          \
    X(host_allocate, cuMemHostAlloc)                                                               \
    X(host_pointer, cuMemHostGetDevicePointer)                                                     \
    X(host_release, cuMemFreeHost)                                                                 \
    X(upload, cuMemcpyHtoDAsync)                                                                   \
    X(download, cuMemcpyDtoHAsync)                                                                 \
    X(stream_create, cuStreamCreate)                                                               \
    X(stream_destroy, cuStreamDestroy)                                                             \
    X(stream_synchronize, cuStreamSynchronize)                                                     \
    X(event_create, cuEventCreate)                                                                 \
    X(event_destroy, cuEventDestroy)                                                               \
    X(event_record, cuEventRecord)                                                                 \
    X(event_synchronize, cuEventSynchronize)                                                       \
    X(event_elapsed, cuEventElapsedTime)                                                           \
    X(module_load, cuModuleLoadData)                                                               \
    X(module_unload, cuModuleUnload)                                                               \
    X(function_find, cuModuleGetFunction)                                                          \
    X(function_get, cuFuncGetAttribute)                                                            \
    X(function_set, cuFuncSetAttribute)                                                            \
    X(launch, cuLaunchKernel)

#endif
