/* Matrix products for the kernels of the GPU back ends:
 *
 *     tl_product product = tl_product_of(&a, &b, &c);        // in `prepare`
 *     tl_product_add(&product, alpha, beta, &addend);
 *     tl_gpu_product_prepare(gpu, &plan, &product, NULL, err);
 *
 *     tl_gpu_product_launch(call, &plan, err);               // in `launch`; allocates nothing
 *     tl_gpu_product_release(gpu, &plan);                    // in `release` */
#ifndef TL_GPU_PRODUCT_H
#define TL_GPU_PRODUCT_H

#include "engine/backends/gpu/layer.h"
#include "engine/backends/gpu/ops/library.h"
#include "engine/products/product.h"

typedef struct tl_gpu_product {
    /* Between launches, `alpha`, `beta` and the `data` and `offset` of a, b, c and the addend may
     * change. */
    tl_product product;
    const char *method; /* One of TL_LINEAR_GPU_KERNELS, or "row", which is a form of "vector". */
    tl_gpu_launch multiply, join;
    void *layout, *partials;
} tl_gpu_product;

/* `method` may be NULL for the usual one. TL_E_UNSUPPORTED if it cannot serve this product. Release
 * the plan even if this fails. */
bool tl_gpu_product_prepare(tl_gpu *gpu, tl_gpu_product *plan, const tl_product *product,
                            const char *method, tl_error *err);
bool tl_gpu_product_launch(const tl_call *call, const tl_gpu_product *plan, tl_error *err);
void tl_gpu_product_release(tl_gpu *gpu, tl_gpu_product *plan); /* Takes one that is all zeros. */

#endif
