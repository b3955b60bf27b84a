/* The probes. Each thread keeps the same share from launch to launch, and so its own cache. */
#include "engine/backends/common/chase.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/base/clock.h"
#include "variant.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if TL_ISA_HAS_X86_LEVELS
#include <cpuid.h>
#endif

TL_ISA_DECLARE(probe_loops, tl_cpu_probes_f32);
TL_ISA_DECLARE(probe_loops, tl_cpu_probes_f64);

static const probe_loops *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_probes_f32), [TL_F64] = TL_ISA_TABLE(tl_cpu_probes_f64)};

enum { GRAIN = 16 };             /* Elements; no two threads write one cache line. */
enum { NEAR_BYTES = 512 << 10 }; /* For each thread. Up to this, the plainest way is fastest. */
enum { TRIES = 3 };              /* Of each way, in a launch that compares them. */
enum { COMPARING_GROWTH = 8 };   /* Launches 1, 8, 64, ... compare. Launch 0 meets page faults. */

typedef enum probe_kind { READ, COPY, UPDATE, FMA, DOT } probe_kind;

typedef struct probe {
    probe_kind kind;
    const probe_loops *loops;
    probe_unit unit;
    bool is_near, is_past_caches;
    char *x, *y;
    int64_t count, share, element_bytes, steps, passes;
    int64_t launches, next_comparison;
    int threads;
    int ways[]; /* Each thread's fastest. */
} probe;

static int64_t last_cache_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
    const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (bytes > 0) return bytes;
#endif
    return 32 << 20;
}

/* Returns false if the processor has no instruction for such operands. */
static bool choose_unit(const char *operands, tl_isa isa, probe_unit *unit) {
#if TL_ISA_HAS_X86_LEVELS
    const bool is_wide = isa == TL_ISA_AVX512;
    if (strcmp(operands, "bf16") == 0) {
        *unit = PROBE_BF16_PAIRS;
        return is_wide && __builtin_cpu_supports("avx512bf16");
    }
    enum { AVX_VNNI = 1 << 4 };
    unsigned features = 0, unused;
    __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
    const bool has_vnni = is_wide ? __builtin_cpu_supports("avx512vnni") : features & AVX_VNNI;
    *unit = has_vnni ? PROBE_VNNI : PROBE_BYTE_PAIRS;
    return isa != TL_ISA_BASELINE;
#else
    (void)operands, (void)isa, (void)unit;
    return false;
#endif
}

static bool prepare(tl_call *call, tl_error *err) {
    static const char *const names[] = {"probe_read", "probe_copy", "probe_update", "probe_fma",
                                        "probe_dot"};
    probe *p = calloc(1, sizeof *p + (size_t)call->threads * sizeof *p->ways);
    call->state = p;
    if (!p) return tl_fail_memory(err);
    const tl_op *op = call->op;
    const tl_isa isa = tl_cpu_isa(call);
    while (p->kind < DOT && strcmp(op->name, names[p->kind]) != 0) p->kind++;
    const tl_tensor *x = p->kind == UPDATE ? op->in_place.at[0] : op->inputs.at[0];
    const char *operands =
        p->kind == DOT ? tl_attrs_text(op->attrs, "operands") : tl_dtype_name(x->dtype);
    if (p->kind == DOT && !choose_unit(operands, isa, &p->unit))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this processor has no %s dot products with %s",
                       operands, tl_isa_name(isa));
    const int64_t round = (int64_t)GRAIN * call->threads;
    const int64_t bytes = tl_tensor_span(x) * (p->kind == COPY ? 2 : 1);
    p->loops = variants[x->dtype][isa];
    p->threads = call->threads;
    p->passes = p->kind == READ ? tl_attrs_int(op->attrs, "passes") : 1;
    p->is_near = bytes <= (int64_t)NEAR_BYTES * (p->passes > 1 ? 1 : call->threads);
    p->is_past_caches = bytes >= last_cache_bytes() && bytes > (int64_t)call->threads << 20;
    p->x = tl_tensor_address(x);
    p->y = p->kind == UPDATE ? NULL : tl_tensor_address(op->outputs.at[0]);
    p->count = x->shape[0];
    p->share = (p->count + round - 1) / round * GRAIN;
    p->element_bytes = (int64_t)tl_dtype_size(x->dtype);
    p->steps = tl_attrs_int(op->attrs, "steps");
    p->next_comparison = 1;
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", op->name, operands, tl_isa_name(isa));
    return true;
}

/* Returns the part's sum if it reads. */
static double run_part(const probe *p, int64_t first, int64_t count, int way) {
    char *x = p->x + first * p->element_bytes;
    if (p->kind == READ) return p->loops->read(x, count, way);
    char *y = p->kind == UPDATE ? x : p->y + first * p->element_bytes;
    if (p->kind == UPDATE)
        p->loops->update(x, count, way);
    else if (p->kind == FMA)
        p->loops->multiply_add(y, x, count, p->steps);
    else if (p->kind == DOT)
        p->loops->dot((float *)y, (const float *)x, count, p->steps, p->unit);
    else if (p->is_past_caches)
        p->loops->copy_past_caches(y, x, count, way);
    else
        p->loops->copy(y, x, count, way);
    return 0;
}

/* Does the same in pieces, each in another way, and gives the way of the quickest piece. */
static double compare_ways(const probe *p, int64_t first, int64_t count, int *fastest) {
    enum { PIECES = TRIES * PROBE_WAYS };
    const int64_t piece = count / PIECES / GRAIN * GRAIN;
    double sum = 0, least = INFINITY;
    for (int i = 0; i < PIECES; i++) {
        const double start = tl_now();
        sum += run_part(p, first + i * piece, piece, i % PROBE_WAYS);
        const double seconds = tl_now() - start;
        if (seconds < least) *fastest = i % PROBE_WAYS;
        least = fmin(least, seconds);
    }
    return sum + run_part(p, first + PIECES * piece, count - PIECES * piece, 0);
}

/* With several passes, the threads share out those, and each reads the whole vector. */
static double run_share(probe *p, int thread, bool compares) {
    const int64_t first = p->passes > 1 ? 0 : p->share * thread, left = p->count - first;
    const int64_t count = p->passes > 1 || left < p->share ? left : p->share;
    const int64_t passes = p->passes > 1 ? (p->passes + p->threads - 1 - thread) / p->threads : 1;
    double sum = 0;
    for (int64_t pass = 0; pass < passes && count > 0; pass++) {
        if (compares && pass == passes - 1)
            sum += compare_ways(p, first, count, &p->ways[thread]);
        else
            sum += run_part(p, first, count, p->ways[thread]);
    }
    return sum;
}

static double run_shares(probe *p, bool compares) {
    double sum = 0;
#pragma omp parallel for num_threads(p->threads) schedule(static) reduction(+ : sum)
    for (int thread = 0; thread < p->threads; thread++) sum += run_share(p, thread, compares);
    return sum;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    probe *p = call->state;
    const bool compares = p->kind < FMA && !p->is_near && p->launches == p->next_comparison;
    if (compares) p->next_comparison *= COMPARING_GROWTH;
    p->launches++;
    const double sum = p->threads == 1 ? run_share(p, 0, compares) : run_shares(p, compares);
    if (p->kind == READ) *(float *)p->y = (float)sum;
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_cpu_probe_read = {sizeof(tl_kernel), "probe_read", prepare, launch, release};
const tl_kernel tl_cpu_probe_copy = {sizeof(tl_kernel), "probe_copy", prepare, launch, release};
const tl_kernel tl_cpu_probe_update = {sizeof(tl_kernel), "probe_update", prepare, launch, release};
const tl_kernel tl_cpu_probe_fma = {sizeof(tl_kernel), "probe_fma", prepare, launch, release};
const tl_kernel tl_cpu_probe_dot = {sizeof(tl_kernel), "probe_dot", prepare, launch, release};
const tl_kernel tl_cpu_probe_chase = {sizeof(tl_kernel), "probe_chase", .launch = tl_host_chase};
