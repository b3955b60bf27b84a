/* Each launch begins with an empty pool, so its time includes getting memory from the device. */
#include "engine/plan/growth.h"
#include "engine/core/handles.h"
#include <stdlib.h>
#include <string.h>
#include <trueline/pool.h>

typedef struct growth {
    tl_stream stream;
    tl_pool *pool;
    tl_tensor *buffers;
} growth;

static bool create_pool(const tl_call *call, tl_pool **pool, tl_error *err) {
    const bool expands = strcmp(tl_attrs_text(call->op->attrs, "segments"), "expandable") == 0;
    const tl_pool_options options = {.size = sizeof options,
                                     .segments =
                                         expands ? TL_SEGMENTS_EXPANDABLE : TL_SEGMENTS_FIXED,
                                     .limit = tl_attrs_int(call->op->attrs, "limit")};
    return tl_pool_create(call->device, &options, pool, err);
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_pool *trial = NULL;
    if (!create_pool(call, &trial, err)) return false;
    tl_pool_destroy(trial);
    call->waits_for_device = true;
    return true;
}

static tl_tensor part_of(const tl_tensor *whole, int64_t first, int64_t length) {
    tl_tensor part = *whole;
    part.offset += first * (int64_t)sizeof(float);
    part.rank = 1;
    part.shape[0] = length;
    part.strides[0] = 1;
    return part;
}

/* Queues a copy without waiting for it, so that blocks are reused under work that has not run. */
static bool copy(growth *g, const tl_tensor *to, int64_t to_first, const tl_tensor *from,
                 int64_t from_first, int64_t length, tl_error *err) {
    if (length == 0) return true;
    tl_tensor target = part_of(to, to_first, length), source = part_of(from, from_first, length);
    const tl_op op = {sizeof op, "probe_copy", .inputs = {(tl_tensor *[]){&source}, 1},
                      .outputs = {(tl_tensor *[]){&target}, 1}};
    tl_plan *plan = NULL;
    const bool ok =
        tl_plan_create(g->stream.device, &op, &plan, err) && tl_plan_launch(plan, &g->stream, err);
    tl_plan_destroy(plan);
    return ok;
}

static bool extend(growth *g, const tl_tensor *x, int64_t row, int64_t length, tl_error *err) {
    tl_tensor *old = &g->buffers[row], longer;
    const int64_t had = old->shape[0];
    if (!tl_tensor_init(&longer, TL_F32, 1, &length, err) ||
        !tl_pool_allocate(g->pool, &g->stream, &longer, err) ||
        !copy(g, &longer, 0, old, 0, had, err) ||
        !copy(g, &longer, had, x, row * x->shape[1] + had, length - had, err) ||
        !tl_pool_free(g->pool, old, err))
        return false;
    *old = longer;
    return true;
}

static bool write_peaks(growth *g, const tl_tensor *peaks, tl_error *err) {
    tl_pool_stats stats = {.size = sizeof stats};
    tl_pool_read_stats(g->pool, &stats);
    int64_t values[] = {stats.peak_allocated, stats.peak_reserved};
    tl_tensor known;
    if (!tl_tensor_init(&known, TL_I64, 1, peaks->shape, err)) return false;
    known.data = values;
    return tl_stream_copy(&g->stream, peaks, &known, err);
}

static bool grow_all(growth *g, const tl_op *op, tl_error *err) {
    const tl_tensor *x = op->inputs.at[0];
    const int64_t rows = x->shape[0], n = x->shape[1], steps = tl_attrs_int(op->attrs, "steps");
    for (int64_t step = 1; step <= steps; step++)
        for (int64_t row = 0; row < rows; row++)
            if (!extend(g, x, row, n * step / steps, err)) return false;
    for (int64_t row = 0; row < rows; row++)
        if (!copy(g, op->outputs.at[0], row * n, &g->buffers[row], 0, n, err)) return false;
    return write_peaks(g, op->outputs.at[1], err);
}

static bool launch(const tl_call *call, tl_error *err) {
    if (call->predicate)
        return tl_fail(err, TL_E_UNSUPPORTED, "launch it without one",
                       "probe_growth allocates, which a device's predicate cannot prevent");
    growth g = {.stream = {.device = call->device, .native = call->stream},
                .buffers = calloc((size_t)call->op->inputs.at[0]->shape[0] + 1, sizeof *g.buffers)};
    const bool ok = (g.buffers || tl_fail_memory(err)) && create_pool(call, &g.pool, err) &&
                    grow_all(&g, call->op, err);
    tl_pool_destroy(g.pool);
    free(g.buffers);
    return ok;
}

const tl_kernel tl_probe_growth = {sizeof(tl_kernel), "probe_growth", prepare, launch, NULL};
