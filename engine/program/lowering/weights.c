/* Weights in a recipe, and knowing which of them are MX tensors. */
#include "engine/program/lowering/lowering.h"
#include <trueline/mx.h>

tl_view tl_ir_weight(tl_lowering *l, const char *name) {
    tl_tensor layout;
    tl_ir_must(l, tl_pt2_tensor_describe(l->model->stored, name, &layout, l->err));
    tl_view weight = tl_ir_store(l, TL_STORAGE_WEIGHT, &layout);
    tl_storage_of(weight)->name = name;
    tl_storage_of(weight)->varies = l->model->exposes_weights && tl_is_floating(layout.dtype);
    return weight;
}

tl_view tl_ir_dequantize(tl_lowering *l, const tl_packed *packed) {
    return tl_ir_operation(l, "mx_dequantize", TL_VIEWS(packed->blocks, packed->scales),
                           "format=%s\ncols=%lld\ndtype=%s", packed->format,
                           (long long)packed->columns, tl_dtype_name(packed->dtype))
        ->outputs.at[0];
}

static void note_packed(tl_lowering *l, tl_view values, tl_packed packed) {
    tl_packed *kept = tl_ir_allocate(l, 1, sizeof *kept);
    *kept = packed;
    tl_storage_of(values)->packed = kept;
}

/* The decoding is dropped again if every user takes the packed form. */
tl_view tl_ir_mx_weight(tl_lowering *l, const tl_pt2_mx_weight *weight) {
    const tl_packed packed = {weight->format, tl_ir_weight(l, weight->blocks),
                              tl_ir_weight(l, weight->scales),
                              weight->decoded.shape[weight->decoded.rank - 1], TL_F32};
    tl_view values = tl_ir_dequantize(l, &packed);
    if (packed.scales->rank == 2) note_packed(l, values, packed);
    return values;
}

const tl_packed *tl_ir_packed(tl_view matrix) {
    const tl_packed *packed = tl_storage_of(matrix)->packed;
    const bool is_whole = packed && matrix->rank == 2 && matrix->offset == 0 &&
                          matrix->dtype == packed->dtype && tl_tensor_is_contiguous(matrix) &&
                          matrix->shape[0] == packed->scales->shape[0] &&
                          matrix->shape[1] == packed->columns;
    return is_whole && !tl_storage_of(packed->blocks)->is_changed &&
                   !tl_storage_of(packed->scales)->is_changed
               ? packed
               : NULL;
}

/* The stored weight of which x is all the values, in their order, and has this shape. Or NULL. */
static tl_view stored_form(tl_lowering *l, tl_view x, tl_sizes shape) {
    tl_view source = tl_storage_of(x)->widens;
    bool matches = source && x->dtype == TL_F32 && x->rank == shape.count &&
                   tl_tensor_is_contiguous(x) && tl_tensor_span(x) == tl_storage_of(x)->bytes;
    for (int dim = 0; matches && dim < x->rank; dim++) matches = x->shape[dim] == shape.at[dim];
    return matches ? tl_ir_reshape(l, source, shape) : NULL;
}

/* MXFP8 as it is written by hand: q.float().view(n, -1, 32) * scales.float().unsqueeze(-1). */
void tl_ir_note_scaling(tl_lowering *l, tl_view product, tl_view values, tl_view factors) {
    if (product->rank != 3 || !tl_tensor_is_contiguous(product)) return;
    const int64_t rows = product->shape[0], count = product->shape[1];
    tl_view codes = stored_form(l, values, (tl_sizes){{rows, count, TL_MX_BLOCK}, 3});
    tl_view scales = stored_form(l, factors, (tl_sizes){{rows, count, 1}, 3});
    if (!codes || !scales || scales->dtype != TL_F8_E8M0 ||
        (codes->dtype != TL_F8_E4M3 && codes->dtype != TL_F8_E5M2))
        return;
    tl_tensor *blocks = tl_ir_alias(l, codes);
    blocks->dtype = TL_U8;
    note_packed(l, product,
                (tl_packed){codes->dtype == TL_F8_E4M3 ? "mxfp8_e4m3" : "mxfp8_e5m2", blocks,
                            tl_ir_select(l, scales, 2, 0), count * TL_MX_BLOCK, TL_F32});
}
