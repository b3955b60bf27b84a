/* The stand-in for libcuda. Device 0 has the limits of an sm_90, and device 1 of an sm_86. */
#include "engine/backends/gpu/testing/runtime/runtime.h"
#include "engine/backends/gpu/testing/runtime/runtime_pages.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#define RESULT(code, meaning)                                                                      \
    { code, #code, meaning }
static const struct {
    CUresult code;
    const char *name, *meaning;
} results[SIM_STATUS_COUNT] = {
    [SIM_OK] = RESULT(CUDA_SUCCESS, "no error"),
    [SIM_FAULT] = RESULT(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    [SIM_INVALID_VALUE] = RESULT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    [SIM_INVALID_HANDLE] = RESULT(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    [SIM_NOT_INITIALIZED] = RESULT(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    [SIM_NO_DEVICE] = RESULT(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    [SIM_INVALID_DEVICE] = RESULT(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    [SIM_NO_CONTEXT] = RESULT(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    [SIM_NOT_READY] = RESULT(CUDA_ERROR_NOT_READY, "device not ready"),
    [SIM_OUT_OF_MEMORY] = RESULT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    [SIM_BAD_IMAGE] = RESULT(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    [SIM_NO_BINARY] = RESULT(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available"),
    [SIM_NOT_FOUND] = RESULT(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    [SIM_BAD_LAUNCH] = RESULT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    [SIM_OCCUPIED] =
        RESULT(CUDA_ERROR_DEVICE_UNAVAILABLE, "CUDA-capable device(s) is/are busy or unavailable")};

#define CALL(work) results[SIM_CALL(work)].code
#define CALL_ANYWAY(work) results[SIM_CALL_ANYWAY(work)].code

int sim_vendor_code(sim_status status) { return (int)results[status].code; }

const sim_vendor sim_this_vendor = {48 << 10, INT32_MAX, UINT64_MAX, 0};

struct CUctx_st {
    sim_context context;
    int users, lock; /* The lock is a file, in exclusive-process mode. */
    sim_object *session;
};

static bool initialized;
static struct CUctx_st primary[SIM_DEVICES] = {{.context = {0}}, {.context = {1}}};
static _Thread_local CUcontext current;

sim_status sim_current(const sim_context **context) {
    if (!current || !current->users) return sim_violation(SIM_NO_CONTEXT, "no context is current");
    *context = &current->context;
    return SIM_OK;
}

const char *sim_architecture(int device) {
    return sim_setup.architecture ? sim_setup.architecture : device ? "sm_86" : "sm_90";
}

static int capability_of(int device) { return (int)strtol(sim_architecture(device) + 3, NULL, 10); }

/* From the table of compute capabilities in CUDA's programming guide. */
static int shared_memory(int device) {
    const int capability = capability_of(device);
    if (capability < 70) return 48 << 10;
    if (capability < 80) return (capability == 75 ? 64 : 96) << 10;
    if (capability == 80) return 163 << 10;
    return (capability == 90 || capability == 100 ? 227 : 99) << 10;
}

static sim_status initialize(unsigned flags) {
    if (flags) return sim_violation(SIM_INVALID_VALUE, "the flags must be 0");
    initialized = sim_setup.device_count > 0;
    return initialized ? SIM_OK : SIM_NO_DEVICE;
}

/* Gives a number that is known of a device. */
static sim_status tell(int *to, int value, CUdevice device) {
    if (!initialized) return sim_violation(SIM_NOT_INITIALIZED, "cuInit must come first");
    SIM_TRY(sim_check_device(device));
    *to = value;
    return SIM_OK;
}

static int attribute(CUdevice_attribute which, CUdevice device) {
    const int capability = capability_of(device);
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return sim_setup.compute_units ? sim_setup.compute_units : SIM_COMPUTE_UNITS;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return SIM_GROUP_SIZE;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return (int)sim_this_vendor.max_groups;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return shared_memory(device);
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        return !sim_setup.lacks_virtual_memory;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
        return sim_setup.exclusive_folder ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS
                                          : CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return SIM_CACHE;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability % 10;
    default: sim_die("attribute %d is not simulated", (int)which);
    }
}

static sim_status occupy(CUdevice device) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gpu-%d.lock", sim_setup.exclusive_folder, device);
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) sim_die("cannot open %s", path);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return SIM_OCCUPIED;
    }
    primary[device].lock = lock;
    return SIM_OK;
}

static sim_status retain(CUcontext *context, CUdevice device) {
    SIM_TRY(sim_check_device(device));
    if (sim_setup.exclusive_folder && !primary[device].users) SIM_TRY(occupy(device));
    *context = &primary[device];
    if (primary[device].users++ == 0)
        primary[device].session = sim_new(SIM_SESSION, NULL, sizeof(sim_object));
    return SIM_OK;
}

static sim_status release(CUdevice device) {
    SIM_TRY(sim_check_device(device));
    if (!primary[device].users) return sim_violation(SIM_NO_CONTEXT, "it was not retained");
    if (--primary[device].users) return SIM_OK;
    if (sim_setup.exclusive_folder) close(primary[device].lock);
    SIM_TRY(sim_delete(primary[device].session));
    return sim_check_no_leaks(&primary[device].context);
}

static sim_status make_current(CUcontext context) {
    if (context && ((context != &primary[0] && context != &primary[1]) || !context->users))
        return sim_violation(SIM_NO_CONTEXT, "not a live context");
    current = context;
    return SIM_OK;
}

static sim_status function_get(int *value, CUfunction_attribute which, const sim_function *of) {
    SIM_TRY(sim_check_current(of, SIM_FUNCTION));
    if (which != CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) sim_die("the attribute is not simulated");
    *value = (int)of->facts.fixed_local_bytes;
    return SIM_OK;
}

static sim_status function_set(sim_function *of, CUfunction_attribute which, int value) {
    SIM_TRY(sim_check_current(of, SIM_FUNCTION));
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        sim_die("the attribute is not simulated");
    if (value < 0 ||
        value + (int)of->facts.fixed_local_bytes > shared_memory(of->object.context->device))
        return sim_violation(SIM_INVALID_VALUE, "more shared memory than the device has");
    of->dynamic_local_limit = (size_t)value;
    return SIM_OK;
}

static CUresult explain(CUresult code, const char **text, bool by_name) {
    *text = NULL;
    for (int i = 0; i < SIM_STATUS_COUNT; i++)
        if (results[i].code == code) *text = by_name ? results[i].name : results[i].meaning;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between releases.
CUresult cuGetErrorName(CUresult code, const char **text) { return explain(code, text, true); }
CUresult cuGetErrorString(CUresult code, const char **text) { return explain(code, text, false); }
CUresult cuInit(unsigned flags) { return CALL(initialize(flags)); }

CUresult cuDriverGetVersion(int *version) {
    return CALL(tell(version, sim_setup.cuda_version ? sim_setup.cuda_version : CUDA_VERSION, 0));
}

CUresult cuDeviceGetCount(int *count) { return CALL(tell(count, sim_setup.device_count, 0)); }
CUresult cuDeviceGet(CUdevice *device, int index) { return CALL(tell(device, index, index)); }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    return CALL(tell(value, attribute(which, device), device));
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
    return CALL(sim_text(name, capacity, TL_TEST_DEVICE_MARK " (%s)", sim_architecture(device)));
}

CUresult cuDeviceGetPCIBusId(char *address, int capacity, CUdevice device) {
    return CALL(sim_text(address, capacity, SIM_PCI_FORMAT, device));
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    return CALL((*bytes = SIM_MEMORY, sim_check_device(device)));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return CALL(retain(context, device));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CALL_ANYWAY(release(device)); }
CUresult cuCtxSetCurrent(CUcontext context) { return CALL_ANYWAY(make_current(context)); }
CUresult cuCtxGetCurrent(CUcontext *context) { return CALL((*context = current, SIM_OK)); }
CUresult cuCtxSynchronize(void) { return CALL_ANYWAY(sim_synchronize()); }

CUresult cuMemAlloc(CUdeviceptr *at, size_t size) {
    return CALL(sim_memory_create(size, false, at));
}
CUresult cuMemFree(CUdeviceptr at) { return CALL_ANYWAY(sim_memory_destroy((void *)at, false)); }
CUresult cuMemFreeHost(void *at) { return CALL_ANYWAY(sim_memory_destroy(at, true)); }

CUresult cuMemHostAlloc(void **at, size_t size, unsigned flags) {
    if (!(flags & CU_MEMHOSTALLOC_DEVICEMAP)) sim_die("only mapped host memory is simulated");
    return CALL(sim_memory_create(size, true, at));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *at, void *host, unsigned flags) {
    return CALL(flags ? SIM_INVALID_VALUE : sim_memory_map(host, at));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return CALL(sim_upload((void *)to, from, size, stream));
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return CALL(sim_download(to, (void *)from, size, stream));
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return CALL(flags > CU_STREAM_NON_BLOCKING ? SIM_INVALID_VALUE : sim_stream_create(stream));
}

CUresult cuStreamSynchronize(CUstream stream) {
    return CALL_ANYWAY(sim_stream_synchronize(stream));
}
CUresult cuStreamDestroy(CUstream stream) { return CALL_ANYWAY(sim_stream_destroy(stream)); }

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    return CALL(sim_event_create(!(flags & CU_EVENT_DISABLE_TIMING), event));
}

CUresult cuEventRecord(CUevent event, CUstream on) { return CALL(sim_event_record(event, on)); }
CUresult cuEventSynchronize(CUevent event) { return CALL_ANYWAY(sim_event_synchronize(event)); }
CUresult cuEventDestroy(CUevent event) { return CALL_ANYWAY(sim_event_destroy(event)); }

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return CALL(sim_event_elapsed(milliseconds, start, end));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return CALL(sim_module_load(image, module));
}

CUresult cuModuleUnload(CUmodule module) { return CALL_ANYWAY(sim_module_unload(module)); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    return CALL(sim_module_function(module, name, function));
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
    return CALL(function_get(value, which, (sim_function *)function));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
    return CALL(function_set((sim_function *)function, which, value));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
    const sim_shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared};
    return CALL(extra ? SIM_INVALID_VALUE
                      : sim_function_launch(function, shape, stream, arguments));
}

CUresult cuMemGetAllocationGranularity(size_t *size, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
    (void)option;
    return CALL(sim_pages_granularity(size, properties));
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    (void)hint;
    return CALL(sim_pages_reserve(address, size, alignment, flags));
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
    return CALL_ANYWAY(sim_pages_free((void *)address, size));
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
    return CALL(sim_pages_create(handle, size, properties, flags));
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    return CALL_ANYWAY(sim_pages_release((void *)handle));
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
    return CALL(sim_pages_map((void *)address, size, offset, (void *)handle, flags));
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count) {
    return CALL(sim_pages_set_access((void *)address, size, access, count));
}

CUresult cuDeviceCanAccessPeer(int *reaches, CUdevice device, CUdevice peer) {
    return CALL(sim_can_reach(reaches, device, peer));
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
    return CALL(sim_handle_share(handle, (void *)address));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    return CALL(sim_handle_open(address, &handle, flags));
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    return CALL_ANYWAY(sim_handle_close((void *)address));
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
    return CALL_ANYWAY(sim_pages_unmap((void *)address, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
