/* gather. Where the indices stay the same along the last dimension, as in an embedding, whole runs
 * are copied. */
#include "engine/ops/tensor/gather.h"
#include "engine/backends/cpu/cpu.h"
#include "machine.h"
#include "move.h"

#include <stdlib.h>

enum { PIECE = 512, ELEMENTS_FOR_A_THREAD = 1 << 15 };

typedef struct job {
    tl_gather gather;
    const tl_op *op;
    const tl_tile_loops *loops;
    const int64_t *strides; /* Along the last dimension. */
    int64_t width, count;
    bool has_runs;
    int threads;
} job;

/* Adds one index's share to the offsets in x of `count` neighbours, and marks those out of range.
 */
static void add_index(const job *j, int k, int64_t at, int64_t count, int64_t *sources,
                      bool *stray) {
    const tl_tensor *index = j->op->inputs.at[1 + k];
    const int64_t size = j->gather.sizes[k];
    int64_t values[PIECE];
    j->loops->load(index->dtype, values,
                   (char *)tl_tensor_address(index) + at * (int64_t)tl_dtype_size(index->dtype),
                   j->strides[TL_GATHER_WALK_INDEX + k], count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t value = values[i] + (values[i] < 0 && j->gather.allows_negative ? size : 0);
        if ((uint64_t)value < (uint64_t)size)
            sources[i] += value * j->gather.strides[k];
        else
            stray[i] = true;
    }
}

/* Fills `length` elements of y's last dimension from `first` on. False if an index is out of range.
 */
static bool gather_piece(const job *j, int64_t first, int64_t length) {
    static const uint64_t zeros[2];
    const int64_t count = j->has_runs ? 1 : length, run = j->has_runs ? length : 1;
    const int64_t y_stride = j->strides[TL_GATHER_WALK_Y], x_stride = j->strides[TL_GATHER_WALK_X];
    int64_t offsets[TL_WALK_OPERANDS] = {0}, sources[PIECE];
    bool stray[PIECE], in_range = true;
    tl_walk_offsets(&j->gather.walk, first, offsets);
    for (int64_t i = 0; i < count; i++) {
        sources[i] = offsets[TL_GATHER_WALK_X] + i * x_stride;
        stray[i] = false;
    }
    for (int k = 0; k < j->gather.indices; k++)
        add_index(j, k, offsets[TL_GATHER_WALK_INDEX + k], count, sources, stray);
    const char *x = tl_tensor_address(j->op->inputs.at[0]);
    char *y = tl_tensor_address(j->op->outputs.at[TL_GATHER_Y]);
    for (int64_t i = 0; i < count; i++) {
        move_elements(y + (offsets[TL_GATHER_WALK_Y] + i * y_stride) * j->width, y_stride,
                      stray[i] ? (const char *)zeros : x + sources[i] * j->width,
                      stray[i] ? 0 : x_stride, run, j->width);
        in_range &= !stray[i];
    }
    return in_range;
}

static bool gather_share(const job *j, int thread) {
    const int64_t columns = j->gather.walk.shape[j->gather.walk.rank - 1];
    const int64_t share = (j->count + j->threads - 1) / j->threads;
    const int64_t end = share * (thread + 1) < j->count ? share * (thread + 1) : j->count;
    bool in_range = true;
    for (int64_t first = share * thread, length; first < end; first += length) {
        length = columns - first % columns;
        if (length > end - first) length = end - first;
        if (length > PIECE && !j->has_runs) length = PIECE;
        in_range &= gather_piece(j, first, length);
    }
    return in_range;
}

static bool gather_in_threads(const job *j) {
    int strays = 0;
#pragma omp parallel for num_threads(j->threads) schedule(static) reduction(+ : strays)
    for (int thread = 0; thread < j->threads; thread++) strays += !gather_share(j, thread);
    return strays == 0;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    const bool in_range = j->threads == 1 ? gather_share(j, 0) : gather_in_threads(j);
    *(int32_t *)tl_tensor_address(call->op->outputs.at[TL_GATHER_INFO]) =
        in_range ? TL_GATHER_OK : TL_GATHER_OUT_OF_RANGE;
    return true;
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    if (!j) return tl_fail_memory(err);
    tl_gather_bind(j->op = call->op, &j->gather);
    j->loops = tl_tile_loops_for(tl_cpu_isa(call));
    j->strides = j->gather.walk.strides[j->gather.walk.rank - 1];
    j->width = (int64_t)tl_dtype_size(call->op->inputs.at[0]->dtype);
    j->count = tl_walk_count(&j->gather.walk);
    j->has_runs = true;
    for (int k = 0; k < j->gather.indices; k++)
        j->has_runs &= j->strides[TL_GATHER_WALK_INDEX + k] == 0;
    const int64_t shares = j->count / ELEMENTS_FOR_A_THREAD;
    j->threads = shares < 1 ? 1 : shares < call->threads ? (int)shares : call->threads;
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_cpu_gather = {sizeof(tl_kernel), "gather", prepare, launch, release};
