/* eigh: chooses a path and shares the batch among threads.
 *
 * The path never depends on the number of threads, and on one path a matrix's result does not
 * depend on which others are solved with it. So the batch may be cut in any way. */
#include "common/problem.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/simd/float_mode.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_f32);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_f64);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_c64);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_c128);

static const eigh_variant *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_eigh_f32),
    [TL_F64] = TL_ISA_TABLE(tl_cpu_eigh_f64),
    [TL_C64] = TL_ISA_TABLE(tl_cpu_eigh_c64),
    [TL_C128] = TL_ISA_TABLE(tl_cpu_eigh_c128)};

enum { LARGEST_N = 1 << 20 }; /* Keeps the size of the working memory far from overflow. */

typedef struct eigh_plan {
    eigh_problem problem;
    const eigh_solver *solver;
    int threads;
    int64_t task;   /* Matrices that a thread takes at a time. */
    int64_t shared; /* The last few matrices, each of which several threads solve together. */
    size_t workspace_bytes;
    char *memory;
    eigh_barrier *barriers;
} eigh_plan;

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

/* A matrix in each lane is the faster layout if enough lanes are filled, and its lead shrinks with
 * n. It also leaves fewer pieces for threads to share, so large matrices need two full vectors. */
static bool suits_lanes(const eigh_problem *problem, int64_t lanes) {
    const int64_t n = problem->n, batch = problem->batch;
    if (n <= EIGH_LEAF) return true;
    if (n > (problem->vectors ? 80 : 128) || (n > 64 && batch < 2 * lanes)) return false;
    const double filled = (double)batch / (double)(divide_up(batch, lanes) * lanes);
    return filled * (problem->vectors ? 80 : 160) >= (double)(n - 8);
}

static const eigh_solver *choose_solver(const eigh_problem *problem, const eigh_variant *variant) {
    if (problem->n <= 1 || problem->batch == 0) return &eigh_scalar_solver;
    if (problem->n <= EIGH_CLOSED_N) return &variant->closed;
    if (suits_lanes(problem, variant->vector_lanes)) return &variant->lanes;
    return &variant->divide;
}

/* More matrices hide more of the iteration's latency, until their rotations crowd the caches. */
static int64_t largest_chunk(const eigh_problem *problem, int64_t lanes) {
    return (problem->n <= 48 || !problem->vectors ? EIGH_GROUPS : 2) * lanes;
}

/* A rough time for one matrix of a full batch; it only sizes the threads' shares. */
static double nanoseconds_each(const eigh_problem *problem) {
    const double n = (double)problem->n;
    return 1 + n * n * (n + 96) * (double)problem->a.element_bytes / 100;
}

/* Cuts the batch into tasks, each of which is a multiple of `unit` matrices. */
static void share_batch(eigh_plan *plan, int threads, int64_t unit) {
    enum { THREAD_NANOSECONDS = 4000, TASK_NANOSECONDS = 20000 };
    eigh_problem *problem = &plan->problem;
    const double each = nanoseconds_each(problem), total = each * (double)problem->batch;
    if (threads > total / THREAD_NANOSECONDS) threads = (int)(total / THREAD_NANOSECONDS) + 1;
    const int64_t share = divide_up(divide_up(problem->batch, threads), unit) * unit;
    problem->chunk = divide_up(divide_up(share, divide_up(share, problem->chunk)), unit) * unit;
    const int64_t chunks = (int64_t)(TASK_NANOSECONDS / each) / problem->chunk + 1;
    plan->task = at_most(chunks * problem->chunk, share);
    plan->threads = (int)at_most(threads, divide_up(problem->batch, plan->task));
}

/* The matrices that are left when each thread has had as many as the others. */
static void share_last_matrices(eigh_plan *plan, int threads) {
    enum { ROWS_PER_THREAD = 48 };
    eigh_problem *problem = &plan->problem;
    const int64_t left = problem->batch % threads;
    if (left == 0) return;
    const int each = (int)at_most(threads / left, problem->n / ROWS_PER_THREAD);
    if (each < 2) return;
    problem->matrix_threads = each;
    plan->shared = left;
}

/* Large workspaces are walked with long strides, which huge pages make cheaper. */
static bool allocate_workspaces(eigh_plan *plan) {
    enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };
    const eigh_solver *solver = plan->solver;
    const size_t bytes = solver->workspace_bytes ? solver->workspace_bytes(&plan->problem) : 0;
    const size_t page = bytes >= HUGE_PAGE ? HUGE_PAGE : PAGE;
    const size_t count = plan->threads > plan->shared ? plan->threads : plan->shared;
    plan->workspace_bytes = (bytes / page + 1) * page;
    plan->memory = aligned_alloc(page, plan->workspace_bytes * count);
    if (!plan->memory) return false;
    if (page == HUGE_PAGE) madvise(plan->memory, plan->workspace_bytes * count, MADV_HUGEPAGE);
    if (plan->shared == 0) return true;
    plan->barriers =
        aligned_alloc(sizeof(eigh_barrier), plan->shared * EIGH_BARRIERS * sizeof(eigh_barrier));
    return plan->barriers != NULL;
}

static bool prepare(tl_call *call, tl_error *err) {
    eigh_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return tl_fail_memory(err);
    call->state = plan;
    const tl_dtype dtype = call->op->inputs.at[0]->dtype;
    const tl_isa isa = tl_cpu_isa(call);
    const eigh_variant *variant = variants[dtype][isa];
    eigh_problem *problem = &plan->problem;
    *problem = eigh_describe(call->op);
    plan->solver = choose_solver(problem, variant);
    snprintf(call->kernel, sizeof call->kernel, "eigh_%s_%s_%s", plan->solver->name,
             tl_dtype_name(dtype), tl_isa_name(isa));
    if (problem->batch == 0) return true;
    if (problem->n > LARGEST_N) return tl_fail_memory(err);
    const bool divides = plan->solver == &variant->divide;
    problem->chunk = divides ? 1 : largest_chunk(problem, variant->vector_lanes);
    share_batch(plan, call->threads, divides ? 1 : variant->vector_lanes);
    if (divides) share_last_matrices(plan, call->threads);
    return allocate_workspaces(plan) || tl_fail_memory(err);
}

static void solve(const eigh_plan *plan, int64_t first, int64_t count, int64_t workspace,
                  eigh_threads threads) {
    const float_mode callers = float_mode_get();
    plan->solver->solve(&plan->problem, first, count,
                        plan->memory + plan->workspace_bytes * workspace, threads);
    float_mode_set(callers);
}

/* A thread takes runs of tasks, so that what it prefetches is its own; but short ones, so that a
 * core that is slowed holds up no other. */
static int64_t tasks_in_a_run(const eigh_plan *plan) {
    enum { RUNS_PER_THREAD = 16 };
    return divide_up(plan->problem.batch, plan->task * plan->threads * RUNS_PER_THREAD);
}

static void solve_unshared(const eigh_plan *plan, int64_t count) {
    if (plan->threads <= 1) {
        solve(plan, 0, count, 0, EIGH_ONE_THREAD);
        return;
    }
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, tasks_in_a_run(plan))
    for (int64_t first = 0; first < count; first += plan->task)
        solve(plan, first, at_most(plan->task, count - first), omp_get_thread_num(),
              EIGH_ONE_THREAD);
}

/* OpenMP may give fewer threads than were asked for, so the sets are made of those that came. */
static void solve_shared(const eigh_plan *plan, int64_t first) {
    memset(plan->barriers, 0, plan->shared * EIGH_BARRIERS * sizeof(eigh_barrier));
#pragma omp parallel num_threads((int)plan->shared * plan->problem.matrix_threads)
    {
        const int sets = (int)at_most(plan->shared, omp_get_num_threads());
        const int each = omp_get_num_threads() / sets, set = omp_get_thread_num() / each;
        if (set < sets) {
            const eigh_threads threads = {omp_get_thread_num() % each, each,
                                          plan->barriers + (ptrdiff_t)set * EIGH_BARRIERS};
            for (int64_t i = set; i < plan->shared; i += sets)
                solve(plan, first + i, 1, set, threads);
        }
    }
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const eigh_plan *plan = call->state;
    const int64_t unshared = plan->problem.batch - plan->shared;
    if (unshared > 0) solve_unshared(plan, unshared);
    if (plan->shared > 0) solve_shared(plan, unshared);
    return true;
}

static void release(tl_call *call) {
    eigh_plan *plan = call->state;
    if (!plan) return;
    free(plan->barriers);
    free(plan->memory);
    free(plan);
}

const tl_kernel tl_cpu_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
