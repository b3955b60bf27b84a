/* pointwise. The last two dimensions are cut into blocks. An operand that is already an array of
 * its kind is used where it lies, and any other goes through a buffer. */
#include "engine/ops/tensor/pointwise.h"
#include "ahead.h"
#include "blocks.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/turn/turn.h"
#include "engine/formulas/bounds.h"
#include "machine.h"
#include "move.h"
#include "patch.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 2048, LONG_BLOCK = 16384, TURNED_ROWS = 32, STEPS_FOR_A_THREAD = 1 << 16 };

typedef struct operand {
    char *address; /* NULL for an index. */
    tl_dtype dtype;
    int slot;
    int64_t width, kind_width, row_stride, stride;
    bool is_direct; /* The code reads or writes it where it lies. */
} operand;

typedef struct job {
    tl_tile_code *code;
    tl_isa isa;
    char *workspaces;    /* For each thread a frame, and then a buffer for each operand. */
    int64_t buffered;    /* The elements that a buffer needs to hold. */
    int64_t whole_tiles; /* Not 0: the frame points at the whole tensors, and one run does all. */
    size_t workspace_bytes, buffer_bytes;
    int threads, outputs, count;
    bool is_copy;
    operand operands[TL_WALK_OPERANDS];
    blocks blocks;
} job;

static tl_tile_frame *frame_of(const job *j, int thread) {
    return (tl_tile_frame *)(j->workspaces + (size_t)thread * j->workspace_bytes);
}

static char *buffer_of(const job *j, tl_tile_frame *frame, int i) {
    return (char *)(frame + 1) + (size_t)i * j->buffer_bytes;
}

static tl_patch patch_of(const job *j, int i, const block *b) {
    const operand *o = &j->operands[i];
    char *first = o->address ? o->address + b->offsets[i] * o->width : NULL;
    return (tl_patch){o->dtype, first, b->rows, b->columns, o->row_stride, o->stride};
}

static void count_up(const tl_patch *p, int64_t first, int64_t *to) {
    for (int64_t row = 0; row < p->rows; row++) {
#pragma omp simd
        for (int64_t i = 0; i < p->columns; i++)
            to[row * p->columns + i] = first + row * p->row_stride + i * p->stride;
    }
}

/* The buffers still hold the block `last`, which serves again for an input that is broadcast. */
static tl_tile_slot place_operand(const job *j, int i, const block *b, const block *last,
                                  char *buffer) {
    const operand *o = &j->operands[i];
    tl_patch patch = patch_of(j, i, b);
    tl_tile_slot slot = {buffer, TL_TILE * o->kind_width};
    if (o->is_direct) return (tl_tile_slot){patch.first, TL_TILE * o->width};
    if (i < j->outputs) return slot;
    if (o->stride == 0 && (b->rows == 1 || o->row_stride == 0)) {
        patch.rows = 1;
        patch.columns = TL_TILE;
        slot.advance = 0;
    }
    if (b->rows == last->rows && b->columns == last->columns && b->offsets[i] == last->offsets[i])
        return slot;
    if (o->address)
        tl_patch_load(j->isa, &patch, buffer);
    else
        count_up(&patch, b->offsets[i], (int64_t *)buffer);
    return slot;
}

/* A part of a tile must not be read or written where it lies, so it goes through the buffers. */
static void compute_rest(const job *j, tl_tile_frame *frame, int64_t tiles, int64_t rest) {
    char *places[TL_WALK_OPERANDS] = {0};
    for (int i = 0; i < j->count; i++) {
        const operand *o = &j->operands[i];
        tl_tile_slot *slot = &frame->slots[o->slot];
        char *buffer = buffer_of(j, frame, i), *last_tile = slot->first;
        last_tile += tiles * slot->advance;
        places[i] = slot->first == buffer ? NULL : last_tile;
        slot->first = places[i] ? buffer : last_tile;
        if (places[i] && i >= j->outputs) memcpy(buffer, last_tile, (size_t)(rest * o->width));
    }
    tl_tile_run(j->code, frame, 1);
    for (int i = 0; i < j->outputs; i++)
        if (places[i])
            memcpy(places[i], buffer_of(j, frame, i), (size_t)(rest * j->operands[i].width));
}

static void compute_block(const job *j, tl_tile_frame *frame, const block *b, const block *last) {
    const int64_t tiles = b->rows * b->columns / TL_TILE, rest = b->rows * b->columns % TL_TILE;
    for (int i = 0; i < j->count; i++)
        frame->slots[j->operands[i].slot] = place_operand(j, i, b, last, buffer_of(j, frame, i));
    tl_tile_run(j->code, frame, tiles);
    if (rest) compute_rest(j, frame, tiles, rest);
    for (int i = 0; i < j->outputs; i++) {
        if (j->operands[i].is_direct) continue;
        const tl_patch patch = patch_of(j, i, b);
        tl_patch_store(j->isa, &patch, buffer_of(j, frame, i));
    }
}

static void copy_block(const job *j, const block *b) {
    const tl_patch to = patch_of(j, 0, b), from = patch_of(j, 1, b);
    const int64_t width = j->operands[0].width;
    assert(to.first && from.first);
    if (width >= 4 && to.stride == 1 && from.row_stride == 1 && from.stride != 1) {
        tl_turn_loops_for(j->isa, width)
            ->turn(to.first, to.row_stride, from.first, from.stride, b->rows, b->columns);
        return;
    }
    for (int64_t row = 0; row < b->rows; row++)
        move_elements(to.first + row * to.row_stride * width, to.stride,
                      from.first + row * from.row_stride * width, from.stride, b->columns, width);
}

static void run_share(const job *j, int thread) {
    const int64_t end = j->blocks.count * (thread + 1) / j->threads;
    block two[2] = {0};
    for (int64_t index = j->blocks.count * thread / j->threads; index < end; index++) {
        block *b = &two[index % 2];
        blocks_find(&j->blocks, index, b);
        if (j->is_copy)
            copy_block(j, b);
        else
            compute_block(j, frame_of(j, thread), b, &two[1 - index % 2]);
    }
}

static void run_in_threads(const job *j) {
#pragma omp parallel for num_threads(j->threads) schedule(static)
    for (int thread = 0; thread < j->threads; thread++) run_share(j, thread);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    if (j->whole_tiles)
        tl_tile_run(j->code, frame_of(j, 0), j->whole_tiles);
    else if (j->threads > 1)
        run_in_threads(j);
    else
        run_share(j, 0);
    return true;
}

/* If an input is contiguous along another dimension than the output, makes that the rows. */
static bool arrange_transposed(const job *j, tl_walk *walk) {
    for (int i = j->outputs; i < j->count; i++) {
        for (int dim = 0; j->operands[i].address && dim < walk->rank - 1; dim++) {
            if (walk->strides[dim][i] != 1 || llabs(walk->strides[walk->rank - 1][i]) <= 1)
                continue;
            walk_swap(walk, dim, walk->rank - 2);
            return true;
        }
    }
    return false;
}

static void find_direct_operands(job *j) {
    const blocks *all = &j->blocks;
    for (int i = 0; i < j->count; i++) {
        operand *o = &j->operands[i];
        o->row_stride = all->row_strides[i];
        o->stride = all->strides[i];
        const bool is_one_run = all->block_rows == 1 || (all->block_columns == all->columns &&
                                                         o->row_stride == all->columns);
        o->is_direct =
            o->address && o->stride == 1 && is_one_run &&
            (o->width == o->kind_width || tl_tile_code_use_halves(j->code, o->slot, o->dtype));
    }
}

/* If it can, a block has whole tiles, which also keeps the next one aligned. That takes many
 * rows, so longer ones get more room. */
static int64_t rows_in_block(int64_t columns) {
    const int64_t most =
        (columns > 2 * (int64_t)TL_TILE && columns < BLOCK / 2 ? TL_PATCH_ELEMENTS : BLOCK) /
        columns;
    int64_t step = TL_TILE / tl_lesser(TL_TILE, columns & -columns);
    while (step > most && step > 1) step /= 2;
    return most / step * step;
}

static void cut_into_blocks(job *j, tl_walk *walk) {
    walk_give_rows(walk);
    int64_t columns = j->is_copy ? LONG_BLOCK : BLOCK;
    if (arrange_transposed(j, walk)) {
        const int64_t rows = tl_lesser(walk->shape[walk->rank - 2], TURNED_ROWS);
        columns = BLOCK / rows / TL_TILE * TL_TILE;
    }
    columns = tl_greater(1, tl_lesser(columns, walk->shape[walk->rank - 1]));
    blocks_cut(&j->blocks, walk, rows_in_block(columns), columns);
    find_direct_operands(j);
    bool needs_buffers = j->blocks.block_rows > 1;
    for (int i = 0; i < j->count; i++) needs_buffers |= !j->operands[i].is_direct;
    j->buffered = needs_buffers ? j->blocks.block_rows * columns : TL_TILE;
    if (!needs_buffers) blocks_cut(&j->blocks, walk, 1, LONG_BLOCK);
}

static bool make_workspaces(job *j) {
    if (j->is_copy) return true;
    const blocks *all = &j->blocks;
    bool is_whole = j->threads == 1 && all->walk.rank == 2 && all->rows == 1;
    for (int i = 0; i < j->count; i++) is_whole &= j->operands[i].is_direct;
    j->whole_tiles = is_whole && all->columns % TL_TILE == 0 ? all->columns / TL_TILE : 0;
    int64_t width = 0;
    for (int i = 0; i < j->count; i++) width = tl_greater(width, j->operands[i].kind_width);
    const int64_t tiles = j->whole_tiles ? 0 : divide_up(j->buffered, TL_TILE);
    j->buffer_bytes = (size_t)(tiles * TL_TILE * width);
    j->workspace_bytes = sizeof(tl_tile_frame) + (size_t)j->count * j->buffer_bytes;
    j->workspaces = aligned_alloc(64, (size_t)j->threads * j->workspace_bytes);
    if (!j->workspaces) return false;
    for (int thread = 0; thread < j->threads; thread++) {
        tl_tile_frame_init(frame_of(j, thread));
        memset(buffer_of(j, frame_of(j, thread), 0), 0, (size_t)j->count * j->buffer_bytes);
    }
    for (const operand *o = j->operands; j->whole_tiles && o < j->operands + j->count; o++)
        frame_of(j, 0)->slots[o->slot] = (tl_tile_slot){o->address, TL_TILE * o->width};
    return true;
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    tl_pointwise bound;
    if (!j) return tl_fail_memory(err);
    if (!tl_pointwise_bind(call->op, &bound, err)) return false;
    j->code = tl_tile_code_new(bound.expression, tl_cpu_isa(call));
    j->isa = tl_cpu_isa(call);
    j->is_copy = bound.is_copy;
    j->outputs = bound.expression->result_count;
    j->count = bound.walk.operands;
    for (int i = 0; i < j->count; i++)
        j->operands[i] =
            (operand){.address = bound.tensors[i] ? tl_tensor_address(bound.tensors[i]) : NULL,
                      .dtype = bound.dtypes[i],
                      .slot = i < j->outputs ? TL_TILE_RESULT + i : i - j->outputs,
                      .width = (int64_t)tl_dtype_size(bound.dtypes[i]),
                      .kind_width = tl_kind_bytes(tl_kind_of(bound.dtypes[i]))};
    const int64_t shares =
        tl_walk_count(&bound.walk) / (STEPS_FOR_A_THREAD / (bound.expression->count + 1));
    free(bound.expression);
    if (!j->code) return tl_fail_memory(err);
    int64_t bytes = 0;
    for (int i = 0; i < j->count; i++)
        if (bound.tensors[i]) bytes += tl_tensor_span(bound.tensors[i]);
    j->code->steps[0].bytes_ahead = tl_bytes_ahead(bytes);
    cut_into_blocks(j, &bound.walk);
    j->threads = shares > 1 ? (int)tl_lesser(shares, call->threads) : 1;
    snprintf(call->kernel, sizeof call->kernel, "pointwise_%s",
             j->is_copy ? "copy" : tl_isa_name(tl_cpu_isa(call)));
    return make_workspaces(j) || tl_fail_memory(err);
}

static void release(tl_call *call) {
    job *j = call->state;
    if (!j) return;
    free(j->code);
    free(j->workspaces);
    free(j);
}

const tl_kernel tl_cpu_pointwise = {sizeof(tl_kernel), "pointwise", prepare, launch, release};
