/* eigh: chooses a path and shares the batch among threads.
 *
 * The path never depends on the number of threads, and on one path a matrix's result does not
 * depend on which others are solved with it. So the batch may be cut in any way. */
#include "engine/backends/cpu/cpu.h"
#include "problem.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_f32);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_f64);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_c64);
TL_ISA_DECLARE(eigh_variant, tl_cpu_eigh_c128);

static const eigh_variant *const variants[][TL_ISA_COUNT] = {
    [TL_F32] = TL_ISA_TABLE(tl_cpu_eigh_f32),
    [TL_F64] = TL_ISA_TABLE(tl_cpu_eigh_f64),
    [TL_C64] = TL_ISA_TABLE(tl_cpu_eigh_c64),
    [TL_C128] = TL_ISA_TABLE(tl_cpu_eigh_c128)};

typedef struct eigh_plan {
    eigh_problem problem;
    const eigh_variant *solver;
    int threads;
    int64_t task; /* Matrices that a thread takes at a time. */
    size_t bytes_per_thread;
    char *memory;
} eigh_plan;

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

static eigh_operand describe_operand(const tl_tensor *tensor, int batch_rank) {
    const int parts = tl_dtype_is_complex(tensor->dtype) ? 2 : 1;
    eigh_operand x = {.tensor = tensor,
                      .base = tl_tensor_address(tensor),
                      .batch_rank = batch_rank,
                      .evenly_spaced = true,
                      .element_bytes = (int64_t)tl_dtype_size(tensor->dtype)};
    if (tensor->rank > batch_rank) x.row = tensor->strides[batch_rank] * parts;
    if (tensor->rank > batch_rank + 1) x.column = tensor->strides[batch_rank + 1] * parts;
    int64_t items = 1;
    for (int dim = batch_rank - 1; dim >= 0; dim--) {
        if (tensor->shape[dim] == 1) continue;
        const int64_t bytes = tensor->strides[dim] * x.element_bytes;
        if (items == 1) x.spacing = bytes;
        if (bytes != x.spacing * items) x.evenly_spaced = false;
        items *= tensor->shape[dim];
    }
    return x;
}

static eigh_problem describe_problem(const tl_op *op) {
    const tl_tensor *a = op->inputs.at[0];
    const int batch_rank = a->rank - 2;
    eigh_problem problem = {.n = a->shape[batch_rank],
                            .batch = tl_tensor_batch_count(a, batch_rank),
                            .vectors = tl_attrs_bool(op->attrs, "vectors"),
                            .conjugate = tl_attrs_text(op->attrs, "uplo")[0] == 'U',
                            .a = describe_operand(a, batch_rank),
                            .w = describe_operand(op->outputs.at[TL_EIGH_W], batch_rank),
                            .info = describe_operand(op->outputs.at[TL_EIGH_INFO], batch_rank)};
    if (problem.vectors) problem.v = describe_operand(op->outputs.at[TL_EIGH_V], batch_rank);
    if (problem.conjugate) {
        const ptrdiff_t row = problem.a.row;
        problem.a.row = problem.a.column;
        problem.a.column = row;
    }
    return problem;
}

/* A rough time for one matrix of a full batch; it only sizes the threads' shares. */
static double nanoseconds_each(const eigh_problem *problem) {
    const double n = (double)problem->n;
    return (n + 2) * n * (n + 16) * (double)problem->a.element_bytes / 48;
}

static void share_batch(eigh_plan *plan, int threads) {
    enum { THREAD_NANOSECONDS = 4000, TASK_NANOSECONDS = 20000 };
    eigh_problem *problem = &plan->problem;
    const double each = nanoseconds_each(problem), total = each * (double)problem->batch;
    if (threads > total / THREAD_NANOSECONDS) threads = (int)(total / THREAD_NANOSECONDS) + 1;
    const int64_t share = divide_up(problem->batch, threads), lanes = plan->solver->lanes;
    problem->chunk =
        at_most(problem->chunk, problem->lanes ? divide_up(share, lanes) * lanes : share);
    const int64_t chunks = (int64_t)(TASK_NANOSECONDS / each) / problem->chunk + 1;
    plan->task = at_most(chunks, divide_up(share, problem->chunk)) * problem->chunk;
    plan->threads = (int)at_most(threads, divide_up(problem->batch, plan->task));
}

static const char *choose_path(eigh_plan *plan) {
    eigh_problem *problem = &plan->problem;
    const int64_t n = problem->n, lanes = plan->solver->lanes;
    problem->lanes = n <= 8 || (n <= 64 && problem->batch > lanes / 2);
    problem->chunk = n <= 64 ? EIGH_GROUPS * lanes : n <= 256 ? lanes : 1;
    return problem->lanes ? "lanes" : "wide";
}

static bool prepare(tl_call *call, tl_error *err) {
    eigh_plan *plan = call->state = calloc(1, sizeof *plan);
    if (!plan) return tl_fail_memory(err);
    const tl_dtype dtype = call->op->inputs.at[0]->dtype;
    const tl_isa isa = tl_cpu_isa(call);
    plan->problem = describe_problem(call->op);
    plan->solver = variants[dtype][isa];
    snprintf(call->kernel, sizeof call->kernel, "eigh_%s_%s_%s", choose_path(plan),
             tl_dtype_name(dtype), tl_isa_name(isa));
    if (plan->problem.n == 0 || plan->problem.batch == 0) return true;
    share_batch(plan, call->threads);
    plan->bytes_per_thread = (plan->solver->workspace_bytes(&plan->problem) / 4096 + 1) * 4096;
    plan->memory = aligned_alloc(4096, plan->bytes_per_thread * plan->threads);
    return plan->memory || tl_fail_memory(err);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const eigh_plan *plan = call->state;
    const eigh_problem *problem = &plan->problem;
    if (problem->n == 0 || problem->batch == 0) {
        for (int64_t i = 0; i < problem->batch; i++)
            *(int32_t *)eigh_item(&problem->info, i) = TL_EIGH_OK;
    } else if (plan->threads == 1) {
        plan->solver->solve(problem, 0, problem->batch, plan->memory);
    } else {
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
        for (int64_t first = 0; first < problem->batch; first += plan->task)
            plan->solver->solve(problem, first, at_most(plan->task, problem->batch - first),
                                plan->memory + plan->bytes_per_thread * omp_get_thread_num());
    }
    return true;
}

static void release(tl_call *call) {
    eigh_plan *plan = call->state;
    if (plan) free(plan->memory);
    free(plan);
}

const tl_kernel tl_cpu_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
