#include "engine/backends/gpu/opencl/api.h"
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>

tl_opencl_api tl_cl;
static tl_error load_error;

static void load(void) {
    /* Oclgrind and tracing tools preload their functions in the library's place. */
    void *library = RTLD_DEFAULT;
    if (!dlsym(library, "clGetPlatformIDs") && !(library = dlopen("libOpenCL.so.1", RTLD_NOW))) {
        tl_error_set(
            &load_error, TL_E_ABSENT,
            "install an OpenCL loader (Debian: ocl-icd-libopencl1) and your device's driver", "%s",
            dlerror());
        return;
    }
    const char *missing = NULL;
#define FIND(name)                                                                                 \
    if (!(tl_cl.name = (__typeof__(tl_cl.name))dlsym(library, #name))) missing = #name;
    TL_OPENCL_SVM_FUNCTIONS(FIND)
    tl_cl.has_svm = !missing;
    missing = NULL;
    TL_OPENCL_FUNCTIONS(FIND)
    if (missing)
        tl_error_set(&load_error, TL_E_ABSENT, "install a loader for OpenCL 1.2 or later",
                     "the OpenCL library lacks %s", missing);
}

bool tl_opencl_load(tl_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.code != TL_OK) *err = load_error;
    return load_error.code == TL_OK;
}

/* Those that our calls can return; OpenCL has no function that names them. */
static const char *status_name(cl_int status) {
#define NAMED(status)                                                                              \
    { status, #status }
    static const struct {
        cl_int status;
        const char *name;
    } names[] = {NAMED(CL_DEVICE_NOT_FOUND),
                 NAMED(CL_DEVICE_NOT_AVAILABLE),
                 NAMED(CL_COMPILER_NOT_AVAILABLE),
                 NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
                 NAMED(CL_OUT_OF_RESOURCES),
                 NAMED(CL_OUT_OF_HOST_MEMORY),
                 NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
                 NAMED(CL_BUILD_PROGRAM_FAILURE),
                 NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                 NAMED(CL_INVALID_VALUE),
                 NAMED(CL_INVALID_DEVICE_TYPE),
                 NAMED(CL_INVALID_PLATFORM),
                 NAMED(CL_INVALID_DEVICE),
                 NAMED(CL_INVALID_CONTEXT),
                 NAMED(CL_INVALID_QUEUE_PROPERTIES),
                 NAMED(CL_INVALID_COMMAND_QUEUE),
                 NAMED(CL_INVALID_MEM_OBJECT),
                 NAMED(CL_INVALID_BINARY),
                 NAMED(CL_INVALID_BUILD_OPTIONS),
                 NAMED(CL_INVALID_PROGRAM),
                 NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
                 NAMED(CL_INVALID_KERNEL_NAME),
                 NAMED(CL_INVALID_KERNEL_DEFINITION),
                 NAMED(CL_INVALID_KERNEL),
                 NAMED(CL_INVALID_ARG_INDEX),
                 NAMED(CL_INVALID_ARG_VALUE),
                 NAMED(CL_INVALID_ARG_SIZE),
                 NAMED(CL_INVALID_KERNEL_ARGS),
                 NAMED(CL_INVALID_WORK_DIMENSION),
                 NAMED(CL_INVALID_WORK_GROUP_SIZE),
                 NAMED(CL_INVALID_WORK_ITEM_SIZE),
                 NAMED(CL_INVALID_GLOBAL_OFFSET),
                 NAMED(CL_INVALID_EVENT_WAIT_LIST),
                 NAMED(CL_INVALID_EVENT),
                 NAMED(CL_INVALID_OPERATION),
                 NAMED(CL_INVALID_BUFFER_SIZE),
                 NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
                 NAMED(CL_INVALID_PROPERTY),
                 NAMED(CL_INVALID_COMPILER_OPTIONS),
                 NAMED(CL_PLATFORM_NOT_FOUND_KHR)};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (names[i].status == status) return names[i].name;
    return "an error of the vendor's own";
}

bool tl_opencl_check(cl_int status, const char *call, tl_error *err) {
    if (status == CL_SUCCESS) return true;
    const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
    return tl_fail(err, memory ? TL_E_MEMORY : TL_E_DEVICE,
                   memory ? "free some memory or use a smaller input"
                          : "check the OpenCL driver with clinfo, or use another device",
                   "%s failed with %s (%d)", call, status_name(status), status);
}
