/* cuBLAS, loaded at run time, on the devices of the cuda back end. */
#ifndef TL_CUBLAS_LIBRARY_H
#define TL_CUBLAS_LIBRARY_H

#include "engine/backends/gpu/vendor/library.h"
#include <cublas_v2.h>
#include <trueline/backend.h>

#define TL_CUBLAS_FUNCTIONS(X)                                                                     \
    X(property, cublasGetProperty)                                                                 \
    X(status_name, cublasGetStatusName)                                                            \
    X(create, cublasCreate)                                                                        \
    X(destroy, cublasDestroy)                                                                      \
    X(set_stream, cublasSetStream)                                                                 \
    X(set_workspace, cublasSetWorkspace)                                                           \
    X(set_math_mode, cublasSetMathMode)                                                            \
    X(gemm, cublasGemmEx)                                                                          \
    X(batched, cublasGemmStridedBatchedEx)

typedef struct tl_cublas_functions {
    TL_CUBLAS_FUNCTIONS(TL_SYMBOL)
} tl_cublas_functions;

extern tl_cublas_functions tl_cublas;

bool tl_cublas_load(tl_error *err); /* TL_E_ABSENT says why it is not there. */

/* Calls the member `function` of tl_cublas. False, with NVIDIA's name for the fault, if it fails.
 */
#define TL_CUBLAS_CALL(err, function, ...)                                                         \
    tl_cublas_check(tl_cublas.function.call(__VA_ARGS__), tl_cublas.function.name, err)

bool tl_cublas_check(cublasStatus_t status, const char *function, tl_error *err);

extern const tl_kernel tl_cublas_linear, tl_cublas_matmul; /* Either serves both operations. */

#endif
