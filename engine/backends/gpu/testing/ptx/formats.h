/* The formats of floats. This shares no code with the kernels, which it is to check. */
#ifndef TL_GPU_TESTING_PTX_FORMATS_H
#define TL_GPU_TESTING_PTX_FORMATS_H

#include "engine/backends/gpu/testing/ptx/code.h"

static inline double ptx_f64(u64 bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline u64 ptx_bits_of_f64(double x) {
    u64 bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

double ptx_round_to_integer(double x, ptx_rounding rounding);

/* The value of one element of a source, which .ftz may flush. */
double ptx_value(const ptx_modifiers *m, u64 bits, int element);

/* One element of a result, rounded and clamped as the modifiers say. Below f64, every NaN is the
 * one that NVIDIA's devices give: all ones but the sign. */
u64 ptx_result(const ptx_modifiers *m, double x);

#endif
