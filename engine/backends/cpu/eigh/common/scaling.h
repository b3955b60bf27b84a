/* Each matrix is scaled by a power of two so that its largest entry is near 1. After that no
 * square overflows, and whatever underflows is far below the rounding error. */
#ifndef TL_CPU_EIGH_SCALING_H
#define TL_CPU_EIGH_SCALING_H

#include "number.h"

typedef struct magnitude {
    vec largest;
    vbits not_finite;
} magnitude;

TL_INLINE void magnitude_include(magnitude *seen, num x) {
    TL_UNROLL
    for (int part = 0; part < PARTS; part++) {
        const vec size = vec_abs(x.part[part]);
        seen->largest = vec_max(seen->largest, size);
        seen->not_finite |= ~vec_at_most(size, vec_splat(REAL_MAX));
    }
}

/* The divisor; it and its inverse are normal numbers. */
TL_INLINE vec magnitude_unit(magnitude seen) {
    const vec largest = vec_keep(~seen.not_finite, seen.largest), most = vec_splat(1 / REAL_MIN);
    return vec_power_of_two(
        vec_max(vec_select(vec_less(largest, most), largest, most), vec_splat(REAL_MIN)));
}

/* A matrix that is not finite becomes zero, so that it costs its neighbours nothing. */
TL_INLINE num scaled_entry(num x, vec scale, vbits not_finite, bool conjugate) {
    return num_keep(~not_finite, num_scale(conjugate ? num_conj(x) : x, scale));
}

#endif
