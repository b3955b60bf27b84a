/* cuBLAS as a peer. */
#include "engine/backends/cublas/library.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/vendor/describe.h"

/* The driver comes first, so that a machine with no GPU never loads the large library. */
static bool device_count(int *count, tl_error *err) {
    return tl_cuda_driver.device_count(count, err) && tl_cublas_load(err);
}

static bool open_device(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                        tl_error *err) {
    static const libraryPropertyType parts[] = {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL};
    int version[TL_COUNT(parts)] = {0};
    for (size_t i = 0; i < TL_COUNT(parts); i++)
        if (!TL_CUBLAS_CALL(err, property, parts[i], &version[i])) return false;
    return tl_describe_property(info, err, "cublas_version", "%d.%d.%d", version[0], version[1],
                                version[2]) &&
           tl_cuda_driver.open(index, device, info, limits, err);
}

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel *const kernels[] = {&tl_cublas_linear, &tl_cublas_matmul, NULL};
    static tl_gpu_driver driver;
    driver = tl_cuda_driver;
    driver.device_count = device_count;
    driver.open = open_device;
    static tl_backend backend;
    backend = *tl_gpu_backend(&driver, "cublas", "NVIDIA's cuBLAS", kernels);
    /* Those record only our own launches, and would hand cuBLAS a recording as its stream. */
    backend.graphs = NULL;
    return &backend;
}
