/* The functions that may follow a product, with the formulas that pointwise has for them. */
#ifndef TL_CPU_PRODUCT_THEN_H
#define TL_CPU_PRODUCT_THEN_H

#include "engine/backends/cpu/simd/elementary.h"
#include "engine/backends/cpu/simd/real.h"
#include <trueline/linear.h>

TL_INLINE vec vec_then(tl_linear_then then, vec x) {
#if TL_REAL_BITS == 32
    switch (then) {
    case TL_THEN_RELU: return vec_keep(~vec_less(x, vec_zero()), x);
    case TL_THEN_GELU: return vf32_gelu(x);
    case TL_THEN_GELU_TANH: return vf32_sigmoid((x * 0.044715f * x + 1) * x * 1.59576912f) * x;
    case TL_THEN_SILU: return vf32_sigmoid(x) * x;
    default: break;
    }
#endif
    (void)then;
    return x;
}

#endif
