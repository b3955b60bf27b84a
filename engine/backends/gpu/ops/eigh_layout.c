#include "engine/backends/gpu/ops/eigh_layout.h"
#include "engine/backends/gpu/layer.h"
#include <stdlib.h>

_Static_assert(sizeof(long) == sizeof(int64_t), "kernels read the layout with a 64-bit long");
_Static_assert(TL_COUNT(((tl_eigh_layout *)NULL)->batch) >= TL_MAX_RANK, "room for every rank");

static bool continues(const tl_eigh_batch_dim *faster, tl_eigh_places strides) {
    const tl_eigh_places step = faster->strides;
    return strides.a == step.a * faster->size && strides.w == step.w * faster->size &&
           strides.info == step.info * faster->size && strides.v == step.v * faster->size;
}

/* Dimensions that are one in memory are merged, which saves the kernels a 64-bit division each. */
static void add_batch_dim(tl_eigh_layout *layout, int64_t size, tl_eigh_places strides) {
    tl_eigh_batch_dim *last = &layout->batch[layout->batch_rank - 1];
    if (size == 1) return;
    if (last->size == 1)
        *last = (tl_eigh_batch_dim){size, strides};
    else if (continues(last, strides))
        last->size *= size;
    else
        layout->batch[layout->batch_rank++] = (tl_eigh_batch_dim){size, strides};
}

void tl_gpu_eigh_layout(const tl_op *op, tl_eigh_layout *layout) {
    static const tl_tensor absent = {.dtype = TL_F32};
    const tl_tensor *a = op->inputs.at[0], *w = op->outputs.at[TL_EIGH_W];
    const tl_tensor *info = op->outputs.at[TL_EIGH_INFO];
    const tl_tensor *v = op->outputs.count > TL_EIGH_V ? op->outputs.at[TL_EIGH_V] : &absent;
    const int row = a->rank - 2, column = a->rank - 1;
    const bool inner_is_row = llabs(a->strides[row]) < llabs(a->strides[column]);
    const bool upper = tl_attrs_text(op->attrs, "uplo")[0] == 'U';

    *layout = (tl_eigh_layout){
        .first = {tl_gpu_first(a), tl_gpu_first(w), tl_gpu_first(info), tl_gpu_first(v)},
        .a_inner = a->strides[inner_is_row ? row : column],
        .a_outer = a->strides[inner_is_row ? column : row],
        .w_stride = w->strides[row],
        .v_row = v->strides[row],
        .v_column = v->strides[column],
        .inner_is_row = inner_is_row,
        .reads_low = inner_is_row == upper,
        .batch_rank = 1,
        .batch = {{.size = 1}}};
    for (int dim = row - 1; dim >= 0; dim--)
        add_batch_dim(layout, a->shape[dim],
                      (tl_eigh_places){a->strides[dim], w->strides[dim], info->strides[dim],
                                       v->strides[dim]});
}
