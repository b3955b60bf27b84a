/* Running a few lines of PTX on the stand-in for CUDA. */
#ifndef TL_GPU_TESTING_PTX_RIG_H
#define TL_GPU_TESTING_PTX_RIG_H

#include "engine/backends/gpu/testing/tests/rig.h"

/* A thread's own 32 bytes of the one allocation. */
typedef struct cells {
    uint64_t a, b, c, result;
} cells;

enum { DYNAMIC_BYTES = 2048 };

/* Runs `body` in as many groups as `count` threads need. It finds
 *
 *     %t, %own      its thread's number in the group, and the address of its cells
 *     %a, %b, %c    their values; %d is stored as the result
 *     %s            the address of the thread's 16 bytes in `dynamic`, the dynamic shared memory
 *     fixed, stack  64 bytes of shared and of local memory
 *
 * and the spare registers %r0 to %r7, %p0 and %p1. Returns the rule that it broke, or "". */
const char *run_ptx(const char *body, cells *threads, unsigned count, unsigned group_size);

#endif
