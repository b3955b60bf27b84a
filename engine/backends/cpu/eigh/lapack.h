/* eigh of large matrices through OpenBLAS, which is loaded only when one is met. */
#ifndef TL_CPU_EIGH_LAPACK_H
#define TL_CPU_EIGH_LAPACK_H

#include "problem.h"

enum { EIGH_LAPACK_LARGEST_N = 32000 }; /* Above it, workspace sizes overflow 32 bits. */

/* Loads OpenBLAS. Returns how many threads may call it at once, or 0 if it is not installed. */
int eigh_lapack_callers(void);

/* A launch calls OpenBLAS only between these two, from `callers` threads. The first waits until
 * other launches leave room for that many. Meanwhile each call of OpenBLAS uses one thread, since
 * more would change the rounding. */
void eigh_lapack_enter(int callers);
void eigh_lapack_leave(int callers);

/* The eigenvalues and vectors of a real tridiagonal matrix, by ?stedc. The values replace the
 * diagonal, and the vectors start the scratch, in columns that are a pitch apart. */
bool eigh_lapack_divide(const eigh_problem *problem, void *diagonal, void *subdiagonal,
                        void *scratch);
size_t eigh_lapack_divide_bytes(const eigh_problem *problem);

/* An odd multiple of 16, so that the entries of a row spread over the cache's sets. */
static inline ptrdiff_t eigh_lapack_pitch(ptrdiff_t n) { return (n + 15) / 16 * 16 | 16; }

extern const eigh_solver eigh_lapack_solver; /* The whole problem, by ?syevd or ?heevd. */

#endif
