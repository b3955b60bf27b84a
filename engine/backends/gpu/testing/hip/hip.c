/* The stand-in for libamdhip64. Device 0 is a gfx942, and device 1 a gfx1100. */
#include "engine/backends/gpu/testing/runtime/runtime.h"
#include "engine/backends/gpu/testing/runtime/runtime_pages.h"
#include "engine/backends/gpu/vendor/describe.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#define CODE(name)                                                                                 \
    { name, #name }
static const struct {
    hipError_t code;
    const char *name;
} errors[SIM_STATUS_COUNT] = {[SIM_OK] = CODE(hipSuccess),
                              [SIM_FAULT] = CODE(hipErrorLaunchFailure),
                              [SIM_INVALID_VALUE] = CODE(hipErrorInvalidValue),
                              [SIM_INVALID_HANDLE] = CODE(hipErrorInvalidHandle),
                              [SIM_NOT_INITIALIZED] = CODE(hipErrorNotInitialized),
                              [SIM_NO_DEVICE] = CODE(hipErrorNoDevice),
                              [SIM_INVALID_DEVICE] = CODE(hipErrorInvalidDevice),
                              [SIM_NO_CONTEXT] = CODE(hipErrorInvalidContext),
                              [SIM_NOT_READY] = CODE(hipErrorNotReady),
                              [SIM_OUT_OF_MEMORY] = CODE(hipErrorOutOfMemory),
                              [SIM_BAD_IMAGE] = CODE(hipErrorInvalidImage),
                              [SIM_NO_BINARY] = CODE(hipErrorNoBinaryForGpu),
                              [SIM_NOT_FOUND] = CODE(hipErrorNotFound),
                              [SIM_BAD_LAUNCH] = CODE(hipErrorInvalidConfiguration)};

#define CALL(work) errors[SIM_CALL(work)].code
#define CALL_ANYWAY(work) errors[SIM_CALL_ANYWAY(work)].code

int sim_vendor_code(sim_status status) { return (int)errors[status].code; }

const sim_vendor sim_this_vendor = {64 << 10, INT32_MAX, UINT32_MAX, 2};

static const sim_context contexts[SIM_DEVICES] = {{0}, {1}};
static _Thread_local int current; /* A new thread begins on device 0. */

sim_status sim_current(const sim_context **context) {
    *context = &contexts[current];
    return sim_check_device(current);
}

const char *sim_architecture(int device) {
    return sim_setup.architecture ? sim_setup.architecture : device ? "gfx1100" : "gfx942";
}

static sim_status count_devices(int *count) {
    *count = sim_setup.device_count;
    return *count ? SIM_OK : SIM_NO_DEVICE;
}

static sim_status select_device(int device) {
    SIM_TRY(sim_check_device(device));
    current = device;
    return SIM_OK;
}

static sim_status describe(hipDeviceProp_t *to, int device) {
    SIM_TRY(sim_check_device(device));
    *to = (hipDeviceProp_t){.totalGlobalMem = SIM_MEMORY,
                            .sharedMemPerBlock = sim_this_vendor.local_bytes,
                            .maxThreadsPerBlock = SIM_GROUP_SIZE,
                            .multiProcessorCount = SIM_COMPUTE_UNITS,
                            .l2CacheSize = SIM_CACHE};
    const char *architecture = sim_architecture(device);
    SIM_TRY(sim_text(to->name, sizeof to->name, TL_TEST_DEVICE_MARK " (%s)", architecture));
    return sim_text(to->gcnArchName, sizeof to->gcnArchName, "%s%s", architecture,
                    device ? "" : ":sramecc+:xnack-");
}

static sim_status create_event(hipEvent_t *made, unsigned flags) {
    const unsigned disable_system_fence = 0x20000000;
    const bool is_old = sim_setup.hip_version && sim_setup.hip_version < 60000000;
    if (is_old && flags & disable_system_fence)
        return sim_violation(SIM_INVALID_VALUE, "this runtime may not know the flag");
    sim_counted.fencing_events += !(flags & disable_system_fence);
    return sim_event_create(!(flags & hipEventDisableTiming), made);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between releases.
const char *hipGetErrorName(hipError_t code) {
    for (int i = 0; i < SIM_STATUS_COUNT; i++)
        if (errors[i].code == code) return errors[i].name;
    return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t code) { return hipGetErrorName(code); } /* As in 5.2. */

hipError_t hipInit(unsigned flags) {
    return CALL(flags ? SIM_INVALID_VALUE : count_devices(&(int){0}));
}

hipError_t hipRuntimeGetVersion(int *version) {
    return CALL((*version = sim_setup.hip_version ? sim_setup.hip_version : 70000000, SIM_OK));
}
hipError_t hipGetDeviceCount(int *count) { return CALL(count_devices(count)); }
hipError_t hipGetDeviceProperties(hipDeviceProp_t *to, int of) { return CALL(describe(to, of)); }
hipError_t hipSetDevice(int device) { return CALL_ANYWAY(select_device(device)); }
hipError_t hipDeviceSynchronize(void) { return CALL_ANYWAY(sim_synchronize()); }

hipError_t hipDeviceGetPCIBusId(char *text, int room, int device) {
    return CALL(sim_text(text, room, SIM_PCI_FORMAT, device));
}

hipError_t hipMalloc(void **made, size_t size) {
    return CALL(sim_memory_create(size, false, made));
}
hipError_t hipFree(void *memory) { return CALL_ANYWAY(sim_memory_destroy(memory, false)); }
hipError_t hipHostFree(void *memory) { return CALL_ANYWAY(sim_memory_destroy(memory, true)); }

hipError_t hipHostMalloc(void **made, size_t size, unsigned flags) {
    return CALL(flags & hipHostMallocCoherent
                    ? sim_memory_create(size, true, made)
                    : sim_violation(SIM_INVALID_VALUE, "a running kernel would not see changes"));
}

hipError_t hipHostGetDevicePointer(void **mapped, void *memory, unsigned flags) {
    return CALL(flags ? SIM_INVALID_VALUE : sim_memory_map(memory, mapped));
}

#if HIP_VERSION_MAJOR >= 7
typedef const void *upload_source;
#else
typedef void *upload_source;
#endif

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, upload_source from, size_t size, hipStream_t on) {
    return CALL(sim_upload(to, from, size, on));
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t size, hipStream_t on) {
    return CALL(sim_download(to, from, size, on));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *made, unsigned flags) {
    return CALL(flags > hipStreamNonBlocking ? SIM_INVALID_VALUE : sim_stream_create(made));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *made, unsigned flags) {
    return CALL(create_event(made, flags));
}

hipError_t hipStreamSynchronize(hipStream_t of) { return CALL_ANYWAY(sim_stream_synchronize(of)); }
hipError_t hipStreamDestroy(hipStream_t doomed) { return CALL_ANYWAY(sim_stream_destroy(doomed)); }
hipError_t hipEventSynchronize(hipEvent_t of) { return CALL_ANYWAY(sim_event_synchronize(of)); }
hipError_t hipEventDestroy(hipEvent_t doomed) { return CALL_ANYWAY(sim_event_destroy(doomed)); }
hipError_t hipModuleUnload(hipModule_t doomed) { return CALL_ANYWAY(sim_module_unload(doomed)); }
hipError_t hipEventRecord(hipEvent_t of, hipStream_t on) { return CALL(sim_event_record(of, on)); }

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
    return CALL(sim_event_elapsed(ms, start, stop));
}

hipError_t hipModuleLoadData(hipModule_t *made, const void *image) {
    return CALL(sim_module_load(image, made));
}

hipError_t hipModuleGetFunction(hipFunction_t *found, hipModule_t in, const char *name) {
    return CALL(sim_module_function(in, name, found));
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned groups_x, unsigned groups_y,
                                 unsigned groups_z, unsigned x, unsigned y, unsigned z,
                                 unsigned local_bytes, hipStream_t on, void **values,
                                 void **extra) {
    const sim_shape shape = {{groups_x, groups_y, groups_z}, {x, y, z}, local_bytes};
    return CALL(extra ? SIM_INVALID_VALUE : sim_function_launch(kernel, shape, on, values));
}

hipError_t hipMemGetAllocationGranularity(size_t *size, const hipMemAllocationProp *properties,
                                          hipMemAllocationGranularity_flags option) {
    (void)option;
    return CALL(sim_pages_granularity(size, properties));
}

hipError_t hipMemAddressReserve(void **address, size_t size, size_t alignment, void *hint,
                                unsigned long long flags) {
    (void)hint;
    return CALL(sim_pages_reserve(address, size, alignment, flags));
}

hipError_t hipMemAddressFree(void *address, size_t size) {
    return CALL_ANYWAY(sim_pages_free(address, size));
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                        const hipMemAllocationProp *properties, unsigned long long flags) {
    return CALL(sim_pages_create(handle, size, properties, flags));
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
    return CALL_ANYWAY(sim_pages_release(handle));
}

hipError_t hipMemMap(void *address, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
    return CALL(sim_pages_map(address, size, offset, handle, flags));
}

hipError_t hipMemSetAccess(void *address, size_t size, const hipMemAccessDesc *access,
                           size_t count) {
    return CALL(sim_pages_set_access(address, size, access, count));
}

hipError_t hipDeviceCanAccessPeer(int *reaches, int device, int peer) {
    return CALL(sim_can_reach(reaches, device, peer));
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *address) {
    return CALL(sim_handle_share(handle, address));
}

hipError_t hipIpcOpenMemHandle(void **address, hipIpcMemHandle_t handle, unsigned flags) {
    return CALL(sim_handle_open(address, &handle, flags));
}

hipError_t hipIpcCloseMemHandle(void *address) { return CALL_ANYWAY(sim_handle_close(address)); }

hipError_t hipMemUnmap(void *address, size_t size) {
    return CALL_ANYWAY(sim_pages_unmap(address, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
