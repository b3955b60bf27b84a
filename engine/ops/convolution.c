/* What makes a convolution, or the packing of its filters, valid. Their meaning is in the header.
 */
#include "engine/ops/convolution.h"
#include "engine/ops/tensor/walk.h"
#include <inttypes.h>

enum { LARGEST_STEP = 1 << 22 };

static bool check_f32(const tl_tensor *tensor, const char *name, int rank, tl_error *err) {
    char text[128];
    if (tensor->dtype == TL_F32 && tensor->rank == rank && tl_tensor_elements(tensor) > 0)
        return true;
    return tl_fail(err, TL_E_INPUT, "convert or reshape it",
                   "%s must be f32 of rank %d and not empty, but is %s", name, rank,
                   tl_tensor_format(tensor, text, sizeof text));
}

static bool check_shape(const tl_tensor *given, const char *name, const tl_tensor *wanted,
                        tl_error *err) {
    char given_text[128], wanted_text[128];
    if (given->dtype == TL_F32 && tl_tensor_same_shape(given, wanted)) return true;
    return tl_fail(err, TL_E_INPUT, "give it that dtype and shape", "%s must be %s, not %s", name,
                   tl_tensor_format(wanted, wanted_text, sizeof wanted_text),
                   tl_tensor_format(given, given_text, sizeof given_text));
}

/* The filters as they are, and then in Winograd's form if there is a tile. */
static bool describe_packed(int64_t filters, int64_t rows, int64_t columns, int64_t channels,
                            int64_t tile, tl_tensor *packed, tl_error *err) {
    if (tile != 0 && (tile % 2 != 0 || rows != 3 || columns != 3))
        return tl_fail(err, TL_E_INPUT, "give tile=0",
                       "a tile is 2 or 4, and needs a window of 3 by 3");
    const int64_t points = tile ? (tile + 2) * (tile + 2) : 0;
    const int64_t shape[] = {rows * columns + points, channels,
                             tl_convolution_padded_filters(filters)};
    return tl_tensor_init(packed, TL_F32, TL_COUNT(shape), shape, err);
}

static bool describe_pack(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count != 1 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give w", "it takes exactly one input");
    const tl_tensor *w = op->inputs.at[0];
    *count = 1;
    return check_f32(w, "w", 4, err) &&
           describe_packed(w->shape[0], w->shape[1], w->shape[2], w->shape[3],
                           tl_attrs_int(op->attrs, "tile"), outputs, err);
}

static bool read_numbers(const tl_op *op, const char *name, int wanted, int64_t least,
                         int64_t numbers[TL_MAX_RANK], tl_error *err) {
    int count;
    if (!tl_parse_numbers(name, tl_attrs_text(op->attrs, name), numbers, &count, err)) return false;
    bool is_valid = count == wanted;
    for (int i = 0; i < count; i++) is_valid &= numbers[i] >= least && numbers[i] <= LARGEST_STEP;
    return is_valid || tl_fail(err, TL_E_INPUT, "separate them with commas",
                               "'%s' takes %d numbers from %" PRId64 " to %d", name, wanted, least,
                               LARGEST_STEP);
}

static bool bind_axes(const tl_op *op, tl_convolution *bound, tl_error *err) {
    int64_t window[TL_MAX_RANK], stride[TL_MAX_RANK], dilation[TL_MAX_RANK], padding[TL_MAX_RANK];
    if (!read_numbers(op, "window", TL_CONV_AXES, 1, window, err) ||
        !read_numbers(op, "stride", TL_CONV_AXES, 1, stride, err) ||
        !read_numbers(op, "dilation", TL_CONV_AXES, 1, dilation, err) ||
        !read_numbers(op, "padding", 2 * TL_CONV_AXES, 0, padding, err))
        return false;
    for (size_t i = 0; i < TL_CONV_AXES; i++) {
        const int64_t inputs = op->inputs.at[TL_CONV_X]->shape[1 + i];
        const int64_t padded = padding[2 * i] + inputs + padding[2 * i + 1];
        const int64_t reach = (window[i] - 1) * dilation[i] + 1;
        if (reach > padded)
            return tl_fail(err, TL_E_INPUT, "give a larger input, or more padding",
                           "no window of %" PRId64 " slides along %" PRId64 " elements", reach,
                           padded);
        if (bound->tile && (stride[i] != 1 || dilation[i] != 1))
            return tl_fail(err, TL_E_INPUT, "give tile=0",
                           "a tile needs a stride and a dilation of 1");
        bound->axes[i] = (tl_convolution_axis){.window = window[i],
                                               .stride = stride[i],
                                               .dilation = dilation[i],
                                               .before = padding[2 * i],
                                               .inputs = inputs,
                                               .outputs = (padded - reach) / stride[i] + 1};
    }
    return true;
}

bool tl_convolution_bind(const tl_op *op, tl_convolution *bound, tl_error *err) {
    if (op->inputs.count < TL_CONV_OTHER || op->inputs.count > TL_CONV_OTHER + 1 ||
        op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give x, packed, scale, bias, and perhaps other",
                       "it takes 4 or 5 inputs, not %zu", op->inputs.count);
    const tl_tensor *x = op->inputs.at[TL_CONV_X], *scale = op->inputs.at[TL_CONV_SCALE];
    if (!check_f32(x, "x", 4, err) || !check_f32(scale, "scale", 1, err)) return false;
    *bound = (tl_convolution){.images = x->shape[0],
                              .channels = x->shape[3],
                              .filters = scale->shape[0],
                              .tile = tl_attrs_int(op->attrs, "tile")};
    bound->is_depthwise = tl_attrs_bool(op->attrs, "depthwise");
    if (bound->is_depthwise && (bound->channels != bound->filters || bound->tile))
        return tl_fail(err, TL_E_INPUT, "give as many filters as channels, and tile=0",
                       "it cannot be depthwise");
    if (bound->is_depthwise) bound->channels = 1;
    tl_tensor packed;
    return check_shape(op->inputs.at[TL_CONV_BIAS], "bias", scale, err) &&
           bind_axes(op, bound, err) &&
           describe_packed(bound->filters, bound->axes[TL_CONV_DOWN].window,
                           bound->axes[TL_CONV_ACROSS].window, bound->channels, bound->tile,
                           &packed, err) &&
           check_shape(op->inputs.at[TL_CONV_PACKED], "packed", &packed, err);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    tl_convolution c;
    if (!tl_convolution_bind(op, &c, err)) return false;
    const int64_t shape[] = {c.images, c.axes[TL_CONV_DOWN].outputs, c.axes[TL_CONV_ACROSS].outputs,
                             c.filters};
    *count = 1;
    if (!tl_tensor_init(outputs, TL_F32, TL_COUNT(shape), shape, err)) return false;
    return op->inputs.count == TL_CONV_OTHER ||
           check_shape(op->inputs.at[TL_CONV_OTHER], "other", outputs, err);
}

#define TILE_ATTR                                                                                  \
    { "tile", TL_ATTR_INT, "0", "the side of Winograd's squares: 2, 4, or 0 for none", .max = 4 }

const tl_op_def tl_op_pack_filters = {.size = sizeof(tl_op_def),
                                      .name = "pack_filters",
                                      .summary = "filters in the order that convolution reads",
                                      .attrs = (const tl_attr_spec[]){TILE_ATTR, {0}},
                                      .inputs = (const char *const[]){"w", NULL},
                                      .outputs = (const char *const[]){"packed", NULL},
                                      .describe = describe_pack};

static const tl_attr_spec attrs[] = {
    {"window", TL_ATTR_TEXT, "1,1", .help = "a filter's rows and columns"},
    {"stride", TL_ATTR_TEXT, "1,1", .help = "from one window to the next, down and across"},
    {"dilation", TL_ATTR_TEXT, "1,1", .help = "from one of its elements to the next"},
    {"padding", TL_ATTR_TEXT, "0,0,0,0", .help = "zeros above, below, left and right"},
    {"depthwise", TL_ATTR_BOOL, "false", .help = "each filter reads its own channel alone"},
    {"then", TL_ATTR_TEXT, "none", "the activation", .choices = "none relu gelu gelu_tanh silu"},
    TILE_ATTR,
    {0}};

const tl_op_def tl_op_convolution = {
    .size = sizeof(tl_op_def),
    .name = "convolution",
    .summary = "images with their channels last, filtered by packed filters",
    .attrs = attrs,
    .inputs = (const char *const[]){"x", "packed", "scale", "bias", "other", NULL},
    .outputs = (const char *const[]){"y", NULL},
    .describe = describe,
    .optional_inputs = 1};
