/* One weight of a linear, in any of its formats. It serves the reference kernel and the judge. */
#ifndef TL_REFERENCE_WEIGHTS_H
#define TL_REFERENCE_WEIGHTS_H

#include "engine/base/element.h"
#include <trueline/linear.h>
#include <trueline/mx.h>

typedef struct tl_weights {
    const tl_tensor *w, *scales; /* `scales` is NULL unless w holds blocks of `format`. */
    tl_mx_format format;
} tl_weights;

static inline tl_weights tl_weights_of(const tl_op *linear) {
    tl_weights weights = {.w = linear->inputs.at[TL_LINEAR_W], .scales = tl_linear_scales(linear)};
    if (weights.scales)
        tl_mx_format_from_name(tl_attrs_text(linear->attrs, "format"), &weights.format);
    return weights;
}

static inline double tl_weight_code_value(tl_mx_format format, int code) {
    switch (format) {
    case TL_MXFP4: return (code & 8 ? -1 : 1) * tl_small_float_value(code & 7, 1, 1);
    case TL_MXFP6_E2M3: return (code & 32 ? -1 : 1) * tl_small_float_value(code & 31, 3, 1);
    case TL_MXFP6_E3M2: return (code & 32 ? -1 : 1) * tl_small_float_value(code & 31, 2, 3);
    case TL_MXFP8_E4M3: return tl_float8_value(TL_F8_E4M3, code);
    case TL_MXFP8_E5M2: return tl_float8_value(TL_F8_E5M2, code);
    default: return (code < 128 ? code : code - 256) / 64.0;
    }
}

static inline double tl_weight_read(const tl_weights *weights, int64_t row, int64_t column) {
    const tl_tensor *w = weights->w, *scales = weights->scales;
    const uint8_t *bytes = (const uint8_t *)w->data + w->offset;
    if (!scales)
        return tl_element_read(w->dtype, bytes + (row * w->strides[0] + column * w->strides[1]) *
                                                     (int64_t)tl_dtype_size(w->dtype));
    const int64_t block = column / TL_MX_BLOCK;
    const int bits = (int)w->shape[2] * 8 / TL_MX_BLOCK, first = (int)(column % TL_MX_BLOCK) * bits;
    bytes += row * w->strides[0] + block * w->strides[1] + first / 8 * w->strides[2];
    const int both = bytes[0] | (first % 8 + bits > 8 ? bytes[w->strides[2]] << 8 : 0);
    const uint8_t *scale = (const uint8_t *)scales->data + scales->offset +
                           row * scales->strides[0] + block * scales->strides[1];
    return (float)(tl_weight_code_value(weights->format, both >> first % 8 & ((1 << bits) - 1)) *
                   tl_float8_value(TL_F8_E8M0, *scale));
}

#endif
