/* Operators that take their positions from tensors. A position out of range fails the launch. */
#include "engine/program/operators/operators.h"
#include <inttypes.h>
#include <trueline/tensor_ops.h>

static void check_index(tl_lowering *l, tl_view index) {
    if (index->dtype == TL_BOOL || index->dtype == TL_U8)
        tl_ir_lack(l, "selecting by a mask, whose result has a size that depends on data");
    if (tl_is_floating(index->dtype))
        tl_ir_refuse(l, "an index must hold integers, but is %s", tl_ir_format(l, index));
}

static const char *out_of_range(tl_lowering *l, tl_view x, int dim) {
    return tl_ir_text(l, "an index is out of range for dimension %d of %s", dim,
                      tl_ir_format(l, x));
}

tl_view tl_ir_gather(tl_lowering *l, tl_view x, tl_views indices, int dim, const char *kind) {
    tl_view inputs[1 + TL_GATHER_MAX_INDICES] = {x};
    if (indices.count > TL_GATHER_MAX_INDICES)
        tl_ir_lack(l, "more than %d index tensors", TL_GATHER_MAX_INDICES);
    for (size_t i = 0; i < indices.count; i++) check_index(l, inputs[i + 1] = indices.at[i]);
    const tl_step *step = tl_ir_operation(l, "gather", (tl_views){inputs, indices.count + 1},
                                          "dim=%d\n%s", dim, kind);
    tl_ir_check(l, step->outputs.at[TL_GATHER_INFO],
                indices.count == 1
                    ? out_of_range(l, x, dim)
                    : tl_ir_text(l, "an index is out of range for %s", tl_ir_format(l, x)));
    return step->outputs.at[TL_GATHER_Y];
}

/* Of an MX table, only the rows that are asked for are decoded. */
tl_value tl_lower_embedding(tl_lowering *l, const tl_call_site *n) {
    tl_view table = tl_arg_tensor(l, n, 0), index = tl_arg_tensor(l, n, 1);
    const tl_packed *packed = tl_ir_packed(table);
    if (!packed) return tl_value_of(tl_ir_gather(l, table, TL_VIEWS(index), 0, "negative=false"));
    tl_packed rows = *packed;
    rows.blocks = tl_ir_operation(l, "gather", TL_VIEWS(packed->blocks, index), "dim=0")
                      ->outputs.at[TL_GATHER_Y];
    const tl_step *scales = tl_ir_operation(l, "gather", TL_VIEWS(packed->scales, index), "dim=0");
    rows.scales = scales->outputs.at[TL_GATHER_Y];
    tl_ir_check(l, scales->outputs.at[TL_GATHER_INFO], out_of_range(l, table, 0));
    return tl_value_of(tl_ir_dequantize(l, &rows));
}

static tl_view as_vector(tl_lowering *l, tl_view index) {
    if (index->rank > 1) tl_ir_refuse(l, "its index must be a vector");
    return index->rank ? index : tl_ir_unsqueeze(l, index, 0);
}

tl_value tl_lower_index_select(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), index = as_vector(l, tl_arg_tensor(l, n, 2));
    return tl_value_of(
        tl_ir_gather(l, x, TL_VIEWS(index), tl_arg_dim(l, n, 1, x->rank), "negative=false"));
}

tl_value tl_lower_gather(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), index = tl_arg_tensor(l, n, 2);
    return tl_value_of(
        tl_ir_gather(l, x, TL_VIEWS(index), tl_arg_dim(l, n, 1, x->rank), "along=true"));
}

/* x[:, a, b], as index tensors for neighbouring dimensions of x in the given order. */
typedef struct selection {
    tl_view at[TL_MAX_RANK];
    size_t count;
    int first;
    tl_sizes order;
} selection;

/* As in NumPy, indexed dimensions that are not neighbours move to the front. */
static selection read_selection(tl_lowering *l, tl_view x, const tl_value *list) {
    selection s = {0};
    int last = 0;
    if (list->count > (size_t)x->rank)
        tl_ir_refuse(l, "too many indices for %s", tl_ir_format(l, x));
    for (int dim = 0; dim < (int)list->count; dim++) {
        if (!list->items[dim].tensor) continue;
        if (!s.count) s.first = dim;
        s.at[s.count++] = list->items[dim].tensor;
        s.order.at[s.order.count++] = last = dim;
    }
    if (!s.count) tl_ir_refuse(l, "it has no index tensor");
    const bool are_neighbours = last - s.first + 1 == (int)s.count;
    if (are_neighbours)
        s.order.count = 0;
    else
        s.first = 0;
    for (int dim = 0; dim < x->rank; dim++)
        if (are_neighbours || dim >= (int)list->count || !list->items[dim].tensor)
            s.order.at[s.order.count++] = dim;
    return s;
}

tl_value tl_lower_index(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    selection s = read_selection(l, x, &n->args[1]);
    return tl_value_of(tl_ir_gather(l, tl_ir_permute(l, x, s.order), (tl_views){s.at, s.count},
                                    s.first, "negative=true"));
}

/* The caller checks the index's range. Sums are made in 64 bits, and rounded once. */
static tl_view scatter(tl_lowering *l, tl_view x, int dim, tl_view index, tl_view values,
                       bool adds) {
    const tl_dtype wide = tl_is_floating(x->dtype) ? TL_F64 : TL_I64;
    const tl_dtype dtype = adds ? wide : x->dtype;
    tl_view inputs[] = {tl_ir_cast(l, x, dtype),
                        tl_ir_expand(l, tl_ir_cast(l, index, TL_I64), tl_ir_shape(values)),
                        tl_ir_cast(l, values, dtype)};
    const tl_step *step = tl_ir_operation(l, "scatter", (tl_views){inputs, TL_COUNT(inputs)},
                                          "dim=%d\nadd=%s", dim, adds ? "true" : "false");
    return tl_ir_cast(l, step->outputs.at[TL_GATHER_Y], x->dtype);
}

/* x with slice `places[j]` of dimension `dim` replaced by slice j of `values`. Without a kernel for
 * that, each slice of x looks for the last j that names it, so no write depends on data. */
static tl_view replace_slices(tl_lowering *l, tl_view x, int dim, tl_view places, tl_view values) {
    if (places->shape[0] == 0 || tl_tensor_elements(x) == 0) return tl_ir_clone(l, x);
    if (!l->lacks_scatter)
        return scatter(l, x, dim, tl_ir_align(l, places, dim, x->rank), values, false);
    tl_view matches = tl_ir_new(l, TL_I64, (tl_sizes){{x->shape[dim], places->shape[0]}, 2});
    tl_ir_assign(l, matches, "where(a == i0, i1, -1)", TL_VIEWS(places));
    tl_view source = tl_ir_reduce(l, "max", matches, "1", false);
    tl_view taken = tl_ir_gather(l, values, TL_VIEWS(source), dim, "negative=true");
    return tl_ir_compute(l, x->dtype, "where(c >= 0, b, a)",
                         TL_VIEWS(x, taken, tl_ir_align(l, source, dim, x->rank)));
}

static void check_range(tl_lowering *l, tl_view x, int dim, tl_view index, int64_t least) {
    check_index(l, index);
    const char *expr = tl_ir_text(l, "a < %" PRId64 " or a >= %" PRId64, least, x->shape[dim]);
    tl_ir_check(l, tl_ir_compute(l, TL_BOOL, expr, TL_VIEWS(index)), out_of_range(l, x, dim));
}

/* The row-major place, within the indexed dimensions, that each set of indices names. */
static tl_view flat_places(tl_lowering *l, tl_view x, const selection *s) {
    tl_view places = tl_ir_compute(l, TL_I64, "0", TL_NO_VIEWS);
    for (size_t i = 0; i < s->count; i++) {
        const int dim = s->first + (int)i;
        const int64_t size = x->shape[dim];
        check_range(l, x, dim, s->at[i], -size);
        places = tl_ir_compute(
            l, TL_I64,
            tl_ir_text(l, "a * %" PRId64 " + where(b < 0, b + %" PRId64 ", b)", size, size),
            TL_VIEWS(places, s->at[i]));
    }
    return places;
}

static tl_view put_at_places(tl_lowering *l, tl_view x, const selection *s, tl_view values) {
    x = tl_ir_permute(l, x, s->order);
    tl_view places = flat_places(l, x, s);
    if (places->rank == 0) places = tl_ir_unsqueeze(l, places, 0);
    const int last = s->first + (int)s->count - 1;
    tl_sizes shape = {0};
    for (int dim = 0; dim < x->rank; dim++) {
        for (int i = 0; dim == s->first && i < places->rank; i++)
            tl_sizes_append(l, &shape, places->shape[i]);
        if (dim < s->first || dim > last) tl_sizes_append(l, &shape, x->shape[dim]);
    }
    while (values->rank > shape.count && values->shape[0] == 1)
        values = tl_ir_select(l, values, 0, 0);
    values =
        tl_ir_flatten(l, tl_ir_expand(l, values, shape), s->first, s->first + places->rank - 1);
    tl_view flat = replace_slices(l, tl_ir_flatten(l, x, s->first, last), s->first,
                                  tl_ir_flatten(l, places, 0, places->rank - 1), values);
    tl_sizes back = s->order;
    for (int dim = 0; dim < x->rank; dim++) back.at[s->order.at[dim]] = dim;
    return tl_ir_permute(l, tl_ir_reshape(l, flat, tl_ir_shape(x)), back);
}

tl_value tl_lower_index_put(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), values = tl_ir_cast(l, tl_arg_tensor(l, n, 2), x->dtype);
    const selection s = read_selection(l, x, &n->args[1]);
    if (tl_arg_int(l, n, 3)) tl_ir_lack(l, "accumulating by index");
    if (s.count > 1 || s.at[0]->dtype != TL_BOOL || tl_tensor_elements(values) != 1)
        return tl_value_of(put_at_places(l, x, &s, values));
    tl_view result = tl_ir_new_like(l, x->dtype, x),
            value = tl_ir_reshape(l, values, (tl_sizes){0});
    tl_ir_assign(l, result, "where(c, b, a)",
                 TL_VIEWS(x, value, tl_ir_align(l, s.at[0], s.first, x->rank)));
    return tl_value_of(result);
}

tl_value tl_lower_index_copy(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), index = as_vector(l, tl_arg_tensor(l, n, 2));
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    tl_sizes shape = tl_ir_shape(x);
    shape.at[dim] = index->shape[0];
    check_range(l, x, dim, index, 0);
    return tl_value_of(
        replace_slices(l, x, dim, index, tl_ir_expand(l, tl_arg_tensor(l, n, 3), shape)));
}

tl_value tl_lower_one_hot(tl_lowering *l, const tl_call_site *n) {
    tl_view index = tl_arg_tensor(l, n, 0);
    tl_sizes shape = tl_ir_shape(index);
    if (tl_arg_int(l, n, 1) < 0) tl_ir_lack(l, "a number of classes that depends on data");
    tl_sizes_append(l, &shape, tl_arg_int(l, n, 1));
    tl_view y = tl_ir_new(l, TL_I64, shape);
    check_range(l, y, index->rank, index, 0);
    tl_ir_assign(l, y, tl_ir_text(l, "a == i%d", index->rank),
                 TL_VIEWS(tl_ir_unsqueeze(l, index, index->rank)));
    return tl_value_of(y);
}

/* Without a kernel for scatter, each element of x looks through all indices of its row. */
static tl_view scatter_by_search(tl_lowering *l, tl_view x, int dim, tl_view index, tl_view values,
                                 bool adds) {
    tl_view whole = tl_ir_clone(l, x), part = whole;
    for (int other = 0; other < x->rank; other++) {
        if (other == dim) continue;
        x = tl_ir_narrow(l, x, other, 0, index->shape[other]);
        part = tl_ir_narrow(l, part, other, 0, index->shape[other]);
    }
    index = tl_ir_unsqueeze(l, index, dim);
    tl_sizes pairs = tl_ir_shape(index);
    pairs.at[dim] = x->shape[dim];
    index = tl_ir_expand(l, index, pairs);
    const char *along = tl_ir_text(l, "%d", dim + 1);
    if (adds) {
        tl_view terms = tl_ir_compute(l, x->dtype, tl_ir_text(l, "where(a == i%d, b, 0)", dim),
                                      TL_VIEWS(index, tl_ir_unsqueeze(l, values, dim)));
        tl_ir_assign(l, part, "a + b", TL_VIEWS(x, tl_ir_reduce(l, "sum", terms, along, false)));
        return whole;
    }
    tl_view matches = tl_ir_compute(
        l, TL_I64, tl_ir_text(l, "where(a == i%d, i%d, -1)", dim, dim + 1), TL_VIEWS(index));
    tl_view source = tl_ir_reduce(l, "max", matches, along, false);
    tl_view taken = tl_ir_gather(l, values, TL_VIEWS(source), dim, "along=true\nnegative=true");
    tl_ir_assign(l, part, "where(c >= 0, b, a)", TL_VIEWS(x, taken, source));
    return whole;
}

/* scatter, or with a detail scatter_add. */
tl_value tl_lower_scatter(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), index = tl_arg_tensor(l, n, 2);
    tl_view values = tl_ir_cast(l, tl_ir_as_tensor(l, &n->args[3]), x->dtype);
    if (tl_tensor_elements(index) == 0) return tl_value_of(tl_ir_clone(l, x));
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    if (!values->rank) values = tl_ir_expand(l, values, tl_ir_shape(index));
    if (index->rank != x->rank || values->rank != x->rank)
        tl_ir_refuse(l, "its index and source must have the rank of %s", tl_ir_format(l, x));
    check_range(l, x, dim, index, 0);
    for (int other = 0; other < x->rank; other++)
        values = tl_ir_narrow(l, values, other, 0, index->shape[other]);
    if (l->lacks_scatter)
        return tl_value_of(scatter_by_search(l, x, dim, index, values, n->detail));
    return tl_value_of(scatter(l, x, dim, index, values, n->detail));
}

/* One pass for each of the k, which takes the first of the best that remain. NaN is the largest. */
tl_value tl_lower_topk(tl_lowering *l, const tl_call_site *n) {
    enum { MOST_PASSES = 256 };
    tl_view x = tl_arg_tensor(l, n, 0);
    const int64_t k = tl_arg_int(l, n, 1);
    if (k < 1 || k > MOST_PASSES) tl_ir_lack(l, "a k outside 1 to %d", MOST_PASSES);
    const int dim = tl_arg_dim(l, n, 2, x->rank);
    if (k > x->shape[dim]) tl_ir_refuse(l, "k is too large for %s", tl_ir_format(l, x));
    const bool largest = tl_arg_int(l, n, 3);
    const char *along = tl_ir_text(l, "%d", dim);
    const char *worst = !tl_is_floating(x->dtype) ? "-0x7FFFFFFFFFFFFFFF - 1" : "-inf";
    const char *reversed = tl_is_floating(x->dtype) ? "where(isnan(a), -inf, -a)" : "~i64(a)";
    const char *key = largest ? "a" : reversed;
    tl_view keys = tl_ir_compute(l, tl_is_floating(x->dtype) ? x->dtype : TL_I64, key, TL_VIEWS(x));
    /* Ties go to the least rank. One that is taken gets the greatest, and the worst key. */
    tl_view ranks = tl_ir_compute(
        l, TL_I64, tl_ir_text(l, "i%d + where(isnan(a), 1 << 50, 0)", dim), TL_VIEWS(x));
    tl_view chosen[MOST_PASSES];
    for (int64_t i = 0; i < k; i++) {
        tl_view best = tl_ir_reduce(l, "max", keys, along, true);
        tl_view tied = tl_ir_compute(l, TL_I64, "where(a == b or isnan(a), c, 1 << 60)",
                                     TL_VIEWS(keys, best, ranks));
        chosen[i] = tl_ir_reduce(l, "argmin", tied, along, true);
        keys = tl_ir_compute(l, keys->dtype, tl_ir_text(l, "where(b == i%d, %s, a)", dim, worst),
                             TL_VIEWS(keys, chosen[i]));
        ranks = tl_ir_compute(l, TL_I64, tl_ir_text(l, "where(b == i%d, 1 << 60, a)", dim),
                              TL_VIEWS(ranks, chosen[i]));
    }
    tl_view indices = tl_ir_concatenate(l, (tl_views){chosen, (size_t)k}, dim);
    return tl_value_list(
        l, TL_VIEWS(tl_ir_gather(l, x, TL_VIEWS(indices), dim, "along=true"), indices));
}
