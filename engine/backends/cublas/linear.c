/* linear and matmul by cublasGemmEx. cuBLAS stores by columns, so it computes the transposed result
 * from b and a. A bias is first spread over the result by our own kernel. */
#include "engine/backends/cublas/library.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/ops/product.h"
#include "engine/products/blas.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKSPACE_BYTES = 32 << 20 }; /* What NVIDIA recommends from Hopper on. */

enum { MOST_LAUNCHES = 3 }; /* Of one call: clearing, multiplying, and joining split sums. */

typedef struct plan {
    tl_product product;
    tl_blas_shape shape;
    int batch; /* Products in one call: the last dimension of the batch. */
    cudaDataType type;
    cublasComputeType_t compute;
    tl_gpu_product spread_bias;
    cublasHandle_t handle;
    void *workspace, *stream;
    bool has_stream;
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
    cublasHandle_t handle = NULL;
    if (!prepare_spread(gpu, p, err) ||
        !tl_gpu_allocate(gpu, WORKSPACE_BYTES, &p->workspace, err) ||
        !tl_cuda_make_current(tl_gpu_driver_device(call), err) ||
        !TL_CUBLAS_CALL(err, create, &handle))
        return false;
    p->handle = handle;
    /* Otherwise the parts of a split sum may be rounded to bf16 or f16. */
    return TL_CUBLAS_CALL(err, set_math_mode, handle,
                          CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

/* Setting the stream resets the workspace. */
static bool use_stream(plan *p, void *stream, tl_error *err) {
    if (p->has_stream && p->stream == stream) return true;
    p->stream = stream;
    return p->has_stream =
               TL_CUBLAS_CALL(err, set_stream, p->handle, stream) &&
               TL_CUBLAS_CALL(err, set_workspace, p->handle, p->workspace, WORKSPACE_BYTES);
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
        return TL_CUBLAS_CALL(err, gemm, p->handle, b_form, a_form, s->n, s->m, s->k, alpha, b,
                              p->type, s->b_leading, a, p->type, s->a_leading, beta, c, p->type,
                              s->c_leading, p->compute, CUBLAS_GEMM_DEFAULT);
    const int last = q->batch_rank - 1;
    return TL_CUBLAS_CALL(err, batched, p->handle, b_form, a_form, s->n, s->m, s->k, alpha, b,
                          p->type, s->b_leading, q->b.batch[last], a, p->type, s->a_leading,
                          q->a.batch[last], beta, c, p->type, s->c_leading, q->c.batch[last],
                          p->batch, p->compute, CUBLAS_GEMM_DEFAULT);
}

static bool launch(const tl_call *call, tl_error *err) {
    plan *p = call->state;
    if (call->predicate)
        return tl_fail(err, TL_E_UNSUPPORTED, "use one of our own kernels",
                       "cuBLAS cannot run under a predicate on the device");
    if (!tl_gpu_product_launch(call, &p->spread_bias, err) ||
        !tl_cuda_make_current(tl_gpu_driver_device(call), err) || !use_stream(p, call->stream, err))
        return false;
    const int64_t count = p->product.k > 0 ? tl_product_count(&p->product) : 0;
    for (int64_t item = 0; item < count; item += p->batch)
        if (!tl_gpu_make_room(call->context, call->stream, MOST_LAUNCHES, err) ||
            !multiply(p, item, err))
            return false;
    return true;
}

/* Releasing a buffer waits for the device, so nothing is in use by the time the handle goes. */
static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_gpu_product_release(call->context, &p->spread_bias);
    tl_gpu_release(call->context, p->workspace);
    if (p->handle) tl_cuda_make_current(tl_gpu_driver_device(call), &(tl_error){0});
    if (p->handle) tl_cublas.destroy.call(p->handle);
    free(p);
}

const tl_kernel tl_cublas_linear = {sizeof(tl_kernel), "linear", prepare, launch, release};
const tl_kernel tl_cublas_matmul = {sizeof(tl_kernel), "matmul", prepare, launch, release};

const tl_kernel *const tl_cuda_library_linear = &tl_cublas_linear;
