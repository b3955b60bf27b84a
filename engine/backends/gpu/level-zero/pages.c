/* Virtual memory. Its functions are bound when first needed. */
#include "engine/backends/gpu/level-zero/api.h"

#define FUNCTIONS(X)                                                                               \
    X(page_size, zeVirtualMemQueryPageSize)                                                        \
    X(reserve, zeVirtualMemReserve)                                                                \
    X(unreserve, zeVirtualMemFree)                                                                 \
    X(create, zePhysicalMemCreate)                                                                 \
    X(destroy, zePhysicalMemDestroy)                                                               \
    X(map, zeVirtualMemMap)                                                                        \
    X(unmap, zeVirtualMemUnmap)                                                                    \
    X(make_resident, zeContextMakeMemoryResident)

static struct { FUNCTIONS(TL_SYMBOL) } calls = {FUNCTIONS(TL_SYMBOL_NAME)};

/* The loader answers "uninitialized" for a function that the driver lacks. */
static bool check(ze_result_t result, const char *function, tl_error *err) {
    if (result != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE && result != ZE_RESULT_ERROR_UNINITIALIZED)
        return tl_ze_check(result, function, err);
    return tl_fail(err, TL_E_UNSUPPORTED, "update the GPU's driver, or use fixed segments",
                   "the driver does not support %s", function);
}

#define CALL(err, function, ...) check(calls.function.call(__VA_ARGS__), calls.function.name, err)

/* The page size grows with the size asked about, so the largest suits ranges and pages alike. */
static bool granularity(void *handle, int64_t *bytes, tl_error *err) {
    static tl_library library = {.symbols = &calls, .symbols_size = sizeof calls};
    const tl_ze_device *device = handle;
    size_t unit = 0;
    if (!tl_library_load_optional(&tl_ze_loader, &library, err) ||
        !CALL(err, page_size, device->context, device->handle, device->usual_allocation, &unit))
        return false;
    *bytes = (int64_t)unit;
    return true;
}

static bool reserve(void *handle, int64_t bytes, int64_t page_size, void **range, tl_error *err) {
    (void)page_size;
    const tl_ze_device *device = handle;
    return CALL(err, reserve, device->context, NULL, (size_t)bytes, range);
}

static void unreserve(void *handle, void *range, int64_t bytes) {
    calls.unreserve.call(((tl_ze_device *)handle)->context, range, (size_t)bytes);
}

/* A launch makes resident what its arguments point at, which need not cover the pages after. */
static bool map(void *handle, void *address, int64_t bytes, void **page, tl_error *err) {
    const tl_ze_device *device = handle;
    ze_physical_mem_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC,
                                     .size = (size_t)bytes};
    ze_physical_mem_handle_t memory = NULL;
    if (!CALL(err, create, device->context, device->handle, &wanted, &memory)) return false;
    if (CALL(err, map, device->context, address, wanted.size, memory, 0,
             ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE)) {
        *page = memory;
        if (CALL(err, make_resident, device->context, device->handle, address, wanted.size))
            return true;
        calls.unmap.call(device->context, address, wanted.size);
    }
    calls.destroy.call(device->context, memory);
    return false;
}

static void unmap(void *handle, void *address, int64_t bytes, void *page) {
    tl_ze_device *device = handle;
    tl_ze_wait_for_all(device);
    calls.unmap.call(device->context, address, (size_t)bytes);
    calls.destroy.call(device->context, page);
}

const tl_virtual_memory tl_ze_virtual_memory = {.size = sizeof(tl_virtual_memory),
                                                .granularity = granularity,
                                                .reserve = reserve,
                                                .unreserve = unreserve,
                                                .map = map,
                                                .unmap = unmap};
