/* What makes mx_quantize and mx_dequantize valid. Their meaning stands in <trueline/mx.h>. */
#include "engine/ops/mx.h"
#include <string.h>

static bool check_names(const tl_op *op, tl_error *err) {
    tl_mx_format format;
    const char *name = tl_attrs_text(op->attrs, "format");
    return !*name || tl_mx_format_from_name(name, &format) ||
           tl_fail(err, TL_E_INPUT, "use one of " TL_MX_FORMAT_NAMES, "'%s' is no MX format", name);
}

static bool describe_quantize(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 1 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give the tensor as 'x'", "it takes exactly one input");
    const tl_tensor *x = op->inputs.at[0];
    if (x->dtype != TL_F32 && x->dtype != TL_BF16 && x->dtype != TL_F16)
        return tl_fail(err, TL_E_INPUT, "convert it to f32, bf16 or f16",
                       "the input's dtype cannot be %s", tl_dtype_name(x->dtype));
    *count = 2;
    return check_names(op, err) && tl_mx_describe(x, tl_mx_format_of(op), &outputs[TL_MX_BLOCKS],
                                                  &outputs[TL_MX_SCALES], err);
}

static bool describe_dequantize(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 2 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give 'blocks' and 'scales'",
                       "it takes exactly two inputs");
    const tl_tensor *scales = op->inputs.at[TL_MX_SCALES];
    const int64_t cols = tl_attrs_int(op->attrs, "cols");
    if (!check_names(op, err) ||
        !tl_mx_check(op->inputs.at[TL_MX_BLOCKS], scales, tl_mx_format_of(op), cols, err))
        return false;
    int64_t shape[TL_MAX_RANK];
    memcpy(shape, scales->shape, sizeof shape);
    shape[scales->rank - 1] = cols ? cols : shape[scales->rank - 1] * TL_MX_BLOCK;
    tl_dtype dtype = TL_F32;
    tl_dtype_from_name(tl_attrs_text(op->attrs, "dtype"), &dtype);
    *count = 1;
    return tl_tensor_init(&outputs[0], dtype, scales->rank, shape, err);
}

static const tl_attr_spec quantize_attrs[] = {TL_MX_FORMAT_ATTR, TL_MX_SCALE_ATTR, {0}};

static const tl_attr_spec dequantize_attrs[] = {
    TL_MX_FORMAT_ATTR,
    {"cols", TL_ATTR_INT, "0", "the length of a row; 0 means whole blocks", .max = 0x1p62},
    {"dtype", TL_ATTR_TEXT, "f32", "the output's dtype", .choices = "f32 bf16 f16"},
    {0}};

static const char *const plain[] = {"x", NULL}, *const packed[] = {"blocks", "scales", NULL};

const tl_op_def tl_op_mx_quantize = {.size = sizeof(tl_op_def),
                                     .name = "mx_quantize",
                                     .summary = "a tensor to blocks and scales of an MX format",
                                     .attrs = quantize_attrs,
                                     .inputs = plain,
                                     .outputs = packed,
                                     .describe = describe_quantize};

const tl_op_def tl_op_mx_dequantize = {.size = sizeof(tl_op_def),
                                       .name = "mx_dequantize",
                                       .summary = "blocks and scales of an MX format to a tensor",
                                       .attrs = dequantize_attrs,
                                       .inputs = packed,
                                       .outputs = plain,
                                       .describe = describe_dequantize};
