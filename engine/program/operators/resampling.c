/* Operators that resize or rearrange images. */
#include "engine/program/operators/operators.h"
#include <math.h>

enum { INPUT, SIZES, FACTORS, ALIGNS_CORNERS };

typedef struct axis {
    int dim;
    int64_t count;
    double step; /* Between the new samples, in old ones. */
} axis;

static axis read_axis(tl_lowering *l, const tl_call_site *n, int dim) {
    tl_view x = tl_arg_tensor(l, n, INPUT);
    const bool has_sizes = tl_arg_given(n, SIZES);
    const tl_value *list = &n->args[has_sizes ? SIZES : FACTORS];
    if ((int)list->count != x->rank - 2) tl_ir_refuse(l, "it needs a size for each dimension");
    const tl_value *item = &list->items[dim - 2];
    const double old = (double)x->shape[dim];
    const double count = has_sizes ? (double)tl_value_to_int(l, item) : floor(old * item->real);
    if (!(count >= 1 && count < 0x1p31 && old >= 1)) tl_ir_refuse(l, "a size is out of range");
    double step = has_sizes ? old / count : 1 / item->real;
    if (tl_arg_int(l, n, ALIGNS_CORNERS)) step = (old - 1) / fmax(count - 1, 1);
    return (axis){dim, (int64_t)count, step};
}

static tl_view positions(tl_lowering *l, axis a, tl_dtype dtype, const char *formula) {
    return tl_ir_formula(l, (tl_formula){formula, (tl_value[]){tl_value_real(a.step)}, dtype,
                                         .out = tl_ir_new(l, dtype, (tl_sizes){{a.count}, 1})});
}

static tl_view samples(tl_lowering *l, tl_view x, int dim, tl_view places, int shift) {
    const char *expr = tl_ir_text(l, "min(i64(a) + %d, %lld)", shift, (long long)x->shape[dim] - 1);
    return tl_ir_gather(l, x, TL_VIEWS(tl_ir_compute(l, TL_I64, expr, TL_VIEWS(places))), dim,
                        "negative=false");
}

static bool is_channels_last(tl_lowering *l, tl_view x) {
    tl_sizes order = {{0}, 1};
    for (int dim = 2; dim < x->rank; dim++) tl_sizes_append(l, &order, dim);
    tl_sizes_append(l, &order, 1);
    return tl_tensor_is_contiguous(tl_ir_permute(l, x, order));
}

/* PyTorch's CPU has a kernel of its own for small images, and for many channels that come last. It
 * ignores a factor that leaves a size the same or doubled, and finds places in f32. */
static bool has_shortcuts(tl_lowering *l, const tl_call_site *n, tl_view x) {
    enum { FEW_CHANNELS = 3, SMALL_IMAGE = 128 /* Its height and width together. */ };
    if (x->rank < 4) return false;
    if (x->shape[1] > FEW_CHANNELS && is_channels_last(l, x)) return true;
    return x->rank == 4 && read_axis(l, n, 2).count + read_axis(l, n, 3).count <= SMALL_IMAGE;
}

bool tl_nearest_shows_layout(const json_object *node) {
    const json_object *inputs = tl_json_member(node, "inputs");
    for (size_t i = 0; i < tl_json_length(inputs); i++) {
        const json_object *factors =
            tl_json_at(tl_json_item(inputs, i), "arg.as_floats", json_type_array);
        for (size_t k = 0; k < tl_json_length(factors); k++)
            if (fmod(tl_json_number(tl_json_item(factors, k)), 1) != 0) return true;
    }
    return false;
}

tl_value tl_lower_nearest(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, INPUT);
    const bool takes_shortcuts = has_shortcuts(l, n, x);
    const tl_dtype dtype = x->dtype == TL_F64 && !takes_shortcuts ? TL_F64 : TL_F32;
    for (int dim = tl_ir_dim(l, 2, x->rank); dim < x->rank; dim++) {
        axis a = read_axis(l, n, dim);
        if (takes_shortcuts && a.count == x->shape[dim]) a.step = 1;
        if (takes_shortcuts && a.count == 2 * x->shape[dim]) a.step = 0.5;
        x = samples(l, x, dim, positions(l, a, dtype, n->detail), 0);
    }
    return tl_value_of(x);
}

tl_value tl_lower_interpolate(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, INPUT), x = tl_ir_widen(l, given);
    if (!tl_is_floating(x->dtype)) tl_ir_lack(l, "interpolating %s", tl_dtype_name(x->dtype));
    const char *formula =
        tl_arg_int(l, n, ALIGNS_CORNERS) ? "$0 * index" : "max($0 * (index + 0.5) - 0.5, 0)";
    for (int dim = x->rank - 1, first = tl_ir_dim(l, 2, x->rank); dim >= first; dim--) {
        axis a = read_axis(l, n, dim);
        if (a.count == x->shape[dim]) a.step = 1; /* Whatever the factor. */
        tl_view places = positions(l, a, x->dtype, formula);
        x = tl_ir_compute(l, x->dtype, "t = c - floor(c); (1 - t) * a + t * b",
                          TL_VIEWS(samples(l, x, dim, places, 0), samples(l, x, dim, places, 1),
                                   tl_ir_align(l, places, dim, x->rank)));
    }
    return tl_value_of(tl_ir_cast(l, x, given->dtype));
}

/* pixel_shuffle, or with a detail pixel_unshuffle. */
tl_value tl_lower_pixel_shuffle(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int first = tl_ir_dim(l, -3, x->rank);
    const int64_t r = tl_arg_int(l, n, 1), *size = x->shape + first;
    if (r < 1 || r > 1 << 10) tl_ir_refuse(l, "its factor is out of range");
    const int64_t batch = tl_tensor_batch_count(x, first);
    const tl_sizes parts = n->detail
                               ? (tl_sizes){{batch, size[0], size[1] / r, r, size[2] / r, r}, 6}
                               : (tl_sizes){{batch, size[0] / r / r, r, r, size[1], size[2]}, 6};
    const tl_sizes order =
        n->detail ? (tl_sizes){{0, 1, 3, 5, 2, 4}, 6} : (tl_sizes){{0, 1, 4, 2, 5, 3}, 6};
    tl_sizes shape = tl_ir_shape(x);
    shape.at[first] = n->detail ? size[0] * r * r : size[0] / r / r;
    for (int i = 1; i < 3; i++) shape.at[first + i] = n->detail ? size[i] / r : size[i] * r;
    x = tl_ir_row_major(l, tl_ir_permute(l, tl_ir_reshape(l, x, parts), order));
    return tl_value_of(tl_ir_reshape(l, x, shape));
}
