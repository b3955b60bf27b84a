/* The MX codecs straight from their definitions, in double. They serve the reference kernels and
 * the judges, and share no arithmetic with the tuned ones. */
#ifndef TL_REFERENCE_MX_CODEC_H
#define TL_REFERENCE_MX_CODEC_H

#include "engine/ops/mx.h"

/* The operations, for blocks [first, end) of host tensors, counted in row-major order. */
void tl_solve_mx_quantize(const tl_mx_operands *operands, int64_t first, int64_t end);
void tl_solve_mx_dequantize(const tl_mx_operands *operands, int64_t first, int64_t end);

/* Gives `count` numbers in a row the values that quantizing and dequantizing would. */
void tl_solve_mx_round(tl_mx_format format, tl_mx_rule rule, double *values, int64_t count);

/* The 32 values of block `index`, counted in row-major order, of host tensors with any strides. */
void tl_reference_mx_block(tl_mx_format format, const tl_tensor *blocks, const tl_tensor *scales,
                           int64_t index, double values[TL_MX_BLOCK]);

#endif
