/* What linear shares with its workload. */
#ifndef TL_OPS_LINEAR_H
#define TL_OPS_LINEAR_H

#include <trueline/linear.h>
#include <trueline/op.h>

/* clang-format off */
#define TL_PRODUCT_ATTRS \
    {"precision", TL_ATTR_TEXT, "ieee", "tf32 lets cuBLAS round f32 operands to 10 bits", \
     .choices = "ieee tf32"}, \
    {"kernel", TL_ATTR_TEXT, "auto", "pins one of our kernels; auto is what tune chose", \
     .choices = TL_LINEAR_KERNELS}
/* clang-format on */

#endif
