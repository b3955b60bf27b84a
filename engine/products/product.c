#include "engine/products/product.h"

#include "engine/ops/linear.h"

/* A tensor's strides along the result's leading dimensions; zero where it is broadcast. */
static tl_product_matrix matrix_of(const tl_tensor *tensor, int leading, int batch_rank) {
    tl_product_matrix matrix = {tensor->data, tensor->offset, .dtype = tensor->dtype};
    for (int dim = 0; dim < leading; dim++)
        matrix.batch[batch_rank - leading + dim] =
            tensor->shape[dim] == 1 ? 0 : tensor->strides[dim];
    return matrix;
}

static void drop_unit_dimensions(tl_product *p) {
    int kept = 0;
    for (int dim = 0; dim < p->batch_rank; dim++) {
        if (p->batch_shape[dim] == 1) continue;
        p->a.batch[kept] = p->a.batch[dim];
        p->b.batch[kept] = p->b.batch[dim];
        p->c.batch[kept] = p->c.batch[dim];
        p->batch_shape[kept++] = p->batch_shape[dim];
    }
    p->batch_rank = kept;
}

/* Products that share b are one product with more rows, if those are evenly spaced. */
static void merge_batch_into_rows(tl_product *p) {
    for (int dim = p->batch_rank - 1; dim >= 0 && p->b.batch[dim] == 0; dim--) {
        if (p->m == 1) {
            p->a.row = p->a.batch[dim];
            p->c.row = p->c.batch[dim];
            p->other.row = p->other.batch[dim];
        }
        if (p->a.batch[dim] != p->m * p->a.row || p->c.batch[dim] != p->m * p->c.row ||
            p->other.batch[dim] != p->m * p->other.row)
            return;
        p->m *= p->batch_shape[--p->batch_rank];
    }
}

/* A stride along a size of one is never used; as 1 it spares the kernels a case. */
static void settle_unused_strides(tl_product *p) {
    if (p->k == 1) p->a.column = p->b.row = 1;
    if (p->n == 1) p->b.column = p->c.column = 1;
}

tl_product tl_product_of(const tl_tensor *a, const tl_tensor *b, const tl_tensor *c) {
    const bool has_rows = a->rank > 1, has_columns = b->rank > 1;
    const int batch_rank = c->rank - has_rows - has_columns;
    tl_product p = {.m = has_rows ? a->shape[a->rank - 2] : 1,
                    .n = has_columns ? b->shape[b->rank - 1] : 1,
                    .k = a->shape[a->rank - 1],
                    .a = matrix_of(a, a->rank - 2, batch_rank),
                    .b = matrix_of(b, b->rank - 2, batch_rank),
                    .c = matrix_of(c, batch_rank, batch_rank),
                    .alpha = 1,
                    .batch_rank = batch_rank};
    memcpy(p.batch_shape, c->shape, (size_t)batch_rank * sizeof *c->shape);
    p.a.row = has_rows ? a->strides[a->rank - 2] : 0;
    p.a.column = a->strides[a->rank - 1];
    p.b.row = b->strides[b->rank - 1 - has_columns];
    p.b.column = b->strides[b->rank - 1];
    p.c.row = has_rows ? c->strides[batch_rank] : 0;
    p.c.column = has_columns ? c->strides[c->rank - 1] : 1;
    drop_unit_dimensions(&p);
    settle_unused_strides(&p);
    return p;
}

void tl_product_add(tl_product *product, double alpha, double beta, const tl_tensor *addend) {
    product->alpha = alpha;
    product->beta = beta;
    product->addend = matrix_of(addend, 0, 0);
    product->addend.row = addend->rank > 1 ? addend->strides[addend->rank - 2] : 0;
    product->addend.column = product->n > 1 ? addend->strides[addend->rank - 1] : 1;
}

static tl_product product_of_linear(const tl_op *op) {
    const tl_tensor *x = op->inputs.at[TL_LINEAR_X], *w = op->inputs.at[TL_LINEAR_W];
    const tl_tensor *scales = tl_linear_scales(op), *bias = tl_linear_bias(op);
    tl_tensor b = *w;
    b.rank = 2;
    tl_tensor_transpose(&b, 0, 1);
    tl_product p = tl_product_of(x, &b, op->outputs.at[0]);
    if (bias) tl_product_add(&p, 1, 1, bias);
    p.quantizes_a = tl_linear_quantizes(op, &p.a_format);
    p.then = tl_linear_then_of(op);
    p.combine = tl_linear_combine_of(op);
    if (p.combine) p.other = tl_product_of(x, &b, tl_linear_other(op)).c;
    if (!scales) return p;
    p.is_mx = tl_mx_format_from_name(tl_attrs_text(op->attrs, "format"), &p.format);
    p.byte = w->strides[2];
    p.scales = matrix_of(scales, 0, 0);
    p.scales.row = scales->strides[1];
    p.scales.column = scales->strides[0];
    return p;
}

tl_product tl_product_of_op(const tl_op *op) {
    tl_product p = strcmp(op->name, "linear") == 0
                       ? product_of_linear(op)
                       : tl_product_of(op->inputs.at[0], op->inputs.at[1], op->outputs.at[0]);
    merge_batch_into_rows(&p);
    return p;
}

bool tl_product_is_plain(const tl_product *product, const char *who, tl_error *err) {
    if (product->quantizes_a)
        return tl_fail(err, TL_E_UNSUPPORTED, "leave out activations, or use our kernels on cpu",
                       "%s cannot quantize activations to %s", who,
                       tl_mx_format_info(product->a_format)->name);
    if (product->then || product->combine)
        return tl_fail(err, TL_E_UNSUPPORTED, "follow a plain linear with pointwise",
                       "%s has no linear with 'then' or 'combine'", who);
    return true;
}

int64_t tl_product_count(const tl_product *product) {
    int64_t count = product->m > 0 && product->n > 0;
    for (int dim = 0; dim < product->batch_rank; dim++) count *= product->batch_shape[dim];
    return count;
}

int64_t tl_product_offset(const tl_product *product, const tl_product_matrix *matrix,
                          int64_t index) {
    int64_t elements = 0;
    for (int dim = product->batch_rank - 1; dim >= 0; dim--) {
        elements += index % product->batch_shape[dim] * matrix->batch[dim];
        index /= product->batch_shape[dim];
    }
    return matrix->offset + (elements ? elements * (int64_t)tl_dtype_size(matrix->dtype) : 0);
}

const char *tl_product_weight_name(const tl_product *product) {
    return product->is_mx ? tl_mx_format_info(product->format)->name
                          : tl_dtype_name(product->b.dtype);
}
