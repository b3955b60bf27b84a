/* linear and matmul by gemm, or by gemv for one row. */
#include "engine/backends/openblas/kernels.h"
#include "engine/products/blas.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(sizeof(blasint) == sizeof(int), "OpenBLAS is called with 32-bit sizes");

static const tl_openblas library = {(void (*)(void))cblas_sgemm, (void (*)(void))cblas_sgemv,
                                    (void (*)(void))cblas_dgemm, (void (*)(void))cblas_dgemv,
                                    openblas_get_num_threads,    openblas_set_num_threads};

typedef struct plan {
    tl_product product;
    tl_blas_shape shape;
} plan;

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = call->state = malloc(sizeof *p);
    if (!p) return tl_fail_memory(err);
    p->product = tl_product_of_op(call->op);
    snprintf(call->kernel, sizeof call->kernel, "cblas_%s", tl_openblas_routine(&p->product));
    return tl_openblas_accepts(&p->product, &p->shape, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    /* Left in place, so that no launch pays for changing it. */
    if (openblas_get_num_threads() != call->threads) openblas_set_num_threads(call->threads);
    tl_openblas_multiply(&library, &p->product, &p->shape, call->threads);
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_openblas_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_openblas_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};
