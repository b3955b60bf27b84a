/* linear and matmul: our own kernels, or cuBLAS where that is the choice. */
#include "engine/backends/gpu/ops/product.h"
#include "engine/products/tuning.h"

#include <stdio.h>
#include <stdlib.h>

const tl_kernel *tl_gpu_cublas;

typedef struct plan {
    tl_gpu_product own;
    bool calls_cublas;
    tl_call cublas;
} plan;

/* A library takes no predicate, so as one candidate among ours it has to break a graph. */
static bool prepare_cublas(tl_call *call, plan *p, tl_error *err) {
    p->cublas = *call;
    p->cublas.state = NULL;
    p->calls_cublas = call->waits_for_device = tl_gpu_cublas->prepare(&p->cublas, err);
    if (!p->calls_cublas) tl_gpu_cublas->release(&p->cublas);
    return p->calls_cublas;
}

static bool prepare_as(tl_call *call, const tl_product *product, const char *method,
                       tl_error *err) {
    plan *p = call->state;
    if (method && tl_gpu_cublas && strcmp(method, "cublas") == 0)
        return prepare_cublas(call, p, err);
    if (tl_gpu_product_prepare(call->context, &p->own, product, method, err)) return true;
    tl_gpu_product_release(call->context, &p->own);
    return false;
}

static bool prepare(tl_call *call, tl_error *err) {
    const tl_gpu *gpu = call->context;
    if (!tl_gpu_check_operands(gpu, call->op, err)) return false;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    const tl_product product = tl_product_of_op(call->op);
    const tl_choice choice = tl_tuning_choice(call, gpu->driver->name);
    if (!*choice.name || !prepare_as(call, &product, choice.name, err)) {
        if (choice.is_pinned || (*choice.name && err->code != TL_E_UNSUPPORTED)) return false;
        if (!prepare_as(call, &product, NULL, err)) return false;
    }
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s%s%.48s", call->op->name,
             p->calls_cublas ? "cublas" : p->own.method, tl_product_weight_name(&product),
             p->calls_cublas ? "_" : "", p->calls_cublas ? p->cublas.kernel : "");
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    plan *p = call->state;
    if (!p->calls_cublas) return tl_gpu_product_launch(call, &p->own, err);
    p->cublas.stream = call->stream;
    p->cublas.predicate = call->predicate;
    return tl_gpu_cublas->launch(&p->cublas, err);
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    if (p->calls_cublas) tl_gpu_cublas->release(&p->cublas);
    tl_gpu_product_release(call->context, &p->own);
    free(p);
}

const tl_kernel tl_gpu_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_gpu_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};
