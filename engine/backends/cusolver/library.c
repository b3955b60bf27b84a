#include "engine/backends/cusolver/library.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <pthread.h>
#include <stdio.h>

tl_cusolver_functions tl_cusolver = {TL_CUSOLVER_FUNCTIONS(TL_SYMBOL_NAME)};

/* Version 12 comes with CUDA 13, and version 11 with CUDA 12. */
static tl_library library = {
    .files = (const char *const[]){"libcusolver.so.12", "libcusolver.so.11",
                                   "/usr/local/cuda/lib64/libcusolver.so.12",
                                   "/usr/local/cuda/lib64/libcusolver.so.11", NULL},
    .remedy = "install cuSOLVER from CUDA 12.6.2 or later, and name its folder in LD_LIBRARY_PATH",
    .symbols = &tl_cusolver,
    .symbols_size = sizeof tl_cusolver};

bool tl_cusolver_load(tl_error *err) {
    static const char *const older[] = {"libcusolver.so.11",
                                        "/usr/local/cuda/lib64/libcusolver.so.11", NULL};
    return tl_cuda_load_library(&library, older, err);
}

/* The library has no function for this. */
static const char *name_of(cusolverStatus_t status) {
#define NAMED(constant) [constant] = #constant
    static const char *const names[] = {
        NAMED(CUSOLVER_STATUS_NOT_INITIALIZED), NAMED(CUSOLVER_STATUS_ALLOC_FAILED),
        NAMED(CUSOLVER_STATUS_INVALID_VALUE),   NAMED(CUSOLVER_STATUS_ARCH_MISMATCH),
        NAMED(CUSOLVER_STATUS_MAPPING_ERROR),   NAMED(CUSOLVER_STATUS_EXECUTION_FAILED),
        NAMED(CUSOLVER_STATUS_INTERNAL_ERROR),  NAMED(CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED),
        NAMED(CUSOLVER_STATUS_NOT_SUPPORTED),   NAMED(CUSOLVER_STATUS_INVALID_WORKSPACE)};
    return (size_t)status < TL_COUNT(names) ? names[status] : NULL;
}

bool tl_cusolver_check(cusolverStatus_t status, const char *function, tl_error *err) {
    if (status == CUSOLVER_STATUS_SUCCESS) return true;
    char number[32];
    snprintf(number, sizeof number, "status %d", (int)status);
    return tl_describe_fault(err, status == CUSOLVER_STATUS_ALLOC_FAILED, function,
                             name_of(status) ? name_of(status) : number, NULL);
}

/* The driver comes first, so that a machine with no GPU never loads the large library. */
static bool device_count(int *count, tl_error *err) {
    return tl_cuda_driver.device_count(count, err) && tl_cusolver_load(err);
}

static bool open_device(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                        tl_error *err) {
    int major = 0, minor = 0, patch = 0;
    return TL_CUSOLVER_CALL(err, property, MAJOR_VERSION, &major) &&
           TL_CUSOLVER_CALL(err, property, MINOR_VERSION, &minor) &&
           TL_CUSOLVER_CALL(err, property, PATCH_LEVEL, &patch) &&
           tl_describe_property(info, err, "cusolver_version", "%d.%d.%d", major, minor, patch) &&
           tl_cuda_driver.open(index, device, info, limits, err);
}

static tl_gpu_driver driver;

static void derive_driver(void) {
    driver = tl_cuda_driver;
    driver.device_count = device_count;
    driver.open = open_device;
}

const tl_backend *tl_cusolver_backend(const char *name, const char *summary,
                                      const tl_kernel *const *kernels) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_driver);
    return tl_gpu_backend(&driver, name, summary, kernels);
}
