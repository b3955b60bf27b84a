/* The driver, its devices, contexts and memory. */
#include "engine/backends/gpu/testing/core/ipc.h"
#include "engine/backends/gpu/testing/level-zero/level_zero.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <stdio.h>

static struct _ze_device_handle_t devices[SIM_DEVICES] = {{0, true, 128 << 10},
                                                          {1, false, 64 << 10}};

ze_device_handle_t sim_ze_device(int index) { return &devices[index]; }

ze_result_t sim_ze_result(sim_status status) {
    switch (status) {
    case SIM_OK: return ZE_RESULT_SUCCESS;
    case SIM_FAULT: return ZE_RESULT_ERROR_DEVICE_LOST;
    case SIM_NOT_READY: return ZE_RESULT_NOT_READY;
    case SIM_OUT_OF_MEMORY: return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    case SIM_BAD_IMAGE: return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    case SIM_NOT_FOUND: return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    case SIM_NO_DEVICE: return ZE_RESULT_ERROR_UNINITIALIZED;
    default: return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
}

/* The loader calls these three on its own account, and remembers the answers. */

static ze_result_t init(ze_init_flags_t flags) {
    (void)flags;
    return sim_ze_result(sim_setup.device_count ? SIM_OK : SIM_NO_DEVICE);
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers) {
    if (*count && drivers) *drivers = (ze_driver_handle_t)devices;
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t *count,
                                  ze_driver_extension_properties_t *extensions) {
    (void)driver;
    if (*count && extensions)
        *extensions = (ze_driver_extension_properties_t){
            ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0};
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t sim_zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version) {
    (void)driver;
    return CALL((*version = ZE_API_VERSION_1_3, SIM_OK));
}

static ze_result_t sim_zeDriverGetProperties(ze_driver_handle_t driver,
                                             ze_driver_properties_t *to) {
    (void)driver;
    return CALL((to->driverVersion = 1, SIM_OK));
}

uint32_t sim_ze_settle(uint32_t *count, uint32_t total, const void *array) {
    const bool asks = *count == 0;
    if (asks || *count > total) *count = total;
    return asks || !array ? 0 : *count;
}

static ze_result_t sim_zeDeviceGet(ze_driver_handle_t driver, uint32_t *count,
                                   ze_device_handle_t *to) {
    (void)driver;
    if (*count > (uint32_t)sim_setup.device_count) /* Intel's older drivers read past their list. */
        return CALL(sim_violation(SIM_INVALID_VALUE, "there are fewer than %u devices", *count));
    for (uint32_t i = sim_ze_settle(count, (uint32_t)sim_setup.device_count, to); i--;)
        to[i] = &devices[i];
    return CALL(SIM_OK);
}

static ze_result_t sim_zeDeviceGetProperties(ze_device_handle_t device,
                                             ze_device_properties_t *to) {
    const bool as_rate = to->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *to = (ze_device_properties_t){.stype = to->stype,
                                   .type = ZE_DEVICE_TYPE_GPU,
                                   .maxMemAllocSize = SIM_USUAL_ALLOCATION,
                                   .numSubslicesPerSlice = SIM_COMPUTE_UNITS,
                                   .numSlices = 1,
                                   .timerResolution = as_rate ? SIM_TICKS_PER_SECOND
                                                              : 1000000000 / SIM_TICKS_PER_SECOND,
                                   .timestampValidBits = SIM_TIMESTAMP_BITS,
                                   .kernelTimestampValidBits = 32,
                                   .uuid = {{(uint8_t)device->index}}};
    snprintf(to->name, sizeof to->name, TL_TEST_DEVICE_MARK " (%s f64)",
             device->has_f64 ? "with" : "without");
    return CALL(SIM_OK);
}

static ze_result_t sim_zeDeviceGetComputeProperties(ze_device_handle_t device,
                                                    ze_device_compute_properties_t *to) {
    to->maxTotalGroupSize = to->maxGroupSizeX = SIM_GROUP_SIZE;
    to->maxGroupCountX = UINT32_MAX;
    to->maxSharedLocalMemory = device->local_bytes;
    return CALL(SIM_OK);
}

static ze_result_t sim_zeDeviceGetModuleProperties(ze_device_handle_t device,
                                                   ze_device_module_properties_t *to) {
    to->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
    to->flags = device->has_f64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
    return CALL(SIM_OK);
}

static ze_result_t sim_zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                                   ze_device_memory_properties_t *to) {
    (void)device;
    if (sim_ze_settle(count, 1, to)) to->totalSize = SIM_MEMORY;
    return CALL(SIM_OK);
}

static ze_result_t sim_zeDeviceGetCacheProperties(ze_device_handle_t device, uint32_t *count,
                                                  ze_device_cache_properties_t *to) {
    (void)device;
    if (sim_ze_settle(count, 1, to)) to->cacheSize = SIM_CACHE;
    return CALL(SIM_OK);
}

static ze_result_t
sim_zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                           ze_command_queue_group_properties_t *to) {
    (void)device;
    for (uint32_t i = sim_ze_settle(count, SIM_QUEUE_GROUPS, to); i--;) {
        to[i].numQueues = 1;
        to[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        if (i == SIM_COMPUTE_GROUP) to[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    }
    return CALL(SIM_OK);
}

static ze_result_t sim_zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *wanted,
                                       ze_context_handle_t *made) {
    (void)driver, (void)wanted;
    return CALL((*made = sim_new(SIM_SESSION, NULL, sizeof **made), SIM_OK));
}

static sim_status destroy_context(ze_context_handle_t context) {
    SIM_TRY(sim_check(context, SIM_SESSION, NULL));
    SIM_TRY(sim_check_no_leaks(&context->context));
    return sim_delete(context);
}

static ze_result_t sim_zeContextDestroy(ze_context_handle_t context) {
    return CALL_ANYWAY(destroy_context(context));
}

sim_status sim_ze_bind(ze_context_handle_t context, ze_device_handle_t device) {
    SIM_TRY(sim_check(context, SIM_SESSION, NULL));
    if (context->has_device && context->context.device != device->index)
        sim_die("a context with two devices is not simulated");
    context->has_device = true;
    context->context.device = device->index;
    return SIM_OK;
}

static sim_status allocate(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *wanted,
                           size_t size, ze_device_handle_t device, void **made) {
    const ze_relaxed_allocation_limits_exp_desc_t *extra = wanted->pNext;
    const bool relaxed = extra &&
                         extra->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC &&
                         extra->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
    SIM_TRY(sim_ze_bind(context, device));
    if (size > SIM_USUAL_ALLOCATION && !relaxed)
        return sim_violation(SIM_INVALID_VALUE, "more than maxMemAllocSize");
    return sim_allocate(&context->context, size, false, made);
}

static ze_result_t sim_zeMemGetIpcHandle(ze_context_handle_t context, const void *address,
                                         ze_ipc_mem_handle_t *handle) {
    return CALL(sim_ipc_share(&context->context, address, handle));
}

static sim_status open_handle(ze_context_handle_t context, ze_device_handle_t device,
                              const void *handle, void **address) {
    SIM_TRY(sim_ze_bind(context, device));
    return sim_ipc_open(&context->context, handle, true, address);
}

static ze_result_t sim_zeMemOpenIpcHandle(ze_context_handle_t context, ze_device_handle_t device,
                                          ze_ipc_mem_handle_t handle, ze_ipc_memory_flags_t flags,
                                          void **address) {
    (void)flags;
    return CALL(open_handle(context, device, &handle, address));
}

static ze_result_t sim_zeMemCloseIpcHandle(ze_context_handle_t context, const void *address) {
    return CALL_ANYWAY(sim_ipc_close(&context->context, address));
}

static ze_result_t sim_zeMemAllocDevice(ze_context_handle_t context,
                                        const ze_device_mem_alloc_desc_t *wanted, size_t size,
                                        size_t alignment, ze_device_handle_t device, void **made) {
    (void)alignment;
    return CALL(allocate(context, wanted, size, device, made));
}

static ze_result_t sim_zeMemAllocHost(ze_context_handle_t context,
                                      const ze_host_mem_alloc_desc_t *wanted, size_t size,
                                      size_t alignment, void **made) {
    (void)wanted, (void)alignment;
    return CALL(sim_allocate(&context->context, size, true, made));
}

static ze_result_t sim_zeMemFree(ze_context_handle_t context, void *memory) {
    return CALL_ANYWAY(sim_release(&context->context, memory));
}

SIM_ZE_TABLE(zeGetGlobalProcAddrTable, ze_global_dditable_t, .pfnInit = init)
SIM_ZE_TABLE(zeGetDriverProcAddrTable, ze_driver_dditable_t, .pfnGet = get_drivers,
             .pfnGetApiVersion = sim_zeDriverGetApiVersion,
             .pfnGetProperties = sim_zeDriverGetProperties,
             .pfnGetExtensionProperties = get_extensions)
SIM_ZE_TABLE(zeGetDeviceProcAddrTable, ze_device_dditable_t, .pfnGet = sim_zeDeviceGet,
             .pfnGetProperties = sim_zeDeviceGetProperties,
             .pfnGetComputeProperties = sim_zeDeviceGetComputeProperties,
             .pfnGetModuleProperties = sim_zeDeviceGetModuleProperties,
             .pfnGetMemoryProperties = sim_zeDeviceGetMemoryProperties,
             .pfnGetCacheProperties = sim_zeDeviceGetCacheProperties,
             .pfnGetCommandQueueGroupProperties = sim_zeDeviceGetCommandQueueGroupProperties)
SIM_ZE_TABLE(zeGetContextProcAddrTable, ze_context_dditable_t, .pfnCreate = sim_zeContextCreate,
             .pfnDestroy = sim_zeContextDestroy,
             .pfnMakeMemoryResident = sim_zeContextMakeMemoryResident)
SIM_ZE_TABLE(zeGetMemProcAddrTable, ze_mem_dditable_t, .pfnAllocDevice = sim_zeMemAllocDevice,
             .pfnAllocHost = sim_zeMemAllocHost, .pfnFree = sim_zeMemFree,
             .pfnGetIpcHandle = sim_zeMemGetIpcHandle, .pfnOpenIpcHandle = sim_zeMemOpenIpcHandle,
             .pfnCloseIpcHandle = sim_zeMemCloseIpcHandle)
