/* The one handle and workspace that all plans on a device share. A model has hundreds of products,
 * and could not afford a workspace for each. */
#ifndef TL_CUBLAS_HANDLE_H
#define TL_CUBLAS_HANDLE_H

#include "engine/backends/cublas/library.h"
#include <pthread.h>

typedef struct tl_cublas_handle {
    cublasHandle_t native;
    pthread_mutex_t lock; /* Hold it from tl_cublas_use_stream to the last call on that stream. */

    struct tl_cublas_handle *next;
    void *context, *workspace;
    size_t owners;
    void *stream, *workspace_stream; /* NULL until they are set. */
} tl_cublas_handle;

/* Gives the handle of the call's device, or NULL on failure. Give it back with the next function.
 */
tl_cublas_handle *tl_cublas_take_handle(const tl_call *call, tl_error *err);
void tl_cublas_give_back_handle(const tl_call *call, tl_cublas_handle *handle); /* Takes NULL. */

/* Directs the following calls to the call's stream, and makes its device current. */
bool tl_cublas_use_stream(const tl_call *call, tl_cublas_handle *handle, tl_error *err);

#endif
