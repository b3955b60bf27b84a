/* Convolution of images whose channels come last, with filters that were packed beforehand.
 * Exported programs use these two where a back end has them, for linear layers too. All operands
 * are f32.
 *
 * pack_filters: input w[filters, rows, columns, channels], with any strides. Its output is
 *   contiguous, in an order that only the same device's convolution knows.
 *
 * convolution: y = then(scale * (x filtered by w) + bias + other).
 *   Inputs: x[images, height, width, channels]; packed; scale[filters]; bias[filters]; and, if
 * wanted, other, of y's shape. The channels of x are contiguous, and so is all of each other
 * operand. y[images, height, width, filters] overlaps no input.
 *
 *   window, stride, dilation   "down,across"
 *   padding                    "above,below,left,right", in zeros
 *   depthwise                  filter i reads only channel i, so w has one channel
 *   then                       none relu gelu gelu_tanh silu
 *
 * Both take the same `tile`. With 2 or 4, squares of that many outputs a side are computed by
 * Winograd's method, which needs a window of 3 by 3 with a stride and a dilation of 1. An output's
 * error then follows the inputs of its whole square, and not only those of its own window. Where
 * those are far apart, the kernel does without the method. */
#ifndef TL_OPS_CONVOLUTION_H
#define TL_OPS_CONVOLUTION_H

#include <trueline/op.h>

enum { TL_CONV_X, TL_CONV_PACKED, TL_CONV_SCALE, TL_CONV_BIAS, TL_CONV_OTHER };
enum { TL_CONV_DOWN, TL_CONV_ACROSS, TL_CONV_AXES };
enum { TL_CONV_FILTER_UNIT = 64 }; /* Packed filters are padded to a multiple of this many. */

typedef struct tl_convolution_axis {
    int64_t window, stride, dilation, before;
    int64_t inputs, outputs;
} tl_convolution_axis;

typedef struct tl_convolution {
    int64_t images, filters, tile;
    int64_t channels; /* Those that one filter reads. */
    bool is_depthwise;
    tl_convolution_axis axes[TL_CONV_AXES];
} tl_convolution;

/* Checks an operation's inputs and attributes, and reads its sizes. */
bool tl_convolution_bind(const tl_op *op, tl_convolution *bound, tl_error *err);

static inline int64_t tl_convolution_padded_filters(int64_t filters) {
    return (filters + TL_CONV_FILTER_UNIT - 1) / TL_CONV_FILTER_UNIT * TL_CONV_FILTER_UNIT;
}

#endif
