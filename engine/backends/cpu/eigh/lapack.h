/* eigh of large matrices through OpenBLAS, which is loaded only when one is met. */
#ifndef TL_CPU_EIGH_LAPACK_H
#define TL_CPU_EIGH_LAPACK_H

#include "problem.h"

enum { EIGH_LAPACK_LARGEST_N = 32000 }; /* Above it, workspace sizes overflow 32 bits. */

/* Loads OpenBLAS. Returns how many threads may call it at once, or 0 if it is not installed. */
int eigh_lapack_callers(void);

/* Sets how many threads OpenBLAS uses within one call, and returns the number before. */
int eigh_lapack_swap_threads(int threads);

extern const eigh_solver eigh_lapack_solver;

#endif
