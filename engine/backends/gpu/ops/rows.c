/* The host side of reduce, cumsum, softmax and layer_norm. It chooses a kernel of rows_quads where
 * there is one for the job and the operands allow, and shares the rows among threads. */
#include "engine/ops/tensor/rows.h"
#include "engine/backends/gpu/ops/tensor_job.h"

#include <stdio.h>
#include <string.h>

enum { GROUP = TL_TENSOR_GROUP, GROUPS_PER_COMPUTE_UNIT = 16, ELEMENTS_FOR_A_LANE = 8 };

/* Neighbouring threads read neighbouring memory: along a row, or across rows that lie side by side.
 */
static void share_rows(const tl_gpu *gpu, const tl_rows *rows, tl_rows_table *table) {
    enum { SIDE_BY_SIDE = 32 };
    const int last = rows->across.rank - 1;
    const bool is_across =
        rows->across.strides[last][TL_ROW_X] == 1 && rows->across.shape[last] >= SIDE_BY_SIDE;
    const int64_t most = is_across ? GROUP / SIDE_BY_SIDE : GROUP;
    table->lanes = 1;
    while (table->lanes < most && table->lanes * ELEMENTS_FOR_A_LANE < rows->length)
        table->lanes *= 2;
    table->lane_step = is_across ? GROUP / table->lanes : 1;
    table->parts = 1;
    if (rows->job >= TL_JOB_VAR || rows->count == 0) return;
    const int64_t to_fill =
        tl_gpu_divide_up((int64_t)gpu->limits.compute_units * GROUPS_PER_COMPUTE_UNIT * GROUP,
                         rows->count * table->lanes);
    const int64_t parts = tl_gpu_min(to_fill, rows->length / (table->lanes * ELEMENTS_FOR_A_LANE));
    if (parts >= 4) table->parts = parts;
}

/* The kernel counts a row's quads, and somewhat beyond them, in 32 bits. */
static bool lies_in_quads(const tl_gpu *gpu, const tl_rows *rows) {
    const tl_walk *across = &rows->across, *within = &rows->within;
    if (within->rank != 1 || rows->length == 0 || rows->length % 4 != 0 ||
        rows->length / 4 > INT32_MAX / 2)
        return false;
    const int last = rows->job > TL_JOB_CUMSUM ? TL_ROW_BIAS : TL_ROW_X;
    for (int i = TL_ROW_X; i <= last; i++) {
        const tl_tensor *tensor = rows->tensors[i];
        if (!tensor) continue;
        if (!tl_gpu_has_quads(tensor->dtype) || within->strides[0][i] != 1 ||
            !tl_gpu_strides_divide(across, across->rank, i, 4) ||
            !tl_gpu_starts_on_quad(gpu, tensor, tensor->dtype))
            return false;
    }
    return true;
}

/* NULL if the general kernel has to serve. */
static const char *kernel_of_quads(const tl_gpu *gpu, const tl_rows *rows) {
    static const char *const kernels[] = {
        [TL_JOB_SUM] = "rows_sum_quads",         [TL_JOB_MEAN] = "rows_sum_quads",
        [TL_JOB_SOFTMAX] = "rows_softmax_quads", [TL_JOB_LOG_SOFTMAX] = "rows_softmax_quads",
        [TL_JOB_VAR] = "rows_norm_quads",        [TL_JOB_STD] = "rows_norm_quads",
        [TL_JOB_LAYER_NORM] = "rows_norm_quads", [TL_JOB_RMS_NORM] = "rows_norm_quads"};
    if (gpu->limits.group_size < TL_ROW_QUADS_GROUP || !lies_in_quads(gpu, rows)) return NULL;
    return kernels[rows->job];
}

/* A row gets the fewest lanes that can hold it. A sum that is longer than a group can hold is split
 * among groups, if the rows alone would leave the device idle. */
static void share_quads(const tl_gpu *gpu, const tl_rows *rows, tl_rows_table *table) {
    enum { LEAST_LANE_BITS = 2, HELD_BY_GROUP = TL_ROW_QUADS_GROUP * TL_ROW_QUADS };
    const int64_t quads = rows->length / 4;
    table->lane_bits = LEAST_LANE_BITS;
    while (1 << table->lane_bits < TL_ROW_QUADS_GROUP && TL_ROW_QUADS << table->lane_bits < quads)
        table->lane_bits++;
    table->lanes = 1 << table->lane_bits;
    int64_t wanted = 1;
    if (rows->job <= TL_JOB_MEAN && rows->count > 0)
        wanted = tl_gpu_divide_up((int64_t)gpu->limits.compute_units * GROUPS_PER_COMPUTE_UNIT,
                                  rows->count);
    table->part_quads = tl_gpu_divide_up(quads, wanted * HELD_BY_GROUP) * HELD_BY_GROUP;
    table->parts = tl_gpu_divide_up(quads, table->part_quads);
}

static uint64_t bits_of_real(double x, bool is_f64) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return is_f64 ? bits : tl_bits_of_f32((float)x);
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu_job *j = tl_gpu_begin(call, GROUP, sizeof(tl_gpu_job), err);
    if (!j) return false;
    tl_rows rows;
    tl_rows_bind(call->op, &rows);
    const bool is_f64 = call->op->inputs.at[0]->dtype == TL_F64;
    tl_rows_table table = {.job = rows.job,
                           .is_safe = rows.is_safe,
                           .eps = bits_of_real(rows.eps, is_f64),
                           .divisor = bits_of_real(rows.divisor, is_f64)};
    tl_gpu_write_walk(&table.across, &rows.across);
    tl_gpu_write_walk(&table.within, &rows.within);
    for (int i = 0; i < TL_ROW_OPERANDS; i++)
        table.operands[i] = tl_gpu_job_add(j, i, rows.tensors[i],
                                           rows.tensors[i] ? rows.tensors[i]->dtype : TL_F32);
    const char *of_quads = kernel_of_quads(call->context, &rows);
    const char *unit = is_f64 ? "rows_f64" : "rows_f32";
    if (of_quads)
        share_quads(call->context, &rows, &table);
    else
        share_rows(call->context, &rows, &table);
    j->group_size = of_quads ? TL_ROW_QUADS_GROUP : GROUP;
    const int64_t rows_in_group = j->group_size / table.lanes;
    j->groups = tl_gpu_divide_up(rows.count * table.parts, rows_in_group);
    j->joining_groups = table.parts > 1 ? tl_gpu_divide_up(rows.count, rows_in_group) : 0;
    snprintf(call->kernel, sizeof call->kernel, "%s", of_quads ? of_quads : unit);
    return tl_gpu_job_load(call, of_quads ? "rows_quads" : unit, &table, sizeof table, err) &&
           (table.parts == 1 ||
            tl_gpu_allocate(call->context, rows.count * table.parts * TL_PARTIAL_BYTES,
                            &j->partials, err));
}

static bool launch(const tl_call *call, tl_error *err) {
    const tl_gpu_job *j = call->state;
    const int64_t most = ((const tl_gpu *)call->context)->limits.groups;
    tl_gpu_arg args[TL_GPU_MAX_ARGS], *rest = tl_gpu_job_list(j, args, TL_ROW_OPERANDS);
    rest[0] = tl_gpu_buffer(j->partials);
    for (int joins_parts = 0; joins_parts < 2; joins_parts++) {
        const int64_t groups = joins_parts ? j->joining_groups : j->groups;
        for (int64_t first = 0; first < groups; first += most) {
            rest[1] = tl_gpu_i32(joins_parts);
            rest[2] = tl_gpu_i64(first);
            if (!tl_gpu_job_submit(call, j->function, groups - first, args, rest + 3, err))
                return false;
        }
    }
    return true;
}

const tl_kernel tl_gpu_reduce = {sizeof(tl_kernel), "reduce", prepare, launch, tl_gpu_job_release};
const tl_kernel tl_gpu_cumsum = {sizeof(tl_kernel), "cumsum", prepare, launch, tl_gpu_job_release};
const tl_kernel tl_gpu_softmax = {sizeof(tl_kernel), "softmax", prepare, launch,
                                  tl_gpu_job_release};
const tl_kernel tl_gpu_layer_norm = {sizeof(tl_kernel), "layer_norm", prepare, launch,
                                     tl_gpu_job_release};
