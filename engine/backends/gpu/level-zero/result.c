/* Level Zero has no function that names a result. */
#include "engine/backends/gpu/level-zero/api.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <stdio.h>

#define NAMED(suffix)                                                                              \
    case ZE_RESULT_ERROR_##suffix: return "ZE_RESULT_ERROR_" #suffix

/* The results that our calls are documented to give. */
static const char *name_of(ze_result_t result) {
    switch (result) {
        NAMED(DEPENDENCY_UNAVAILABLE);
        NAMED(DEVICE_IN_LOW_POWER_STATE);
        NAMED(DEVICE_LOST);
        NAMED(DEVICE_REQUIRES_RESET);
        NAMED(HANDLE_OBJECT_IN_USE);
        NAMED(INSUFFICIENT_PERMISSIONS);
        NAMED(INVALID_ARGUMENT);
        NAMED(INVALID_ENUMERATION);
        NAMED(INVALID_GLOBAL_WIDTH_DIMENSION);
        NAMED(INVALID_GROUP_SIZE_DIMENSION);
        NAMED(INVALID_KERNEL_ARGUMENT_INDEX);
        NAMED(INVALID_KERNEL_ARGUMENT_SIZE);
        NAMED(INVALID_KERNEL_NAME);
        NAMED(INVALID_MODULE_UNLINKED);
        NAMED(INVALID_NATIVE_BINARY);
        NAMED(INVALID_NULL_HANDLE);
        NAMED(INVALID_NULL_POINTER);
        NAMED(INVALID_SIZE);
        NAMED(INVALID_SYNCHRONIZATION_OBJECT);
        NAMED(MODULE_BUILD_FAILURE);
        NAMED(MODULE_LINK_FAILURE);
        NAMED(NOT_AVAILABLE);
        NAMED(OUT_OF_DEVICE_MEMORY);
        NAMED(OUT_OF_HOST_MEMORY);
        NAMED(UNINITIALIZED);
        NAMED(UNKNOWN);
        NAMED(UNSUPPORTED_ALIGNMENT);
        NAMED(UNSUPPORTED_ENUMERATION);
        NAMED(UNSUPPORTED_FEATURE);
        NAMED(UNSUPPORTED_SIZE);
        NAMED(UNSUPPORTED_VERSION);
    default: return NULL;
    }
}

bool tl_ze_check(ze_result_t result, const char *function, tl_error *err) {
    if (result == ZE_RESULT_SUCCESS) return true;
    char number[32];
    snprintf(number, sizeof number, "result %#x", (unsigned)result);
    const char *name = name_of(result);
    const bool out_of_memory = result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
                               result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
                               result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    return tl_describe_fault(err, out_of_memory, function, name ? name : number, NULL);
}
