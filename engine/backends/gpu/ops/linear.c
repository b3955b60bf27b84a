/* linear and matmul: our own kernels, or cuBLAS where that is the choice. */
#include "engine/backends/gpu/ops/product.h"
#include "engine/products/tuning.h"

#include <stdio.h>
#include <stdlib.h>

/* Our kernels use no matrix units, which are what makes a product of 16-bit numbers fast once it is
 * bound by arithmetic. A small one gains too little to be worth breaking a graph. */
enum { LIBRARY_LEAST_SIDE = 9, LIBRARY_LEAST_TERMS = 1 << 27 };

/* Unless the library was chosen by name, our own kernel is ready too, for launches under a
 * predicate. */
typedef struct plan {
    tl_gpu_product own;
    tl_gpu_library_call cublas;
} plan;

static bool suits_library(const tl_product *p) {
    const double terms = (double)tl_product_count(p) * (double)p->m * (double)p->n * (double)p->k;
    return (p->a.dtype == TL_BF16 || p->a.dtype == TL_F16) && p->b.dtype == p->a.dtype &&
           tl_gpu_min(p->m, p->n) >= LIBRARY_LEAST_SIDE && terms >= LIBRARY_LEAST_TERMS;
}

/* `method` is NULL for the default. */
static bool prepare_as(tl_call *call, const tl_product *product, const char *method,
                       tl_error *err) {
    plan *p = call->state;
    if (method && tl_gpu_cublas && strcmp(method, "cublas") == 0)
        return tl_gpu_library_prepare(call, tl_gpu_cublas, &p->cublas, err);
    if (!tl_gpu_product_prepare(call->context, &p->own, product, method, err)) {
        tl_gpu_product_release(call->context, &p->own);
        p->own.method = NULL;
        return false;
    }
    if (method || !suits_library(product)) return true;
    return tl_gpu_library_offer(call, tl_gpu_cublas, &p->cublas, err);
}

static bool prepare(tl_call *call, tl_error *err) {
    const tl_gpu *gpu = call->context;
    if (!tl_gpu_check_operands(gpu, call->op, err)) return false;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    const tl_product product = tl_product_of_op(call->op);
    if (!tl_product_is_plain(&product, gpu->driver->name, err)) return false;
    const tl_choice choice = tl_tuning_choice(call, gpu->driver->name);
    if (!*choice.name || !prepare_as(call, &product, choice.name, err)) {
        if (choice.is_pinned || (*choice.name && err->code != TL_E_UNSUPPORTED)) return false;
        if (!prepare_as(call, &product, NULL, err)) return false;
    }
    const char *weight = tl_product_weight_name(&product);
    if (p->cublas.kernel)
        snprintf(call->kernel, sizeof call->kernel, "%s_cublas_%s_%.48s", call->op->name, weight,
                 p->cublas.call.kernel);
    else
        snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", call->op->name, p->own.method,
                 weight);
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    plan *p = call->state;
    if (!p->cublas.kernel || (call->predicate && p->own.method))
        return tl_gpu_product_launch(call, &p->own, err);
    return tl_gpu_library_launch(call, &p->cublas, err);
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_gpu_library_release(&p->cublas);
    tl_gpu_product_release(call->context, &p->own);
    free(p);
}

const tl_kernel tl_gpu_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_gpu_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};
