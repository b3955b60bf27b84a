/* Each matrix is scaled by a power of two so that its largest entry is near 1. After that no
 * square overflows, and whatever underflows is far below the rounding error. */
#ifndef TL_CPU_EIGH_SCALING_H
#define TL_CPU_EIGH_SCALING_H

#include "number.h"

typedef struct magnitude {
    vec largest; /* Rounded down to a power of two. Inf if any entry is not finite. */
} magnitude;

TL_INLINE void magnitude_include(magnitude *seen, num x) {
    TL_UNROLL
    for (int part = 0; part < PARTS; part++)
        seen->largest = vec_max(seen->largest, vec_power_of_two(x.part[part]));
}

TL_INLINE vbits is_not_finite(magnitude seen) {
    return vec_less(vec_splat(REAL_MAX), seen.largest);
}

/* The divisor; it and its inverse are normal numbers. */
TL_INLINE vec magnitude_unit(magnitude seen) {
    const vec most = vec_splat(1 / REAL_MIN);
    return vec_max(vec_select(vec_less(seen.largest, most), seen.largest, most),
                   vec_splat(REAL_MIN));
}

/* A matrix that is not finite becomes zero, so that it costs its neighbours nothing. */
TL_INLINE num scaled_entry(num x, vec scale, vbits not_finite, bool conjugate) {
    return num_keep(~not_finite, num_scale(conjugate ? num_conj(x) : x, scale));
}

/* What to add to results: NaN for a failed matrix, else +0, which gives all zeros one sign. */
TL_INLINE vec failure_marks(vbits failed) {
    return vec_keep(failed, vec_splat(__builtin_nanf("")));
}

#endif
