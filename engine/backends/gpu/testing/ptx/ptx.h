/* An interpreter of PTX, on which the stand-in for CUDA runs the kernels that we ship. It follows
 * NVIDIA's "Parallel Thread Execution ISA", and is as awkward as that allows:
 *
 * 1. Groups run last to first, and a warp runs as far ahead of the others as barriers let it.
 * 2. Every access is aligned, and lies within one allocation or variable.
 * 3. All threads of a group reach the same barrier, and all of a mask the same shuffle.
 * 4. An asynchronous copy arrives only at its wait. Until then nothing may touch its target.
 * 5. A barrier lies between one thread's write to shared memory and another's read of it.
 * 6. Shared and local memory start as NaNs, and approximate instructions do err.
 *
 * A broken rule is reported as any other, and ends the launch. */
#ifndef TL_GPU_TESTING_PTX_H
#define TL_GPU_TESTING_PTX_H

#include "engine/backends/gpu/testing/runtime/runtime.h"

typedef struct ptx_kernel ptx_kernel;

/* Decodes a kernel of a module's text, and fills in `facts`. The caller owns the result, which is
 * NULL if there is no such kernel. An instruction that is not simulated ends the process. */
ptx_kernel *ptx_decode(const char *text, const char *name, sim_kernel_facts *facts);
void ptx_free(ptx_kernel *kernel);

/* Runs a launch to its end, and adds what it executed to sim_counted. */
void ptx_run(const ptx_kernel *kernel, const sim_context *context, const sim_launch *launch);

#endif
