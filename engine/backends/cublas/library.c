#include "engine/backends/cublas/library.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/vendor/describe.h"

tl_cublas_functions tl_cublas = {TL_CUBLAS_FUNCTIONS(TL_SYMBOL_NAME)};

static tl_library library = {
    .files = (const char *const[]){"libcublas.so.13", "libcublas.so.12",
                                   "/usr/local/cuda/lib64/libcublas.so.13",
                                   "/usr/local/cuda/lib64/libcublas.so.12", NULL},
    .remedy = "install cuBLAS from CUDA 12 or 13, and name its folder in LD_LIBRARY_PATH",
    .symbols = &tl_cublas,
    .symbols_size = sizeof tl_cublas};

bool tl_cublas_load(tl_error *err) {
    static const char *const older[] = {"libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so.12",
                                        NULL};
    return tl_cuda_load_library(&library, older, err);
}

bool tl_cublas_check(cublasStatus_t status, const char *function, tl_error *err) {
    return status == CUBLAS_STATUS_SUCCESS ||
           tl_describe_fault(err, status == CUBLAS_STATUS_ALLOC_FAILED, function,
                             tl_cublas.status_name.call(status), NULL);
}
