/* linear and matmul by cublasGemmEx. cuBLAS stores by columns, so it computes the transposed result
 * from b and a. A bias is first spread over the result by our own kernel. */
#include "engine/backends/cublas/handle.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/ops/product.h"
#include "engine/products/blas.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LAUNCHES = 3 }; /* Of one call: clearing, multiplying, and joining split sums. */

typedef struct plan {
    tl_product product;
    tl_blas_shape shape;
    int batch; /* Products in one call: the last dimension of the batch. */
    cudaDataType type;
    cublasComputeType_t compute;
    tl_gpu_product spread_bias;
    tl_cublas_handle *handle;
} plan;

static void choose_types(plan *p, bool allows_tf32) {
    const tl_dtype dtype = p->product.c.dtype;
    p->type = dtype == TL_F64    ? CUDA_R_64F
              : dtype == TL_BF16 ? CUDA_R_16BF
              : dtype == TL_F16  ? CUDA_R_16F
                                 : CUDA_R_32F;
    p->compute = dtype == TL_F64                  ? CUBLAS_COMPUTE_64F
                 : dtype == TL_F32 && allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                  : CUBLAS_COMPUTE_32F;
}

static int batch_of(const tl_product *product) {
    const int last = product->batch_rank - 1;
    return last >= 0 && product->batch_shape[last] <= INT_MAX && product->a.batch[last] >= 0 &&
                   product->b.batch[last] >= 0 &&
                   product->c.batch[last] > (product->m - 1) * product->c.row + product->n - 1
               ? (int)product->batch_shape[last]
               : 1;
}

/* An empty sum leaves the bias, or zeros. */
static bool prepare_spread(tl_gpu *gpu, plan *p, tl_error *err) {
    tl_product empty = p->product;
    empty.k = 0;
    return (p->product.k > 0 && !empty.addend.data) ||
           tl_gpu_product_prepare(gpu, &p->spread_bias, &empty, "tile64", err);
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu *gpu = call->context;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    p->product = tl_product_of_op(call->op);
    if (!tl_gpu_check_operands(gpu, call->op, err) ||
        !tl_blas_shape_of(&p->product, "cuBLAS", &p->shape, err))
        return false;
    if (p->product.addend.data && p->product.addend.dtype != p->product.c.dtype)
        return tl_fail(err, TL_E_UNSUPPORTED, "give the bias the dtype of x",
                       "cuBLAS would round an f32 bias to %s before adding it",
                       tl_dtype_name(p->product.c.dtype));
    if (!tl_cublas_load(err)) {
        err->code = TL_E_UNSUPPORTED;
        return false;
    }
    choose_types(p, strcmp(tl_attrs_text(call->op->attrs, "precision"), "tf32") == 0);
    p->batch = batch_of(&p->product);
    snprintf(call->kernel, sizeof call->kernel, "%s_%s",
             p->batch > 1 ? tl_cublas.batched.name : tl_cublas.gemm.name,
             p->compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? "tf32" : "ieee");
    if (!prepare_spread(gpu, p, err)) return false;
    p->handle = tl_cublas_take_handle(call, err);
    return p->handle != NULL;
}

static void *address_of(const tl_product *product, const tl_product_matrix *matrix, int64_t item) {
    return (void *)((uintptr_t)matrix->data + (uintptr_t)tl_product_offset(product, matrix, item));
}

static bool multiply(const plan *p, int64_t item, tl_error *err) {
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    const tl_product *q = &p->product;
    const tl_blas_shape *s = &p->shape;
    const bool is_f64 = p->type == CUDA_R_64F, adds = q->addend.data;
    const void *alpha = is_f64 ? (const void *)&doubles[1] : &singles[1];
    const void *beta = is_f64 ? (const void *)&doubles[adds] : &singles[adds];
    const cublasOperation_t a_form = s->a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t b_form = s->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const void *a = address_of(q, &q->a, item), *b = address_of(q, &q->b, item);
    void *c = address_of(q, &q->c, item);
    if (p->batch == 1)
        return TL_CUBLAS_CALL(err, gemm, p->handle->native, b_form, a_form, s->n, s->m, s->k, alpha,
                              b, p->type, s->b_leading, a, p->type, s->a_leading, beta, c, p->type,
                              s->c_leading, p->compute, CUBLAS_GEMM_DEFAULT);
    const int last = q->batch_rank - 1;
    return TL_CUBLAS_CALL(err, batched, p->handle->native, b_form, a_form, s->n, s->m, s->k, alpha,
                          b, p->type, s->b_leading, q->b.batch[last], a, p->type, s->a_leading,
                          q->a.batch[last], beta, c, p->type, s->c_leading, q->c.batch[last],
                          p->batch, p->compute, CUBLAS_GEMM_DEFAULT);
}

static bool multiply_all(const tl_call *call, const plan *p, tl_error *err) {
    const int64_t count = p->product.k > 0 ? tl_product_count(&p->product) : 0;
    for (int64_t item = 0; item < count; item += p->batch)
        if (!tl_gpu_make_room(call->context, call->stream, MOST_LAUNCHES, err) ||
            !multiply(p, item, err))
            return false;
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    const plan *p = call->state;
    if (call->predicate)
        return tl_fail(err, TL_E_UNSUPPORTED, "use one of our own kernels",
                       "cuBLAS cannot run under a predicate on the device");
    if (!tl_gpu_product_launch(call, &p->spread_bias, err)) return false;
    pthread_mutex_lock(&p->handle->lock);
    const bool ok = tl_cublas_use_stream(call, p->handle, err) && multiply_all(call, p, err);
    pthread_mutex_unlock(&p->handle->lock);
    return ok;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_gpu_product_release(call->context, &p->spread_bias);
    tl_cublas_give_back_handle(call, p->handle);
    free(p);
}

const tl_kernel tl_cublas_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_cublas_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};

const tl_kernel *const tl_cuda_library_linear = &tl_cublas_linear;
