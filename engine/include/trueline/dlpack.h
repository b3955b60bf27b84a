/* DLPack: sharing tensors with NumPy, PyTorch and others, without a copy.
 * This header works beside any version of dlpack.h, or without one. */
#ifndef TRUELINE_DLPACK_H
#define TRUELINE_DLPACK_H

#include <trueline/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned; /* DLPack 1.x */

typedef enum tl_dlpack_access { TL_DLPACK_READ_ONLY, TL_DLPACK_WRITABLE } tl_dlpack_access;

/* Describes another library's tensor. The view is valid until `from` is released, which is the
 * caller's task whether or not this succeeds; it never goes to tl_tensor_free. CUDA and ROCm memory
 * needs the `device` that it is on; for host memory `device` is ignored. Lanes become a last
 * dimension. Asking for a writable view of a read-only tensor fails. */
bool tl_dlpack_view(const struct DLManagedTensor *from, tl_device *device, tl_tensor *view,
                    tl_error *err);
bool tl_dlpack_view_versioned(const struct DLManagedTensorVersioned *from, tl_dlpack_access access,
                              tl_device *device, tl_tensor *view, tl_error *err);

/* Calls the tensor's deleter, if it has one. This is safe for every version, and for NULL. */
void tl_dlpack_release(struct DLManagedTensor *tensor);
void tl_dlpack_release_versioned(struct DLManagedTensorVersioned *tensor);

/* Lends a tensor on the host or on a CUDA or HIP device. When the receiver has finished with it,
 * `done(context)` is called, on any thread, unless `done` is NULL. On failure these return NULL and
 * do not call it. */
struct DLManagedTensor *tl_dlpack_export(const tl_tensor *tensor, void (*done)(void *context),
                                         void *context, tl_error *err);
struct DLManagedTensorVersioned *tl_dlpack_export_versioned(const tl_tensor *tensor,
                                                            tl_dlpack_access access,
                                                            void (*done)(void *context),
                                                            void *context, tl_error *err);

#ifdef __cplusplus
}
#endif
#endif
