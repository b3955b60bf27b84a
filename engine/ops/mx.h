/* The attributes and operands of mx_quantize and mx_dequantize, for their kernels. */
#ifndef TL_OPS_MX_H
#define TL_OPS_MX_H

#include <trueline/mx.h>
#include <trueline/op.h>

static inline tl_mx_format tl_mx_format_of(const tl_op *op) {
    tl_mx_format format = TL_MXFP4;
    tl_mx_format_from_name(tl_attrs_text(op->attrs, "format"), &format);
    return format;
}

/* Both operations join the same three tensors, in opposite directions. */
typedef struct tl_mx_operands {
    const tl_tensor *x, *blocks, *scales;
    bool quantizes;
    tl_mx_format format;
    tl_mx_rule rule;
    int64_t rows, cols, row_blocks;
} tl_mx_operands;

static inline tl_mx_operands tl_mx_operands_of(const tl_op *op) {
    const bool quantizes = op->inputs.count == 1;
    const tl_operands packed = quantizes ? op->outputs : op->inputs;
    const tl_tensor *x = (quantizes ? op->inputs : op->outputs).at[0];
    tl_mx_operands operands = {.x = x,
                               .blocks = packed.at[TL_MX_BLOCKS],
                               .scales = packed.at[TL_MX_SCALES],
                               .quantizes = quantizes,
                               .format = tl_mx_format_of(op),
                               .cols = x->shape[x->rank - 1],
                               .row_blocks = tl_mx_block_count(x->shape[x->rank - 1])};
    operands.rows = tl_tensor_elements(x) ? tl_tensor_batch_count(x, x->rank - 1) : 0;
    tl_mx_rule_from_name(tl_attrs_text(op->attrs, "scale"), &operands.rule);
    return operands;
}

/* The attributes that are parameters of the workload too. */
/* clang-format off */
#define TL_MX_FORMAT_ATTR \
    {"format", TL_ATTR_TEXT, "mxfp4", "the elements' format", .choices = TL_MX_FORMAT_NAMES}
#define TL_MX_SCALE_ATTR \
    {"scale", TL_ATTR_TEXT, "floor", "the rule for a block's scale", .choices = TL_MX_RULE_NAMES}
/* clang-format on */

#endif
