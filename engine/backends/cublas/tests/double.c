/* A test double of libcublas, never installed. It computes on copies made through the CUDA test
 * driver, which checks every address. A broken rule ends the process. */
#include "engine/backends/cublas/tests/double.h"

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include "engine/base/element.h"
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(rule)                                                                              \
    ((rule) ? (void)0 : (fprintf(stderr, "cuBLAS test double: %s fails\n", #rule), abort()))
#define ENTER()                                                                                    \
    if (++cublas_double.calls == cublas_double.fail_at) return CUBLAS_STATUS_EXECUTION_FAILED

tl_cublas_double cublas_double;

struct cublasContext {
    CUcontext context;
    CUstream stream, workspace_stream;
    bool has_workspace, sums_in_f32;
};

static bool is_current(cublasHandle_t handle) {
    CUcontext context = NULL;
    return handle && cuCtxGetCurrent(&context) == CUDA_SUCCESS && context == handle->context;
}

const char *cublasGetStatusName(cublasStatus_t status) {
    REQUIRE(status == CUBLAS_STATUS_EXECUTION_FAILED);
    return "CUBLAS_STATUS_EXECUTION_FAILED";
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    ENTER();
    const int version[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
    *value = version[type];
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    ENTER();
    *handle = calloc(1, sizeof **handle);
    REQUIRE(*handle && cuCtxGetCurrent(&(*handle)->context) == CUDA_SUCCESS && (*handle)->context);
    cublas_double.live_handles++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    REQUIRE(is_current(handle));
    free(handle);
    cublas_double.live_handles--;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    ENTER();
    REQUIRE(is_current(handle));
    handle->stream = streamId;
    handle->has_workspace = false;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace,
                                  size_t workspaceSizeInBytes) {
    ENTER();
    REQUIRE(is_current(handle) && (uintptr_t)workspace % 256 == 0);
    REQUIRE(!handle->workspace_stream || handle->workspace_stream == handle->stream);
    handle->workspace_stream = handle->stream;
    handle->has_workspace = workspace && workspaceSizeInBytes >= 16384;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    ENTER();
    REQUIRE(is_current(handle));
    handle->sums_in_f32 = mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    return CUBLAS_STATUS_SUCCESS;
}

/* A host copy of a matrix that is stored by columns. */
typedef struct matrix {
    char *bytes;
    CUdeviceptr address;
    size_t span;
    tl_dtype dtype;
    int64_t row, column; /* Strides in bytes, after its operation. */
} matrix;

static matrix fetch(cublasHandle_t handle, const void *first, int64_t elements_on,
                    cudaDataType type, cublasOperation_t form, int rows, int columns, int leading) {
    const bool turned = form == CUBLAS_OP_T;
    const int stored_rows = turned ? columns : rows, stored_columns = turned ? rows : columns;
    REQUIRE((turned || form == CUBLAS_OP_N) && rows > 0 && columns > 0 && leading >= stored_rows);
    matrix m = {.dtype = type == CUDA_R_64F    ? TL_F64
                         : type == CUDA_R_16BF ? TL_BF16
                         : type == CUDA_R_16F  ? TL_F16
                                               : TL_F32};
    const int64_t size = (int64_t)tl_dtype_size(m.dtype);
    m.address = (uintptr_t)first + elements_on * size;
    m.span = ((size_t)(stored_columns - 1) * leading + stored_rows) * size;
    m.row = turned ? leading * size : size;
    m.column = turned ? size : leading * size;
    m.bytes = malloc(m.span);
    REQUIRE(m.bytes && cuMemcpyDtoHAsync(m.bytes, m.address, m.span, handle->stream) == 0 &&
            cuStreamSynchronize(handle->stream) == 0);
    return m;
}

static double element(const matrix *m, int row, int column, bool as_tf32) {
    const double x = tl_element_read(m->dtype, m->bytes + row * m->row + column * m->column);
    if (!as_tf32 || !isnormal(x)) return x;
    return ldexp(nearbyint(ldexp(x, 10 - ilogb(x))), ilogb(x) - 10);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
    ENTER();
    const bool tf32 = computeType == CUBLAS_COMPUTE_32F_FAST_TF32, f64 = Ctype == CUDA_R_64F;
    REQUIRE(is_current(handle) && handle->sums_in_f32 && handle->workspace_stream);
    REQUIRE(handle->has_workspace == (handle->stream == handle->workspace_stream));
    REQUIRE(Atype == Ctype && Btype == Ctype && algo == CUBLAS_GEMM_DEFAULT);
    REQUIRE(tf32 ? Ctype == CUDA_R_32F
                 : computeType == (f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F));
    const double scale = tl_element_read(f64 ? TL_F64 : TL_F32, alpha);
    const double keep = tl_element_read(f64 ? TL_F64 : TL_F32, beta);
    cublas_double.product_calls++;
    for (int item = 0; item < batchCount; item++) {
        const matrix a = fetch(handle, A, item * strideA, Atype, transa, m, k, lda);
        const matrix b = fetch(handle, B, item * strideB, Btype, transb, k, n, ldb);
        const matrix c = fetch(handle, C, item * strideC, Ctype, CUBLAS_OP_N, m, n, ldc);
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                double sum = 0;
                for (int d = 0; d < k; d++)
                    sum += element(&a, i, d, tf32) * element(&b, d, j, tf32);
                tl_element_write(c.dtype, c.bytes + i * c.row + j * c.column,
                                 scale * sum + (keep == 0 ? 0 : keep * element(&c, i, j, false)));
            }
        REQUIRE(cuMemcpyHtoDAsync(c.address, c.bytes, c.span, handle->stream) == 0 &&
                cuStreamSynchronize(handle->stream) == 0);
        free(a.bytes);
        free(b.bytes);
        free(c.bytes);
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    ENTER();
    return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B,
                                      Btype, ldb, 0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}
