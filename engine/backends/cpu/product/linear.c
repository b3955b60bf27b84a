/* linear and matmul: our own methods, or OpenBLAS where that is the choice. */
#include "engine/backends/cpu/cpu.h"
#include "engine/products/blas.h"
#include "engine/products/tuning.h"
#include "product.h"
#include "workspace.h"

#include "engine/backends/common/openblas_core.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef TL_OPENBLAS_LIBRARY
#define TL_OPENBLAS_LIBRARY "libopenblas.so.0"
#endif

extern const tl_kernel tl_cpu_mx_quantize;

/* The call of mx_quantize that comes first, if x is to be quantized. */
typedef struct quantizer {
    tl_tensor blocks, scales, *outputs[2];
    tl_attrs *attrs;
    tl_op op;
    tl_call call;
} quantizer;

typedef struct plan {
    quantizer quantizer;
    tl_cpu_product own;
    tl_cpu_workspace workspace;
    bool calls_openblas;
    tl_blas_shape shape;
} plan;

static tl_openblas openblas;
static bool has_openblas;

static void load_openblas(void) {
    void *library = tl_openblas_load(TL_OPENBLAS_LIBRARY);
    has_openblas = library && (openblas.sgemm = dlsym(library, "cblas_sgemm")) &&
                   (openblas.sgemv = dlsym(library, "cblas_sgemv")) &&
                   (openblas.dgemm = dlsym(library, "cblas_dgemm")) &&
                   (openblas.dgemv = dlsym(library, "cblas_dgemv")) &&
                   (openblas.get_num_threads = dlsym(library, "openblas_get_num_threads")) &&
                   (openblas.set_num_threads = dlsym(library, "openblas_set_num_threads"));
}

static bool plan_openblas(plan *p, const tl_product *product, tl_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!tl_openblas_accepts(product, &p->shape, err)) return false;
    pthread_once(&once, load_openblas);
    p->own = (tl_cpu_product){.product = *product, .method = "openblas"};
    p->calls_openblas = has_openblas;
    return has_openblas || tl_fail(err, TL_E_UNSUPPORTED, "install OpenBLAS", "%s cannot be loaded",
                                   TL_OPENBLAS_LIBRARY);
}

static bool plan_chosen(const tl_call *call, const tl_product *product, const char *name,
                        tl_error *err) {
    plan *p = call->state;
    if (strcmp(name, "openblas") == 0) return plan_openblas(p, product, err);
    if (tl_cpu_product_plan_as(&p->own, product, tl_cpu_isa(call), call->threads, name))
        return true;
    if (strcmp(name, "vector") == 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "make them contiguous, or pin another kernel",
                       "the kernel 'vector' needs weights with contiguous rows or columns");
    if (strcmp(name, "integer") == 0)
        return tl_fail(
            err, TL_E_UNSUPPORTED, "pin another kernel",
            "the kernel 'integer' needs mxint8 activations, contiguous mxfp4 weights, and AVX2");
    return tl_fail(err, TL_E_UNSUPPORTED, "it has: " TL_LINEAR_CPU_KERNELS,
                   "cpu has no kernel '%s'", name);
}

static bool prepare_quantizer(const tl_call *call, plan *p, tl_error *err) {
    quantizer *q = &p->quantizer;
    const tl_mx_format format = p->own.product.a_format;
    if (!tl_mx_describe(call->op->inputs.at[TL_LINEAR_X], format, &q->blocks, &q->scales, err))
        return false;
    q->blocks.data = malloc((size_t)tl_tensor_span(&q->blocks) + 1);
    q->scales.data = malloc((size_t)tl_tensor_span(&q->scales) + 1);
    q->attrs = tl_attrs_new();
    if (!q->blocks.data || !q->scales.data || !q->attrs) return tl_fail_memory(err);
    if (!tl_attrs_set_text(q->attrs, "format", tl_mx_format_info(format)->name, err) ||
        !tl_attrs_set_text(q->attrs, "scale", tl_mx_rule_name(TL_MX_FLOOR), err))
        return false;
    p->own.a_blocks = q->blocks.data;
    p->own.a_scales = q->scales.data;
    q->outputs[TL_MX_BLOCKS] = &q->blocks;
    q->outputs[TL_MX_SCALES] = &q->scales;
    q->op = (tl_op){sizeof q->op,
                    "mx_quantize",
                    q->attrs,
                    {call->op->inputs.at, 1},
                    .outputs = {q->outputs, 2}};
    q->call = *call;
    q->call.op = &q->op;
    q->call.state = NULL;
    return tl_cpu_mx_quantize.prepare(&q->call, err);
}

static void release_quantizer(quantizer *q) {
    if (q->call.op) tl_cpu_mx_quantize.release(&q->call);
    tl_attrs_free(q->attrs);
    free(q->blocks.data);
    free(q->scales.data);
}

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    const tl_product product = tl_product_of_op(call->op);
    const tl_choice choice = tl_tuning_choice(call, "cpu");
    if (!*choice.name || !plan_chosen(call, &product, choice.name, err)) {
        if (choice.is_pinned) return false;
        tl_cpu_product_plan(&p->own, &product, tl_cpu_isa(call), call->threads);
    }
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s%s_%s", call->op->name, p->own.method,
             tl_product_weight_name(&product), p->own.job.in_pairs ? "pairs" : "",
             p->calls_openblas ? tl_openblas_routine(&product) : tl_isa_name(p->own.isa));
    if (product.quantizes_a && !prepare_quantizer(call, p, err)) return false;
    tl_cpu_product_fix(&p->own);
    return tl_cpu_workspace_create(&p->workspace, p->own.workspace_bytes, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    const plan *p = call->state;
    if (p->quantizer.call.op && !tl_cpu_mx_quantize.launch(&p->quantizer.call, err)) return false;
    if (p->calls_openblas) {
        tl_openblas_multiply(&openblas, &p->own.product, &p->shape, call->threads);
        return true;
    }
    void *memory = tl_cpu_workspace_take(&p->workspace);
    tl_cpu_product_run(&p->own, memory);
    tl_cpu_workspace_give_back(&p->workspace, memory);
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    release_quantizer(&p->quantizer);
    tl_cpu_workspace_destroy(&p->workspace);
    free(p);
}

const tl_kernel tl_cpu_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_cpu_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};
