/* Applying rotations and reflectors to a strip: n rows of STRIP vectors, which stays in the
 * first-level cache. Each lane is an eigenvector of another matrix. */
#ifndef TL_CPU_EIGH_STRIP_H
#define TL_CPU_EIGH_STRIP_H

#include "workspace.h"

enum { NUM_STRIP = STRIP / PARTS };

/* A rotation as three shears takes three multiplications, not four. Given the upper row and the
 * lower one in `carried`, returns the new lower row and carries the new upper one. */
TL_INLINE vec rotate(rotation by, vec upper, vec *carried) {
    const vec sheared = vec_fma(by.half_tangent, upper, *carried);
    *carried = vec_fnma(by.sine, sheared, upper);
    return vec_fma(by.half_tangent, *carried, sheared);
}

/* Multiplies by both sweeps in one climb, the earlier sweep a row behind the later. */
TL_INLINE void rotate_strip(vec *strip, const sweep_pair *pair) {
    const rotation *first = pair->first, *second = pair->second;
    ptrdiff_t at = pair->high - pair->low - 1;
    vec *row = strip + (pair->high - 1) * STRIP, ahead[STRIP], behind[STRIP];
    const rotation bottom = second[at];
    TL_UNROLL
    for (int c = 0; c < STRIP; c++) {
        ahead[c] = row[STRIP + c];
        behind[c] = rotate(bottom, row[c], &ahead[c]);
    }
    for (; at > 0; at--) {
        const rotation later = second[at - 1];
        const rotation earlier = first[at];
        row -= STRIP;
        TL_UNROLL
        for (int c = 0; c < STRIP; c++)
            row[2 * STRIP + c] = rotate(earlier, rotate(later, row[c], &ahead[c]), &behind[c]);
    }
    const rotation top = first[0];
    TL_UNROLL
    for (int c = 0; c < STRIP; c++) {
        row[STRIP + c] = rotate(top, ahead[c], &behind[c]);
        row[c] = behind[c];
    }
}

/* Multiplies by the reflectors, last first. The pass that applies one also forms the products
 * with the next. Where tau is zero the reflector is the identity. */
TL_INLINE void reflect_strip(num *strip, const num *packed, ptrdiff_t n) {
    ptrdiff_t k = reflector_count(n) - 1;
    while (k >= 0 && num_is_zero(packed[packed_column(n, k) + k])) k--;
    if (k < 0) return;
    ptrdiff_t column = packed_column(n, k);
    num products[NUM_STRIP], weights[NUM_STRIP];
    TL_UNROLL
    for (int c = 0; c < NUM_STRIP; c++) products[c] = strip[(k + 1) * NUM_STRIP + c];
    for (ptrdiff_t i = k + 2; i < n; i++) {
        const num u = packed[column + i];
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++)
            products[c] = num_conj_fma(u, strip[i * NUM_STRIP + c], products[c]);
    }
    for (;; k--) {
        const num tau = packed[column + k];
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++) {
            weights[c] = num_mul(tau, products[c]);
            products[c] = strip[k * NUM_STRIP + c];
        }
        if (k == 0) break;
        const ptrdiff_t next_column = column - (n - k);
        for (ptrdiff_t i = k + 1; i < n; i++) {
            const num u = packed[column + i];
            const num next_u = packed[next_column + i];
            num *row = strip + i * NUM_STRIP;
            TL_UNROLL
            for (int c = 0; c < NUM_STRIP; c++) {
                const num entry = row[c] = num_fnma(u, weights[c], row[c]);
                products[c] = num_conj_fma(next_u, entry, products[c]);
            }
        }
        column = next_column;
    }
    for (ptrdiff_t i = 1; i < n; i++) {
        const num u = packed[i];
        num *row = strip + i * NUM_STRIP;
        TL_UNROLL
        for (int c = 0; c < NUM_STRIP; c++) row[c] = num_fnma(u, weights[c], row[c]);
    }
}

#endif
