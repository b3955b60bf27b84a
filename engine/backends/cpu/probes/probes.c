/* The probes. Each thread keeps the same share from launch to launch, and so its own cache. */
#include "engine/backends/cpu/cpu.h"
#include "variant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TL_ISA_DECLARE(probe_loops, tl_cpu_probes_f32);
TL_ISA_DECLARE(probe_loops, tl_cpu_probes_f64);

static const probe_loops *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_probes_f32), [TL_F64] = TL_ISA_TABLE(tl_cpu_probes_f64)};

typedef enum probe_kind { READ, COPY, UPDATE, FMA } probe_kind;

typedef struct probe {
    probe_kind kind;
    const probe_loops *loops;
    probe_reach reach;
    char *x, *y;
    int64_t count, share, element_bytes, steps;
} probe;

static int64_t last_cache_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
    const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (bytes > 0) return bytes;
#endif
    return 32 << 20;
}

static probe_reach reach_of(int64_t bytes, int threads) {
    enum { NEAR_BYTES = 4 << 20 };
    if (bytes >= last_cache_bytes() && bytes > (int64_t)threads << 20) return PROBE_MEMORY;
    return bytes > NEAR_BYTES ? PROBE_LAST_CACHE : PROBE_NEAR_CACHE;
}

static bool prepare(tl_call *call, tl_error *err) {
    enum { GRAIN = 16 }; /* Elements; no two threads write one cache line. */
    static const char *const names[] = {"probe_read", "probe_copy", "probe_update", "probe_fma"};
    probe *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    const tl_op *op = call->op;
    while (p->kind < FMA && strcmp(op->name, names[p->kind]) != 0) p->kind++;
    const tl_tensor *x = p->kind == UPDATE ? op->in_place.at[0] : op->inputs.at[0];
    const int64_t round = (int64_t)GRAIN * call->threads;
    p->loops = variants[x->dtype][tl_cpu_isa(call)];
    p->reach = reach_of(tl_tensor_span(x) * (p->kind == COPY ? 2 : 1), call->threads);
    p->x = tl_tensor_address(x);
    p->y = p->kind == UPDATE ? NULL : tl_tensor_address(op->outputs.at[0]);
    p->count = x->shape[0];
    p->share = (p->count + round - 1) / round * GRAIN;
    p->element_bytes = (int64_t)tl_dtype_size(x->dtype);
    p->steps = tl_attrs_int(op->attrs, "steps");
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", op->name, tl_dtype_name(x->dtype),
             tl_isa_name(tl_cpu_isa(call)));
    return true;
}

/* Returns the share's sum if it reads. */
static double run_share(const probe *p, int thread) {
    const int64_t first = p->share * thread, left = p->count - first;
    const int64_t count = left < p->share ? left : p->share, at = first * p->element_bytes;
    if (count <= 0) return 0;
    switch (p->kind) {
    case READ: return p->loops->read(p->x + at, count, p->reach);
    case COPY: p->loops->copy(p->y + at, p->x + at, count, p->reach); break;
    case UPDATE: p->loops->update(p->x + at, count, p->reach); break;
    case FMA: p->loops->multiply_add(p->y + at, p->x + at, count, p->steps); break;
    }
    return 0;
}

static double run_shares(const probe *p, int threads) {
    double sum = 0;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(+ : sum)
    for (int thread = 0; thread < threads; thread++) sum += run_share(p, thread);
    return sum;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const probe *p = call->state;
    const double sum = call->threads == 1 ? run_share(p, 0) : run_shares(p, call->threads);
    if (p->kind == READ) *(float *)p->y = (float)sum;
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_cpu_probe_read = {sizeof(tl_kernel), "probe_read", prepare, launch, release};
const tl_kernel tl_cpu_probe_copy = {sizeof(tl_kernel), "probe_copy", prepare, launch, release};
const tl_kernel tl_cpu_probe_update = {sizeof(tl_kernel), "probe_update", prepare, launch, release};
const tl_kernel tl_cpu_probe_fma = {sizeof(tl_kernel), "probe_fma", prepare, launch, release};
