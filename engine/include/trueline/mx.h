/* Microscaling (MX) formats, as in the OCP specification 1.0.
 *
 * A tensor x[..., K] is cut along its last dimension into blocks of 32 elements, the last one
 * padded with zeros, and held as two u8 tensors:
 *
 *   blocks[..., ceil(K / 32), bytes]  The elements' codes, packed from the least significant bit.
 *   scales[..., ceil(K / 32)]         E8M0: byte b multiplies its block by 2^(b - 127); 255 is NaN.
 *
 * mx_quantize. Input x in f32, bf16 or f16; attributes `format` and `scale` (the rule); outputs
 * blocks and scales. Elements round to nearest, ties to even, and saturate. A block that holds NaN
 * or Inf gets scale 255 and codes of zero.
 *
 * mx_dequantize. Inputs blocks and scales (u8 or f8_e8m0); attributes `format`, `cols` (K; 0 means
 * every element of the blocks) and `dtype`; output x. An f32 is exact unless it overflows to Inf;
 * bf16 and f16 are rounded once. Every NaN is the positive quiet one with no payload.
 *
 * Operands may have any strides. Every back end gives the same bits. */
#ifndef TRUELINE_MX_H
#define TRUELINE_MX_H

#include <trueline/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_MX_BLOCK = 32, TL_MX_SCALE_NAN = 255 };
enum { TL_MX_BLOCKS, TL_MX_SCALES }; /* The outputs of mx_quantize, the inputs of mx_dequantize. */

/* The numbers are part of the ABI. */
typedef enum tl_mx_format {
    TL_MXFP4,
    TL_MXFP6_E2M3,
    TL_MXFP6_E3M2,
    TL_MXFP8_E4M3,
    TL_MXFP8_E5M2,
    TL_MXINT8, /* Two's complement, in 64ths. Quantizing never gives -128. */
    TL_MX_FORMAT_COUNT
} tl_mx_format;

/* How a block's exponent follows from its largest magnitude a. It is then held to -127 ... 127. */
typedef enum tl_mx_rule {
    TL_MX_FLOOR, /* floor(log2 a) - emax, the specification's. */
    TL_MX_CEIL,  /* ceil(log2 a) - emax. */
    TL_MX_RCEIL, /* ceil(log2(a / max)), exactly: the least with which nothing saturates. */
    TL_MX_EVEN,  /* Floor, after a is rounded to the element's precision with ties upward. */
    TL_MX_RULE_COUNT
} tl_mx_rule;

/* The names in the order above, as a tl_attr_spec's choices. */
#define TL_MX_FORMAT_NAMES "mxfp4 mxfp6_e2m3 mxfp6_e3m2 mxfp8_e4m3 mxfp8_e5m2 mxint8"
#define TL_MX_RULE_NAMES "floor ceil rceil even"

typedef struct tl_mx_info {
    const char *name;
    int bits;          /* Of one element. */
    int block_bytes;   /* Of 32 elements, without their scale. */
    int fraction_bits; /* Of the largest elements. */
    int emax;          /* floor(log2 max) */
    double max;        /* The largest finite element. */
} tl_mx_info;

const tl_mx_info *tl_mx_format_info(tl_mx_format format); /* NULL for an unknown number. */
const char *tl_mx_rule_name(tl_mx_rule rule);             /* Likewise. */

/* Names match in any letter case. */
bool tl_mx_format_from_name(const char *name, tl_mx_format *format);
bool tl_mx_rule_from_name(const char *name, tl_mx_rule *rule);

/* Element `index` of a packed block, and what codes and scale bytes stand for. */
int tl_mx_code_at(tl_mx_format format, const uint8_t *block, int index);
float tl_mx_element_value(tl_mx_format format, int code);
float tl_mx_scale_value(uint8_t scale);

static inline int64_t tl_mx_block_count(int64_t cols) {
    return cols / TL_MX_BLOCK + (cols % TL_MX_BLOCK != 0);
}

/* Describes, without memory, the row-major blocks and scales that hold a tensor of x's shape. */
bool tl_mx_describe(const tl_tensor *x, tl_mx_format format, tl_tensor *blocks, tl_tensor *scales,
                    tl_error *err);

/* Checks that blocks and scales belong together in this format, and that they hold rows of `cols`
 * elements (0: of whole blocks). */
bool tl_mx_check(const tl_tensor *blocks, const tl_tensor *scales, tl_mx_format format,
                 int64_t cols, tl_error *err);

#ifdef __cplusplus
}
#endif
#endif
