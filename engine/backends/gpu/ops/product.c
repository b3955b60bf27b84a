/* The host side of matrix products: chooses a kernel, and splits long sums among groups where the
 * result alone would leave most of the device idle. */
#include "engine/backends/gpu/ops/product.h"

#include "engine/backends/gpu/kernels/products/product_layout.h"
#include <stdio.h>

enum { FEW_ROWS = 8, GROUPS_PER_COMPUTE_UNIT = 2, LEAST_SPLIT_DEPTH = 128, MOST_SPLITS = 32 };

static tl_product_lines lines_of(const tl_product_matrix *matrix, bool columns) {
    const int64_t size = (int64_t)tl_dtype_size(matrix->dtype);
    return (tl_product_lines){.line = (columns ? matrix->column : matrix->row) * size,
                              .step = (columns ? matrix->row : matrix->column) * size,
                              .encoding = matrix->dtype == TL_BF16      ? TL_AS_BF16
                                          : matrix->dtype == TL_F16     ? TL_AS_F16
                                          : matrix->dtype == TL_F8_E4M3 ? TL_AS_E4M3
                                          : matrix->dtype == TL_F8_E5M2 ? TL_AS_E5M2
                                                                        : TL_AS_REAL};
}

static tl_product_layout layout_of(const tl_product *p) {
    tl_product_layout layout = {.m = p->m,
                                .n = p->n,
                                .k = p->k,
                                .count = tl_product_count(p),
                                .a = lines_of(&p->a, false),
                                .b = lines_of(&p->b, true),
                                .c = lines_of(&p->c, false),
                                .addend = lines_of(&p->addend, false),
                                .scales = lines_of(&p->scales, true),
                                .byte_step = p->byte,
                                .scales_at = p->scales.offset,
                                .splits = 1,
                                .split_depth = p->k,
                                .batch_rank = p->batch_rank};
    if (p->is_mx) layout.b.encoding = TL_AS_MX + (long)p->format;
    for (int dim = 0; dim < p->batch_rank; dim++)
        layout.batch[p->batch_rank - 1 - dim] = (tl_product_batch_dim){
            p->batch_shape[dim], p->a.batch[dim] * (int64_t)tl_dtype_size(p->a.dtype),
            p->b.batch[dim] * (int64_t)tl_dtype_size(p->b.dtype),
            p->c.batch[dim] * (int64_t)tl_dtype_size(p->c.dtype)};
    return layout;
}

static int64_t tile_count(const tl_product *p, int rows, int columns) {
    return tl_product_count(p) * tl_gpu_divide_up(p->m, rows) * tl_gpu_divide_up(p->n, columns);
}

static const char *usual_method(const tl_gpu *gpu, const tl_product *p) {
    if (p->c.dtype == TL_F64) return "tile64";
    if (p->m <= FEW_ROWS && (p->is_mx || p->b.row == 1)) return "vector";
    return p->m > 64 && p->n > 64 && tile_count(p, 128, 128) >= gpu->limits.compute_units
               ? "tile128"
               : "tile64";
}

static bool starts_on(const tl_gpu *gpu, const tl_product_matrix *matrix, uint64_t bytes) {
    return tl_gpu_is_aligned(gpu, &(tl_tensor){.data = matrix->data, .offset = matrix->offset},
                             bytes);
}

/* What product_row.cl assumes: whole blocks without gaps, of which it loads halves. */
static bool is_one_row_through_mxfp4(const tl_gpu *gpu, const tl_product *p) {
    enum { BLOCK_BYTES = TL_MX_BLOCK / 2, RUN_BYTES = BLOCK_BYTES / 2 };
    if (!p->is_mx || p->format != TL_MXFP4 || p->m != 1 || tl_product_count(p) != 1) return false;
    return p->n >= TL_ROW_COLUMNS && p->k % TL_MX_BLOCK == 0 && p->k <= INT32_MAX && p->byte == 1 &&
           p->b.row == BLOCK_BYTES && p->b.column % RUN_BYTES == 0 &&
           starts_on(gpu, &p->b, RUN_BYTES) && p->a.column == 1 &&
           starts_on(gpu, &p->a, 4 * tl_dtype_size(p->a.dtype));
}

static bool split_sums(tl_gpu *gpu, tl_gpu_product *plan, tl_product_layout *layout,
                       tl_error *err) {
    const bool is_f64 = plan->product.c.dtype == TL_F64;
    const int64_t room =
        gpu->limits.compute_units * GROUPS_PER_COMPUTE_UNIT / plan->multiply.groups;
    const int64_t splits = tl_gpu_min(tl_gpu_min(room, MOST_SPLITS), layout->k / LEAST_SPLIT_DEPTH);
    if (splits < 2) return true;
    layout->split_depth = tl_gpu_divide_up(layout->k, splits * TL_MX_BLOCK) * TL_MX_BLOCK;
    layout->splits = tl_gpu_divide_up(layout->k, layout->split_depth);
    const int64_t results = layout->count * layout->m * layout->n;
    plan->multiply.groups *= layout->splits;
    plan->join.groups = tl_gpu_divide_up(results, TL_TILE_GROUP);
    plan->join.group_size = TL_TILE_GROUP;
    return tl_gpu_function(gpu, is_f64 ? "product_tile64_f64" : "product_tile64_f32",
                           "product_join", &plan->join.function, err) &&
           tl_gpu_allocate(gpu, layout->splits * results * (is_f64 ? 8 : 4), &plan->partials, err);
}

bool tl_gpu_product_prepare(tl_gpu *gpu, tl_gpu_product *plan, const tl_product *product,
                            const char *method, tl_error *err) {
    static const struct method {
        const char *name;
        int rows, columns, group_size;
        bool is_tiled, has_f64;
    } methods[] = {{"vector", TL_VECTOR_ROWS, TL_VECTOR_COLUMNS, TL_VECTOR_GROUP, false, false},
                   {"tile64", 64, 64, TL_TILE_GROUP, true, true},
                   {"tile128", 128, 128, TL_TILE_GROUP, true, false}};
    static const struct method row = {"row", 1, TL_ROW_COLUMNS, TL_VECTOR_GROUP, false, false};
    *plan = (tl_gpu_product){.product = *product};
    if (!method) method = usual_method(gpu, product);
    const bool is_f64 = product->c.dtype == TL_F64;
    const struct method *chosen = NULL;
    for (size_t i = 0; i < TL_COUNT(methods); i++)
        if (strcmp(method, methods[i].name) == 0 && (methods[i].has_f64 || !is_f64))
            chosen = &methods[i];
    if (!chosen)
        return tl_fail(err, TL_E_UNSUPPORTED, "pin tile64, or none", "%s has no kernel '%s' for %s",
                       gpu->driver->name, method, tl_dtype_name(product->c.dtype));
    if (!chosen->is_tiled && is_one_row_through_mxfp4(gpu, product)) chosen = &row;
    plan->method = chosen->name;
    plan->multiply.groups = tile_count(product, chosen->rows, chosen->columns);
    plan->multiply.group_size = chosen->group_size;
    if (plan->multiply.groups == 0) return true;
    char unit[32];
    const char *sums = is_f64 ? "f64" : "f32";
    snprintf(unit, sizeof unit, "product_%s_%s", chosen->name, chosen == &row ? "mxfp4" : sums);
    tl_product_layout layout = layout_of(product);
    return tl_gpu_check_group(gpu, chosen->group_size, err) &&
           tl_gpu_function(gpu, unit, unit, &plan->multiply.function, err) &&
           (!chosen->is_tiled || split_sums(gpu, plan, &layout, err)) &&
           tl_gpu_buffer_from(gpu, &layout, sizeof layout, &plan->layout, err);
}

static tl_gpu_arg bits_of(const tl_product *product, double factor) {
    const float single = (float)factor;
    int32_t narrow;
    int64_t wide;
    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &factor, sizeof wide);
    return tl_gpu_i64(product->c.dtype == TL_F64 ? wide : narrow);
}

static bool submit(const tl_call *call, const tl_gpu_product *plan, const tl_gpu_launch *whole,
                   tl_error *err) {
    tl_gpu *gpu = call->context;
    const tl_product *p = &plan->product;
    for (int64_t first = 0; first < whole->groups; first += gpu->limits.groups) {
        const tl_gpu_arg args[] = {
            tl_gpu_buffer(plan->layout),   tl_gpu_buffer(p->a.data), tl_gpu_i64(p->a.offset),
            tl_gpu_buffer(p->b.data),      tl_gpu_i64(p->b.offset),  tl_gpu_buffer(p->scales.data),
            tl_gpu_buffer(p->c.data),      tl_gpu_i64(p->c.offset),  tl_gpu_buffer(p->addend.data),
            tl_gpu_i64(p->addend.offset),  bits_of(p, p->alpha),     bits_of(p, p->beta),
            tl_gpu_buffer(plan->partials), tl_gpu_i64(first)};
        tl_gpu_launch launch = *whole;
        launch.groups = tl_gpu_min(whole->groups - first, gpu->limits.groups);
        launch.args = args;
        launch.arg_count = TL_COUNT(args);
        if (!tl_gpu_submit(gpu, call->stream, call->predicate, &launch, err)) return false;
    }
    return true;
}

bool tl_gpu_product_launch(const tl_call *call, const tl_gpu_product *plan, tl_error *err) {
    return submit(call, plan, &plan->multiply, err) && submit(call, plan, &plan->join, err);
}

void tl_gpu_product_release(tl_gpu *gpu, tl_gpu_product *plan) {
    tl_gpu_release(gpu, plan->layout);
    tl_gpu_release(gpu, plan->partials);
    plan->layout = plan->partials = NULL;
}
