/* Convolution and pooling, over views of a tensor's sliding windows. A row's detail is the number
 * of dimensions that the windows slide along, which are the last ones. */
#include "engine/program/operators/operators.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <trueline/tensor_ops.h>

enum { MOST_AXES = 3 };

typedef struct window {
    int axes;
    tl_sizes size, stride, dilation;
    tl_sizes before, after; /* Padding. */
} window;

/* One number stands for all axes. */
static tl_sizes per_axis(tl_lowering *l, const tl_call_site *n, size_t index, int axes,
                         int64_t least) {
    tl_sizes all = tl_arg_sizes(l, n, index);
    if (all.count != 1 && all.count != axes)
        tl_ir_refuse(l, "[%s] does not fit %d dimensions", tl_ir_list(l, all.at, all.count), axes);
    for (int i = 0; i < axes; i++) {
        if (i >= all.count) all.at[i] = all.at[0];
        if (all.at[i] < least || all.at[i] > 1 << 20)
            tl_ir_refuse(l, "%" PRId64 " is out of range for a window", all.at[i]);
    }
    all.count = axes;
    return all;
}

static int64_t reach_of(const window *w, int axis) {
    return w->dilation.at[axis] * (w->size.at[axis] - 1) + 1;
}

/* Windows are counted along `dim`, and their elements along a new last dimension. */
static tl_view unfold(tl_lowering *l, tl_view x, int dim, int64_t reach, int64_t stride,
                      int64_t dilation) {
    if (reach < 1 || reach > x->shape[dim] || stride < 1)
        tl_ir_refuse(l, "no window of %" PRId64 " slides along dimension %d of %s", reach, dim,
                     tl_ir_format(l, x));
    tl_tensor *made = tl_ir_alias(l, tl_ir_unsqueeze(l, x, x->rank));
    made->shape[x->rank] = (reach - 1) / dilation + 1;
    made->shape[dim] = (x->shape[dim] - reach) / stride + 1;
    if (made->shape[x->rank] > 1) made->strides[x->rank] = x->strides[dim] * dilation;
    if (made->shape[dim] > 1) made->strides[dim] *= stride;
    tl_ir_seal(l, TL_VIEWS(made));
    return made;
}

tl_value tl_lower_unfold(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(
        unfold(l, x, tl_arg_dim(l, n, 1, x->rank), tl_arg_int(l, n, 2), tl_arg_int(l, n, 3), 1));
}

static tl_view padded(tl_lowering *l, tl_view x, const window *w, double value) {
    tl_sizes pads = {0};
    bool is_needed = false;
    for (int axis = w->axes - 1; axis >= 0; axis--) {
        tl_sizes_append(l, &pads, w->before.at[axis]);
        tl_sizes_append(l, &pads, w->after.at[axis]);
        is_needed |= w->before.at[axis] || w->after.at[axis];
    }
    return is_needed ? tl_ir_pad(l, x, pads, tl_value_real(value)) : x;
}

/* [..., windows along each axis, elements along each axis] */
static tl_view windows_of(tl_lowering *l, tl_view x, const window *w, double padding) {
    const int first = x->rank - w->axes;
    x = padded(l, x, w, padding);
    for (int axis = 0; axis < w->axes; axis++)
        x = unfold(l, x, first + axis, reach_of(w, axis), w->stride.at[axis], w->dilation.at[axis]);
    return x;
}

enum { INPUT, WEIGHT, BIAS, STRIDE, PADDING, DILATION, GROUPS, OUTPUT_PADDING, TRANSPOSED };

static window read_filter(tl_lowering *l, const tl_call_site *n, tl_view weight) {
    window w = {.axes = weight->rank - 2};
    w.stride = per_axis(l, n, STRIDE, w.axes, 1);
    w.dilation = per_axis(l, n, DILATION, w.axes, 1);
    const bool is_named = n->args[PADDING].kind == TL_VALUE_TEXT;
    if (!is_named) w.before = w.after = per_axis(l, n, PADDING, w.axes, 0);
    for (int axis = 0; axis < w.axes; axis++) {
        w.size.at[axis] = weight->shape[2 + axis];
        if (!is_named || strcmp(n->args[PADDING].text, "same") != 0) continue;
        w.before.at[axis] = (reach_of(&w, axis) - 1) / 2;
        w.after.at[axis] = reach_of(&w, axis) / 2;
    }
    return w;
}

static tl_view split_dim(tl_lowering *l, tl_view x, int dim, int64_t groups) {
    if (groups < 1 || x->shape[dim] % groups != 0)
        tl_ir_refuse(l, "%s does not make %" PRId64 " groups", tl_ir_format(l, x), groups);
    tl_sizes shape = tl_ir_shape(tl_ir_unsqueeze(l, x, dim));
    shape.at[dim] = groups;
    shape.at[dim + 1] /= groups;
    return tl_ir_reshape(l, x, shape);
}

/* A transposed convolution is a plain one, with mirrored filters, of the input spread out. */
static tl_view spread_out(tl_lowering *l, tl_view x, window *w, tl_sizes extra) {
    tl_sizes shape = tl_ir_shape(x);
    for (int axis = 0; axis < w->axes; axis++)
        shape.at[2 + axis] = (shape.at[2 + axis] - 1) * w->stride.at[axis] + 1;
    tl_view whole = tl_ir_new(l, x->dtype, shape);
    tl_ir_assign(l, whole, "0", TL_NO_VIEWS);
    tl_tensor *places = tl_ir_alias(l, whole);
    for (int axis = 0; axis < w->axes; axis++) {
        places->shape[2 + axis] = x->shape[2 + axis];
        places->strides[2 + axis] *= w->stride.at[axis];
        w->stride.at[axis] = 1;
        w->before.at[axis] = reach_of(w, axis) - 1 - w->before.at[axis];
        w->after.at[axis] = w->before.at[axis] + extra.at[axis];
    }
    tl_ir_assign(l, places, "a", TL_VIEWS(x));
    return whole;
}

/* Each group's filters times a copy of its windows. */
static tl_view convolve(tl_lowering *l, tl_view x, tl_view filters, const window *w) {
    tl_view columns = windows_of(l, x, w, 0);
    tl_sizes shape = tl_ir_shape(columns);
    shape.count = x->rank;
    shape.at[1] = filters->shape[0] * filters->shape[1];
    for (int axis = 0; axis < w->axes; axis++)
        columns = tl_ir_transpose(l, columns, 2 + axis, x->rank + axis);
    tl_sizes flat = {{x->shape[0], filters->shape[0], filters->shape[2], 1}, 4};
    for (int axis = 0; axis < w->axes; axis++) {
        flat.at[2] *= w->size.at[axis];
        flat.at[3] *= shape.at[2 + axis];
    }
    tl_view y = tl_ir_matmul(l, tl_ir_flatten(l, filters, 2, filters->rank - 1),
                             tl_ir_reshape(l, columns, flat));
    return tl_ir_reshape(l, y, shape);
}

static tl_view channels_last(tl_lowering *l, tl_view x) {
    return tl_ir_permute(l, x, (tl_sizes){{0, 2, 3, 1}, 4});
}

static tl_view channels_second(tl_lowering *l, tl_view x) {
    return tl_ir_permute(l, x, (tl_sizes){{0, 3, 1, 2}, 4});
}

/* Pads x[images, height, width, channels]. */
static tl_view pad_pixels(tl_lowering *l, tl_view x, const window *w, double value) {
    if (!w->before.at[0] && !w->after.at[0] && !w->before.at[1] && !w->after.at[1]) return x;
    const tl_sizes pads = {{0, 0, w->before.at[1], w->after.at[1], w->before.at[0], w->after.at[0]},
                           6};
    return tl_ir_pad(l, x, pads, tl_value_real(value));
}

/* A window along one axis, as one of a single row. */
static window with_two_axes(const window *w) {
    if (w->axes == 2) return *w;
    return (window){.axes = 2,
                    .size = {{1, w->size.at[0]}, 2},
                    .stride = {{1, w->stride.at[0]}, 2},
                    .dilation = {{1, w->dilation.at[0]}, 2},
                    .before = {{0, w->before.at[0]}, 2},
                    .after = {{0, w->after.at[0]}, 2}};
}

/* `filters` is [groups, filters in each, channels in each, ...]. */
static bool has_kernel_for(const tl_lowering *l, tl_view x, tl_view filters, tl_view bias) {
    enum { FEWEST_FILTERS = 3 }; /* The kernel's vectors run along them. */
    const int64_t groups = filters->shape[0], count = groups * filters->shape[1];
    const bool is_depthwise = filters->shape[1] == 1 && filters->shape[2] == 1;
    return l->recipe->is_for_cpu && x->dtype == TL_F32 && filters->dtype == TL_F32 &&
           x->rank <= 4 && tl_tensor_elements(x) && (groups == 1 || is_depthwise) &&
           count >= FEWEST_FILTERS && groups * filters->shape[2] == x->shape[1] &&
           (!bias || (bias->rank == 1 && bias->shape[0] == count));
}

/* The result has its channels last, and so have the tensors that pointwise operators make of it. */
static tl_view convolve_by_kernel(tl_lowering *l, tl_view x, tl_view filters, tl_view bias,
                                  const window *given) {
    enum { FEW_CHANNELS = 16 };
    window w = with_two_axes(given);
    x = channels_last(l, given->axes == 1 ? tl_ir_unsqueeze(l, x, 2) : x);
    filters = channels_last(l, given->axes == 1 ? tl_ir_unsqueeze(l, filters, 2) : filters);
    /* Without padding to look out for, the kernel reads a row of a window as one long pixel. */
    bool pads_first = x->shape[3] < FEW_CHANNELS && w.size.at[1] > 1;
    for (int axis = 0; axis < 2; axis++)
        pads_first |= w.before.at[axis] < 0 || w.after.at[axis] < 0;
    tl_sliding sliding = {0};
    for (size_t axis = 0; axis < 2; axis++) {
        sliding.stride[axis] = w.stride.at[axis];
        sliding.dilation[axis] = w.dilation.at[axis];
        sliding.padding[2 * axis] = pads_first ? 0 : w.before.at[axis];
        sliding.padding[2 * axis + 1] = pads_first ? 0 : w.after.at[axis];
    }
    if (pads_first) x = pad_pixels(l, x, &w, 0);
    tl_view y = channels_second(l, tl_ir_convolve(l, x, filters, bias, &sliding)->outputs.at[0]);
    return given->axes == 1 ? tl_ir_select(l, y, 2, 0) : y;
}

tl_value tl_lower_convolution(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, INPUT), weight = tl_arg_tensor(l, n, WEIGHT);
    tl_view x = tl_ir_widen(l, given->rank < weight->rank ? tl_ir_unsqueeze(l, given, 0) : given);
    if (weight->rank < 3 || weight->rank > 2 + MOST_AXES || x->rank != weight->rank ||
        !tl_tensor_elements(weight))
        tl_ir_refuse(l, "%s cannot filter %s", tl_ir_format(l, weight), tl_ir_format(l, given));
    window w = read_filter(l, n, weight);
    tl_view filters = split_dim(l, tl_ir_widen(l, weight), 0, tl_arg_int(l, n, GROUPS));
    if (tl_arg_int(l, n, TRANSPOSED)) {
        x = spread_out(l, x, &w, per_axis(l, n, OUTPUT_PADDING, w.axes, 0));
        filters = tl_ir_transpose(l, filters, 1, 2);
        for (int dim = 3; dim < filters->rank; dim++) filters = tl_ir_mirror(l, filters, dim);
        filters = tl_ir_row_major(l, filters);
    }
    tl_view y, bias = tl_arg_optional(l, n, BIAS);
    if (has_kernel_for(l, x, filters, bias)) {
        y = convolve_by_kernel(l, x, tl_ir_flatten(l, filters, 0, 1), bias, &w);
        bias = NULL;
    } else {
        y = convolve(l, x, filters, &w);
    }
    y = bias
            ? tl_ir_compute(l, given->dtype, "a + b", TL_VIEWS(y, tl_ir_align(l, bias, 1, y->rank)))
            : tl_ir_cast(l, y, given->dtype);
    return tl_value_of(given->rank < y->rank ? tl_ir_select(l, y, 0, 0) : y);
}

enum { POOL_SIZE = 1, POOL_STRIDE, POOL_PADDING, POOL_DILATION, CEIL_MODE, COUNTS_PADS, DIVISOR };

static window read_pool(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    window w = {.axes = *n->detail - '0'};
    const int first = tl_ir_dim(l, -w.axes, x->rank);
    if (!tl_is_floating(x->dtype)) tl_ir_lack(l, "pooling of %s", tl_dtype_name(x->dtype));
    w.size = per_axis(l, n, POOL_SIZE, w.axes, 1);
    w.stride =
        tl_arg_sizes(l, n, POOL_STRIDE).count ? per_axis(l, n, POOL_STRIDE, w.axes, 1) : w.size;
    w.dilation = per_axis(l, n, POOL_DILATION, w.axes, 1);
    w.before = w.after = per_axis(l, n, POOL_PADDING, w.axes, 0);
    /* One more window may hang over the end, if it starts within the input. */
    for (int axis = 0; axis < w.axes && tl_arg_int(l, n, CEIL_MODE); axis++) {
        const int64_t end = w.before.at[axis] + x->shape[first + axis], stride = w.stride.at[axis];
        const int64_t room = end + w.after.at[axis] - reach_of(&w, axis);
        const int64_t last_start = (room + stride - 1) / stride * stride;
        if (last_start < end) w.after.at[axis] += last_start - room;
    }
    return w;
}

static tl_view reduce_last(tl_lowering *l, const char *op, tl_view x, int axes) {
    return tl_ir_reduce(l, op, x, tl_ir_list(l, (int64_t[]){-1, -2, -3}, axes), false);
}

/* Computes `expr` over the shape of x's last dimensions. */
static tl_view plane_of(tl_lowering *l, tl_view x, int axes, tl_dtype dtype, const char *expr) {
    tl_sizes shape = {0};
    for (int dim = x->rank - axes; dim < x->rank; dim++) tl_sizes_append(l, &shape, x->shape[dim]);
    tl_view plane = tl_ir_new(l, dtype, shape);
    tl_ir_assign(l, plane, expr, TL_NO_VIEWS);
    return plane;
}

/* The maxima down each window, and then across those, on whole vectors of channels. */
static tl_view max_pool_pixels(tl_lowering *l, tl_view x, const window *w) {
    x = pad_pixels(l, channels_last(l, x), w, -INFINITY);
    for (int axis = 0; axis < 2; axis++) {
        tl_view all =
            unfold(l, x, 1 + axis, reach_of(w, axis), w->stride.at[axis], w->dilation.at[axis]);
        tl_view places[TL_POINTWISE_MAX_INPUTS] = {tl_ir_select(l, all, 4, 0)};
        const char *expr = "a";
        for (int i = 1; i < w->size.at[axis]; i++) {
            places[i] = tl_ir_select(l, all, 4, i);
            expr = tl_ir_text(l, "max(%s, %c)", expr, 'a' + i);
        }
        x = tl_ir_compute(l, x->dtype, expr, (tl_views){places, (size_t)w->size.at[axis]});
    }
    return channels_second(l, x);
}

static bool pools_pixels(const tl_lowering *l, tl_view x, const window *w) {
    return tl_ir_is_cpu_image(l, x) && w->axes == 2 && w->size.at[0] <= TL_POINTWISE_MAX_INPUTS &&
           w->size.at[1] <= TL_POINTWISE_MAX_INPUTS;
}

/* The indices are those of the first maximum, or else of the last NaN. */
tl_value tl_lower_max_pool(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const window w = read_pool(l, n);
    tl_view all = windows_of(l, x, &w, -INFINITY);
    tl_view largest =
        pools_pixels(l, x, &w) ? max_pool_pixels(l, x, &w) : reduce_last(l, "max", all, w.axes);
    if (n->results == 1) return tl_value_of(largest);
    tl_view places = windows_of(l, plane_of(l, x, w.axes, TL_I64, "index"), &w, 0x1p53);
    tl_view keys = tl_ir_compute(l, TL_I64, "where(isnan(a), -1 - c, where(a == b, c, 1 << 53))",
                                 TL_VIEWS(all, tl_ir_align(l, largest, 0, all->rank), places));
    tl_view indices = tl_ir_compute(l, TL_I64, "where(a < 0, -1 - a, a)",
                                    TL_VIEWS(reduce_last(l, "min", keys, w.axes)));
    return tl_value_list(l, TL_VIEWS(largest, indices));
}

tl_value tl_lower_average_pool(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0), x = tl_ir_widen(l, given);
    window w = read_pool(l, n);
    tl_value values[] = {tl_value_of(reduce_last(l, "sum", windows_of(l, x, &w, 0), w.axes)),
                         n->args[DIVISOR]};
    if (!tl_arg_given(n, DIVISOR)) {
        tl_view ones = plane_of(l, x, w.axes, x->dtype, "1");
        if (tl_arg_int(l, n, COUNTS_PADS)) { /* But never what hangs over them. */
            ones = padded(l, ones, &(window){w.axes, .before = w.before, .after = w.before}, 1);
            for (int axis = 0; axis < w.axes; axis++) w.after.at[axis] -= w.before.at[axis];
            w.before = (tl_sizes){0};
        }
        values[1] = tl_value_of(reduce_last(l, "sum", windows_of(l, ones, &w, 0), w.axes));
    }
    return tl_value_of(
        tl_ir_formula(l, (tl_formula){"$0 / $1", values, x->dtype, .result = given->dtype}));
}

static tl_view average_into(tl_lowering *l, tl_view x, int dim, int64_t count) {
    const int64_t size = x->shape[dim];
    if (size % count == 0)
        return reduce_last(l, "mean", unfold(l, x, dim, size / count, size / count, 1), 1);
    const tl_views means = {tl_ir_allocate(l, (size_t)count, sizeof(tl_view)), (size_t)count};
    for (int64_t i = 0; i < count; i++) {
        const int64_t start = i * size / count, end = ((i + 1) * size + count - 1) / count;
        means.at[i] = tl_ir_reduce(l, "mean", tl_ir_narrow(l, x, dim, start, end - start),
                                   tl_ir_text(l, "%d", dim), true);
    }
    return tl_ir_concatenate(l, means, dim);
}

tl_value tl_lower_adaptive_pool(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0), x = tl_ir_widen(l, given);
    const tl_sizes counts = per_axis(l, n, 1, *n->detail - '0', 1);
    for (int axis = counts.count - 1; axis >= 0; axis--)
        x = average_into(l, x, tl_ir_dim(l, axis - counts.count, x->rank), counts.at[axis]);
    return tl_value_of(tl_ir_cast(l, x, given->dtype));
}
