/* Views, which cost a launch nothing. Each stays within the tensor that it is made from. */
#include "engine/program/lowering/lowering.h"
#include <inttypes.h>
#include <stdlib.h>

tl_sizes tl_ir_shape(tl_view x) {
    tl_sizes shape = {.count = x->rank};
    for (int dim = 0; dim < x->rank; dim++) shape.at[dim] = x->shape[dim];
    return shape;
}

void tl_sizes_append(tl_lowering *l, tl_sizes *sizes, int64_t size) {
    if (sizes->count == TL_MAX_RANK)
        tl_ir_refuse(l, "a tensor has at most %d dimensions", TL_MAX_RANK);
    sizes->at[sizes->count++] = size;
}

tl_sizes tl_ir_broadcast(tl_lowering *l, tl_views views) {
    tl_sizes shape = {0};
    for (size_t i = 0; i < views.count; i++)
        while (shape.count < views.at[i]->rank) shape.at[shape.count++] = 1;
    for (size_t i = 0; i < views.count; i++) {
        tl_view x = views.at[i];
        for (int dim = 0; dim < x->rank; dim++) {
            int64_t *size = &shape.at[shape.count - x->rank + dim];
            if (*size == 1) *size = x->shape[dim];
            if (x->shape[dim] != 1 && x->shape[dim] != *size)
                tl_ir_refuse(l, "%s does not broadcast with %s", tl_ir_format(l, x),
                             tl_ir_format(l, views.at[0]));
        }
    }
    return shape;
}

int tl_ir_dim(tl_lowering *l, int64_t dim, int rank) {
    if (rank == 0 && (dim == 0 || dim == -1)) tl_ir_lack(l, "a tensor without dimensions here");
    if (dim < -rank || dim >= rank)
        tl_ir_refuse(l, "there is no dimension %" PRId64 " among %d", dim, rank);
    return (int)(dim < 0 ? dim + rank : dim);
}

tl_tensor *tl_ir_alias(tl_lowering *l, tl_view x) {
    tl_tensor *made = tl_ir_allocate(l, 1, sizeof *made);
    *made = *x;
    return made;
}

/* A row-major view of x's memory, for its strides to be filled in. */
static tl_tensor *alias_with_shape(tl_lowering *l, tl_view x, tl_sizes shape) {
    tl_tensor *made = tl_ir_alias(l, x);
    tl_ir_must(l, tl_tensor_init(made, x->dtype, shape.count, shape.at, l->err));
    made->data = x->data;
    made->offset = x->offset;
    return made;
}

tl_view tl_ir_narrow(tl_lowering *l, tl_view x, int dim, int64_t start, int64_t length) {
    if (start < 0 || length < 0 || start > x->shape[dim] || length > x->shape[dim] - start)
        tl_ir_refuse(l, "%" PRId64 " elements from %" PRId64 " on are outside dimension %d of %s",
                     length, start, dim, tl_ir_format(l, x));
    tl_tensor *made = tl_ir_alias(l, x);
    made->shape[dim] = length;
    if (tl_tensor_elements(made))
        made->offset += start * x->strides[dim] * (int64_t)tl_dtype_size(x->dtype);
    return made;
}

tl_view tl_ir_select(tl_lowering *l, tl_view x, int dim, int64_t index) {
    if (index < -x->shape[dim] || index >= x->shape[dim])
        tl_ir_refuse(l, "index %" PRId64 " is out of range for dimension %d of %s", index, dim,
                     tl_ir_format(l, x));
    tl_tensor *made =
        tl_ir_alias(l, tl_ir_narrow(l, x, dim, index < 0 ? index + x->shape[dim] : index, 1));
    for (made->rank--; dim < made->rank; dim++) tl_tensor_transpose(made, dim, dim + 1);
    return made;
}

tl_view tl_ir_unsqueeze(tl_lowering *l, tl_view x, int dim) {
    tl_sizes shape = tl_ir_shape(x);
    tl_sizes_append(l, &shape, 1);
    tl_tensor *made = tl_ir_alias(l, x);
    made->shape[x->rank] = made->strides[x->rank] = 1;
    for (int last = made->rank++; last > dim; last--) tl_tensor_transpose(made, last, last - 1);
    return made;
}

tl_view tl_ir_transpose(tl_lowering *l, tl_view x, int dim_a, int dim_b) {
    tl_tensor *made = tl_ir_alias(l, x);
    tl_tensor_transpose(made, dim_a, dim_b);
    return made;
}

tl_view tl_ir_permute(tl_lowering *l, tl_view x, tl_sizes order) {
    tl_tensor *made = tl_ir_alias(l, x);
    uint64_t seen = 0;
    for (int dim = 0; dim < order.count; dim++) {
        const int from = tl_ir_dim(l, order.at[dim], x->rank);
        seen |= UINT64_C(1) << from;
        made->shape[dim] = x->shape[from];
        made->strides[dim] = x->strides[from];
    }
    if (order.count != x->rank || seen != (UINT64_C(1) << x->rank) - 1)
        tl_ir_refuse(l, "[%s] is no order of the dimensions of %s",
                     tl_ir_list(l, order.at, order.count), tl_ir_format(l, x));
    return made;
}

tl_view tl_ir_mirror(tl_lowering *l, tl_view x, int dim) {
    tl_tensor *made = tl_ir_alias(l, x);
    if (tl_tensor_elements(x)) made->offset = tl_ir_select(l, x, dim, -1)->offset;
    made->strides[dim] = -x->strides[dim];
    return made;
}

tl_view tl_ir_align(tl_lowering *l, tl_view x, int first, int rank) {
    while (first + x->rank < rank) x = tl_ir_unsqueeze(l, x, x->rank);
    return x;
}

tl_view tl_ir_expand(tl_lowering *l, tl_view x, tl_sizes shape) {
    const int added = shape.count - x->rank;
    for (int dim = 0; dim < x->rank; dim++) {
        if (added >= 0 && shape.at[added + dim] == -1) shape.at[added + dim] = x->shape[dim];
        if (added < 0 || (x->shape[dim] != 1 && x->shape[dim] != shape.at[added + dim]))
            tl_ir_refuse(l, "%s does not expand to [%s]", tl_ir_format(l, x),
                         tl_ir_list(l, shape.at, shape.count));
    }
    tl_tensor *made = alias_with_shape(l, x, shape);
    for (int dim = 0; dim < shape.count; dim++)
        made->strides[dim] =
            dim >= added && x->shape[dim - added] == shape.at[dim] ? x->strides[dim - added] : 0;
    return made;
}

static tl_tensor *with_inferred_size(tl_lowering *l, tl_view x, const tl_sizes *shape) {
    tl_sizes known = *shape;
    int missing = 0;
    while (missing < shape->count && shape->at[missing] != -1) missing++;
    if (missing < shape->count) {
        known.at[missing] = 1;
        const int64_t others = tl_tensor_elements(alias_with_shape(l, x, known));
        known.at[missing] = others ? tl_tensor_elements(x) / others : 0;
    }
    tl_tensor *made = alias_with_shape(l, x, known);
    if (tl_tensor_elements(made) != tl_tensor_elements(x))
        tl_ir_refuse(l, "%s cannot take the shape [%s]", tl_ir_format(l, x),
                     tl_ir_list(l, shape->at, shape->count));
    return made;
}

tl_view tl_ir_try_view(tl_lowering *l, tl_view x, tl_sizes shape) {
    tl_tensor *made = with_inferred_size(l, x, &shape);
    if (tl_tensor_is_contiguous(x)) return made;
    /* From the back, each new dimension takes its elements from a run that has one stride. */
    int64_t run = 1, stride = 1;
    for (int dim = made->rank - 1, from = x->rank - 1; dim >= 0; dim--) {
        for (; run % made->shape[dim] != 0; from--) {
            if (run == 1) stride = x->strides[from];
            if (x->shape[from] != 1 && x->strides[from] != run * stride) return NULL;
            run *= x->shape[from];
        }
        made->strides[dim] = stride;
        stride *= made->shape[dim];
        run /= made->shape[dim];
    }
    return made;
}

tl_view tl_ir_reshape(tl_lowering *l, tl_view x, tl_sizes shape) {
    tl_view view = tl_ir_try_view(l, x, shape);
    return view ? view : with_inferred_size(l, tl_ir_row_major(l, x), &shape);
}

tl_view tl_ir_flatten(tl_lowering *l, tl_view x, int first, int last) {
    tl_sizes shape = {0};
    for (int dim = 0; dim < x->rank; dim++)
        if (dim > first && dim <= last)
            shape.at[first] *= x->shape[dim];
        else
            shape.at[shape.count++] = x->shape[dim];
    return tl_ir_reshape(l, x, shape);
}

tl_view tl_ir_diagonal(tl_lowering *l, tl_view x, int64_t offset, int dim_a, int dim_b) {
    if (dim_a == dim_b) tl_ir_refuse(l, "a diagonal needs two different dimensions");
    const int moved = offset < 0 ? dim_a : dim_b;
    const int64_t size = x->shape[moved];
    const int64_t skipped = offset < -size || offset > size ? size : llabs(offset);
    x = tl_ir_narrow(l, x, moved, skipped, size - skipped);
    tl_tensor *made = tl_ir_alias(l, x);
    made->rank = 0;
    for (int dim = 0; dim < x->rank; dim++) {
        if (dim == dim_a || dim == dim_b) continue;
        made->shape[made->rank] = x->shape[dim];
        made->strides[made->rank++] = x->strides[dim];
    }
    made->shape[made->rank] = x->shape[dim_a] < x->shape[dim_b] ? x->shape[dim_a] : x->shape[dim_b];
    made->strides[made->rank++] = x->strides[dim_a] + x->strides[dim_b];
    return made;
}

tl_view tl_ir_new_from(tl_lowering *l, tl_dtype dtype, tl_sizes shape, tl_view source) {
    if (!tl_ir_is_cpu_image(l, source)) return tl_ir_new(l, dtype, shape);
    const tl_sizes turned = {{shape.at[0], shape.at[2], shape.at[3], shape.at[1]}, 4};
    return tl_ir_permute(l, tl_ir_new(l, dtype, turned), (tl_sizes){{0, 3, 1, 2}, 4});
}

tl_view tl_ir_concatenate(tl_lowering *l, tl_views parts, int dim) {
    tl_sizes shape = tl_ir_shape(parts.at[0]);
    shape.at[dim] = 0;
    for (size_t i = 0; i < parts.count; i++) {
        bool fits = parts.at[i]->rank == shape.count;
        for (int other = 0; fits && other < shape.count; other++)
            fits = other == dim || parts.at[i]->shape[other] == shape.at[other];
        if (!fits || __builtin_add_overflow(shape.at[dim], parts.at[i]->shape[dim], &shape.at[dim]))
            tl_ir_refuse(l, "%s and %s cannot be joined along dimension %d",
                         tl_ir_format(l, parts.at[0]), tl_ir_format(l, parts.at[i]), dim);
    }
    tl_view whole = tl_ir_new_from(l, tl_ir_promote(l, tl_value_list(l, parts).items, parts.count),
                                   shape, parts.at[0]);
    int64_t start = 0;
    for (size_t i = 0; i < parts.count; start += parts.at[i++]->shape[dim])
        tl_ir_assign(l, tl_ir_narrow(l, whole, dim, start, parts.at[i]->shape[dim]), "a",
                     TL_VIEWS(parts.at[i]));
    return whole;
}
