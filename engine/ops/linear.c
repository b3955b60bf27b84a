/* What makes a linear or a matmul valid. Their meaning stands in <trueline/linear.h>. */
#include "engine/ops/linear.h"
#include <inttypes.h>
#include <trueline/linear.h>
#include <trueline/mx.h>

/* Two tensors' descriptions, for a message. */
typedef struct texts {
    char first[128], second[128];
} texts;

static bool check_dense_weight(const tl_tensor *x, const tl_tensor *w, tl_error *err) {
    texts t;
    if (w->dtype != TL_F32 && w->dtype != TL_BF16 && w->dtype != TL_F16 && w->dtype != TL_F8_E4M3 &&
        w->dtype != TL_F8_E5M2)
        return tl_fail(err, TL_E_INPUT,
                       "give f32, bf16, f16, f8_e4m3 or f8_e5m2, or name the format of MX blocks",
                       "the weight's dtype cannot be %s", tl_dtype_name(w->dtype));
    return (w->rank == 2 && w->shape[1] == x->shape[x->rank - 1]) ||
           tl_fail(err, TL_E_INPUT, "give x[..., k] and w[n, k]", "w is %s, but x is %s",
                   tl_tensor_format(w, t.first, sizeof t.first),
                   tl_tensor_format(x, t.second, sizeof t.second));
}

static bool check_blocks(const tl_op *op, const tl_tensor *scales, tl_error *err) {
    const tl_tensor *x = op->inputs.at[TL_LINEAR_X], *w = op->inputs.at[TL_LINEAR_W];
    const char *name = tl_attrs_text(op->attrs, "format");
    tl_mx_format format;
    if (!tl_mx_format_from_name(name, &format))
        return tl_fail(err, TL_E_INPUT, "use one of: " TL_MX_FORMAT_NAMES, "unknown format '%s'",
                       name);
    const int64_t k = x->shape[x->rank - 1], blocks = tl_mx_block_count(k);
    const int bytes = tl_mx_format_info(format)->block_bytes;
    texts t;
    if (w->dtype != TL_U8 || w->rank != 3 || w->shape[1] != blocks || w->shape[2] != bytes)
        return tl_fail(err, TL_E_INPUT, "give the blocks that mx_quantize writes",
                       "with k = %" PRId64 ", %s blocks must be u8[n,%" PRId64 ",%d], not %s", k,
                       name, blocks, bytes, tl_tensor_format(w, t.first, sizeof t.first));
    return ((scales->dtype == TL_U8 || scales->dtype == TL_F8_E8M0) && scales->rank == 2 &&
            scales->shape[0] == w->shape[0] && scales->shape[1] == blocks) ||
           tl_fail(err, TL_E_INPUT, "give one u8 or f8_e8m0 for each block",
                   "the scales are %s, but the blocks are %s",
                   tl_tensor_format(scales, t.first, sizeof t.first),
                   tl_tensor_format(w, t.second, sizeof t.second));
}

static bool has_mx_format(const tl_attrs *attrs) {
    const char *format = tl_attrs_text(attrs, "format");
    return *format && strcmp(format, "none") != 0;
}

static bool check_other_is_wanted(const tl_named_operands *named, tl_error *err) {
    const bool has_other = tl_tensor_list_find(named->inputs, "other");
    const bool combines = strcmp(tl_attrs_text(named->attrs, "combine"), "none") != 0;
    if (has_other == combines) return true;
    if (has_other)
        return tl_fail(err, TL_E_INPUT, "give combine=add or combine=multiply",
                       "the tensor 'other' would be ignored");
    return tl_fail(err, TL_E_INPUT, "give it, or leave out combine", "there is no tensor 'other'");
}

/* Scales come with an MX format and with nothing else, and a bias may follow either way. */
static bool arrange_linear(tl_named_operands *named, tl_error *err) {
    if (!check_other_is_wanted(named, err)) return false;
    const bool has_scales = tl_tensor_list_find(named->inputs, "scales");
    if (has_scales == has_mx_format(named->attrs)) return true;
    if (has_scales)
        return tl_fail(err, TL_E_INPUT, "name the MX format, as in format=mxfp4",
                       "the tensor 'scales' would be ignored");
    return tl_fail(err, TL_E_INPUT, "give the scales that mx_quantize writes",
                   "there is no tensor 'scales'");
}

static bool check_other(const tl_tensor *other, const tl_tensor *y, tl_error *err) {
    if (other->dtype == y->dtype && other->rank == y->rank &&
        memcmp(other->shape, y->shape, (size_t)y->rank * sizeof *y->shape) == 0)
        return true;
    texts t;
    return tl_fail(err, TL_E_INPUT, "give it the shape and dtype of y", "other is %s, but y is %s",
                   tl_tensor_format(other, t.first, sizeof t.first),
                   tl_tensor_format(y, t.second, sizeof t.second));
}

static bool describe_linear(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    const size_t least =
        2u + has_mx_format(op->attrs) + (tl_linear_combine_of(op) != TL_COMBINE_NONE);
    if (op->inputs.count < least || op->inputs.count > least + 1 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT,
                       "give x, w, the scales of an MX format, perhaps bias, and other for combine",
                       "it takes %zu or %zu inputs, not %zu", least, least + 1, op->inputs.count);
    const tl_tensor *x = op->inputs.at[TL_LINEAR_X], *w = op->inputs.at[TL_LINEAR_W];
    const tl_tensor *scales = tl_linear_scales(op), *bias = tl_linear_bias(op);
    char text[128];
    if ((x->dtype != TL_F32 && x->dtype != TL_BF16 && x->dtype != TL_F16) || x->rank < 1)
        return tl_fail(err, TL_E_INPUT, "convert it, or use matmul",
                       "x must be [..., k] in f32, bf16 or f16, not %s",
                       tl_tensor_format(x, text, sizeof text));
    if (!(scales ? check_blocks(op, scales, err) : check_dense_weight(x, w, err))) return false;
    if (bias && ((bias->dtype != TL_F32 && bias->dtype != x->dtype) || bias->rank != 1 ||
                 bias->shape[0] != w->shape[0]))
        return tl_fail(err, TL_E_INPUT,
                       "give one number for each row of w, in f32 or the dtype of x",
                       "the bias must be f32[%" PRId64 "], not %s", w->shape[0],
                       tl_tensor_format(bias, text, sizeof text));
    tl_tensor y = *x;
    y.shape[y.rank - 1] = w->shape[0];
    *count = 1;
    const tl_tensor *other = tl_linear_other(op);
    if (other && !check_other(other, &y, err)) return false;
    return tl_tensor_init(outputs, x->dtype, y.rank, y.shape, err);
}

static bool refuse_pair(const tl_op *op, const char *remedy, tl_error *err) {
    texts t;
    return tl_fail(err, TL_E_INPUT, remedy, "cannot multiply %s by %s",
                   tl_tensor_format(op->inputs.at[0], t.first, sizeof t.first),
                   tl_tensor_format(op->inputs.at[1], t.second, sizeof t.second));
}

/* The size of the leading dimension that is `from_end` before the matrix, or 1. */
static int64_t leading_size(const tl_tensor *tensor, int from_end) {
    return tensor->rank - 2 >= from_end ? tensor->shape[tensor->rank - 2 - from_end] : 1;
}

static bool describe_matmul(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 2 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give a and b", "it takes exactly two inputs");
    const tl_tensor *a = op->inputs.at[0], *b = op->inputs.at[1];
    if (a->dtype != b->dtype ||
        (a->dtype != TL_F32 && a->dtype != TL_F64 && a->dtype != TL_BF16 && a->dtype != TL_F16))
        return refuse_pair(op, "convert both to one of f32, f64, bf16 and f16", err);
    if (a->rank < 1 || b->rank < 1 ||
        a->shape[a->rank - 1] != b->shape[b->rank > 1 ? b->rank - 2 : 0])
        return refuse_pair(op, "give a[..., m, k] and b[..., k, n]", err);
    int64_t shape[TL_MAX_RANK];
    int rank = 0;
    for (int from_end = (a->rank > b->rank ? a->rank : b->rank) - 2; from_end > 0; from_end--) {
        const int64_t in_a = leading_size(a, from_end), in_b = leading_size(b, from_end);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return refuse_pair(op, "leading sizes must be equal, or one of them 1", err);
        shape[rank++] = in_a == 1 ? in_b : in_a;
    }
    if (a->rank > 1) shape[rank++] = a->shape[a->rank - 2];
    if (b->rank > 1) shape[rank++] = b->shape[b->rank - 1];
    *count = 1;
    return tl_tensor_init(outputs, a->dtype, rank, shape, err);
}

static const tl_attr_spec attrs[] = {
    {"format", TL_ATTR_TEXT, "none", "the MX format of w", .choices = "none " TL_MX_FORMAT_NAMES},
    TL_LINEAR_ACTIVATIONS_ATTR,
    {"then", TL_ATTR_TEXT, "none", "a function to apply after the bias",
     .choices = "none relu gelu gelu_tanh silu"},
    {"combine", TL_ATTR_TEXT, "none", "what is done last, with the input other",
     .choices = "none add multiply"},
    TL_PRODUCT_ATTRS,
    {0}};

static const tl_attr_spec matmul_attrs[] = {TL_PRODUCT_ATTRS, {0}};

const tl_op_def tl_op_linear = {
    .size = sizeof(tl_op_def),
    .name = "linear",
    .summary = "x times transposed weights, which may be FP8 or MX",
    .attrs = attrs,
    .inputs = (const char *const[]){"x", "w", "scales", "bias", "other", NULL},
    .outputs = (const char *const[]){"y", NULL},
    .describe = describe_linear,
    .optional_inputs = 3,
    .lookalikes = (const tl_lookalike[]){{"bias", "*bias* b"}, {0}},
    .arrange = arrange_linear};

const tl_op_def tl_op_matmul = {.size = sizeof(tl_op_def),
                                .name = "matmul",
                                .summary = "products of batches of matrices",
                                .attrs = matmul_attrs,
                                .inputs = (const char *const[]){"a", "b", NULL},
                                .outputs = (const char *const[]){"c", NULL},
                                .describe = describe_matmul};
