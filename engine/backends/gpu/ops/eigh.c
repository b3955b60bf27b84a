/* The host side of eigh: chooses a kernel by size, and splits a batch that one launch cannot take.
 */
#include "engine/backends/gpu/layer.h"
#include "engine/backends/gpu/ops/eigh_layout.h"
#include "engine/backends/gpu/ops/library.h"
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_SUBGROUP = 8, LARGEST_SUBGROUP = 32 };

/* The workspace holds this many matrices for each compute unit, within this many bytes; but one
 * matrix at least. */
enum { WORKSPACES_PER_COMPUTE_UNIT = 8, WORKSPACE_BYTES = 1 << 30 };

/* Our kernels give a matrix one compute unit, where the vendor's library gives it the device. So
 * the library gets matrices from this order on, while they number at most one for so many of their
 * rows. */
enum { LIBRARY_LEAST_ORDER = 256, LIBRARY_ROWS_PER_MATRIX = 64 };

/* Our own kernel is ready even beside the library, for launches under a predicate. */
typedef struct plan {
    tl_gpu_library_call cusolver;
    tl_gpu_launch launch; /* But for its groups and arguments. */
    int64_t n, count;
    int64_t matrices_per_group, most_groups;
    void *layout, *workspace;
} plan;

static int power_of_two_from(int least, int64_t n, int most) {
    int size = least;
    while (size < n && size < most) size *= 2;
    return size;
}

static void choose_small(tl_call *call, plan *p, tl_dtype dtype) {
    const bool alone = p->n <= TL_EIGH_THREAD_N;
    const int size =
        alone ? TL_EIGH_THREAD_N : power_of_two_from(SMALLEST_SUBGROUP, p->n, LARGEST_SUBGROUP);
    p->launch.group_size = TL_EIGH_SMALL_GROUP(tl_dtype_size(dtype));
    p->matrices_per_group = p->launch.group_size / (alone ? 1 : size);
    snprintf(call->kernel, sizeof call->kernel, "eigh_%s%d_%s", alone ? "thread" : "subgroup", size,
             tl_dtype_name(dtype));
}

static bool choose_block(tl_call *call, plan *p, tl_dtype dtype, tl_error *err) {
    tl_gpu *gpu = call->context;
    const int64_t arena = TL_EIGH_ARENA_BYTES(p->n, (int64_t)tl_dtype_size(dtype),
                                              (int64_t)tl_dtype_size(tl_dtype_real(dtype)));
    const bool in_local = arena + TL_EIGH_BLOCK_STATIC_BYTES <= gpu->limits.local_memory;
    p->launch.group_size = power_of_two_from(2 * LARGEST_SUBGROUP, p->n, TL_EIGH_BLOCK_GROUP);
    p->matrices_per_group = 1;
    snprintf(call->kernel, sizeof call->kernel, "eigh_block_%s_%s", in_local ? "local" : "global",
             tl_dtype_name(dtype));
    if (in_local) {
        p->launch.local_bytes = (size_t)arena;
        return true;
    }
    const int64_t fitting = tl_gpu_min(WORKSPACE_BYTES, gpu->limits.allocation) / arena;
    const int64_t useful =
        tl_gpu_min(p->count, gpu->limits.compute_units * WORKSPACES_PER_COMPUTE_UNIT);
    p->most_groups = tl_gpu_min(tl_gpu_min(fitting ? fitting : 1, useful), p->most_groups);
    return tl_gpu_allocate(gpu, p->most_groups * arena, &p->workspace, err) ||
           tl_fail_within(err, "eigh's workspace");
}

static bool offer_to_library(tl_call *call, plan *p, tl_dtype dtype, tl_error *err) {
    if (p->n < LIBRARY_LEAST_ORDER || p->count > p->n / LIBRARY_ROWS_PER_MATRIX) return true;
    if (!tl_gpu_library_offer(call, tl_gpu_cusolver, &p->cusolver, err)) return false;
    if (p->cusolver.kernel)
        snprintf(call->kernel, sizeof call->kernel, "eigh_cusolver_%s_%.48s", tl_dtype_name(dtype),
                 p->cusolver.call.kernel);
    return true;
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu *gpu = call->context;
    const tl_tensor *a = call->op->inputs.at[0];
    if (!tl_gpu_check_operands(gpu, call->op, err)) return false;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    p->n = a->shape[a->rank - 1];
    p->count = tl_tensor_batch_count(a, a->rank - 2);
    p->most_groups = gpu->limits.groups;
    if (p->count == 0) return true;

    if (p->n <= LARGEST_SUBGROUP)
        choose_small(call, p, a->dtype);
    else if (!choose_block(call, p, a->dtype, err))
        return false;
    tl_eigh_layout layout;
    tl_gpu_eigh_layout(call->op, &layout);
    return tl_gpu_check_group(gpu, p->launch.group_size, err) &&
           tl_gpu_function(gpu, call->kernel, call->kernel, &p->launch.function, err) &&
           tl_gpu_buffer_from(gpu, &layout, sizeof layout, &p->layout, err) &&
           offer_to_library(call, p, a->dtype, err);
}

static bool launch_range(const tl_call *call, int64_t first, int64_t end, tl_error *err) {
    const plan *p = call->state;
    const tl_operands outputs = call->op->outputs;
    const tl_gpu_arg args[] = {
        tl_gpu_buffer(p->layout),
        tl_gpu_buffer(call->op->inputs.at[0]->data),
        tl_gpu_buffer(outputs.at[TL_EIGH_W]->data),
        tl_gpu_buffer(outputs.at[TL_EIGH_INFO]->data),
        tl_gpu_buffer(outputs.count > TL_EIGH_V ? outputs.at[TL_EIGH_V]->data : NULL),
        tl_gpu_i64(first),
        tl_gpu_i64(end),
        tl_gpu_i32((int32_t)p->n),
        tl_gpu_buffer(p->workspace)};
    tl_gpu_launch launch = p->launch;
    launch.groups = tl_gpu_divide_up(end - first, p->matrices_per_group);
    launch.args = args;
    launch.arg_count = TL_COUNT(args) - !p->workspace;
    return tl_gpu_submit(call->context, call->stream, call->predicate, &launch, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    plan *p = call->state;
    if (p->cusolver.kernel && !call->predicate)
        return tl_gpu_library_launch(call, &p->cusolver, err);
    for (int64_t first = 0, end; first < p->count; first = end) {
        const int64_t groups = tl_gpu_divide_up(p->count - first, p->matrices_per_group);
        end = groups > p->most_groups ? first + p->most_groups * p->matrices_per_group : p->count;
        if (!launch_range(call, first, end, err)) return false;
    }
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_gpu_library_release(&p->cusolver);
    tl_gpu_release(call->context, p->layout);
    tl_gpu_release(call->context, p->workspace);
    free(p);
}

const tl_kernel tl_gpu_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
