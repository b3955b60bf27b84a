/* A test double of libcusolver, never installed. It computes with LAPACK on copies made through the
 * CUDA test driver, which checks every address. A broken rule ends the process.
 *
 * It does the worst that the documentation allows: it overwrites the workspaces, and the matrices
 * when no vectors are wanted. */
#include "engine/backends/cusolver/tests/double.h"

#pragma GCC visibility push(default)
#include <cusolverDn.h>
#pragma GCC visibility pop

#include <cuda.h>
#include <lapacke.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(rule) ((rule) ? (void)0 : broken(__func__, #rule))
#define ENTER()                                                                                    \
    if (fails_now(__func__)) return CUSOLVER_STATUS_INTERNAL_ERROR

enum { JUNK = 0x7B };

tl_cusolver_double cusolver_double;

struct cusolverDnContext {
    CUcontext context;
    CUstream stream;
};

struct cusolverDnParams {
    int unused;
};

typedef struct problem {
    cusolverEigMode_t job;
    cublasFillMode_t uplo;
    int64_t n, leading, count;
    cudaDataType type, real_type, compute_type;
} problem;

static _Noreturn void broken(const char *function, const char *rule) {
    fprintf(stderr, "cuSOLVER test double: %s requires %s\n", function, rule);
    abort();
}

static bool fails_now(const char *function) {
    if (++cusolver_double.calls != cusolver_double.fail_at) return false;
    cusolver_double.failed_function = function;
    return true;
}

static CUcontext current_context(void) {
    CUcontext context = NULL;
    return cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : NULL;
}

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int *value) {
    ENTER();
    *value = type == MAJOR_VERSION   ? CUSOLVER_VER_MAJOR
             : type == MINOR_VERSION ? CUSOLVER_VER_MINOR
                                     : CUSOLVER_VER_PATCH;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    ENTER();
    *handle = calloc(1, sizeof **handle);
    REQUIRE(*handle && current_context());
    (*handle)->context = current_context();
    cusolver_double.live++;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
    REQUIRE(handle && handle->context == current_context());
    free(handle);
    cusolver_double.live--;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
    ENTER();
    REQUIRE(handle && handle->context == current_context());
    handle->stream = streamId;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    ENTER();
    *params = calloc(1, sizeof **params);
    REQUIRE(*params);
    cusolver_double.live++;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
    REQUIRE(params);
    free(params);
    cusolver_double.live--;
    return CUSOLVER_STATUS_SUCCESS;
}

static bool is_single(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_C_32F; }
static bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

static size_t size_of(cudaDataType type) {
    return (is_single(type) ? sizeof(float) : sizeof(double)) * (is_complex(type) ? 2 : 1);
}

static cusolverStatus_t size_workspace(cusolverDnHandle_t handle, const problem *p, size_t *device,
                                       size_t *host) {
    REQUIRE(handle && handle->context == current_context());
    REQUIRE(p->job == CUSOLVER_EIG_MODE_VECTOR || p->job == CUSOLVER_EIG_MODE_NOVECTOR);
    REQUIRE(p->uplo == CUBLAS_FILL_MODE_LOWER || p->uplo == CUBLAS_FILL_MODE_UPPER);
    REQUIRE(p->n >= 0 && p->leading >= 1 && p->leading >= p->n && p->count >= 1);
    REQUIRE(p->n * p->leading * p->count <= INT32_MAX);
    REQUIRE(p->type == CUDA_R_32F || p->type == CUDA_R_64F || is_complex(p->type));
    REQUIRE(p->compute_type == p->type);
    REQUIRE(p->real_type == (is_single(p->type) ? CUDA_R_32F : CUDA_R_64F));
    if (cusolver_double.most_matrices && p->count > cusolver_double.most_matrices)
        return CUSOLVER_STATUS_INVALID_VALUE;
    /* Nothing says that a smaller batch needs less. */
    *device = 8 + (size_t)(p->count - 1) * (8 + cusolver_double.bytes_per_matrix) +
              (p->count % 2 ? 512 : 0);
    *host = p->count % 2 ? 96 : 0;
    return CUSOLVER_STATUS_SUCCESS;
}

static void *fetch(cusolverDnHandle_t handle, const void *from, size_t bytes) {
    void *copy = malloc(bytes);
    REQUIRE(copy);
    REQUIRE(cuMemcpyDtoHAsync(copy, (CUdeviceptr)from, bytes, handle->stream) == CUDA_SUCCESS);
    REQUIRE(cuStreamSynchronize(handle->stream) == CUDA_SUCCESS);
    return copy;
}

static void put_back(cusolverDnHandle_t handle, void *to, void *copy, size_t bytes) {
    REQUIRE(cuMemcpyHtoDAsync((CUdeviceptr)to, copy, bytes, handle->stream) == CUDA_SUCCESS);
    REQUIRE(cuStreamSynchronize(handle->stream) == CUDA_SUCCESS);
    free(copy);
}

/* Negative for an input with NaN, which LAPACKE looks for. */
static int call_lapack(const problem *p, void *a, void *w) {
    const char job = p->job == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N';
    const char uplo = p->uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
    const int n = (int)p->n, leading = (int)p->leading;
    switch (p->type) {
    case CUDA_R_32F: return LAPACKE_ssyev(LAPACK_COL_MAJOR, job, uplo, n, a, leading, w);
    case CUDA_R_64F: return LAPACKE_dsyev(LAPACK_COL_MAJOR, job, uplo, n, a, leading, w);
    case CUDA_C_32F: return LAPACKE_cheev(LAPACK_COL_MAJOR, job, uplo, n, a, leading, w);
    default: return LAPACKE_zheev(LAPACK_COL_MAJOR, job, uplo, n, a, leading, w);
    }
}

static void solve_on_host(cusolverDnHandle_t handle, const problem *p, void *a, void *w,
                          int *info) {
    const size_t count = (size_t)p->count, matrix = (size_t)(p->n * p->leading) * size_of(p->type);
    const size_t values = (size_t)p->n * size_of(p->real_type);
    char *host_a = fetch(handle, a, count * matrix), *host_w = fetch(handle, w, count * values);
    int *host_info = fetch(handle, info, count * sizeof *info);
    for (size_t i = 0; i < count; i++) {
        host_info[i] = call_lapack(p, host_a + i * matrix, host_w + i * values);
        REQUIRE(host_info[i] >= 0);
        if (++cusolver_double.matrices == cusolver_double.diverge_at) host_info[i] = 1;
    }
    if (p->job == CUSOLVER_EIG_MODE_NOVECTOR) memset(host_a, JUNK, count * matrix);
    put_back(handle, a, host_a, count * matrix);
    put_back(handle, w, host_w, count * values);
    put_back(handle, info, host_info, count * sizeof *info);
}

static cusolverStatus_t solve(cusolverDnHandle_t handle, const problem *p, void *a, void *w,
                              void *work, size_t work_bytes, void *host_work,
                              size_t host_work_bytes, int *info) {
    size_t device = 0, host = 0;
    REQUIRE(size_workspace(handle, p, &device, &host) == CUSOLVER_STATUS_SUCCESS);
    REQUIRE(work_bytes >= device && host_work_bytes >= host);
    REQUIRE(handle->stream); /* The default stream would not wait for the caller's. */
    cusolver_double.solver_calls++;
    if (host) memset(host_work, JUNK, host_work_bytes);
    const size_t touched = device < 512 ? device : 512;
    void *end = (char *)work + work_bytes - touched;
    put_back(handle, end, memset(fetch(handle, end, touched), JUNK, touched), touched);
    solve_on_host(handle, p, a, w, info);
    return CUSOLVER_STATUS_SUCCESS;
}

#define PROBLEM(count)                                                                             \
    &(problem) { jobz, uplo, n, lda, count, dataTypeA, dataTypeW, computeType }
#define PARAMETERS(pointer)                                                                        \
    cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t jobz,                  \
        cublasFillMode_t uplo, int64_t n, cudaDataType dataTypeA, pointer A, int64_t lda,          \
        cudaDataType dataTypeW, pointer W, cudaDataType computeType

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(PARAMETERS(const void *),
                                                   size_t *workspaceInBytesOnDevice,
                                                   size_t *workspaceInBytesOnHost,
                                                   int64_t batchSize) {
    ENTER();
    REQUIRE(params && A && W);
    return size_workspace(handle, PROBLEM(batchSize), workspaceInBytesOnDevice,
                          workspaceInBytesOnHost);
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(PARAMETERS(const void *),
                                             size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost) {
    ENTER();
    REQUIRE(params && A && W);
    return size_workspace(handle, PROBLEM(1), workspaceInBytesOnDevice, workspaceInBytesOnHost);
}

cusolverStatus_t cusolverDnXsyevBatched(PARAMETERS(void *), void *bufferOnDevice,
                                        size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                        size_t workspaceInBytesOnHost, int *info,
                                        int64_t batchSize) {
    ENTER();
    REQUIRE(params);
    return solve(handle, PROBLEM(batchSize), A, W, bufferOnDevice, workspaceInBytesOnDevice,
                 bufferOnHost, workspaceInBytesOnHost, info);
}

cusolverStatus_t cusolverDnXsyevd(PARAMETERS(void *), void *bufferOnDevice,
                                  size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                  size_t workspaceInBytesOnHost, int *info) {
    ENTER();
    REQUIRE(params);
    return solve(handle, PROBLEM(1), A, W, bufferOnDevice, workspaceInBytesOnDevice, bufferOnHost,
                 workspaceInBytesOnHost, info);
}
