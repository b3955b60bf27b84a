/* HIP, under the names that vendor/cuda_like.c uses. These functions have kept their binary
 * interface from ROCm 5 to 7; where a struct changed, the header picks the symbol to match. */
#ifndef TL_GPU_HIP_API_H
#define TL_GPU_HIP_API_H

#include "engine/backends/gpu/hip/sensors.h"
#include <hip/hip_runtime_api.h>

#define TL_API_DRIVER tl_hip_driver
#define TL_API_NAME "hip"
#define TL_API_VENDOR "AMD"
#define TL_API_NO_DEVICE_REMEDY                                                                    \
    "check that rocminfo lists a GPU, that you may open /dev/kfd, and HIP_VISIBLE_DEVICES"
#define TL_API_NO_IMAGE_REMEDY "add it to TRUELINE_HIP_ARCHITECTURES and build again"

#define TL_API_SUCCESS hipSuccess
#define TL_API_OUT_OF_MEMORY hipErrorOutOfMemory
#define TL_API_STREAM_FLAGS hipStreamNonBlocking
/* An event would write back and empty the caches between hot samples. HIP 5.2 refuses the flag
 * against that, hipEventDisableSystemFence, and its header lacks it. */
#define TL_API_EVENT_FLAGS(version) ((version) >= 60000000 ? 0x20000000 : hipEventDefault)
#define TL_API_HOST_FLAGS (hipHostMallocMapped | hipHostMallocCoherent)

typedef hipError_t tl_api_status;
typedef int tl_api_context; /* HIP has a current device in place of a context. */
typedef hipDeviceptr_t tl_api_pointer;
typedef hipStream_t tl_api_stream;
typedef hipEvent_t tl_api_event;
typedef hipModule_t tl_api_module;
typedef hipFunction_t tl_api_function;
typedef tl_amd_sensors tl_api_details;

/* hipIpcMemLazyEnablePeerAccess was 0 in HIP 5.2, and a runtime takes only its own value. */
#define TL_API_IPC_FLAGS 1
#define TL_API_IPC_WRONG_FLAGS(status) ((status) == hipErrorInvalidValue)
typedef hipIpcMemHandle_t tl_api_ipc_handle;
#define TL_IPC_FUNCTIONS(X)                                                                        \
    X(share, hipIpcGetMemHandle)                                                                   \
    X(open, hipIpcOpenMemHandle)                                                                   \
    X(close, hipIpcCloseMemHandle)                                                                 \
    X(can_reach, hipDeviceCanAccessPeer)

#define TL_API_FUNCTIONS(X)                                                                        \
    X(init, hipInit)                                                                               \
    X(runtime_version, hipRuntimeGetVersion)                                                       \
    X(error_name, hipGetErrorName)                                                                 \
    X(error_meaning, hipGetErrorString)                                                            \
    X(device_count, hipGetDeviceCount)                                                             \
    X(device_properties, hipGetDeviceProperties)                                                   \
    X(device_pci_address, hipDeviceGetPCIBusId)                                                    \
    X(make_current, hipSetDevice)                                                                  \
    X(device_synchronize, hipDeviceSynchronize)                                                    \
    X(allocate, hipMalloc)                                                                         \
    X(release, hipFree)                                                                            \
    X(host_allocate, hipHostMalloc)                                                                \
    X(host_pointer, hipHostGetDevicePointer)                                                       \
    X(host_release, hipHostFree)                                                                   \
    X(upload, hipMemcpyHtoDAsync)                                                                  \
    X(download, hipMemcpyDtoHAsync)                                                                \
    X(stream_create, hipStreamCreateWithFlags)                                                     \
    X(stream_destroy, hipStreamDestroy)                                                            \
    X(stream_synchronize, hipStreamSynchronize)                                                    \
    X(event_create, hipEventCreateWithFlags)                                                       \
    X(event_destroy, hipEventDestroy)                                                              \
    X(event_record, hipEventRecord)                                                                \
    X(event_synchronize, hipEventSynchronize)                                                      \
    X(event_elapsed, hipEventElapsedTime)                                                          \
    X(module_load, hipModuleLoadData)                                                              \
    X(module_unload, hipModuleUnload)                                                              \
    X(function_find, hipModuleGetFunction)                                                         \
    X(launch, hipModuleLaunchKernel)

#endif
