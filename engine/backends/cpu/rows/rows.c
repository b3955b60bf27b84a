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

enum { SHORT_ROW = 48, TURNED_LANES = 64, WHOLE_VECTORS = 16 };

/* A task is some neighbouring rows, with vectors along each or across them, or a part of a long
 * row. */
typedef enum cutting { ALONG_ROWS, ACROSS_ROWS, BY_PARTS } cutting;

typedef struct job {
    row_problem problem;
    const row_loops *loops; /* NULL for integers. */
    cutting cutting;
    int64_t tasks, pieces; /* Tasks in all, and in a row or a run of neighbours. */
    int64_t rows_in_task;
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
    memset(r->starts, 0, sizeof r->starts);
    tl_walk_offsets(&j->problem.rows.across, index, r->starts);
    for (size_t i = 0; i < TL_COUNT(r->held); i++) {
        r->held[i] = ROW_NOTHING;
        r->whole[i] = j->problem.operands[i].is_direct ? row_address(r, (int)i, 0) : NULL;
    }
}

static int64_t neighbours_of(const tl_rows *rows) {
    return rows->across.shape[rows->across.rank - 1];
}

static void run_task(const job *j, int64_t task) {
    row r;
    if (j->cutting == BY_PARTS) {
        const int64_t first = task % j->pieces * PART;
        seek(&r, j, task / j->pieces);
        j->parts[task] = j->loops->part(&r, first, tl_lesser(first + PART, r.length));
        return;
    }
    const int64_t run = neighbours_of(&j->problem.rows), first = task % j->pieces * j->rows_in_task;
    const int64_t count = tl_lesser(j->rows_in_task, run - first);
    seek(&r, j, task / j->pieces * run + first);
    if (!j->loops)
        rows_of_integers(&r, count);
    else if (j->cutting == ALONG_ROWS)
        j->loops->along(&r, count);
    else
        j->loops->across(&r, count);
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
        row r;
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
        o->to_next_row = p->rows.across.strides[p->rows.across.rank - 1][i];
        o->is_direct = o->width == tl_kind_bytes(tl_kind_of(o->dtype)) &&
                       p->rows.within.rank == 1 && p->rows.within.strides[0][i] == 1;
    }
}

static int64_t stride_within(const tl_rows *rows, int operand) {
    return rows->within.strides[rows->within.rank - 1][operand];
}

/* Whether an element lies nearer to that of the next row than to the next of its own. */
static bool lies_across(const row_problem *p, int operand) {
    if (operand == TL_ROW_Y && p->rows.job < TL_JOB_CUMSUM) operand = TL_ROW_X;
    return llabs(p->operands[operand].to_next_row) < llabs(stride_within(&p->rows, operand));
}

/* Up to this length, turning rows costs less than finishing each in the lanes of one vector. */
static int64_t short_row_for(const tl_rows *rows) {
    if (rows->job == TL_JOB_CUMSUM) return 0;
    return rows->job <= TL_JOB_MEAN ? SHORT_ROW / 4 : SHORT_ROW;
}

/* The number of rows in a panel, or 0 if vectors should run along the rows. */
static int64_t lanes_for(const row_problem *p) {
    const tl_rows *rows = &p->rows;
    const bool x_across = lies_across(p, TL_ROW_X), y_across = lies_across(p, TL_ROW_Y);
    const bool is_slow_in_few_lanes = rows->job == TL_JOB_ARGMAX || rows->job == TL_JOB_ARGMIN ||
                                      rows->job == TL_JOB_SOFTMAX ||
                                      rows->job == TL_JOB_LOG_SOFTMAX;
    if (neighbours_of(rows) < (is_slow_in_few_lanes ? 4 : 2) || rows->length == 0) return 0;
    if (x_across && y_across) return ROW_LANES;
    const bool gains = neighbours_of(rows) >= WHOLE_VECTORS / 2 && rows->within.rank == 1 &&
                       rows->length <= short_row_for(rows);
    if (!x_across && !y_across && !gains) return 0;
    /* A panel of short rows fits in the buffer, so it is turned only once. */
    const int64_t kind_bytes = tl_kind_bytes(tl_kind_of(p->operands[TL_ROW_X].dtype));
    const int64_t fitting = ROW_BUFFER_BYTES / kind_bytes / tl_lesser(rows->length, TURNED_LANES);
    return tl_lesser(ROW_LANES, fitting / WHOLE_VECTORS * WHOLE_VECTORS);
}

static void cut_into_tasks(job *j) {
    const tl_rows *rows = &j->problem.rows;
    if (rows->count == 0) return;
    const bool has_parts = j->loops && rows->job != TL_JOB_PROD && rows->job <= TL_JOB_MIN;
    j->rows_in_task = j->loops ? lanes_for(&j->problem) : 0;
    if (j->rows_in_task) {
        j->cutting = ACROSS_ROWS;
    } else if (has_parts && rows->count <= FEW_ROWS && rows->length > PART) {
        j->cutting = BY_PARTS;
        j->pieces = (rows->length + PART - 1) / PART;
        j->tasks = rows->count * j->pieces;
        return;
    } else {
        j->rows_in_task = ELEMENTS_FOR_A_THREAD / (rows->length + 1) + 1;
    }
    j->pieces = (neighbours_of(rows) + j->rows_in_task - 1) / j->rows_in_task;
    j->tasks = rows->count / neighbours_of(rows) * j->pieces;
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    if (!j) return tl_fail_memory(err);
    const tl_isa isa = tl_cpu_isa(call);
    const tl_rows *rows = &j->problem.rows;
    const tl_dtype dtype = call->op->inputs.at[0]->dtype;
    tl_rows_bind(call->op, &j->problem.rows);
    describe_operands(&j->problem);
    j->problem.isa = isa;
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
