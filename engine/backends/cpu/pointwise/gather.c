/* gather. The last two dimensions are cut into blocks. Where the indices stay the same along a row,
 * as in an embedding, whole runs are copied. */
#include "engine/ops/tensor/gather.h"
#include "blocks.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/formulas/bounds.h"
#include "machine.h"
#include "move.h"

#include <stdlib.h>

enum { PIECE = 512, SHORT_ROW = 16, MOST_ROWS = 64, NEAR_BYTES = 1 << 17 };
enum { ELEMENTS_FOR_A_THREAD = 1 << 15 };
enum { Y = TL_GATHER_WALK_Y, X = TL_GATHER_WALK_X, INDEX = TL_GATHER_WALK_INDEX };

#define SPECIALISED static inline __attribute__((always_inline)) /* For constant arguments. */

/* Several indices are joined into one, which is their offset in x plus this. */
static const int64_t JOINED_ZERO = (int64_t)1 << 61;

typedef struct job {
    tl_gather gather;
    blocks blocks;
    const tl_op *op;
    const tl_tile_loops *loops;
    int64_t width;
    bool has_runs;
    int threads;
} job;

/* Index i is values[i * step], and stands for the offset (index - zero) * stride in x. */
typedef struct indices {
    const int64_t *values;
    int64_t step, size, zero, stride;
    bool allows_negative;
} indices;

/* Reads `count` neighbours of index k where they lie, or else through `room`. */
static indices read_index(const job *j, int k, int64_t at, int64_t step, int64_t count,
                          int64_t *room) {
    const tl_tensor *index = j->op->inputs.at[1 + k];
    const void *first =
        (char *)tl_tensor_address(index) + at * (int64_t)tl_dtype_size(index->dtype);
    if (index->dtype != TL_I64) {
        j->loops->load(index->dtype, room, first, step, count);
        first = room;
        step = 1;
    }
    return (indices){
        first, step, j->gather.sizes[k], 0, j->gather.strides[k], j->gather.allows_negative};
}

/* False if the index is out of range. */
static inline bool find_offset(const indices *from, int64_t i, int64_t *offset) {
    int64_t value = from->values[i * from->step];
    if (__builtin_expect((uint64_t)value >= (uint64_t)from->size, false)) {
        if (!from->allows_negative || value >= 0 || value < -from->size) return false;
        value += from->size;
    }
    *offset = (value - from->zero) * from->stride;
    return true;
}

static indices read_indices(const job *j, const int64_t *offsets, const int64_t *steps,
                            int64_t count, int64_t *room) {
    if (j->gather.indices == 1) return read_index(j, 0, offsets[INDEX], steps[INDEX], count, room);
    for (int64_t i = 0; i < count; i++) room[i] = JOINED_ZERO;
    for (int k = 0; k < j->gather.indices; k++) {
        int64_t own_room[PIECE], offset;
        const indices own = read_index(j, k, offsets[INDEX + k], steps[INDEX + k], count, own_room);
        for (int64_t i = 0; i < count; i++)
            room[i] = room[i] >= 0 && find_offset(&own, i, &offset) ? room[i] + offset : -1;
    }
    return (indices){room, 1, 2 * JOINED_ZERO, JOINED_ZERO, 1, false};
}

static const char *x_of(const job *j) { return tl_tensor_address(j->op->inputs.at[0]); }

static char *y_of(const job *j, const block *b) {
    return (char *)tl_tensor_address(j->op->outputs.at[TL_GATHER_Y]) + b->offsets[Y] * j->width;
}

/* Each of the functions from here on returns false if an index is out of range. */
SPECIALISED bool pick_along(int64_t width, const job *j, const block *b, indices from,
                            int64_t y_stride, int64_t x_stride) {
    const int64_t *down = j->blocks.row_strides, columns = b->columns;
    char *const y = y_of(j, b);
    const char *const x = x_of(j);
    bool in_range = true;
    for (int64_t row = 0; row < b->rows; row++) {
        char *to = y + row * down[Y] * width;
        const int64_t first = b->offsets[X] + row * down[X];
#pragma GCC unroll 4
        for (int64_t i = 0, offset; i < columns; i++) {
            if (find_offset(&from, i, &offset)) {
                memcpy(to + i * y_stride * width, x + (first + i * x_stride + offset) * width,
                       (size_t)width);
            } else {
                memset(to + i * y_stride * width, 0, (size_t)width);
                in_range = false;
            }
        }
    }
    return in_range;
}

/* Where everything is contiguous, the loop needs no multiplication. */
SPECIALISED bool pick_as(int64_t width, const job *j, const block *b, indices from) {
    const int64_t *along = j->blocks.strides;
    if (along[Y] != 1 || along[X] != 0 || from.step != 1 || from.stride != 1 || from.zero != 0)
        return pick_along(width, j, b, from, along[Y], along[X]);
    return pick_along(width, j, b, (indices){from.values, 1, from.size, 0, 1, from.allows_negative},
                      1, 0);
}

/* The block's rows have the same indices. */
static bool pick(const job *j, const block *b) {
    int64_t room[PIECE];
    const indices from = read_indices(j, b->offsets, j->blocks.strides, b->columns, room);
    switch (j->width) {
    case 1: return pick_as(1, j, b, from);
    case 2: return pick_as(2, j, b, from);
    case 4: return pick_as(4, j, b, from);
    case 8: return pick_as(8, j, b, from);
    default: return pick_as(16, j, b, from);
    }
}

/* Unless `piece` is 0, a run is contiguous and has that many bytes, or up to twice as many. */
SPECIALISED bool copy_runs_as(size_t piece, const job *j, const block *b, indices from) {
    static const uint64_t zeros[2];
    const int64_t *down = j->blocks.row_strides, width = j->width;
    const int64_t y_stride = j->blocks.strides[Y], x_stride = j->blocks.strides[X];
    const int64_t y_pitch = down[Y] * width, x_row_stride = down[X];
    const int64_t first = b->offsets[X], rows = b->rows, columns = b->columns;
    char *const y = y_of(j, b);
    const char *const x = x_of(j);
    bool in_range = true;
    for (int64_t row = 0, offset; row < rows; row++) {
        char *to = y + row * y_pitch;
        if (!find_offset(&from, row, &offset)) {
            move_elements(to, y_stride, (const char *)zeros, 0, columns, width);
            in_range = false;
            continue;
        }
        const char *run = x + (first + row * x_row_stride + offset) * width;
        if (piece)
            move_ends(to, run, (size_t)(columns * width), piece);
        else
            move_elements(to, y_stride, run, x_stride, columns, width);
    }
    return in_range;
}

static bool copy_runs(const job *j, const block *b) {
    int64_t room[PIECE];
    const indices from = read_indices(j, b->offsets, j->blocks.row_strides, b->rows, room);
    const int64_t bytes = b->columns * j->width;
    const bool is_dense = j->blocks.strides[Y] == 1 && j->blocks.strides[X] == 1;
    if (!is_dense || bytes < 4 || bytes > 128) return copy_runs_as(0, j, b, from);
    if (bytes <= 8) return copy_runs_as(4, j, b, from);
    if (bytes <= 16) return copy_runs_as(8, j, b, from);
    if (bytes <= 32) return copy_runs_as(16, j, b, from);
    return bytes <= 64 ? copy_runs_as(32, j, b, from) : copy_runs_as(64, j, b, from);
}

static bool gather_share(const job *j, int thread) {
    const int64_t end = j->blocks.count * (thread + 1) / j->threads;
    bool in_range = true;
    for (int64_t index = j->blocks.count * thread / j->threads; index < end; index++) {
        block b;
        blocks_find(&j->blocks, index, &b);
        in_range &= j->has_runs ? copy_runs(j, &b) : pick(j, &b);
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

static bool indices_stay(const job *j, int dim) {
    bool stay = true;
    for (int k = 0; k < j->gather.indices; k++) stay &= j->gather.walk.strides[dim][INDEX + k] == 0;
    return stay;
}

static void cut_into_blocks(job *j) {
    tl_walk *walk = &j->gather.walk;
    walk_give_rows(walk);
    const int last = walk->rank - 1;
    const bool is_dense = walk->strides[last][X] == 1 && indices_stay(j, last);
    if (!is_dense && walk->shape[last] < SHORT_ROW && walk->shape[last - 1] > walk->shape[last])
        walk_swap(walk, last, last - 1);
    j->has_runs = indices_stay(j, last);
    if (j->has_runs) {
        const int64_t rows = ELEMENTS_FOR_A_THREAD / (walk->shape[last] + 1) + 1;
        blocks_cut(&j->blocks, walk, tl_lesser(rows, PIECE), ELEMENTS_FOR_A_THREAD);
        return;
    }
    /* Rows go together as long as what they read stays in the cache for their next block. */
    const int64_t near_rows = NEAR_BYTES / (llabs(walk->strides[last - 1][X]) * j->width + 1) + 1;
    const int64_t rows = indices_stay(j, last - 1) ? tl_lesser(near_rows, MOST_ROWS) : 1;
    blocks_cut(&j->blocks, walk, rows, PIECE);
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    if (!j) return tl_fail_memory(err);
    tl_gather_bind(j->op = call->op, &j->gather);
    j->loops = tl_tile_loops_for(tl_cpu_isa(call));
    j->width = (int64_t)tl_dtype_size(call->op->inputs.at[0]->dtype);
    cut_into_blocks(j);
    const int64_t shares = tl_walk_count(&j->gather.walk) / ELEMENTS_FOR_A_THREAD;
    j->threads = shares < 1 ? 1 : shares < call->threads ? (int)shares : call->threads;
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_cpu_gather = {sizeof(tl_kernel), "gather", prepare, launch, release};
