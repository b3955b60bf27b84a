/* Virtual and physical memory. */
#include "engine/backends/gpu/testing/core/pages.h"
#include "engine/backends/gpu/testing/level-zero/level_zero.h"

static ze_result_t sim_zeVirtualMemQueryPageSize(ze_context_handle_t context,
                                                 ze_device_handle_t device, size_t size,
                                                 size_t *page_size) {
    if (sim_setup.lacks_virtual_memory) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *page_size = size < SIM_GRANULARITY ? 64 << 10 : SIM_GRANULARITY;
    return CALL(sim_ze_bind(context, device));
}

static ze_result_t sim_zeVirtualMemReserve(ze_context_handle_t context, const void *hint,
                                           size_t size, void **address) {
    (void)hint;
    return CALL(sim_range_reserve(&context->context, size, 0, address));
}

static ze_result_t sim_zeVirtualMemFree(ze_context_handle_t context, const void *address,
                                        size_t size) {
    return CALL_ANYWAY(sim_range_free(&context->context, address, size));
}

static sim_status create(ze_context_handle_t context, ze_device_handle_t device, size_t size,
                         void *made) {
    SIM_TRY(sim_ze_bind(context, device));
    return sim_physical_create(&context->context, size, made);
}

static ze_result_t sim_zePhysicalMemCreate(ze_context_handle_t context, ze_device_handle_t device,
                                           ze_physical_mem_desc_t *wanted,
                                           ze_physical_mem_handle_t *made) {
    return CALL(create(context, device, wanted->size, made));
}

static ze_result_t sim_zePhysicalMemDestroy(ze_context_handle_t context,
                                            ze_physical_mem_handle_t memory) {
    return CALL_ANYWAY(sim_physical_release(&context->context, memory));
}

static ze_result_t sim_zeVirtualMemMap(ze_context_handle_t context, const void *address,
                                       size_t size, ze_physical_mem_handle_t memory, size_t offset,
                                       ze_memory_access_attribute_t access) {
    return CALL(access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE
                    ? sim_map(&context->context, address, size, offset, memory)
                    : sim_violation(SIM_INVALID_VALUE, "the device is not let read and write"));
}

static ze_result_t sim_zeVirtualMemUnmap(ze_context_handle_t context, const void *address,
                                         size_t size) {
    return CALL_ANYWAY(sim_unmap(&context->context, address, size));
}

ze_result_t sim_zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device,
                                            void *address, size_t size) {
    (void)device;
    return CALL(sim_open_mapping(&context->context, address, size));
}

SIM_ZE_TABLE(zeGetVirtualMemProcAddrTable, ze_virtual_mem_dditable_t,
             .pfnReserve = sim_zeVirtualMemReserve, .pfnFree = sim_zeVirtualMemFree,
             .pfnQueryPageSize = sim_zeVirtualMemQueryPageSize, .pfnMap = sim_zeVirtualMemMap,
             .pfnUnmap = sim_zeVirtualMemUnmap)
SIM_ZE_TABLE(zeGetPhysicalMemProcAddrTable, ze_physical_mem_dditable_t,
             .pfnCreate = sim_zePhysicalMemCreate, .pfnDestroy = sim_zePhysicalMemDestroy)
