/* Our eigensolvers, compiled for each dtype and instruction set. Each scales a matrix, reduces it
 * to tridiagonal form, solves that problem, and transforms its vectors back.
 *
 * Subnormal numbers are honoured while the input is scaled and the eigenvalues are scaled back. In
 * between they are negligible but slow, and are flushed to zero. */
#include "lanes/closed.h"
#include "lanes/solve.h"
#include "wide/solve.h"

const eigh_variant TL_VARIANT = {.vector_lanes = LANES,
                                 .closed = {"closed", NULL, solve_closed},
                                 .lanes = {"lanes", lanes_bytes, solve_lanes},
                                 .divide = {"divide", divide_bytes, solve_divide}};
