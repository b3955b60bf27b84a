/* eigh through cuSOLVER, a piece of the batch at a time. One kernel of ours stands for the copy
 * that any caller makes to keep its input, and another writes info; see kernels/eigh_staging.cl. In
 * the preferred layout, cuSOLVER works in the outputs themselves. */
#include "engine/backends/cusolver/library.h"
#include "engine/backends/gpu/cuda/driver.h"
#include "engine/backends/gpu/layer.h"
#include "engine/backends/gpu/ops/eigh_layout.h"
#include <stdio.h>
#include <stdlib.h>

/* cuSOLVER counts a call's elements in 32 bits, and has been seen to refuse more matrices than a
 * grid has rows. */
#define MOST_ELEMENTS INT32_MAX
enum { MOST_MATRICES = 65535 };

typedef struct plan {
    bool batched, direct;
    const tl_tensor *a, *w, *v; /* v is NULL without vectors. */
    int64_t n, count, piece;

    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    cusolverEigMode_t job;
    cudaDataType type, real_type;
    size_t work_bytes, host_work_bytes;
    void *host_work;

    void *pack, *unpack, *conclude;                /* Functions. */
    void *layout, *notes, *work, *packed, *values; /* Buffers; the last two only if needed. */
} plan;

static int64_t matrix_bytes(const plan *p) {
    return p->n * p->n * (int64_t)tl_dtype_size(p->a->dtype);
}

static int64_t values_bytes(const plan *p) { return p->n * (int64_t)tl_dtype_size(p->w->dtype); }

static void *advance(void *address, int64_t bytes) {
    return (void *)((uintptr_t)address + (uintptr_t)bytes);
}

/* cuSOLVER's operands for the piece that starts at matrix `first`. */
static void *matrices_at(const plan *p, int64_t first) {
    return p->packed ? p->packed : advance(p->v->data, p->v->offset + first * matrix_bytes(p));
}

static void *values_at(const plan *p, int64_t first) {
    return p->values ? p->values : advance(p->w->data, p->w->offset + first * values_bytes(p));
}

static bool call_cusolver(const plan *p, int64_t first, int64_t count, tl_error *err) {
    void *a = matrices_at(p, first), *w = values_at(p, first);
    if (p->batched)
        return TL_CUSOLVER_CALL(err, batched, p->handle, p->params, p->job, CUBLAS_FILL_MODE_LOWER,
                                p->n, p->type, a, p->n, p->real_type, w, p->type, p->work,
                                p->work_bytes, p->host_work, p->host_work_bytes, p->notes, count);
    for (int64_t i = 0; i < count; i++)
        if (!TL_CUSOLVER_CALL(err, single, p->handle, p->params, p->job, CUBLAS_FILL_MODE_LOWER,
                              p->n, p->type, advance(a, i * matrix_bytes(p)), p->n, p->real_type,
                              advance(w, i * values_bytes(p)), p->type, p->work, p->work_bytes,
                              p->host_work, p->host_work_bytes,
                              advance(p->notes, i * (int64_t)sizeof(int))))
            return false;
    return true;
}

static bool submit(const tl_call *call, void *function, int64_t threads, int64_t first, int64_t end,
                   tl_error *err) {
    const plan *p = call->state;
    const bool in_v = p->v && !p->packed;
    const tl_gpu_arg args[] = {tl_gpu_buffer(p->layout),
                               tl_gpu_buffer(p->a->data),
                               tl_gpu_buffer(p->w->data),
                               tl_gpu_buffer(call->op->outputs.at[TL_EIGH_INFO]->data),
                               tl_gpu_buffer(p->v ? p->v->data : NULL),
                               tl_gpu_i64(first),
                               tl_gpu_i64(end),
                               tl_gpu_i32((int32_t)p->n),
                               tl_gpu_buffer(in_v ? p->v->data : p->packed),
                               tl_gpu_i64(in_v ? tl_gpu_first(p->v) + first * p->n * p->n : 0),
                               tl_gpu_buffer(p->values),
                               tl_gpu_buffer(p->notes),
                               tl_gpu_i32((int32_t)p->piece)};
    const tl_gpu_launch launch = {.function = function,
                                  .groups = tl_gpu_divide_up(threads, TL_STREAM_GROUP),
                                  .group_size = TL_STREAM_GROUP,
                                  .args = args,
                                  .arg_count = TL_COUNT(args)};
    return tl_gpu_submit(call->context, call->stream, NULL, &launch, err);
}

static bool solve_piece(const tl_call *call, int64_t first, int64_t end, tl_error *err) {
    const plan *p = call->state;
    const int64_t elements = (end - first) * p->n * p->n;
    const bool ok =
        elements == 0 || (submit(call, p->pack, elements, first, end, err) &&
                          tl_cuda_make_current(tl_gpu_driver_device(call), err) &&
                          TL_CUSOLVER_CALL(err, set_stream, p->handle, call->stream) &&
                          call_cusolver(p, first, end - first, err) &&
                          (p->direct || submit(call, p->unpack, elements, first, end, err)));
    /* After a failure too, since it clears the flags for the next launch. */
    tl_error ignored;
    return submit(call, p->conclude, end - first, first, end, ok ? err : &ignored) && ok;
}

static bool launch(const tl_call *call, tl_error *err) {
    const plan *p = call->state;
    if (call->predicate)
        return tl_fail(err, TL_E_UNSUPPORTED, "use the cuda back end",
                       "cuSOLVER cannot run under a predicate on the device");
    for (int64_t first = 0; first < p->count; first += p->piece)
        if (!solve_piece(call, first, tl_gpu_min(first + p->piece, p->count), err)) return false;
    return true;
}

/* Raises the plan's workspace sizes to what a call on `count` matrices needs. */
static cusolverStatus_t ask_sizes(plan *p, int64_t count) {
    const void *a = matrices_at(p, 0), *w = values_at(p, 0);
    size_t device = 0, host = 0;
    const cusolverStatus_t status =
        p->batched ? tl_cusolver.batched_size.call(p->handle, p->params, p->job,
                                                   CUBLAS_FILL_MODE_LOWER, p->n, p->type, a, p->n,
                                                   p->real_type, w, p->type, &device, &host, count)
                   : tl_cusolver.single_size.call(p->handle, p->params, p->job,
                                                  CUBLAS_FILL_MODE_LOWER, p->n, p->type, a, p->n,
                                                  p->real_type, w, p->type, &device, &host);
    if (device > p->work_bytes) p->work_bytes = device;
    if (host > p->host_work_bytes) p->host_work_bytes = host;
    return status;
}

static void release_piece(tl_gpu *gpu, plan *p) {
    tl_gpu_release(gpu, p->work);
    tl_gpu_release(gpu, p->packed);
    tl_gpu_release(gpu, p->values);
    p->work = p->packed = p->values = NULL;
    p->work_bytes = p->host_work_bytes = 0;
}

/* Sets `*too_large` if cuSOLVER or the device's memory might still take a smaller piece. */
static bool allocate_piece(tl_gpu *gpu, plan *p, bool *too_large, tl_error *err) {
    cusolverStatus_t status = CUSOLVER_STATUS_SUCCESS;
    bool ok = ((p->direct && p->v) ||
               tl_gpu_allocate(gpu, p->piece * matrix_bytes(p), &p->packed, err)) &&
              (p->direct || tl_gpu_allocate(gpu, p->piece * values_bytes(p), &p->values, err));
    if (ok) {
        status = ask_sizes(p, p->piece);
        if (status == CUSOLVER_STATUS_SUCCESS && p->count % p->piece)
            status = ask_sizes(p, p->count % p->piece);
        const char *function =
            p->batched ? tl_cusolver.batched_size.name : tl_cusolver.single_size.name;
        ok = tl_cusolver_check(status, function, err) &&
             (p->work_bytes == 0 || tl_gpu_allocate(gpu, (int64_t)p->work_bytes, &p->work, err));
    }
    *too_large = !ok && (err->code == TL_E_MEMORY || status == CUSOLVER_STATUS_INVALID_VALUE);
    return ok;
}

/* cuSOLVER's workspace has limits that it does not publish, so pieces shrink until they fit. */
static bool choose_piece(tl_gpu *gpu, plan *p, tl_error *err) {
    for (int64_t pieces = tl_gpu_divide_up(p->count, p->piece);; pieces += (pieces + 3) / 4) {
        bool too_large;
        p->piece = tl_gpu_divide_up(p->count, pieces);
        if (allocate_piece(gpu, p, &too_large, err)) return true;
        if (!too_large || p->piece == 1) return false;
        release_piece(gpu, p);
    }
}

static bool prepare_cusolver(const tl_call *call, plan *p, tl_error *err) {
    static const cudaDataType types[] = {[TL_F32] = CUDA_R_32F,
                                         [TL_F64] = CUDA_R_64F,
                                         [TL_C64] = CUDA_C_32F,
                                         [TL_C128] = CUDA_C_64F};
    p->type = types[p->a->dtype];
    p->real_type = types[p->w->dtype];
    p->job = p->v ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    p->piece = tl_gpu_min(p->piece, MOST_ELEMENTS / p->n / p->n);
    if (p->piece == 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "use a smaller matrix",
                       "cuSOLVER takes at most %d elements in one call", MOST_ELEMENTS);
    cusolverDnHandle_t handle = NULL;
    cusolverDnParams_t params = NULL;
    if (!tl_cuda_make_current(tl_gpu_driver_device(call), err) ||
        !TL_CUSOLVER_CALL(err, create, &handle))
        return false;
    p->handle = handle;
    if (!TL_CUSOLVER_CALL(err, create_params, &params)) return false;
    p->params = params;
    if (!choose_piece(call->context, p, err)) return false;
    p->host_work = malloc(p->host_work_bytes + 1);
    return p->host_work || tl_fail_memory(err);
}

static bool prepare_staging(const tl_call *call, plan *p, tl_error *err) {
    tl_gpu *gpu = call->context;
    char unit[32];
    snprintf(unit, sizeof unit, "eigh_staging_%s", tl_dtype_name(p->a->dtype));
    tl_eigh_layout layout;
    tl_gpu_eigh_layout(call->op, &layout);
    const size_t notes_bytes = 2 * (size_t)p->piece * sizeof(int32_t);
    void *zeros = calloc(1, notes_bytes);
    const bool ok = (zeros || tl_fail_memory(err)) &&
                    tl_gpu_buffer_from(gpu, zeros, (int64_t)notes_bytes, &p->notes, err) &&
                    tl_gpu_buffer_from(gpu, &layout, sizeof layout, &p->layout, err) &&
                    tl_gpu_function(gpu, unit, "eigh_pack", &p->pack, err) &&
                    tl_gpu_function(gpu, unit, "eigh_unpack", &p->unpack, err) &&
                    tl_gpu_function(gpu, unit, "eigh_conclude", &p->conclude, err);
    free(zeros);
    return ok;
}

static bool is_packed_by_columns(tl_tensor v) {
    tl_tensor_transpose(&v, v.rank - 2, v.rank - 1);
    return tl_tensor_is_contiguous(&v);
}

/* The cuda back end comes here without the library, and has other kernels if it is absent. */
static bool load(tl_error *err) {
    if (tl_cusolver_load(err)) return true;
    if (err->code == TL_E_ABSENT) err->code = TL_E_UNSUPPORTED;
    return false;
}

static bool prepare(tl_call *call, bool batched, tl_error *err) {
    if (!load(err) || !tl_gpu_check_operands(call->context, call->op, err)) return false;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    p->batched = batched;
    p->a = call->op->inputs.at[0];
    p->w = call->op->outputs.at[TL_EIGH_W];
    p->v = call->op->outputs.count > TL_EIGH_V ? call->op->outputs.at[TL_EIGH_V] : NULL;
    p->direct = tl_tensor_is_contiguous(p->w) && (!p->v || is_packed_by_columns(*p->v));
    p->n = p->a->shape[p->a->rank - 1];
    p->count = tl_tensor_batch_count(p->a, p->a->rank - 2);
    p->piece = tl_gpu_min(p->count, MOST_MATRICES);
    if (p->count > 0 &&
        !((p->n == 0 || prepare_cusolver(call, p, err)) && prepare_staging(call, p, err)))
        return false;
    /* NVIDIA does not promise that either routine returns without waiting. */
    call->waits_for_device = true;
    snprintf(call->kernel, sizeof call->kernel, "%s",
             !batched              ? "cusolverDnXsyevd_loop"
             : p->piece < p->count ? "cusolverDnXsyevBatched_split"
                                   : "cusolverDnXsyevBatched");
    return true;
}

static bool prepare_batched(tl_call *call, tl_error *err) { return prepare(call, true, err); }
static bool prepare_loop(tl_call *call, tl_error *err) { return prepare(call, false, err); }

/* Releasing a buffer waits for the device, so nothing is in use by the time the handle goes. */
static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_gpu_release(call->context, p->layout);
    tl_gpu_release(call->context, p->notes);
    release_piece(call->context, p);
    if (p->handle) tl_cuda_make_current(tl_gpu_driver_device(call), &(tl_error){0});
    if (p->params) tl_cusolver.destroy_params.call(p->params);
    if (p->handle) tl_cusolver.destroy.call(p->handle);
    free(p->host_work);
    free(p);
}

const tl_kernel tl_cusolver_eigh_batched = {sizeof(tl_kernel), "eigh", prepare_batched, launch,
                                            release};
const tl_kernel tl_cusolver_eigh_loop = {sizeof(tl_kernel), "eigh", prepare_loop, launch, release};
const tl_kernel *const tl_cuda_library_eigh = &tl_cusolver_eigh_batched;
