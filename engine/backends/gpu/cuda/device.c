/* Opening an NVIDIA device. */
#include "engine/backends/gpu/cuda/sensors.h"
#include "engine/backends/gpu/vendor/cuda_like.h"
#include "engine/backends/gpu/vendor/describe.h"
#include "engine/backends/gpu/vendor/images.h"
#include <stdio.h>
#include <stdlib.h>

/* The release that reads the version of PTX which offline.cmake writes. */
enum { OLDEST_DRIVER = 12000 };

tl_library tl_api_library = {
    .files = (const char *const[]){"libcuda.so.1", NULL},
    .remedy = "install NVIDIA's driver, 525 or later",
    .symbols = &tl_api,
    .symbols_size = sizeof tl_api,
    /* CUDA 13's header asks for a symbol that came with 12.8. */
    .older_names = (const char *const[]){"cuEventElapsedTime_v2", "cuEventElapsedTime", NULL}};

void tl_api_explain(CUresult status, const char **name, const char **meaning) {
    tl_api.error_name.call(status, name);
    tl_api.error_meaning.call(status, meaning);
}

bool tl_cuda_load_library(tl_library *library, const char *const *files_for_cuda_12,
                          tl_error *err) {
    int version = 0;
    return TL_API_CALL(err, driver_version, &version) &&
           tl_library_load_from(library, version < 13000 ? files_for_cuda_12 : library->files, err);
}

bool tl_cuda_make_current(void *device, tl_error *err) {
    return TL_API_CALL(err, make_current, ((tl_api_device *)device)->context);
}

static bool attribute(const tl_api_device *device, CUdevice_attribute which, int *value,
                      tl_error *err) {
    return TL_API_CALL(err, device_attribute, value, which, device->details.device);
}

static bool read_limits(tl_api_device *device, tl_gpu_limits *limits, tl_error *err) {
    int groups = 0, cache = 0, *shared = &device->details.shared_memory;
    if (!attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &limits->compute_units, err) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->group_size, err) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &groups, err) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared, err) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache, err))
        return false;
    limits->groups = groups;
    limits->local_memory = *shared;
    limits->cache = cache;
    limits->copies_to_local = device->details.capability >= 80;
    return true;
}

/* A binary runs on later devices of its own major capability. */
static bool has_binary(int capability) {
    static const int built[] = {TL_CUDA_BINARIES};
    for (size_t i = 0; i < TL_COUNT(built); i++)
        if (built[i] / 10 == capability / 10 && built[i] <= capability) return true;
    return false;
}

/* A driver loads no binary from a later major release of the toolkit, but compiles our PTX. */
static const char *form_for(int version, int capability) {
    const bool loads_binary = version / 1000 >= CUDA_VERSION / 1000 && has_binary(capability);
    if (capability >= 80) return loads_binary ? "fatbin" : "ptx";
    return loads_binary ? "fatbin_old" : "ptx_old";
}

bool tl_api_image_suits(const tl_api_device *device, const tl_gpu_image *image) {
    static const char mark[] = "\n.target sm_";
    const char *target = strstr((const char *)image->begin, mark); /* A binary has an early NUL. */
    return !target || strtol(target + strlen(mark), NULL, 10) <= device->details.capability;
}

static bool choose_images(tl_api_device *device, tl_device_info *info, tl_error *err) {
    int version = 0, major = 0, minor = 0;
    if (!TL_API_CALL(err, driver_version, &version) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major, err) ||
        !attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor, err))
        return false;
    if (version < OLDEST_DRIVER)
        return tl_fail(err, TL_E_ABSENT, tl_api_library.remedy,
                       "NVIDIA's driver is for CUDA %d; Trueline needs %d", version / 1000,
                       OLDEST_DRIVER / 1000);
    device->version = version;
    snprintf(device->architecture, sizeof device->architecture, "sm_%d%d", major, minor);
    device->details.capability = major * 10 + minor;
    const char *form = form_for(version, device->details.capability);
    device->images = tl_images_for(form);
    return tl_describe_property(info, err, "kernels", "%s", device->images ? form : "none") &&
           tl_describe_property(info, err, "cuda_version", "%d.%d", version / 1000,
                                version % 1000 / 10) &&
           tl_describe_property(info, err, "toolkit_version", "%d.%d", CUDA_VERSION / 1000,
                                CUDA_VERSION % 1000 / 10);
}

static bool open_sensors(tl_api_device *device, tl_device_info *info, tl_error *err) {
    char address[32], version[TL_CUDA_VERSION_SIZE];
    if (!TL_API_CALL(err, device_pci_address, address, sizeof address, device->details.device))
        return false;
    tl_error failure;
    const bool found = tl_cuda_sensors_open(address, &device->details.sensors, version, &failure);
    return tl_describe_property(info, err, "pci", "%s", address) &&
           tl_describe_clock_source(info, "NVML", found ? NULL : &failure, err) &&
           (!found || tl_describe_property(info, err, "driver_version", "%s", version));
}

/* The harness knows an occupied device by the driver's own words for it, which `err` keeps. */
static bool retain_context(tl_api_device *device, tl_device_info *info, tl_gpu_limits *limits,
                           tl_error *err) {
    int mode = 0;
    if (!attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &mode, err)) return false;
    if (mode == CU_COMPUTEMODE_PROHIBITED)
        return tl_fail(err, TL_E_ABSENT, "allow it with 'nvidia-smi -c DEFAULT'",
                       "the GPU's compute mode prohibits its use");
    limits->admits_one_process = mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    CUcontext context = NULL;
    const CUresult status = tl_api.context_retain.call(&context, device->details.device);
    if (tl_api_check(status, tl_api.context_retain.name, err)) {
        device->context = context;
        return tl_describe_property(info, err, "compute_mode", "%s",
                                    limits->admits_one_process ? "exclusive process" : "default");
    }
    if (!limits->admits_one_process || status != CUDA_ERROR_DEVICE_UNAVAILABLE) return false;
    return tl_fail(
        err, TL_E_DEVICE, "end that process, or share the GPU with 'nvidia-smi -c DEFAULT'",
        "the GPU is in exclusive-process mode, and another process has it (%s)", err->cause);
}

bool tl_api_open(int index, tl_api_device *device, tl_device_info *info, tl_gpu_limits *limits,
                 tl_error *err) {
    CUdevice *handle = &device->details.device;
    char name[sizeof info->name];
    size_t memory = 0;
    if (!TL_API_CALL(err, device_get, handle, index) ||
        !TL_API_CALL(err, device_name, name, sizeof name, *handle) ||
        !TL_API_CALL(err, device_memory, &memory, *handle) || !choose_images(device, info, err) ||
        !read_limits(device, limits, err) || !open_sensors(device, info, err) ||
        !retain_context(device, info, limits, err))
        return false;
    tl_describe_gpu(info, name);
    info->memory = (int64_t)memory;
    return true;
}

void tl_api_close(tl_api_device *device) {
    if (device->details.sensors) tl_cuda_sensors_close();
    if (device->context) tl_api.context_release.call(device->details.device);
}

/* A function may use 48 KiB of shared memory unless it asks for more. */
bool tl_api_prepare_function(const tl_api_device *device, CUfunction function, tl_error *err) {
    int fixed = 0;
    return TL_API_CALL(err, function_get, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function) &&
           TL_API_CALL(err, function_set, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                       device->details.shared_memory - fixed);
}

void tl_api_read_clocks(void *device, tl_clocks *clocks) {
    void *sensors = ((tl_api_device *)device)->details.sensors;
    if (sensors) tl_cuda_sensors_read(sensors, clocks);
}
