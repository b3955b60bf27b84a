/* The hip back end, and opening an AMD device. */
#include "engine/backends/gpu/hip/relatives.h"
#include "engine/backends/gpu/vendor/cuda_like.h"
#include "engine/backends/gpu/vendor/describe.h"
#include "engine/backends/gpu/vendor/images.h"
#include <stdio.h>
#include <stdlib.h>

extern const tl_gpu_driver tl_hip_driver;

tl_library tl_api_library = {
    .files =
        (const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                              "/opt/rocm/lib/libamdhip64.so.7", "/opt/rocm/lib/libamdhip64.so.6",
                              "/opt/rocm/lib/libamdhip64.so.5", NULL},
    .remedy = "install ROCm 5, 6 or 7, and put its lib folder on LD_LIBRARY_PATH",
    .symbols = &tl_api,
    .symbols_size = sizeof tl_api};

void tl_api_explain(hipError_t status, const char **name, const char **meaning) {
    *name = tl_api.error_name.call(status);
    *meaning = tl_api.error_meaning.call(status);
}

static bool describe(int index, tl_api_device *device, tl_device_info *info, tl_error *err) {
    int version = 0;
    char address[32], folder[64];
    if (!TL_API_CALL(err, runtime_version, &version) ||
        !TL_API_CALL(err, device_pci_address, address, sizeof address, index))
        return false;
    device->version = version;
    snprintf(folder, sizeof folder, "/sys/bus/pci/devices/%s", address);
    tl_error failure;
    const bool found = tl_amd_sensors_open(folder, &device->details, &failure);
    return tl_describe_property(info, err, "driver_version", "HIP %d.%d.%d", version / 10000000,
                                version / 100000 % 100, version % 100000) &&
           tl_describe_property(info, err, "pci", "%s", address) &&
           tl_describe_clock_source(info, "sysfs", found ? NULL : &failure, err);
}

static bool choose_images(tl_api_device *device, tl_device_info *info, tl_error *err) {
    const char *model = device->architecture;
    device->images = tl_images_for(model);
    for (const tl_hip_relative *each = tl_hip_relatives; each->name && !device->images; each++) {
        if (strcmp(each->name, device->architecture) != 0 || !tl_images_for(each->model)) continue;
        model = each->model;
        device->own_images = tl_hip_images_for_relative(tl_images_for(model), each);
        if (!device->own_images) return tl_fail_memory(err);
        device->images = device->own_images;
    }
    return tl_describe_property(info, err, "kernels", "%s", device->images ? model : "none");
}

bool tl_api_open(int index, tl_api_device *device, tl_device_info *info, tl_gpu_limits *limits,
                 tl_error *err) {
    hipDeviceProp_t properties = {0};
    if (!TL_API_CALL(err, device_properties, &properties, index)) return false;
    device->context = index;

    /* The name goes on with features, as in "gfx90a:sramecc+:xnack-"; our code suits any. Given
     * a bundle in place of the one code object, HIP would want code for every GPU in the machine.
     */
    snprintf(device->architecture, sizeof device->architecture, "%.*s",
             (int)strcspn(properties.gcnArchName, ":"), properties.gcnArchName);

    tl_describe_gpu(info, *properties.name ? properties.name : device->architecture);
    info->memory = (int64_t)properties.totalGlobalMem;
    limits->compute_units = properties.multiProcessorCount;
    limits->group_size = properties.maxThreadsPerBlock;
    limits->groups = UINT32_MAX / 256; /* A launch counts its threads in 32 bits. */
    limits->local_memory = (int64_t)properties.sharedMemPerBlock;
    limits->cache = properties.l2CacheSize;
    return choose_images(device, info, err) && describe(index, device, info, err);
}

void tl_api_close(tl_api_device *device) { free(device->own_images); }

bool tl_api_image_suits(const tl_api_device *device, const tl_gpu_image *image) {
    (void)device, (void)image;
    return true;
}

/* All of the local memory is there without asking. */
bool tl_api_prepare_function(const tl_api_device *device, hipFunction_t function, tl_error *err) {
    (void)device, (void)function, (void)err;
    return true;
}

void tl_api_read_clocks(void *device, tl_clocks *clocks) {
    tl_amd_sensors_read(&((tl_api_device *)device)->details, clocks);
}

const tl_backend *tl_backend_entry(void) {
    return tl_gpu_backend(&tl_hip_driver, "hip", "our kernels on AMD GPUs", tl_gpu_kernels);
}
