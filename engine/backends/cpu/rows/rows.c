/* reduce, cumsum, softmax and layer_norm. The work is cut into tasks by its shape alone, so the
 * number of threads never changes a result. */
#include "engine/backends/cpu/cpu.h"
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>

TL_ISA_DECLARE(row_loops, tl_cpu_rows_f32);
TL_ISA_DECLARE(row_loops, tl_cpu_rows_f64);

static const row_loops *const variants[][TL_ISA_COUNT] = {TL_ISA_TABLE(tl_cpu_rows_f32),
                                                          TL_ISA_TABLE(tl_cpu_rows_f64)};

enum { PART = 1 << 16, FEW_ROWS = 64, ELEMENTS_FOR_A_THREAD = 1 << 14 };

/* A task is a row, a part of a long one, or up to ROW_COLUMNS rows that lie side by side. */
typedef enum cutting { BY_ROWS, BY_PARTS, BY_NEIGHBOURS } cutting;

typedef struct job {
    row_problem problem;
    const row_loops *loops; /* NULL for integers. */
    cutting cutting;
    int64_t tasks, pieces; /* Tasks in all, and in a row or a run of neighbours. */
    double *parts;
    int threads;
} job;

void row_transfer(const row *r, int operand, int64_t first, int64_t count, void *buffer) {
    const tl_walk *within = &r->problem->rows.within;
    const tl_dtype dtype = r->problem->operands[operand].dtype;
    const int64_t columns = within->shape[within->rank - 1];
    const int64_t stride = within->strides[within->rank - 1][operand];
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t offsets[TL_WALK_OPERANDS];
        tl_walk_offsets(within, first + done, offsets);
        run = within->rank == 1 ? count : columns - (first + done) % columns;
        if (run > count - done) run = count - done;
        char *held = (char *)buffer + done * tl_kind_bytes(tl_kind_of(dtype));
        char *stored = row_address(r, operand, offsets[operand]);
        if (operand == TL_ROW_Y)
            r->problem->loops->store(dtype, stored, held, stride, run);
        else
            r->problem->loops->load(dtype, held, stored, stride, run);
    }
}

static void seek(row *r, const job *j, int64_t index) {
    r->problem = &j->problem;
    r->length = j->problem.rows.length;
    tl_walk_offsets(&j->problem.rows.across, index, r->starts);
}

static void run_task(const job *j, int64_t task) {
    row r;
    if (j->cutting == BY_ROWS) {
        seek(&r, j, task);
        (j->loops ? j->loops->whole : row_of_integers)(&r);
    } else if (j->cutting == BY_PARTS) {
        const int64_t first = task % j->pieces * PART;
        seek(&r, j, task / j->pieces);
        j->parts[task] =
            j->loops->part(&r, first, first + PART < r.length ? first + PART : r.length);
    } else {
        const tl_walk *across = &j->problem.rows.across;
        const int64_t run = across->shape[across->rank - 1], first = task % j->pieces * ROW_COLUMNS;
        seek(&r, j, task / j->pieces * run + first);
        j->loops->neighbours(&r, run - first < ROW_COLUMNS ? run - first : ROW_COLUMNS);
    }
}

static void run_in_threads(const job *j) {
#pragma omp parallel for num_threads(j->threads) schedule(static)
    for (int64_t task = 0; task < j->tasks; task++) run_task(j, task);
}

static void join_parts(const job *j) {
    for (int64_t index = 0; index < j->problem.rows.count; index++) {
        const double *parts = j->parts + index * j->pieces;
        double total = parts[0];
        for (int64_t i = 1; i < j->pieces; i++)
            total = row_join(j->problem.rows.job, total, parts[i]);
        row r = {0};
        seek(&r, j, index);
        row_put_total(&r, total);
    }
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    if (j->threads > 1)
        run_in_threads(j);
    else
        for (int64_t task = 0; task < j->tasks; task++) run_task(j, task);
    if (j->cutting == BY_PARTS) join_parts(j);
    return true;
}

static void describe_operands(row_problem *p) {
    for (int i = 0; i < TL_ROW_OPERANDS; i++) {
        const tl_tensor *tensor = p->rows.tensors[i];
        if (!tensor) continue;
        row_operand *o = &p->operands[i];
        o->address = tl_tensor_address(tensor);
        o->dtype = tensor->dtype == TL_BOOL ? TL_U8 : tensor->dtype;
        o->width = (int64_t)tl_dtype_size(o->dtype);
        o->is_direct = o->width == tl_kind_bytes(tl_kind_of(o->dtype)) &&
                       p->rows.within.rank == 1 && p->rows.within.strides[0][i] == 1;
    }
}

static void cut_into_tasks(job *j) {
    const tl_rows *rows = &j->problem.rows;
    const int last = rows->across.rank - 1;
    j->tasks = rows->count;
    if (!j->loops || rows->job == TL_JOB_PROD || rows->job > TL_JOB_MIN || rows->count == 0) return;
    if (rows->across.strides[last][TL_ROW_X] == 1 && rows->across.shape[last] >= 8) {
        j->cutting = BY_NEIGHBOURS;
        j->pieces = (rows->across.shape[last] + ROW_COLUMNS - 1) / ROW_COLUMNS;
        j->tasks = rows->count / rows->across.shape[last] * j->pieces;
    } else if (rows->count <= FEW_ROWS && rows->length > PART) {
        j->cutting = BY_PARTS;
        j->pieces = (rows->length + PART - 1) / PART;
        j->tasks = rows->count * j->pieces;
    }
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    if (!j) return tl_fail_memory(err);
    const tl_isa isa = tl_cpu_isa(call);
    const tl_rows *rows = &j->problem.rows;
    const tl_dtype dtype = call->op->inputs.at[0]->dtype;
    tl_rows_bind(call->op, &j->problem.rows);
    describe_operands(&j->problem);
    j->problem.loops = tl_tile_loops_for(isa);
    j->loops = tl_dtype_is_floating(dtype) ? variants[dtype == TL_F64][isa] : NULL;
    cut_into_tasks(j);
    int64_t shares = rows->count * rows->length / ELEMENTS_FOR_A_THREAD;
    if (shares > j->tasks) shares = j->tasks;
    j->threads = shares < call->threads ? (int)shares : call->threads;
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", tl_row_job_name(rows->job),
             tl_dtype_name(dtype), tl_isa_name(isa));
    return j->cutting != BY_PARTS || (j->parts = calloc((size_t)j->tasks, sizeof *j->parts)) ||
           tl_fail_memory(err);
}

static void release(tl_call *call) {
    if (call->state) free(((job *)call->state)->parts);
    free(call->state);
}

const tl_kernel tl_cpu_reduce = {sizeof(tl_kernel), "reduce", prepare, launch, release};
const tl_kernel tl_cpu_cumsum = {sizeof(tl_kernel), "cumsum", prepare, launch, release};
const tl_kernel tl_cpu_softmax = {sizeof(tl_kernel), "softmax", prepare, launch, release};
const tl_kernel tl_cpu_layer_norm = {sizeof(tl_kernel), "layer_norm", prepare, launch, release};
