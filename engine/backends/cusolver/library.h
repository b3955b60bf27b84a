/* cuSOLVER, loaded at run time, on the devices of the cuda back end. */
#ifndef TL_CUSOLVER_LIBRARY_H
#define TL_CUSOLVER_LIBRARY_H

#include "engine/backends/gpu/vendor/library.h"
#include <cusolverDn.h>
#include <trueline/backend.h>

#define TL_CUSOLVER_FUNCTIONS(X)                                                                   \
    X(property, cusolverGetProperty)                                                               \
    X(create, cusolverDnCreate)                                                                    \
    X(destroy, cusolverDnDestroy)                                                                  \
    X(set_stream, cusolverDnSetStream)                                                             \
    X(create_params, cusolverDnCreateParams)                                                       \
    X(destroy_params, cusolverDnDestroyParams)                                                     \
    X(single_size, cusolverDnXsyevd_bufferSize)                                                    \
    X(single, cusolverDnXsyevd)                                                                    \
    X(batched_size, cusolverDnXsyevBatched_bufferSize)                                             \
    X(batched, cusolverDnXsyevBatched)

typedef struct tl_cusolver_functions {
    TL_CUSOLVER_FUNCTIONS(TL_SYMBOL)
} tl_cusolver_functions;

extern tl_cusolver_functions tl_cusolver;

/* Calls the member `function` of tl_cusolver. False, with NVIDIA's name for the fault, if it fails.
 */
#define TL_CUSOLVER_CALL(err, function, ...)                                                       \
    tl_cusolver_check(tl_cusolver.function.call(__VA_ARGS__), tl_cusolver.function.name, err)

bool tl_cusolver_load(tl_error *err);
bool tl_cusolver_check(cusolverStatus_t status, const char *function, tl_error *err);

const tl_backend *tl_cusolver_backend(const char *name, const char *summary,
                                      const tl_kernel *const *kernels);

extern const tl_kernel tl_cusolver_eigh_batched, tl_cusolver_eigh_loop;

#endif
