/* Operators that put a new tensor together from views of others. */
#include "engine/program/operators/operators.h"
#include <inttypes.h>
#include <string.h>

tl_value tl_lower_cat(tl_lowering *l, const tl_call_site *n) {
    tl_views parts = tl_arg_tensors(l, n, 0);
    const tl_dtype dtype = tl_ir_promote(l, n->args[0].items, parts.count);
    size_t kept = 0; /* PyTorch skips empty vectors, whatever the others' shape. */
    for (size_t i = 0; i < parts.count; i++)
        if (parts.at[i]->rank != 1 || parts.at[i]->shape[0] != 0) parts.at[kept++] = parts.at[i];
    parts.count = kept ? kept : 1;
    const int dim = kept ? tl_arg_dim(l, n, 1, parts.at[0]->rank) : 0;
    return tl_value_of(tl_ir_cast(l, tl_ir_concatenate(l, parts, dim), dtype));
}

tl_value tl_lower_stack(tl_lowering *l, const tl_call_site *n) {
    const tl_views parts = tl_arg_tensors(l, n, 0);
    for (size_t i = 0; i < parts.count; i++)
        parts.at[i] = tl_ir_unsqueeze(l, parts.at[i], tl_arg_dim(l, n, 1, parts.at[i]->rank + 1));
    return tl_value_of(tl_ir_concatenate(l, parts, tl_arg_dim(l, n, 1, parts.at[0]->rank)));
}

/* hstack and vstack */
tl_value tl_lower_join(tl_lowering *l, const tl_call_site *n) {
    const bool is_horizontal = n->detail;
    const tl_views parts = tl_arg_tensors(l, n, 0);
    for (size_t i = 0; i < parts.count; i++)
        while (parts.at[i]->rank < (is_horizontal ? 1 : 2))
            parts.at[i] = tl_ir_unsqueeze(l, parts.at[i], 0);
    return tl_value_of(tl_ir_concatenate(l, parts, is_horizontal && parts.at[0]->rank > 1));
}

/* Repeats all of dimension `dim`, or each of its slices. */
static tl_view repeat_along(tl_lowering *l, tl_view x, int dim, int64_t times, bool each) {
    if (times < 0) tl_ir_refuse(l, "it cannot repeat %" PRId64 " times", times);
    x = tl_ir_unsqueeze(l, x, dim + each);
    tl_sizes shape = tl_ir_shape(x);
    shape.at[dim + each] = times;
    return tl_ir_flatten(l, tl_ir_row_major(l, tl_ir_expand(l, x, shape)), dim, dim + 1);
}

tl_value tl_lower_repeat(tl_lowering *l, const tl_call_site *n) {
    tl_view given = tl_arg_tensor(l, n, 0), x = given;
    const tl_sizes times = tl_arg_sizes(l, n, 1);
    while (x->rank < times.count) x = tl_ir_unsqueeze(l, x, 0);
    for (int i = 0; i < times.count; i++)
        if (times.at[i] != 1) x = repeat_along(l, x, x->rank - times.count + i, times.at[i], false);
    return tl_value_of(x->data == given->data ? tl_ir_row_major(l, x) : x);
}

tl_value tl_lower_repeat_interleave(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (!tl_arg_given(n, 2)) x = tl_ir_reshape(l, x, (tl_sizes){{-1}, 1});
    const int dim = tl_arg_given(n, 2) ? tl_arg_dim(l, n, 2, x->rank) : 0;
    return tl_value_of(repeat_along(l, x, dim, tl_arg_int(l, n, 1), true));
}

tl_value tl_lower_flip(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_sizes dims = tl_arg_sizes(l, n, 1);
    for (int i = 0; i < dims.count && x->rank; i++)
        x = tl_ir_mirror(l, x, tl_ir_dim(l, dims.at[i], x->rank));
    return tl_value_of(tl_ir_clone(l, x));
}

static tl_view roll_along(tl_lowering *l, tl_view x, int dim, int64_t shift) {
    const int64_t size = x->shape[dim], moved = size ? (shift % size + size) % size : 0;
    return tl_ir_concatenate(l,
                             TL_VIEWS(tl_ir_narrow(l, x, dim, size - moved, moved),
                                      tl_ir_narrow(l, x, dim, 0, size - moved)),
                             dim);
}

tl_value tl_lower_roll(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_sizes shifts = tl_arg_sizes(l, n, 1), dims = tl_arg_sizes(l, n, 2);
    if (shifts.count != (dims.count ? dims.count : 1))
        tl_ir_refuse(l, "it needs one shift for each dimension");
    if (!dims.count) {
        tl_view flat = tl_ir_reshape(l, x, (tl_sizes){{-1}, 1});
        x = tl_ir_reshape(l, roll_along(l, flat, 0, shifts.at[0]), tl_ir_shape(x));
    }
    for (int i = 0; i < dims.count; i++)
        x = roll_along(l, x, tl_ir_dim(l, dims.at[i], x->rank), shifts.at[i]);
    return tl_value_of(x);
}

static tl_view filled(tl_lowering *l, tl_dtype dtype, tl_sizes shape, tl_value value) {
    return tl_ir_formula(l, (tl_formula){"@0", &value, dtype, .out = tl_ir_new(l, dtype, shape)});
}

tl_view tl_ir_pad(tl_lowering *l, tl_view x, tl_sizes pads, tl_value value) {
    tl_sizes shape = tl_ir_shape(x);
    for (int i = 0; i < pads.count; i++) {
        const int dim = x->rank - 1 - i / 2;
        const int64_t pad = pads.at[i];
        if (pad < -x->shape[dim] || __builtin_add_overflow(shape.at[dim], pad, &shape.at[dim]))
            tl_ir_refuse(l, "%s cannot be padded by %" PRId64, tl_ir_format(l, x), pad);
        if (pad < 0) x = tl_ir_narrow(l, x, dim, i % 2 ? 0 : -pad, x->shape[dim] + pad);
    }
    tl_view whole = tl_ir_new_from(l, x->dtype, shape, x);
    tl_ir_formula(l, (tl_formula){"@0", &value, x->dtype, .out = whole});
    tl_view inner = whole;
    for (int i = 0, dim = x->rank - 1; i < pads.count; i += 2, dim--)
        inner = tl_ir_narrow(l, inner, dim, pads.at[i] > 0 ? pads.at[i] : 0, x->shape[dim]);
    tl_ir_assign(l, inner, "a", TL_VIEWS(x));
    return whole;
}

/* Where each place of the padded dimension reads; $0 is the first pad and $1 the size. */
static const char *source_in_mode(tl_lowering *l, const char *mode) {
    if (strcmp(mode, "reflect") == 0) return "$1 - 1 - abs($1 - 1 - abs(index - $0))";
    if (strcmp(mode, "replicate") == 0) return "clamp(index - $0, 0, $1 - 1)";
    if (strcmp(mode, "circular") == 0) return "(index - $0) % $1";
    tl_ir_refuse(l, "there is no mode '%.40s'", mode);
}

tl_value tl_lower_pad(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_sizes pads = tl_arg_sizes(l, n, 1);
    const char *mode = tl_arg_text(l, n, 3);
    if (pads.count % 2 || pads.count / 2 > x->rank) tl_ir_refuse(l, "its pads do not fit");
    if (strcmp(mode, "constant") == 0)
        return tl_value_of(
            tl_ir_pad(l, x, pads, tl_arg_given(n, 2) ? n->args[2] : tl_value_int(0)));
    for (int i = 0, dim = x->rank - 1; i < pads.count; i += 2, dim--) {
        if (strcmp(mode, "circular") == 0 && (pads.at[i] < 0 || pads.at[i + 1] < 0))
            tl_ir_lack(l, "negative circular padding");
        int64_t size = x->shape[dim];
        const tl_value values[] = {tl_value_int(pads.at[i]), tl_value_int(size)};
        if (__builtin_add_overflow(size, pads.at[i], &size) ||
            __builtin_add_overflow(size, pads.at[i + 1], &size))
            tl_ir_refuse(l, "its pads do not fit");
        tl_view places =
            tl_ir_formula(l, (tl_formula){source_in_mode(l, mode), values, TL_I64,
                                          .out = tl_ir_new(l, TL_I64, (tl_sizes){{size}, 1})});
        x = tl_ir_gather(l, x, TL_VIEWS(places), dim, "negative=false");
    }
    return tl_value_of(x);
}

tl_value tl_lower_slice_scatter(tl_lowering *l, const tl_call_site *n) {
    tl_view whole = tl_ir_clone(l, tl_arg_tensor(l, n, 0));
    tl_ir_assign(l, tl_ir_slice(l, whole, n, 2), "a", TL_VIEWS(tl_arg_tensor(l, n, 1)));
    return tl_value_of(whole);
}

tl_value tl_lower_select_scatter(tl_lowering *l, const tl_call_site *n) {
    tl_view whole = tl_ir_clone(l, tl_arg_tensor(l, n, 0));
    tl_view part = tl_ir_select(l, whole, tl_arg_dim(l, n, 2, whole->rank), tl_arg_int(l, n, 3));
    tl_ir_assign(l, part, "a", TL_VIEWS(tl_arg_tensor(l, n, 1)));
    return tl_value_of(whole);
}

tl_value tl_lower_diagonal_scatter(tl_lowering *l, const tl_call_site *n) {
    tl_view whole = tl_ir_clone(l, tl_arg_tensor(l, n, 0));
    tl_view part = tl_ir_diagonal(l, whole, tl_arg_int(l, n, 2), tl_arg_dim(l, n, 3, whole->rank),
                                  tl_arg_dim(l, n, 4, whole->rank));
    tl_ir_assign(l, part, "a", TL_VIEWS(tl_arg_tensor(l, n, 1)));
    return tl_value_of(whole);
}

tl_value tl_lower_triangle(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const char *expr = tl_ir_text(l, "where(i%d - i%d %s %" PRId64 ", a, 0)", x->rank - 1,
                                  tl_ir_dim(l, -2, x->rank), n->detail, tl_arg_int(l, n, 1));
    return tl_value_of(tl_ir_compute(l, x->dtype, expr, TL_VIEWS(x)));
}

tl_value tl_lower_diag_embed(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int64_t offset = tl_arg_int(l, n, 1), size = x->shape[tl_ir_dim(l, -1, x->rank)];
    const int dim_a = tl_arg_dim(l, n, 2, x->rank + 1), dim_b = tl_arg_dim(l, n, 3, x->rank + 1);
    if (offset < -INT32_MAX || offset > INT32_MAX) tl_ir_refuse(l, "its offset is too large");
    tl_sizes shape = {0};
    for (int dim = 0, from = 0; dim <= x->rank; dim++)
        tl_sizes_append(l, &shape,
                        dim == dim_a || dim == dim_b ? size + imaxabs(offset) : x->shape[from++]);
    tl_view whole = filled(l, x->dtype, shape, tl_value_int(0));
    tl_ir_assign(l, tl_ir_diagonal(l, whole, offset, dim_a, dim_b), "a", TL_VIEWS(x));
    return tl_value_of(whole);
}

tl_value tl_lower_diag(tl_lowering *l, const tl_call_site *n) {
    const int rank = tl_arg_tensor(l, n, 0)->rank;
    if (rank == 1) return tl_lower_diag_embed(l, n);
    if (rank != 2) tl_ir_refuse(l, "it needs a vector or a matrix");
    return tl_value_of(tl_ir_row_major(l, tl_lower_diagonal(l, n).tensor));
}

tl_value tl_lower_diff(tl_lowering *l, const tl_call_site *n) {
    enum { MOST_DIFFERENCES = 64 };
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 2, x->rank);
    if (tl_arg_int(l, n, 1) == 0) return tl_value_of(tl_ir_clone(l, x));
    tl_view given[] = {tl_arg_optional(l, n, 3), x, tl_arg_optional(l, n, 4)}, parts[3];
    size_t count = 0;
    for (size_t i = 0; i < TL_COUNT(given); i++)
        if (given[i] && given[i]->rank == x->rank)
            parts[count++] = given[i];
        else if (given[i])
            tl_ir_refuse(l, "%s cannot be joined to %s", tl_ir_format(l, given[i]),
                         tl_ir_format(l, x));
    if (tl_arg_int(l, n, 1) > MOST_DIFFERENCES) tl_ir_lack(l, "an n above %d", MOST_DIFFERENCES);
    if (count > 1) x = tl_ir_concatenate(l, (tl_views){parts, count}, dim);
    for (int64_t turns = tl_arg_int(l, n, 1); turns > 0 && x->shape[dim] > 0; turns--) {
        const int64_t length = x->shape[dim] - 1;
        x = tl_ir_compute(
            l, x->dtype, x->dtype == TL_BOOL ? "a != b" : "a - b",
            TL_VIEWS(tl_ir_narrow(l, x, dim, 1, length), tl_ir_narrow(l, x, dim, 0, length)));
    }
    return tl_value_of(x);
}
