/* A batch of matrix products in the one form that the kernels of every back end take:
 *
 *     c = combine(then(alpha * a * b + beta * addend), other)
 *
 * with a[m, k], b[k, n] and c, addend, other[m, n]. Sums are in f32 (f64 for f64) and c is rounded
 * once. Back ends link the target `products`. */
#ifndef TL_PRODUCTS_PRODUCT_H
#define TL_PRODUCTS_PRODUCT_H

#include <trueline/linear.h>
#include <trueline/mx.h>

typedef struct tl_product_matrix {
    void *data; /* As in a tensor. NULL for an addend or scales that are not there. */
    int64_t offset;
    tl_dtype dtype;
    int64_t row, column; /* Strides in elements. */
    int64_t batch[TL_MAX_RANK];
} tl_product_matrix;

/* Either all matrices are f64, or each is f32, bf16 or f16; b may also be f8_e4m3, f8_e5m2 or MX
 * blocks along k. The addend may be c itself. Otherwise c overlaps nothing. */
typedef struct tl_product {
    int64_t m, n, k;
    tl_product_matrix a, b, c, addend;
    double alpha, beta;
    int batch_rank;
    int64_t batch_shape[TL_MAX_RANK];

    /* With `is_mx`, a row of b or of `scales` is a block, and `byte` the stride within one of b. */
    bool is_mx;
    tl_mx_format format;
    tl_product_matrix scales;
    int64_t byte;

    /* As in <trueline/linear.h>, and not for f64. See tl_product_is_plain. */
    bool quantizes_a;
    tl_mx_format a_format;
    tl_linear_then then;
    tl_linear_combine combine;
    tl_product_matrix other;
} tl_product;

/* c = a * b, for tensors that matmul accepts but for their dtypes. They need no memory yet. */
tl_product tl_product_of(const tl_tensor *a, const tl_tensor *b, const tl_tensor *c);

/* Makes it c = alpha * a * b + beta * addend. `addend` is one matrix [m, n] or one row [n]. */
void tl_product_add(tl_product *product, double alpha, double beta, const tl_tensor *addend);

tl_product tl_product_of_op(const tl_op *op); /* A valid linear or matmul. */

/* Fails, with TL_E_UNSUPPORTED, if the product quantizes a or has a `then` or a `combine`. Kernels
 * that lack those must ask this first. `who` names them in the message. */
bool tl_product_is_plain(const tl_product *product, const char *who, tl_error *err);

int64_t tl_product_count(const tl_product *product); /* Products in the batch; 0 if c is empty. */

/* Bytes from a matrix's `data` to the first element of item `index` of the batch. */
int64_t tl_product_offset(const tl_product *product, const tl_product_matrix *matrix,
                          int64_t index);

const char *tl_product_weight_name(const tl_product *product); /* b's dtype or format. */

#endif
