/* The Level Zero driver's parts. It needs version 1.2 of the API. */
#ifndef TL_GPU_LEVEL_ZERO_API_H
#define TL_GPU_LEVEL_ZERO_API_H

#include "engine/backends/gpu/driver.h"
#include "engine/backends/gpu/level-zero/sensors.h"
#include "engine/backends/gpu/vendor/library.h"
#include <level_zero/ze_api.h>
#include <pthread.h>

#define TL_ZE_FUNCTIONS(X)                                                                         \
    X(init, zeInit)                                                                                \
    X(drivers, zeDriverGet)                                                                        \
    X(driver_api, zeDriverGetApiVersion)                                                           \
    X(driver_properties, zeDriverGetProperties)                                                    \
    X(devices, zeDeviceGet)                                                                        \
    X(device_properties, zeDeviceGetProperties)                                                    \
    X(compute_properties, zeDeviceGetComputeProperties)                                            \
    X(module_properties, zeDeviceGetModuleProperties)                                              \
    X(memory_properties, zeDeviceGetMemoryProperties)                                              \
    X(cache_properties, zeDeviceGetCacheProperties)                                                \
    X(queue_groups, zeDeviceGetCommandQueueGroupProperties)                                        \
    X(context_create, zeContextCreate)                                                             \
    X(context_destroy, zeContextDestroy)                                                           \
    X(allocate, zeMemAllocDevice)                                                                  \
    X(host_allocate, zeMemAllocHost)                                                               \
    X(release, zeMemFree)                                                                          \
    X(list_create, zeCommandListCreateImmediate)                                                   \
    X(closed_list_create, zeCommandListCreate)                                                     \
    X(list_close, zeCommandListClose)                                                              \
    X(queue_create, zeCommandQueueCreate)                                                          \
    X(queue_execute, zeCommandQueueExecuteCommandLists)                                            \
    X(queue_destroy, zeCommandQueueDestroy)                                                        \
    X(fence_create, zeFenceCreate)                                                                 \
    X(fence_query, zeFenceQueryStatus)                                                             \
    X(fence_wait, zeFenceHostSynchronize)                                                          \
    X(fence_reset, zeFenceReset)                                                                   \
    X(fence_destroy, zeFenceDestroy)                                                               \
    X(append_reset, zeCommandListAppendEventReset)                                                 \
    X(list_destroy, zeCommandListDestroy)                                                          \
    X(append_barrier, zeCommandListAppendBarrier)                                                  \
    X(append_wait, zeCommandListAppendWaitOnEvents)                                                \
    X(append_copy, zeCommandListAppendMemoryCopy)                                                  \
    X(append_launch, zeCommandListAppendLaunchKernel)                                              \
    X(append_timestamp, zeCommandListAppendWriteGlobalTimestamp)                                   \
    X(pool_create, zeEventPoolCreate)                                                              \
    X(pool_destroy, zeEventPoolDestroy)                                                            \
    X(event_create, zeEventCreate)                                                                 \
    X(event_destroy, zeEventDestroy)                                                               \
    X(event_signal, zeEventHostSignal)                                                             \
    X(event_wait, zeEventHostSynchronize)                                                          \
    X(event_reset, zeEventHostReset)                                                               \
    X(module_create, zeModuleCreate)                                                               \
    X(module_destroy, zeModuleDestroy)                                                             \
    X(log_text, zeModuleBuildLogGetString)                                                         \
    X(log_destroy, zeModuleBuildLogDestroy)                                                        \
    X(kernel_create, zeKernelCreate)                                                               \
    X(kernel_destroy, zeKernelDestroy)                                                             \
    X(set_indirect_access, zeKernelSetIndirectAccess)                                              \
    X(set_group_size, zeKernelSetGroupSize)                                                        \
    X(set_argument, zeKernelSetArgumentValue)

typedef struct tl_ze_functions {
    TL_ZE_FUNCTIONS(TL_SYMBOL)
} tl_ze_functions;

extern tl_ze_functions tl_ze;
extern tl_library tl_ze_loader;
extern const tl_virtual_memory tl_ze_virtual_memory;
extern const tl_team_ops tl_ze_ipc;

/* Calls the member `function` of tl_ze. False, with the result's name in `err`, if it fails. */
#define TL_ZE_CALL(err, function, ...)                                                             \
    tl_ze_check(tl_ze.function.call(__VA_ARGS__), tl_ze.function.name, err)

bool tl_ze_check(ze_result_t result, const char *function, tl_error *err);

/* An event that the host can signal or wait for, with a pool of its own. */
typedef struct tl_ze_signal {
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
} tl_ze_signal;

typedef struct tl_ze_stream tl_ze_stream;

typedef struct tl_ze_device {
    ze_device_handle_t handle;
    ze_context_handle_t context;
    uint32_t queue_group;
    uint64_t usual_allocation; /* Larger ones must be asked for specially. */
    uint64_t ticks_per_second;
    uint32_t timestamp_bits;
    tl_ze_sensors sensors;

    pthread_mutex_t streams_lock;
    tl_ze_stream *streams;

    tl_ze_signal gate;
    tl_ze_stream *gated; /* The stream that last waited for the gate, which may be gone. */
    uint64_t gated_at;   /* That wait's number among the stream's commands. */
} tl_ze_device;

/* Functions that take `void *` are members of tl_gpu_driver; see there. */

/* device.c */
bool tl_ze_device_count(int *count, tl_error *err);
bool tl_ze_open(int index, void **opened, tl_device_info *info, tl_gpu_limits *limits,
                tl_error *err);
void tl_ze_close(void *handle);

/* driver.c */
bool tl_ze_append_launch(ze_command_list_handle_t list, const tl_gpu_launch *work, tl_error *err);

/* graph.c */
extern const tl_gpu_graphs tl_ze_graphs;

/* stream.c */
bool tl_ze_signal_create(tl_ze_device *device, tl_ze_signal *signal, tl_error *err);
void tl_ze_signal_destroy(const tl_ze_signal *signal);
bool tl_ze_stream_create(void *handle, void **created, tl_error *err);
void tl_ze_stream_destroy(void *handle, void *doomed);
bool tl_ze_stream_synchronize(void *device, void *stream, tl_error *err);

/* Commands of one list may overlap, so each is appended between these two. The second takes the
 * command's success, adds a barrier, and gives the command's number if `number` is not NULL. */
ze_command_list_handle_t tl_ze_command_begin(tl_ze_stream *stream);
bool tl_ze_command_end(tl_ze_stream *stream, bool appended, uint64_t *number, tl_error *err);

/* Waits until a command is done. Its stream may have been destroyed since, or be NULL. */
bool tl_ze_wait_for(tl_ze_device *device, const tl_ze_stream *stream, uint64_t number,
                    tl_error *err);
void tl_ze_wait_for_all(tl_ze_device *device);

/* timing.c */
bool tl_ze_event_create(void *handle, void **created, tl_error *err);
void tl_ze_event_destroy(void *handle, void *doomed);
bool tl_ze_event_record(void *device, void *handle, void *stream, tl_error *err);
bool tl_ze_event_elapsed(void *handle, void *start, void *end, double *seconds, tl_error *err);
bool tl_ze_gate_prepare(void *handle, tl_error *err);
bool tl_ze_gate_close(void *handle, void *stream, tl_error *err);
bool tl_ze_gate_open(void *device, tl_error *err);

#endif
