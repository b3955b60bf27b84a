/* Handing an operation to a vendor's library, in a back end that also has kernels of its own. */
#ifndef TL_GPU_OPS_LIBRARY_H
#define TL_GPU_OPS_LIBRARY_H

#include <trueline/backend.h>

/* Each is NULL except in the module that has it. Its `prepare` loads the library, and fails with
 * TL_E_UNSUPPORTED if that is absent or cannot take the operands. */
extern const tl_kernel *tl_gpu_cublas, *tl_gpu_cusolver;

typedef struct tl_gpu_library_call {
    const tl_kernel *kernel; /* NULL unless the library has taken the operation. */
    tl_call call;
} tl_gpu_library_call;

/* Prepares `kernel` for the operation of `call`. After a failure there is nothing to release. */
bool tl_gpu_library_prepare(tl_call *call, const tl_kernel *kernel, tl_gpu_library_call *library,
                            tl_error *err);

/* The same for a kernel that may be NULL, except that a library that is absent or declines is no
 * failure: `library->kernel` then stays NULL. */
bool tl_gpu_library_offer(tl_call *call, const tl_kernel *kernel, tl_gpu_library_call *library,
                          tl_error *err);

bool tl_gpu_library_launch(const tl_call *call, tl_gpu_library_call *library, tl_error *err);
void tl_gpu_library_release(tl_gpu_library_call *library); /* Takes one that is all zeros. */

#endif
