/* The probes. Each thread keeps the same share from launch to launch, and so its own cache. */
#include "engine/backends/cpu/cpu.h"
#include "variant.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TL_ISA_DECLARE(tl_probe_variant, tl_cpu_probes_f32);
TL_ISA_DECLARE(tl_probe_variant, tl_cpu_probes_f64);

static const tl_probe_variant *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_probes_f32), [TL_F64] = TL_ISA_TABLE(tl_cpu_probes_f64)};

typedef struct share {
    const tl_probe_variant *code;
    void *x, *y;
    int64_t count;
} share;

typedef double probe_fn(const tl_call *call, share part);

static const tl_tensor *operand(const tl_op *op) {
    return op->inputs.count ? op->inputs.at[0] : op->in_place.at[0];
}

static share share_of(const tl_call *call, int thread) {
    enum { GRAIN = 16 }; /* No two threads write one cache line. */
    const tl_tensor *x = operand(call->op);
    const int64_t total = x->shape[0], each = (total / GRAIN / call->threads + 1) * GRAIN;
    const int64_t even = total % ((int64_t)GRAIN * call->threads) ? each : total / call->threads;
    const int64_t first = even * thread, left = total - first;
    if (left <= 0) return (share){0};
    const int64_t offset = first * (int64_t)tl_dtype_size(x->dtype);
    share part = {.code = variants[x->dtype][tl_cpu_isa(call)],
                  .x = (char *)tl_tensor_address(x) + offset,
                  .count = left < even ? left : even};
    if (call->op->outputs.count && call->op->outputs.at[0]->shape[0] == total)
        part.y = (char *)tl_tensor_address(call->op->outputs.at[0]) + offset;
    return part;
}

static double run_share(const tl_call *call, probe_fn *probe, int thread) {
    const share part = share_of(call, thread);
    return part.count ? probe(call, part) : 0;
}

/* Returns the sum of what the shares return. */
static double run_shares(const tl_call *call, probe_fn *probe) {
    if (call->threads == 1) return run_share(call, probe, 0);
    double sum = 0;
#pragma omp parallel for num_threads(call->threads) schedule(static) reduction(+ : sum)
    for (int thread = 0; thread < call->threads; thread++) sum += run_share(call, probe, thread);
    return sum;
}

static double read_share(const tl_call *call, share part) {
    (void)call;
    return part.code->read(part.x, part.count);
}

static double copy_share(const tl_call *call, share part) {
    const bool *past_caches = call->state;
    (*past_caches ? part.code->copy_past_caches : part.code->copy)(part.y, part.x, part.count);
    return 0;
}

static double update_share(const tl_call *call, share part) {
    (void)call;
    part.code->update(part.x, part.count);
    return 0;
}

static double fma_share(const tl_call *call, share part) {
    part.code->multiply_add(part.y, part.x, part.count, tl_attrs_int(call->op->attrs, "steps"));
    return 0;
}

static bool prepare(tl_call *call, tl_error *err) {
    (void)err;
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", call->op->name,
             tl_dtype_name(operand(call->op)->dtype), tl_isa_name(tl_cpu_isa(call)));
    return true;
}

static bool prepare_copy(tl_call *call, tl_error *err) {
    bool *past_caches = call->state = malloc(sizeof *past_caches);
    if (!past_caches) return tl_fail_memory(err);
    *past_caches = 2 * tl_tensor_span(operand(call->op)) > (32 << 20);
    return prepare(call, err);
}

static void release_copy(tl_call *call) { free(call->state); }

static bool launch_read(const tl_call *call, tl_error *err) {
    (void)err;
    *(float *)tl_tensor_address(call->op->outputs.at[0]) = (float)run_shares(call, read_share);
    return true;
}

static bool launch_copy(const tl_call *call, tl_error *err) {
    (void)err;
    run_shares(call, copy_share);
    return true;
}

static bool launch_update(const tl_call *call, tl_error *err) {
    (void)err;
    run_shares(call, update_share);
    return true;
}

static bool launch_fma(const tl_call *call, tl_error *err) {
    (void)err;
    run_shares(call, fma_share);
    return true;
}

const tl_kernel tl_cpu_probe_read = {sizeof(tl_kernel), "probe_read", prepare, launch_read, NULL};
const tl_kernel tl_cpu_probe_copy = {sizeof(tl_kernel), "probe_copy", prepare_copy, launch_copy,
                                     release_copy};
const tl_kernel tl_cpu_probe_update = {sizeof(tl_kernel), "probe_update", prepare, launch_update,
                                       NULL};
const tl_kernel tl_cpu_probe_fma = {sizeof(tl_kernel), "probe_fma", prepare, launch_fma, NULL};
