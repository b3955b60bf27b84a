/* Finding and opening Level Zero devices. They are numbered across all drivers. */
#include "engine/backends/gpu/level-zero/api.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <stdlib.h>

/* Room for drivers, and for a device's memories, caches or groups of queues. */
enum { FEW = 16, MAX_DEVICES = 256 };

tl_ze_functions tl_ze = {TL_ZE_FUNCTIONS(TL_SYMBOL_NAME)};

tl_library tl_ze_loader = {
    .files = (const char *const[]){"libze_loader.so.1", NULL},
    .remedy = "install the Level Zero loader (libze1) and Intel's GPU driver (libze-intel-gpu1)",
    .symbols = &tl_ze,
    .symbols_size = sizeof tl_ze};

typedef struct device_list {
    uint32_t count;
    ze_driver_handle_t drivers[MAX_DEVICES];
    ze_device_handle_t devices[MAX_DEVICES];
} device_list;

static bool list_devices(device_list *list, tl_error *err) {
    ze_driver_handle_t drivers[FEW];
    uint32_t driver_count = 0;
    list->count = 0;
    /* Neither the loader nor older drivers lower a count that is too high, so ask for it first. */
    if (!TL_ZE_CALL(err, init, ZE_INIT_FLAG_GPU_ONLY) ||
        !TL_ZE_CALL(err, drivers, &driver_count, NULL))
        return false;
    if (driver_count > FEW) driver_count = FEW;
    if (driver_count && !TL_ZE_CALL(err, drivers, &driver_count, drivers)) return false;
    for (uint32_t i = 0; i < driver_count && list->count < MAX_DEVICES; i++) {
        uint32_t count = 0;
        if (!TL_ZE_CALL(err, devices, drivers[i], &count, NULL)) return false;
        if (count > MAX_DEVICES - list->count) count = MAX_DEVICES - list->count;
        if (count && !TL_ZE_CALL(err, devices, drivers[i], &count, list->devices + list->count))
            return false;
        while (count--) list->drivers[list->count++] = drivers[i];
    }
    return list->count || tl_fail(err, TL_E_ABSENT, "", "the drivers list none");
}

bool tl_ze_device_count(int *count, tl_error *err) {
    device_list list;
    if (!tl_library_load(&tl_ze_loader, err)) return false;
    if (!list_devices(&list, err))
        return tl_describe_absence(err, "Level Zero",
                                   "install Intel's GPU driver (libze-intel-gpu1), and check that "
                                   "you may open /dev/dri/renderD*, and ZE_AFFINITY_MASK");
    *count = (int)list.count;
    return true;
}

static bool describe_driver(ze_driver_handle_t driver, tl_device_info *info, tl_error *err) {
    ze_api_version_t api = 0;
    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    if (!TL_ZE_CALL(err, driver_api, driver, &api) ||
        !TL_ZE_CALL(err, driver_properties, driver, &properties))
        return false;
    if (api < ZE_API_VERSION_1_2)
        return tl_fail(err, TL_E_ABSENT, "update the GPU's driver",
                       "the driver has Level Zero %d.%d; Trueline needs 1.2", ZE_MAJOR_VERSION(api),
                       ZE_MINOR_VERSION(api));
    const uint32_t version = properties.driverVersion; /* Intel packs it so. */
    return tl_describe_property(info, err, "level_zero_version", "%d.%d", ZE_MAJOR_VERSION(api),
                                ZE_MINOR_VERSION(api)) &&
           tl_describe_property(info, err, "driver_version", "%u.%u.%u", version >> 24,
                                version >> 16 & 0xff, version & 0xffff);
}

static bool describe_device(tl_ze_device *device, tl_device_info *info, tl_gpu_limits *limits,
                            tl_error *err) {
    /* With the older type, timerResolution would be a period cut to whole nanoseconds. */
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    if (!TL_ZE_CALL(err, device_properties, device->handle, &properties)) return false;
    device->usual_allocation = properties.maxMemAllocSize;
    device->ticks_per_second = properties.timerResolution;
    device->timestamp_bits = properties.timestampValidBits;
    tl_describe_gpu(info, properties.name);
    limits->compute_units = (int)(properties.numSlices * properties.numSubslicesPerSlice);

    tl_error failure;
    const bool found = tl_ze_sensors_open(properties.uuid, &device->sensors, &failure);
    return tl_describe_property(info, err, "pci_id", "%04x:%04x", properties.vendorId,
                                properties.deviceId) &&
           tl_attrs_set_int(info->properties, "compute_units", limits->compute_units, err) &&
           tl_describe_clock_source(info, "Sysman", found ? NULL : &failure, err);
}

static bool read_kernel_limits(ze_device_handle_t device, tl_gpu_limits *limits, tl_error *err) {
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    if (!TL_ZE_CALL(err, compute_properties, device, &compute) ||
        !TL_ZE_CALL(err, module_properties, device, &module))
        return false;
    limits->has_f64 = module.flags & ZE_DEVICE_MODULE_FLAG_FP64;
    limits->group_size = (int)compute.maxGroupSizeX;
    limits->local_memory = compute.maxSharedLocalMemory;
    /* Intel's compiler takes a launch's threads to fit in 32 bits. */
    const uint32_t groups = UINT32_MAX / 256;
    limits->groups = compute.maxGroupCountX < groups ? compute.maxGroupCountX : groups;
    return true;
}

static bool read_memory(ze_device_handle_t device, tl_device_info *info, tl_gpu_limits *limits,
                        tl_error *err) {
    ze_device_memory_properties_t memories[FEW] = {0};
    ze_device_cache_properties_t caches[FEW] = {0};
    for (int i = 0; i < FEW; i++) {
        memories[i].stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
        caches[i].stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES;
    }
    uint32_t memory_count = FEW, cache_count = FEW;
    if (!TL_ZE_CALL(err, memory_properties, device, &memory_count, memories) ||
        !TL_ZE_CALL(err, cache_properties, device, &cache_count, caches))
        return false;
    info->memory = limits->cache = 0;
    for (uint32_t i = 0; i < memory_count; i++) info->memory += (int64_t)memories[i].totalSize;
    for (uint32_t i = 0; i < cache_count; i++)
        if ((int64_t)caches[i].cacheSize > limits->cache)
            limits->cache = (int64_t)caches[i].cacheSize;
    limits->allocation = info->memory;
    return true;
}

static bool choose_queue_group(tl_ze_device *device, tl_error *err) {
    ze_command_queue_group_properties_t groups[FEW] = {0};
    for (int i = 0; i < FEW; i++)
        groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    uint32_t count = FEW;
    if (!TL_ZE_CALL(err, queue_groups, device->handle, &count, groups)) return false;
    for (device->queue_group = 0; device->queue_group < count; device->queue_group++)
        if (groups[device->queue_group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            return true;
    return tl_fail(err, TL_E_ABSENT, "use another device", "the device cannot run kernels");
}

bool tl_ze_open(int index, void **opened, tl_device_info *info, tl_gpu_limits *limits,
                tl_error *err) {
    device_list list;
    if (!list_devices(&list, err)) return false;
    if ((uint32_t)index >= list.count)
        return tl_fail(err, TL_E_ABSENT, "", "level-zero has no device %d", index);
    tl_ze_device *device = malloc(sizeof *device);
    if (!device) return tl_fail_memory(err);
    *device = (tl_ze_device){.handle = list.devices[index]};

    const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    if (!describe_driver(list.drivers[index], info, err) ||
        !describe_device(device, info, limits, err) ||
        !read_kernel_limits(device->handle, limits, err) ||
        !read_memory(device->handle, info, limits, err) || !choose_queue_group(device, err) ||
        !TL_ZE_CALL(err, context_create, list.drivers[index], &context, &device->context)) {
        free(device);
        return false;
    }
    pthread_mutex_init(&device->streams_lock, NULL);
    *opened = device;
    return true;
}

void tl_ze_close(void *handle) {
    tl_ze_device *device = handle;
    tl_ze_signal_destroy(&device->gate);
    tl_ze.context_destroy.call(device->context);
    pthread_mutex_destroy(&device->streams_lock);
    free(device);
}
