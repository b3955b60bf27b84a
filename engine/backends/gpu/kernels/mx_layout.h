/* What the MX kernels and their host code must agree on. */
#ifndef TL_MX_LAYOUT_H
#define TL_MX_LAYOUT_H

#define TL_MX_GROUP 256
#define TL_MX_QUANTIZE_ITEMS 2   /* Runs of eight elements that a thread has in flight together. */
#define TL_MX_DEQUANTIZE_ITEMS 4 /* Likewise, of four. */

enum { TL_MX_X_F32, TL_MX_X_BF16, TL_MX_X_F16 };

/* A dimension, and its stride in each tensor, in bytes. */
typedef struct tl_mx_dim {
    long size, x, blocks, scales;
} tl_mx_dim;

/* For operands with any strides. */
typedef struct tl_mx_layout {
    long cols, col_stride, byte_stride, rank;
    tl_mx_dim dims[32]; /* The blocks of a row first, then outwards. */
} tl_mx_layout;

#endif
