/* What the MX kernels and their host code must agree on. */
#ifndef TL_MX_LAYOUT_H
#define TL_MX_LAYOUT_H

#define TL_MX_GROUP 256
#define TL_MX_ITEMS                                                                                \
    4 /* Runs that a thread has in flight: of eight elements to quantize, or else four. */

enum { TL_MX_X_F32, TL_MX_X_BF16, TL_MX_X_F16 };

/* A dimension, and its stride in each tensor, in bytes. */
typedef struct tl_mx_dim {
    long size, x, blocks, scales;
} tl_mx_dim;

/* A format and a rule, as mx_encode.h needs them. It works on elements times 2^shift. */
typedef struct tl_mx_encoder {
    int format, width, shift;
    int unused_bits;      /* Of the fraction of an f16. */
    unsigned int carry;   /* See tl_mx_rule_carry. */
    unsigned int closing; /* 2^width - 2^16, which moves a word's second code next to its first. */
    float lift;           /* The format's spacing over that of f32. */
    float least_lifted;   /* The least normal element, times `lift`. */
    float largest, unused;
} tl_mx_encoder;

/* The flat kernels use only the encoder. */
typedef struct tl_mx_layout {
    tl_mx_encoder encoder;
    long cols, col_stride, byte_stride, rank;
    tl_mx_dim dims[32]; /* The blocks of a row first, then outwards. */
} tl_mx_layout;

#endif
