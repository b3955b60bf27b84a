/* Adam, SGD and Adagrad. The threads share the elements of the whole list evenly, and each keeps
 * its share from launch to launch. */
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "variant.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TL_ISA_DECLARE(optimizer_loops, tl_cpu_optimizers_f32);
TL_ISA_DECLARE(optimizer_loops, tl_cpu_optimizers_f64);

enum { LEAST_SHARE = 1 << 13 }; /* Elements that are worth waking a thread for. */

/* Where a thread starts. The next one's is where it ends. */
typedef struct share {
    size_t piece;
    int64_t first;
    optimizer_pace pace;
} share;

typedef struct plan {
    tl_optimizer o;
    tl_isa isa;
    double hyper[TL_HYPERS];
    int stages, threads;
    optimizer_piece *pieces;
    share *shares;
    char *scratch;
    int64_t scratch_count;
    size_t scratch_bytes; /* For each thread. */
} plan;

const optimizer_loops *tl_cpu_optimizer_loops(tl_dtype dtype, tl_isa isa) {
    static const optimizer_loops *const variants[][TL_ISA_COUNT] = {
        TL_ISA_TABLE(tl_cpu_optimizers_f32), TL_ISA_TABLE(tl_cpu_optimizers_f64)};
    return variants[dtype == TL_F64][isa];
}

optimizer_piece tl_cpu_optimizer_piece(const tl_optimizer *o, size_t index) {
    const tl_tensor *param = o->slots[TL_SLOT_PARAM][index];
    optimizer_piece piece = {.step = o->steps ? tl_tensor_address(o->steps[index]) : NULL,
                             .count = tl_tensor_elements(param),
                             .dtype = param->dtype};
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
        if (o->slots[slot]) piece.at[slot] = tl_tensor_address(o->slots[slot][index]);
    return piece;
}

static double scalar_or(const tl_tensor *scalar, double absent) {
    if (!scalar) return absent;
    const void *at = tl_tensor_address(scalar);
    return scalar->dtype == TL_F64 ? *(const double *)at : *(const float *)at;
}

bool tl_cpu_optimizer_begin(const tl_optimizer *o, optimizer_job *job) {
    job->lr = scalar_or(o->scalars[TL_OPTIMIZER_LR], o->lr);
    job->grad_scale = scalar_or(o->scalars[TL_OPTIMIZER_GRAD_SCALE], 1);
    return scalar_or(o->scalars[TL_OPTIMIZER_FOUND_INF], 0) == 0;
}

static bool list_pieces(plan *p, tl_error *err) {
    if (!(p->pieces = calloc(p->o.count + 1, sizeof *p->pieces))) return tl_fail_memory(err);
    for (size_t i = 0; i < p->o.count; i++) {
        optimizer_piece *piece = &p->pieces[i];
        tl_optimizer_dim dims[TL_MAX_RANK];
        *piece = tl_cpu_optimizer_piece(&p->o, i);
        if (!(piece->rank = tl_optimizer_dims(&p->o, i, dims))) continue;
        if (!(piece->dims = calloc((size_t)piece->rank, sizeof *dims))) return tl_fail_memory(err);
        memcpy(piece->dims, dims, (size_t)piece->rank * sizeof *dims);
    }
    return true;
}

/* In elements. Beginning a tensor costs about a grain. */
static int64_t weight_of(const optimizer_piece *piece) { return piece->count + OPTIMIZER_GRAIN; }

static bool share_out(plan *p, int threads, tl_error *err) {
    int64_t total = 0;
    for (size_t i = 0; i < p->o.count; i++) total += weight_of(&p->pieces[i]);
    p->threads = total / LEAST_SHARE < threads ? (int)(total / LEAST_SHARE) : threads;
    if (p->threads < 1) p->threads = 1;
    if (!(p->shares = calloc((size_t)p->threads + 1, sizeof *p->shares)))
        return tl_fail_memory(err);
    size_t piece = 0;
    for (int64_t thread = 1, before = 0; thread < p->threads; thread++) {
        const int64_t target = total / p->threads * thread;
        while (before + weight_of(&p->pieces[piece]) <= target)
            before += weight_of(&p->pieces[piece++]);
        const int64_t first = (target - before) / OPTIMIZER_GRAIN * OPTIMIZER_GRAIN;
        const int64_t count = p->pieces[piece].count;
        p->shares[thread] = (share){piece, .first = first < count ? first : count};
    }
    p->shares[p->threads] = (share){.piece = p->o.count};
    return true;
}

/* The part of a piece that falls to the thread whose share is `own`. */
static int64_t range_of(const plan *p, const share *own, size_t piece, int64_t *end) {
    *end = piece == own[1].piece ? own[1].first : p->pieces[piece].count;
    return piece == own->piece ? own->first : 0;
}

static bool allocate_scratch(plan *p, tl_error *err) {
    int64_t longest = 0, end;
    size_t width = sizeof(float);
    for (const share *own = p->shares; own < p->shares + p->threads; own++) {
        for (size_t piece = own->piece; piece <= own[1].piece; piece++) {
            const int64_t first = range_of(p, own, piece, &end);
            if (end - first > longest) longest = end - first;
            if (p->pieces[piece].dtype == TL_F64) width = sizeof(double);
        }
    }
    /* An odd number of grains puts the slots in different sets of the caches. */
    p->scratch_count = ((longest / OPTIMIZER_GRAIN + 1) | 1) * OPTIMIZER_GRAIN;
    p->scratch_bytes = (size_t)p->scratch_count * TL_SLOTS * width;
    p->scratch = aligned_alloc(64, p->scratch_bytes * (size_t)p->threads);
    return p->scratch || tl_fail_memory(err);
}

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    if (!tl_optimizer_read(call->op, &p->o, err)) return false;
    p->isa = tl_cpu_isa(call);
    p->stages = tl_optimizer_stages(&p->o, p->hyper);
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", call->op->name,
             p->o.fused ? "fused" : "unfused", tl_isa_name(p->isa));
    return list_pieces(p, err) && share_out(p, call->threads, err) &&
           (p->o.fused || allocate_scratch(p, err));
}

/* An unfused step is never cut into slices, which would keep its passes in the caches. */
static void step_range(const plan *p, optimizer_pace *pace, optimizer_job *job,
                       const optimizer_piece *piece, int64_t first, int64_t end) {
    const optimizer_loops *loops = tl_cpu_optimizer_loops(piece->dtype, p->isa);
    while (p->o.fused && piece->rank == 0 && !pace_is_settled(pace) &&
           end - first >= PACE_LEAST_SLICE) {
        const int64_t count = end - first < PACE_SLICE ? end - first : PACE_SLICE;
        job->walk = pace_walks[pace_next(pace)];
        const double start = omp_get_wtime();
        loops->step(job, piece, first, first + count);
        pace_record(pace, (omp_get_wtime() - start) / (double)count);
        first += count;
    }
    const bool is_far = pace_is_settled(pace) && end - first >= PACE_LEAST_SLICE;
    job->walk = pace_walks[is_far ? pace_next(pace) : 0];
    if (first < end) loops->step(job, piece, first, end);
}

static void run_share(const plan *p, int thread) {
    const float_mode callers = float_mode_get();
    float_mode_set(FLOAT_MODE_IEEE);
    optimizer_job job = {p->stages, p->hyper, .scratch_count = p->scratch_count};
    tl_cpu_optimizer_begin(&p->o, &job);
    if (p->scratch) job.scratch = p->scratch + (size_t)thread * p->scratch_bytes;
    share *own = &p->shares[thread];
    for (size_t i = own->piece; i <= own[1].piece; i++) {
        const optimizer_piece *piece = &p->pieces[i];
        int64_t end;
        const int64_t first = range_of(p, own, i, &end);
        step_range(p, &own->pace, &job, piece, first, end);
        /* Another thread may be reading the count of the first and of the last. */
        if (piece->step && i > own->piece && i < own[1].piece) ++*piece->step;
    }
    float_mode_set(callers);
}

static void run_shares(const plan *p) {
#pragma omp parallel for num_threads(p->threads) schedule(static)
    for (int thread = 0; thread < p->threads; thread++) run_share(p, thread);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    if (!tl_cpu_optimizer_begin(&p->o, &(optimizer_job){0})) return true;
    if (p->threads == 1)
        run_share(p, 0);
    else
        run_shares(p);
    for (const share *own = p->shares; p->o.steps && own < p->shares + p->threads; own++)
        if (own->piece != own[1].piece) ++*p->pieces[own->piece].step;
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    for (size_t i = 0; p->pieces && i < p->o.count; i++) free(p->pieces[i].dims);
    free(p->pieces);
    free(p->shares);
    free(p->scratch);
    free(p);
}

const tl_kernel tl_cpu_adam = {sizeof(tl_kernel), "adam", prepare, launch, release};
const tl_kernel tl_cpu_adamw = {sizeof(tl_kernel), "adamw", prepare, launch, release};
const tl_kernel tl_cpu_sgd = {sizeof(tl_kernel), "sgd", prepare, launch, release};
const tl_kernel tl_cpu_adagrad = {sizeof(tl_kernel), "adagrad", prepare, launch, release};
