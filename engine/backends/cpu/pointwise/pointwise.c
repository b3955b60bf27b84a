/* pointwise. The last two dimensions are cut into blocks. An operand that is already an array of
 * its kind is used where it lies, and any other goes through a buffer. */
#include "engine/ops/tensor/pointwise.h"
#include "engine/backends/cpu/cpu.h"
#include "machine.h"
#include "move.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1024, LONG_ROW = 128, TRANSPOSED_COLUMNS = 64, STEPS_FOR_A_THREAD = 1 << 16 };

typedef struct operand {
    char *address; /* NULL for an index. */
    tl_dtype dtype;
    int slot;
    int64_t width, kind_width, row_stride, stride;
} operand;

typedef struct workspace {
    tl_tile_frame frame;
    _Alignas(64) uint64_t buffers[][BLOCK];
} workspace;

typedef struct job {
    tl_tile_code *code;
    char *workspaces;
    int64_t whole_tiles; /* Not 0: the frame points at the whole tensors, and one run does all. */
    size_t workspace_bytes;
    int threads, outputs, count;
    bool is_copy;
    int64_t rows, columns, block_rows, block_columns, block_count;
    operand operands[TL_WALK_OPERANDS];
    tl_walk
        blocks; /* From block to block. Its last two dimensions are those of rows and columns. */
} job;

typedef struct block {
    int64_t rows, columns, offsets[TL_WALK_OPERANDS];
} block;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static bool lies_as_tiles(const operand *o, int64_t rows, int64_t columns) {
    return o->address && o->width == o->kind_width && o->stride == 1 &&
           (rows == 1 || o->row_stride == columns) && rows * columns % TL_TILE == 0;
}

static void load_row(const job *j, const operand *o, void *to, int64_t offset, int64_t count) {
    if (o->address) {
        j->code->loops.load(o->dtype, to, o->address + offset * o->width, o->stride, count);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++) ((int64_t *)to)[i] = offset + i * o->stride;
}

static tl_tile_slot place_operand(const job *j, int i, const block *b, char *buffer) {
    const operand *o = &j->operands[i];
    if (lies_as_tiles(o, b->rows, b->columns))
        return (tl_tile_slot){o->address + b->offsets[i] * o->width, TL_TILE * o->kind_width};
    if (i >= j->outputs && o->stride == 0 && (b->rows == 1 || o->row_stride == 0)) {
        load_row(j, o, buffer, b->offsets[i], TL_TILE);
        return (tl_tile_slot){buffer, 0};
    }
    for (int64_t row = 0; i >= j->outputs && row < b->rows; row++)
        load_row(j, o, buffer + row * b->columns * o->kind_width,
                 b->offsets[i] + row * o->row_stride, b->columns);
    return (tl_tile_slot){buffer, TL_TILE * o->kind_width};
}

static void compute_block(const job *j, workspace *w, const block *b) {
    for (int i = 0; i < j->count; i++)
        w->frame.slots[j->operands[i].slot] = place_operand(j, i, b, (char *)w->buffers[i]);
    tl_tile_run(j->code, &w->frame, divide_up(b->rows * b->columns, TL_TILE));
    for (int i = 0; i < j->outputs; i++) {
        const operand *o = &j->operands[i];
        for (int64_t row = 0; w->frame.slots[o->slot].first == w->buffers[i] && row < b->rows;
             row++)
            j->code->loops.store(
                o->dtype, o->address + (b->offsets[i] + row * o->row_stride) * o->width,
                (char *)w->buffers[i] + row * b->columns * o->kind_width, o->stride, b->columns);
    }
}

static void copy_block(const job *j, const block *b) {
    const operand *to = &j->operands[0], *from = &j->operands[1];
    if (to->width == 4 && to->stride == 1 && from->row_stride == 1 && b->rows % 4 == 0 &&
        b->columns % 4 == 0) {
        move_turned(to->address + 4 * b->offsets[0], to->row_stride,
                    from->address + 4 * b->offsets[1], from->stride, b->rows, b->columns);
        return;
    }
    for (int64_t row = 0; row < b->rows; row++)
        move_elements(to->address + (b->offsets[0] + row * to->row_stride) * to->width, to->stride,
                      from->address + (b->offsets[1] + row * from->row_stride) * to->width,
                      from->stride, b->columns, to->width);
}

/* The whole tiles of a long row need no buffer, so its end is done apart. */
static void compute_in_parts(const job *j, workspace *w, block *b) {
    const int64_t rest = b->columns % TL_TILE;
    if (b->rows == 1 && rest && b->columns > LONG_ROW) {
        b->columns -= rest;
        compute_block(j, w, b);
        for (int i = 0; i < j->count; i++) b->offsets[i] += b->columns * j->operands[i].stride;
        b->columns = rest;
    }
    compute_block(j, w, b);
}

static void run_blocks(const job *j, int thread, int64_t first, int64_t end) {
    workspace *w = (workspace *)(j->workspaces + (size_t)thread * j->workspace_bytes);
    const int64_t across = j->blocks.shape[j->blocks.rank - 1],
                  down = j->blocks.shape[j->blocks.rank - 2];
    int64_t column = first ? first % across : 0, row = first ? first / across % down : 0;
    int64_t row_start[TL_WALK_OPERANDS] = {0};
    block b = {0};
    tl_walk_offsets(&j->blocks, first - column, row_start);
    for (int64_t index = first; index < end; index++, column++) {
        if (column == across) {
            column = 0;
            row = row + 1 == down ? 0 : row + 1;
            tl_walk_offsets(&j->blocks, index, row_start);
        }
        b.rows = smaller(j->block_rows, j->rows - row * j->block_rows);
        b.columns = smaller(j->block_columns, j->columns - column * j->block_columns);
        for (int i = 0; i < j->count; i++)
            b.offsets[i] = row_start[i] + column * j->block_columns * j->operands[i].stride;
        if (j->is_copy)
            copy_block(j, &b);
        else
            compute_in_parts(j, w, &b);
    }
}

static void run_in_threads(const job *j) {
#pragma omp parallel for num_threads(j->threads) schedule(static)
    for (int thread = 0; thread < j->threads; thread++)
        run_blocks(j, thread, j->block_count * thread / j->threads,
                   j->block_count * (thread + 1) / j->threads);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    if (j->whole_tiles)
        tl_tile_run(j->code, &((const workspace *)j->workspaces)->frame, j->whole_tiles);
    else if (j->threads > 1)
        run_in_threads(j);
    else
        run_blocks(j, 0, 0, j->block_count);
    return true;
}

static void move_to_rows(tl_walk *walk, int dim) {
    const tl_walk given = *walk;
    const int rows = walk->rank - 2;
    walk->shape[rows] = given.shape[dim];
    walk->shape[dim] = given.shape[rows];
    memcpy(walk->strides[rows], given.strides[dim], sizeof *walk->strides);
    memcpy(walk->strides[dim], given.strides[rows], sizeof *walk->strides);
}

/* If an input is contiguous along another dimension than the output, makes that the rows. */
static bool arrange_transposed(const job *j, tl_walk *walk) {
    for (int i = j->outputs; i < j->count; i++) {
        for (int dim = 0; j->operands[i].address && dim < walk->rank - 1; dim++) {
            if (walk->strides[dim][i] != 1 || llabs(walk->strides[walk->rank - 1][i]) <= 1)
                continue;
            move_to_rows(walk, dim);
            return true;
        }
    }
    return false;
}

static void cut_into_blocks(job *j, tl_walk *walk) {
    if (walk->rank == 1) {
        walk->shape[walk->rank++] = walk->shape[0];
        walk->shape[0] = 1;
        memcpy(walk->strides[1], walk->strides[0], sizeof *walk->strides);
        memset(walk->strides[0], 0, sizeof *walk->strides);
    }
    const int last = walk->rank - 1;
    const bool is_transposed = arrange_transposed(j, walk);
    j->rows = walk->shape[last - 1];
    j->columns = walk->shape[last];
    const int64_t most = is_transposed ? TRANSPOSED_COLUMNS : j->is_copy ? 16 * BLOCK : BLOCK;
    j->block_columns = j->columns ? smaller(j->columns, most) : 1;
    j->block_rows = j->block_columns < LONG_ROW ? BLOCK / j->block_columns : 1;
    j->blocks = *walk;
    j->blocks.shape[last - 1] = divide_up(j->rows, j->block_rows);
    j->blocks.shape[last] = divide_up(j->columns, j->block_columns);
    j->block_count = tl_walk_count(&j->blocks);
    for (int i = 0; i < j->count; i++) {
        j->operands[i].row_stride = walk->strides[last - 1][i];
        j->operands[i].stride = walk->strides[last][i];
        j->blocks.strides[last - 1][i] *= j->block_rows;
        j->blocks.strides[last][i] *= j->block_columns;
    }
}

static bool make_workspaces(job *j) {
    j->workspace_bytes = sizeof(workspace) + (size_t)j->count * BLOCK * sizeof(uint64_t);
    bool is_whole = j->threads == 1 && !j->is_copy && j->blocks.rank == 2 && j->rows == 1;
    for (int i = 0; i < j->count; i++) is_whole &= lies_as_tiles(&j->operands[i], 1, j->columns);
    if (is_whole && j->columns) j->workspace_bytes = sizeof(workspace);
    if (!(j->workspaces = aligned_alloc(64, (size_t)j->threads * j->workspace_bytes))) return false;
    memset(j->workspaces, 0, (size_t)j->threads * j->workspace_bytes);
    for (int thread = 0; thread < j->threads; thread++)
        tl_tile_frame_init((tl_tile_frame *)(j->workspaces + (size_t)thread * j->workspace_bytes));
    j->whole_tiles = is_whole ? j->columns / TL_TILE : 0;
    for (const operand *o = j->operands; is_whole && o < j->operands + j->count; o++)
        ((workspace *)j->workspaces)->frame.slots[o->slot] =
            (tl_tile_slot){o->address, TL_TILE * o->kind_width};
    return true;
}

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    tl_pointwise bound;
    if (!j) return tl_fail_memory(err);
    if (!tl_pointwise_bind(call->op, &bound, err)) return false;
    j->code = tl_tile_code_new(bound.expression, tl_cpu_isa(call));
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
    cut_into_blocks(j, &bound.walk);
    j->threads = shares > 1 ? (int)smaller(shares, call->threads) : 1;
    snprintf(call->kernel, sizeof call->kernel, "pointwise_%s",
             j->is_copy ? "copy" : tl_isa_name(tl_cpu_isa(call)));
    return (j->code && make_workspaces(j)) || tl_fail_memory(err);
}

static void release(tl_call *call) {
    job *j = call->state;
    if (!j) return;
    free(j->code);
    free(j->workspaces);
    free(j);
}

const tl_kernel tl_cpu_pointwise = {sizeof(tl_kernel), "pointwise", prepare, launch, release};
