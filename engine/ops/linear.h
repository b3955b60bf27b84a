/* What linear shares with its kernels and its workload. */
#ifndef TL_OPS_LINEAR_H
#define TL_OPS_LINEAR_H

#include <trueline/linear.h>
#include <trueline/mx.h>
#include <trueline/op.h>

/* Whether x is to be quantized, and if so to which format. */
static inline bool tl_linear_quantizes(const tl_op *op, tl_mx_format *format) {
    return tl_mx_format_from_name(tl_attrs_text(op->attrs, "activations"), format);
}

/* clang-format off */
#define TL_LINEAR_ACTIVATIONS_ATTR \
    {"activations", TL_ATTR_TEXT, "f32", "an MX format to which x is quantized in the call", \
     .choices = "f32 " TL_MX_FORMAT_NAMES}
#define TL_PRODUCT_ATTRS \
    {"precision", TL_ATTR_TEXT, "ieee", "tf32 lets cuBLAS round f32 operands to 10 bits", \
     .choices = "ieee tf32"}, \
    {"kernel", TL_ATTR_TEXT, "auto", "pins one of our kernels; auto is what tune chose", \
     .choices = TL_LINEAR_KERNELS}
/* clang-format on */

#endif
