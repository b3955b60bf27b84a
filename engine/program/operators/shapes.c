/* Operators that give views. */
#include "engine/program/operators/operators.h"
#include <inttypes.h>
#include <string.h>

/* PyTorch lets a tensor of rank 0 be named by the dimensions 0 and -1. */
static int rank_for_dims(tl_view x) { return x->rank ? x->rank : 1; }

tl_value tl_lower_same(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_arg_tensor(l, n, 0));
}

tl_value tl_lower_reshape(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_reshape(l, tl_arg_tensor(l, n, 0), tl_arg_sizes(l, n, 1)));
}

tl_value tl_lower_reinterpret(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_dtype dtype = tl_arg_dtype(l, n, 1, x->dtype);
    const int64_t from = (int64_t)tl_dtype_size(x->dtype), to = (int64_t)tl_dtype_size(dtype);
    const int last = x->rank - 1;
    if (dtype == TL_BOOL && x->dtype != TL_BOOL) tl_ir_lack(l, "viewing bytes as bool");
    if (from != to && (last < 0 || x->shape[last] * from % to != 0))
        tl_ir_refuse(l, "%s cannot be viewed as %s", tl_ir_format(l, x), tl_dtype_name(dtype));
    /* A weight's place in the file is aligned for its own dtype alone. */
    bool fits = from == to || (x->strides[last] == 1 && x->offset % to == 0 &&
                               (to < from || tl_storage_of(x)->kind != TL_STORAGE_WEIGHT));
    for (int dim = 0; dim < last; dim++) fits = fits && x->strides[dim] * from % to == 0;
    tl_tensor *made = tl_ir_alias(l, fits ? x : tl_ir_row_major(l, x));
    made->dtype = dtype;
    for (int dim = 0; from != to && dim < last; dim++)
        made->strides[dim] = made->strides[dim] * from / to;
    if (from != to) made->shape[last] = made->shape[last] * from / to;
    return tl_value_of(made);
}

tl_value tl_lower_flatten(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (x->rank == 0) x = tl_ir_unsqueeze(l, x, 0);
    return tl_value_of(
        tl_ir_flatten(l, x, tl_arg_dim(l, n, 1, x->rank), tl_arg_dim(l, n, 2, x->rank)));
}

tl_value tl_lower_unflatten(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int split = tl_arg_dim(l, n, 1, x->rank);
    const tl_sizes parts = tl_arg_sizes(l, n, 2);
    tl_sizes shape = {0};
    for (int dim = 0; dim < x->rank; dim++) {
        if (dim != split) tl_sizes_append(l, &shape, x->shape[dim]);
        for (int i = 0; dim == split && i < parts.count; i++)
            tl_sizes_append(l, &shape, parts.at[i]);
    }
    return tl_value_of(tl_ir_reshape(l, x, shape));
}

tl_value tl_lower_squeeze(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_sizes dims = tl_arg_sizes(l, n, 1);
    uint64_t chosen = tl_arg_given(n, 1) ? 0 : UINT64_MAX;
    for (int i = 0; i < dims.count; i++)
        chosen |= UINT64_C(1) << tl_ir_dim(l, dims.at[i], rank_for_dims(x));
    for (int dim = x->rank - 1; dim >= 0; dim--)
        if (chosen >> dim & 1 && x->shape[dim] == 1) x = tl_ir_select(l, x, dim, 0);
    return tl_value_of(x);
}

tl_value tl_lower_unsqueeze(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(tl_ir_unsqueeze(l, x, tl_arg_dim(l, n, 1, x->rank + 1)));
}

tl_value tl_lower_transpose(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(tl_ir_transpose(l, x, tl_arg_dim(l, n, 1, rank_for_dims(x)),
                                       tl_arg_dim(l, n, 2, rank_for_dims(x))));
}

tl_value tl_lower_reverse(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    for (int dim = 0; dim < x->rank / 2; dim++) x = tl_ir_transpose(l, x, dim, x->rank - 1 - dim);
    return tl_value_of(x);
}

tl_value tl_lower_swap_last(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (tl_dtype_is_complex(x->dtype) && n->detail) tl_ir_lack(l, "complex arithmetic");
    return tl_value_of(tl_ir_transpose(l, x, tl_ir_dim(l, -2, x->rank), x->rank - 1));
}

tl_value tl_lower_permute(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_permute(l, tl_arg_tensor(l, n, 0), tl_arg_sizes(l, n, 1)));
}

tl_value tl_lower_move_dim(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int from = tl_arg_dim(l, n, 1, rank_for_dims(x));
    const int to = tl_arg_dim(l, n, 2, rank_for_dims(x)), step = from < to ? 1 : -1;
    for (int dim = from; dim != to; dim += step) x = tl_ir_transpose(l, x, dim, dim + step);
    return tl_value_of(x);
}

tl_value tl_lower_expand(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_expand(l, tl_arg_tensor(l, n, 0), tl_arg_sizes(l, n, 1)));
}

static int64_t slice_bound(tl_lowering *l, const tl_call_site *n, size_t index, int64_t otherwise,
                           int64_t size) {
    const int64_t bound = tl_arg_given(n, index) ? tl_arg_int(l, n, index) : otherwise;
    if (bound < 0) return bound < -size ? 0 : bound + size;
    return bound > size ? size : bound;
}

/* The arguments from `first_arg` on are dim, start, end and step. */
tl_view tl_ir_slice(tl_lowering *l, tl_view x, const tl_call_site *n, size_t first_arg) {
    const int dim = tl_arg_dim(l, n, first_arg, x->rank);
    const int64_t size = x->shape[dim], step = tl_arg_int(l, n, first_arg + 3);
    const int64_t start = slice_bound(l, n, first_arg + 1, 0, size);
    const int64_t end = slice_bound(l, n, first_arg + 2, size, size);
    if (step < 1) tl_ir_refuse(l, "a slice's step must be positive, not %" PRId64, step);
    const int64_t length = end > start ? (end - start - 1) / step + 1 : 0;
    tl_tensor *made = tl_ir_alias(l, tl_ir_narrow(l, x, dim, start, length));
    if (length > 1) made->strides[dim] *= step;
    return made;
}

tl_value tl_lower_slice(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_slice(l, tl_arg_tensor(l, n, 0), n, 1));
}

tl_value tl_lower_narrow(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    const int64_t start = tl_arg_int(l, n, 2);
    return tl_value_of(
        tl_ir_narrow(l, x, dim, start < 0 ? start + x->shape[dim] : start, tl_arg_int(l, n, 3)));
}

tl_value tl_lower_select(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), index = n->args[2].tensor;
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    if (!index) return tl_value_of(tl_ir_select(l, x, dim, tl_arg_int(l, n, 2)));
    if (l->model->shows_layout) tl_ir_lack(l, "a view that depends on data");
    return tl_value_of(tl_ir_gather(l, x, TL_VIEWS(index), dim, "negative=true"));
}

static tl_views new_pieces(tl_lowering *l, const tl_call_site *n, int64_t count) {
    if (count != (int64_t)n->results)
        tl_ir_refuse(l, "it gives %" PRId64 " tensors, where the graph expects %zu", count,
                     n->results);
    return (tl_views){tl_ir_allocate(l, n->results, sizeof(tl_view)), n->results};
}

static tl_value split_evenly(tl_lowering *l, const tl_call_site *n, int dim, int64_t each) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int64_t size = x->shape[dim];
    if (each < 1 && size > 0) tl_ir_refuse(l, "pieces cannot have the size %" PRId64, each);
    const tl_views pieces = new_pieces(l, n, size ? (size - 1) / each + 1 : (int64_t)n->results);
    int64_t start = 0;
    for (size_t i = 0; i < pieces.count; start += pieces.at[i++]->shape[dim])
        pieces.at[i] = tl_ir_narrow(l, x, dim, start, size - start < each ? size - start : each);
    return tl_value_list(l, pieces);
}

tl_value tl_lower_split(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 2, x->rank);
    const tl_value *sizes = &n->args[1];
    if (sizes->kind != TL_VALUE_LIST) return split_evenly(l, n, dim, tl_arg_int(l, n, 1));
    const tl_views pieces = new_pieces(l, n, (int64_t)sizes->count);
    int64_t start = 0;
    for (size_t i = 0; i < pieces.count; start += pieces.at[i++]->shape[dim])
        pieces.at[i] = tl_ir_narrow(l, x, dim, start, tl_value_to_int(l, &sizes->items[i]));
    if (start != x->shape[dim])
        tl_ir_refuse(l, "its sizes do not add up to dimension %d of %s", dim, tl_ir_format(l, x));
    return tl_value_list(l, pieces);
}

tl_value tl_lower_chunk(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 2, x->rank);
    const int64_t chunks = tl_arg_int(l, n, 1);
    if (chunks < 1) tl_ir_refuse(l, "there cannot be %" PRId64 " chunks", chunks);
    return split_evenly(l, n, dim, (x->shape[dim] - 1) / chunks + 1);
}

tl_value tl_lower_unbind(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    const tl_views pieces = new_pieces(l, n, x->shape[dim]);
    for (size_t i = 0; i < pieces.count; i++) pieces.at[i] = tl_ir_select(l, x, dim, (int64_t)i);
    return tl_value_list(l, pieces);
}

tl_value tl_lower_diagonal(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(tl_ir_diagonal(l, x, tl_arg_int(l, n, 1), tl_arg_dim(l, n, 2, x->rank),
                                      tl_arg_dim(l, n, 3, x->rank)));
}

tl_value tl_lower_as_strided(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_sizes shape = tl_arg_sizes(l, n, 1), strides = tl_arg_sizes(l, n, 2);
    const int64_t width = (int64_t)tl_dtype_size(x->dtype), room = tl_storage_of(x)->bytes / width;
    const int64_t offset = tl_arg_given(n, 3) ? tl_arg_int(l, n, 3) : x->offset / width;
    if (strides.count != shape.count) tl_ir_refuse(l, "it needs one stride for each size");
    if (tl_arg_given(n, 3) && tl_storage_of(x)->kind == TL_STORAGE_WEIGHT)
        tl_ir_lack(l, "a storage offset within a weight");
    tl_tensor *made = tl_ir_alias(l, x);
    tl_ir_must(l, tl_tensor_init(made, x->dtype, shape.count, shape.at, l->err));
    bool is_within = offset >= 0 && offset <= room;
    for (int dim = 0; dim < shape.count; dim++) {
        if (shape.at[dim] < 2 || tl_tensor_elements(made) == 0) continue;
        made->strides[dim] = strides.at[dim];
        is_within = is_within && strides.at[dim] >= 0 && strides.at[dim] <= room;
    }
    if (!is_within) tl_ir_refuse(l, "its strides or offset reach outside %s", tl_ir_format(l, x));
    made->data = x->data;
    made->offset = offset * width;
    tl_ir_seal(l, TL_VIEWS(made));
    return tl_value_of(made);
}

static tl_value broadcast_all(tl_lowering *l, tl_views all) {
    const tl_sizes shape = tl_ir_broadcast(l, all);
    for (size_t i = 0; i < all.count; i++) all.at[i] = tl_ir_expand(l, all.at[i], shape);
    return tl_value_list(l, all);
}

tl_value tl_lower_broadcast(tl_lowering *l, const tl_call_site *n) {
    return broadcast_all(l, tl_arg_tensors(l, n, 0));
}

tl_value tl_lower_meshgrid(tl_lowering *l, const tl_call_site *n) {
    const tl_views all = tl_arg_tensors(l, n, 0);
    const bool swaps = all.count > 1 && strcmp(tl_arg_text(l, n, 1), "xy") == 0;
    for (size_t i = 0; i < all.count; i++)
        all.at[i] = tl_ir_align(l, tl_ir_reshape(l, all.at[i], (tl_sizes){{-1}, 1}),
                                (int)(swaps && i < 2 ? 1 - i : i), (int)all.count);
    return broadcast_all(l, all);
}
