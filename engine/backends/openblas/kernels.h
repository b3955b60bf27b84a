#ifndef TL_OPENBLAS_KERNELS_H
#define TL_OPENBLAS_KERNELS_H

#include <trueline/backend.h>

extern const tl_kernel tl_openblas_eigh, tl_openblas_linear, tl_openblas_matmul;

/* How many threads may be inside OpenBLAS at once. */
int tl_openblas_most_callers(void);

#endif
