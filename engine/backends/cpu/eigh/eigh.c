/* eigh: chooses a path and shares the batch among threads.
 *
 * The path never depends on the number of threads, and on one path a matrix's result does not
 * depend on which others are solved with it. So the batch may be cut in any way. */
#include "engine/backends/cpu/cpu.h"
#include "lapack.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

TL_ISA_DECLARE(eigh_solver, tl_cpu_eigh_f32);
TL_ISA_DECLARE(eigh_solver, tl_cpu_eigh_f64);
TL_ISA_DECLARE(eigh_solver, tl_cpu_eigh_c64);
TL_ISA_DECLARE(eigh_solver, tl_cpu_eigh_c128);

static const eigh_solver *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_eigh_f32),
    [TL_F64] = TL_ISA_TABLE(tl_cpu_eigh_f64),
    [TL_C64] = TL_ISA_TABLE(tl_cpu_eigh_c64),
    [TL_C128] = TL_ISA_TABLE(tl_cpu_eigh_c128)};

enum { LARGEST_N = 1 << 20 }; /* Keeps the size of the working memory far from overflow. */

typedef struct eigh_plan {
    eigh_problem problem;
    const eigh_solver *solver;
    int threads;
    int64_t task; /* Matrices that a thread takes at a time. */
    size_t bytes_per_thread;
    char *memory;
} eigh_plan;

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

/* The largest n at which each method keeps a clear lead over the next, by measurement. */
static const struct {
    int64_t iteration, reduction, values_only;
} largest_for[] = {[TL_F32] = {256, 1536, 1536},
                   [TL_F64] = {144, 896, 1024},
                   [TL_C64] = {256, 1280, 1280},
                   [TL_C128] = {144, 1024, 1280}};

#ifndef TL_EIGH_SIZE_DIVISOR /* A test build reaches LAPACK with small matrices. */
#define TL_EIGH_SIZE_DIVISOR 1
#endif

static bool lapack_takes_over(int64_t n, int64_t largest) {
    return n > largest / TL_EIGH_SIZE_DIVISOR && n <= EIGH_LAPACK_LARGEST_N &&
           eigh_lapack_callers() > 0;
}

static bool calls_lapack(const eigh_plan *plan) {
    return plan->solver == &eigh_lapack_solver || plan->problem.divide;
}

/* A matrix in each lane is the faster layout if enough lanes are filled. Its lead shrinks with n,
 * and it leaves fewer pieces for threads to share, so larger matrices need larger batches. */
static bool suits_lanes(int64_t n, int64_t batch, int64_t lanes) {
    if (n <= 8) return true;
    if (n <= 32) return 2 * batch > lanes;
    return n <= 128 && batch >= (n <= 64 ? 4 : 32) * lanes;
}

/* More matrices hide more of the iteration's latency, until their rotations crowd the caches. */
static int64_t largest_chunk(const eigh_problem *problem, int64_t lanes) {
    if (problem->n <= 48 || !problem->vectors) return EIGH_GROUPS * lanes;
    if (problem->n <= 96) return 2 * lanes;
    if (problem->n <= 192) return lanes;
    return problem->n <= 512 ? at_most(lanes, 4) : 1;
}

/* Sets the solver and the largest chunk, and returns the name of the path. */
static const char *choose_path(eigh_plan *plan, tl_dtype dtype, tl_isa isa) {
    eigh_problem *problem = &plan->problem;
    const int64_t n = problem->n;
    problem->chunk = 1;
    if (n <= 1 || problem->batch == 0) {
        plan->solver = &eigh_scalar_solver;
        return "scalar";
    }
    if (lapack_takes_over(n, problem->vectors ? largest_for[dtype].reduction
                                              : largest_for[dtype].values_only)) {
        plan->solver = &eigh_lapack_solver;
        return "lapack";
    }
    plan->solver = variants[dtype][isa];
    problem->divide = problem->vectors && lapack_takes_over(n, largest_for[dtype].iteration);
    if (problem->divide) return "wide_lapack";
    const int64_t lanes = plan->solver->lanes;
    problem->lanes = suits_lanes(n, problem->batch, lanes);
    problem->chunk = largest_chunk(problem, lanes);
    return problem->lanes ? "lanes" : "wide";
}

/* A rough time for one matrix of a full batch; it only sizes the threads' shares. */
static double nanoseconds_each(const eigh_problem *problem) {
    const double n = (double)problem->n;
    return 1 + n * n * (n + 96) * (double)problem->a.element_bytes / 100;
}

static void share_batch(eigh_plan *plan, int threads) {
    enum { THREAD_NANOSECONDS = 4000, TASK_NANOSECONDS = 20000, SHARED_MATRIX_N = 64 };
    eigh_problem *problem = &plan->problem;
    const double each = nanoseconds_each(problem), total = each * (double)problem->batch;
    if (threads > total / THREAD_NANOSECONDS) threads = (int)(total / THREAD_NANOSECONDS) + 1;
    if (plan->solver != &eigh_lapack_solver && problem->vectors && problem->n >= SHARED_MATRIX_N &&
        problem->batch == 1)
        problem->strip_threads =
            (int)at_most(threads, divide_up(problem->n, EIGH_STRIP * plan->solver->lanes));
    if (calls_lapack(plan)) threads = (int)at_most(threads, eigh_lapack_callers());
    const int64_t unit = problem->lanes ? plan->solver->lanes : 1;
    const int64_t share = divide_up(divide_up(problem->batch, threads), unit) * unit;
    problem->chunk = divide_up(divide_up(share, divide_up(share, problem->chunk)), unit) * unit;
    const int64_t chunks = (int64_t)(TASK_NANOSECONDS / each) / problem->chunk + 1;
    plan->task = at_most(chunks * problem->chunk, share);
    plan->threads = (int)at_most(threads, divide_up(problem->batch, plan->task));
}

/* Large workspaces are walked with long strides, which huge pages make cheaper. */
static bool allocate_workspaces(eigh_plan *plan) {
    enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };
    const size_t bytes = plan->solver->workspace_bytes(&plan->problem);
    const size_t page = bytes >= HUGE_PAGE ? HUGE_PAGE : PAGE;
    plan->bytes_per_thread = (bytes / page + 1) * page;
    plan->memory = aligned_alloc(page, plan->bytes_per_thread * plan->threads);
    if (plan->memory && page == HUGE_PAGE)
        madvise(plan->memory, plan->bytes_per_thread * plan->threads, MADV_HUGEPAGE);
    return plan->memory != NULL;
}

static bool prepare(tl_call *call, tl_error *err) {
    eigh_plan *plan = call->state = calloc(1, sizeof *plan);
    if (!plan) return tl_fail_memory(err);
    const tl_dtype dtype = call->op->inputs.at[0]->dtype;
    const tl_isa isa = tl_cpu_isa(call);
    plan->problem = eigh_describe(call->op);
    snprintf(call->kernel, sizeof call->kernel, "eigh_%s_%s_%s", choose_path(plan, dtype, isa),
             tl_dtype_name(dtype), tl_isa_name(isa));
    if (plan->problem.batch == 0) return true;
    if (plan->problem.n > LARGEST_N) return tl_fail_memory(err);
    share_batch(plan, call->threads);
    return allocate_workspaces(plan) || tl_fail_memory(err);
}

/* A thread takes runs of tasks, so that what it prefetches is its own; but short ones, so that a
 * core that is slowed holds up no other. */
static int64_t tasks_in_a_run(const eigh_plan *plan) {
    enum { RUNS_PER_THREAD = 16 };
    return divide_up(plan->problem.batch, plan->task * plan->threads * RUNS_PER_THREAD);
}

static void solve_batch(const eigh_plan *plan) {
    const eigh_problem *problem = &plan->problem;
    if (plan->threads <= 1) {
        plan->solver->solve(problem, 0, problem->batch, plan->memory);
        return;
    }
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, tasks_in_a_run(plan))
    for (int64_t first = 0; first < problem->batch; first += plan->task)
        plan->solver->solve(problem, first, at_most(plan->task, problem->batch - first),
                            plan->memory + plan->bytes_per_thread * omp_get_thread_num());
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const eigh_plan *plan = call->state;
    if (!calls_lapack(plan)) {
        solve_batch(plan);
        return true;
    }
    eigh_lapack_enter(plan->threads);
    solve_batch(plan);
    eigh_lapack_leave(plan->threads);
    return true;
}

static void release(tl_call *call) {
    eigh_plan *plan = call->state;
    if (plan) free(plan->memory);
    free(plan);
}

const tl_kernel tl_cpu_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
