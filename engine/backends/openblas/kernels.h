#ifndef TL_OPENBLAS_KERNELS_H
#define TL_OPENBLAS_KERNELS_H

#include <trueline/backend.h>

extern const tl_kernel *const tl_openblas_kernels[]; /* See CMakeLists.txt. */

/* How many threads may be inside OpenBLAS at once. */
int tl_openblas_most_callers(void);

#endif
