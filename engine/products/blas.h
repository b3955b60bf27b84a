/* A product in the terms of a BLAS library. */
#ifndef TL_PRODUCTS_BLAS_H
#define TL_PRODUCTS_BLAS_H

#include "engine/products/product.h"

/* All three matrices are stored by rows, a and b perhaps transposed. */
typedef struct tl_blas_shape {
    int m, n, k;
    bool a_transposed, b_transposed;
    int a_leading, b_leading, c_leading;
} tl_blas_shape;

/* TL_E_UNSUPPORTED if the dtypes differ, or if a matrix has no contiguous rows or columns. */
bool tl_blas_shape_of(const tl_product *product, const char *library, tl_blas_shape *shape,
                      tl_error *err);

/* OpenBLAS's functions of these names, each with "cblas_" or "openblas_" before it. */
typedef struct tl_openblas {
    void (*sgemm)(void), (*sgemv)(void), (*dgemm)(void), (*dgemv)(void);
    int (*get_num_threads)(void);
    void (*set_num_threads)(int);
} tl_openblas;

/* tl_blas_shape_of, and also only f32 and f64. The product is that of a linear or a matmul. */
bool tl_openblas_accepts(const tl_product *product, tl_blas_shape *shape, tl_error *err);
const char *tl_openblas_routine(const tl_product *product);
void tl_openblas_multiply(const tl_openblas *library, const tl_product *product,
                          const tl_blas_shape *shape, int threads);

#endif
