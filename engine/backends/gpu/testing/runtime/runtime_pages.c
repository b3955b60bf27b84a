#include "engine/backends/gpu/testing/runtime/runtime_pages.h"
#include "engine/backends/gpu/testing/core/ipc.h"
#include <string.h>

enum { PINNED = 1, ON_DEVICE = 1, READ_WRITE = 3 };

static sim_status enter(uint64_t flags, const sim_context **context) {
    return flags ? sim_violation(SIM_INVALID_VALUE, "the flags must be 0") : sim_current(context);
}

/* Type, kinds of handle, location, a pointer for Windows, and flags. */
static sim_status check_properties(const sim_context *context, const void *properties) {
    const int32_t wanted[] = {PINNED, 0, ON_DEVICE, context->device, 0, 0, 0};
    return memcmp(properties, wanted, sizeof wanted) == 0
               ? SIM_OK
               : sim_violation(SIM_INVALID_VALUE, "not plain pinned memory of the current device");
}

sim_status sim_pages_granularity(size_t *size, const void *properties) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    *size = SIM_GRANULARITY;
    return check_properties(context, properties);
}

sim_status sim_pages_reserve(void *address, size_t size, size_t alignment, uint64_t flags) {
    const sim_context *context = NULL;
    SIM_TRY(enter(flags, &context));
    return sim_range_reserve(context, size, alignment, address);
}

sim_status sim_pages_free(const void *address, size_t size) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    return sim_range_free(context, address, size);
}

sim_status sim_pages_create(void *handle, size_t size, const void *properties, uint64_t flags) {
    const sim_context *context = NULL;
    SIM_TRY(enter(flags, &context));
    SIM_TRY(check_properties(context, properties));
    return sim_physical_create(context, size, handle);
}

sim_status sim_pages_release(void *handle) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    return sim_physical_release(context, handle);
}

sim_status sim_pages_map(const void *address, size_t size, size_t offset, void *handle,
                         uint64_t flags) {
    const sim_context *context = NULL;
    SIM_TRY(enter(flags, &context));
    return sim_map(context, address, size, offset, handle);
}

sim_status sim_pages_set_access(const void *address, size_t size, const void *access,
                                size_t count) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    const int32_t wanted[] = {ON_DEVICE, context->device, READ_WRITE};
    if (count != 1 || memcmp(access, wanted, sizeof wanted) != 0)
        return sim_violation(SIM_INVALID_VALUE, "the device is not let read and write");
    return sim_open_mapping(context, address, size);
}

sim_status sim_pages_unmap(const void *address, size_t size) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    return sim_unmap(context, address, size);
}

sim_status sim_handle_share(void *handle, const void *address) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    return sim_ipc_share(context, address, handle);
}

sim_status sim_handle_open(void *address, const void *handle, unsigned flags) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    if (flags != 1) return sim_violation(SIM_INVALID_VALUE, "peer access must be asked for");
    return sim_ipc_open(context, handle, false, address);
}

sim_status sim_handle_close(const void *address) {
    const sim_context *context = NULL;
    SIM_TRY(enter(0, &context));
    return sim_ipc_close(context, address);
}
