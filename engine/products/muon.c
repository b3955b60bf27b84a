#include "engine/products/muon.h"
#include <stdlib.h>

static int64_t bytes_for(int64_t elements) { return (2 * elements + 255) / 256 * 256; }

static tl_muon_layout layout_of(const tl_tensor *param) {
    const bool is_tall = param->shape[0] > param->shape[1];
    const bool is_column_major = llabs(param->strides[0]) < llabs(param->strides[1]);
    const int64_t m = param->shape[is_tall], n = param->shape[!is_tall];
    const int64_t x = bytes_for(m * n), square = bytes_for(m * m);
    return (tl_muon_layout){
        m, n, is_tall != is_column_major, {0, x}, 2 * x, 2 * x + square, 2 * x + 2 * square};
}

static bool is_same(const tl_muon_layout *a, const tl_muon_layout *b) {
    return a->m == b->m && a->n == b->n && a->by_columns == b->by_columns;
}

bool tl_muon_list_shapes(const tl_optimizer *o, tl_muon_shapes *shapes, tl_error *err) {
    *shapes = (tl_muon_shapes){.layouts = calloc(o->count + 1, sizeof *shapes->layouts),
                               .of_parameter = calloc(o->count + 1, sizeof *shapes->of_parameter)};
    if (!shapes->layouts || !shapes->of_parameter) return tl_fail_memory(err);
    for (size_t i = 0; i < o->count; i++) {
        const tl_muon_layout layout = layout_of(o->slots[TL_SLOT_PARAM][i]);
        if (layout.m == 0) continue;
        size_t place = 0;
        while (place < shapes->count && !is_same(&shapes->layouts[place], &layout)) place++;
        if (place == shapes->count) shapes->layouts[shapes->count++] = layout;
        shapes->of_parameter[i] = place;
        if (layout.m * layout.n > shapes->most_elements)
            shapes->most_elements = layout.m * layout.n;
        if (layout.bytes > shapes->most_bytes) shapes->most_bytes = layout.bytes;
    }
    return true;
}

void tl_muon_free_shapes(tl_muon_shapes *shapes) {
    free(shapes->layouts);
    free(shapes->of_parameter);
}

static tl_tensor matrix_at(void *workspace, int64_t offset, int64_t rows, int64_t columns,
                           bool by_columns) {
    return (tl_tensor){.size = sizeof(tl_tensor),
                       .data = workspace,
                       .offset = offset,
                       .dtype = TL_BF16,
                       .rank = 2,
                       .shape = {rows, columns},
                       .strides = {by_columns ? 1 : columns, by_columns ? rows : 1}};
}

tl_product tl_muon_product(const tl_optimizer *o, const tl_muon_layout *layout, int number,
                           void *workspace) {
    const int64_t m = layout->m, n = layout->n, *x_at = layout->x_at;
    const bool by_columns = layout->by_columns, is_second = number >= 3;
    const tl_tensor x = matrix_at(workspace, x_at[is_second], m, n, by_columns);
    const tl_tensor transposed = matrix_at(workspace, x_at[is_second], n, m, !by_columns);
    const tl_tensor next = matrix_at(workspace, x_at[!is_second], m, n, by_columns);
    const tl_tensor gram = matrix_at(workspace, layout->gram_at, m, m, false);
    const tl_tensor blend = matrix_at(workspace, layout->blend_at, m, m, false);
    if (number % 3 == 0) return tl_product_of(&x, &transposed, &gram);
    const double *k = o->ns_coefficients;
    const bool blends = number % 3 == 1;
    tl_product product =
        blends ? tl_product_of(&gram, &gram, &blend) : tl_product_of(&blend, &x, &next);
    tl_product_add(&product, blends ? k[2] : 1, blends ? k[1] : k[0], blends ? &gram : &x);
    return product;
}
