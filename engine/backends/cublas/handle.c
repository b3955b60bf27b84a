#include "engine/backends/cublas/handle.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/layer.h"

#include <stdlib.h>

enum { WORKSPACE_BYTES = 32 << 20 }; /* What NVIDIA recommends from Hopper on. */

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER; /* Also over each `owners`. */
static tl_cublas_handle *handles;

/* Releasing a buffer waits for the device, so nothing is in use by the time the handle goes. */
static void destroy(const tl_call *call, tl_cublas_handle *handle) {
    tl_gpu_release(call->context, handle->workspace);
    if (handle->native) {
        tl_cuda_make_current(tl_gpu_driver_device(call), &(tl_error){0});
        tl_cublas.destroy.call(handle->native);
    }
    pthread_mutex_destroy(&handle->lock);
    free(handle);
}

static bool set_up(const tl_call *call, tl_cublas_handle *handle, tl_error *err) {
    cublasHandle_t native = NULL;
    if (!tl_gpu_allocate(call->context, WORKSPACE_BYTES, &handle->workspace, err) ||
        !tl_cuda_make_current(tl_gpu_driver_device(call), err) ||
        !TL_CUBLAS_CALL(err, create, &native))
        return false;
    handle->native = native;
    /* Otherwise the parts of a split sum may be rounded to bf16 or f16. */
    return TL_CUBLAS_CALL(err, set_math_mode, native,
                          CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

static tl_cublas_handle *add_handle(const tl_call *call, tl_error *err) {
    tl_cublas_handle *handle = calloc(1, sizeof *handle);
    if (!handle) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    pthread_mutex_init(&handle->lock, NULL);
    if (!set_up(call, handle, err)) {
        destroy(call, handle);
        return NULL;
    }
    handle->context = call->context;
    handle->next = handles;
    handles = handle;
    return handle;
}

tl_cublas_handle *tl_cublas_take_handle(const tl_call *call, tl_error *err) {
    pthread_mutex_lock(&list_lock);
    tl_cublas_handle *handle = handles;
    while (handle && handle->context != call->context) handle = handle->next;
    if (!handle) handle = add_handle(call, err);
    if (handle) handle->owners++;
    pthread_mutex_unlock(&list_lock);
    return handle;
}

void tl_cublas_give_back_handle(const tl_call *call, tl_cublas_handle *handle) {
    if (!handle) return;
    pthread_mutex_lock(&list_lock);
    handle->owners--;
    if (handle->owners == 0) {
        tl_cublas_handle **link = &handles;
        while (*link != handle) link = &(*link)->next;
        *link = handle->next;
        destroy(call, handle);
    }
    pthread_mutex_unlock(&list_lock);
}

/* Two streams must not write one workspace, so it stays with the first. Setting the stream returns
 * the handle to cuBLAS's own pool, which serves the others. */
bool tl_cublas_use_stream(const tl_call *call, tl_cublas_handle *handle, tl_error *err) {
    if (!tl_cuda_make_current(tl_gpu_driver_device(call), err)) return false;
    if (handle->stream == call->stream) return true;
    handle->stream = NULL;
    if (!handle->workspace_stream) handle->workspace_stream = call->stream;
    if (!TL_CUBLAS_CALL(err, set_stream, handle->native, call->stream)) return false;
    if (call->stream == handle->workspace_stream &&
        !TL_CUBLAS_CALL(err, set_workspace, handle->native, handle->workspace, WORKSPACE_BYTES))
        return false;
    handle->stream = call->stream;
    return true;
}
