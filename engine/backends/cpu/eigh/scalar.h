/* Access to real numbers whose precision is known only at run time. */
#ifndef TL_CPU_EIGH_SCALAR_H
#define TL_CPU_EIGH_SCALAR_H

#include "problem.h"

static inline bool eigh_is_single(const eigh_problem *problem) {
    return problem->w.element_bytes == sizeof(float);
}

static inline int eigh_parts(const eigh_problem *problem) {
    return problem->a.element_bytes == problem->w.element_bytes ? 1 : 2;
}

static inline double read_real(const void *from, ptrdiff_t at, bool single) {
    return single ? ((const float *)from)[at] : ((const double *)from)[at];
}

static inline void write_real(void *to, ptrdiff_t at, double x, bool single) {
    if (single)
        ((float *)to)[at] = (float)x;
    else
        ((double *)to)[at] = x;
}

#endif
