/* The tiled method. A block of `right` is packed to stay in the second cache, and the rows of
 * `left` pass by it, TILE_ROWS at a time. Rows that need no decoding are read where they lie, so a
 * large `left` is never copied; so is a `right` that few rows meet. While tiles compute, they
 * prefetch the next rows and the next block.
 *
 * A sum is made block by block in order of depth, wherever its tile or its task begins. */
#ifndef TL_CPU_PRODUCT_TILED_H
#define TL_CPU_PRODUCT_TILED_H

#include "finish.h"
#include "strips.h"

/* Rows that are packed, multiplied and finished together. Few stay in the first cache, and many
 * repay transposing. */
enum { SMALL_GROUP = 2 * TILE_ROWS, LARGE_GROUP = 48 };

/* Where the parts of the workspace begin, in numbers. */
typedef struct tiled_layout {
    ptrdiff_t row_pitch, sums_pitch, rows, bias, sums, end;
} tiled_layout;

/* Pitches are an odd number of cache lines, which spreads rows over the cache's sets. */
TL_INLINE ptrdiff_t odd_lines(int64_t count) {
    enum { LINE = CACHE_LINE / sizeof(real) };
    return round_up(count, 2 * LINE) + LINE;
}

TL_INLINE tiled_layout lay_out_tiled(const product_job *job, int64_t rows) {
    const int64_t packed = job->right_in_place ? TILE_COLUMNS : job->block_columns;
    tiled_layout at = {.row_pitch = odd_lines(round_up(job->block_depth, TL_MX_BLOCK)),
                       .sums_pitch = odd_lines(job->block_columns),
                       .rows = job->block_depth * packed};
    at.bias = at.rows + LARGE_GROUP * at.row_pitch;
    at.sums = at.bias + job->block_columns;
    if (job->depth <= job->block_depth) rows = at_most(rows, LARGE_GROUP);
    at.end = at.sums + rows * at.sums_pitch;
    return at;
}

static size_t tiled_workspace_bytes(const product_job *job, product_task largest) {
    return lay_out_tiled(job, largest.rows).end * sizeof(real);
}

/* One block of `right`, and all rows of the task. */
typedef struct pass {
    const product_job *job;
    product_task task;
    tiled_layout at;
    real *workspace;
    bool tiles_finish;
    int64_t group;
    piece block;
    strips strips;
} pass;

TL_INLINE bool tiles_can_finish(const product_job *job) {
    const int encoding = job->result.encoding;
    return is_sum_and_bias(job) &&
           (encoding == ENCODING_REAL || (encoding == ENCODING_BF16 && in_pairs(job)));
}

TL_INLINE void take_right(pass *p) {
    const product_job *job = p->job;
    strips *s = &p->strips;
    piece edge = p->block;
    edge.lines %= TILE_COLUMNS;
    edge.line += p->block.lines - edge.lines;
    s->depth = p->block.depth;
    s->columns = p->block.lines;
    if (job->right_in_place) {
        s->panels = (const real *)corner_of(job, &job->right, p->block);
        s->panel_pitch = 1;
        s->step = job->right.step / (ptrdiff_t)sizeof(real);
        const bool needs_copy = !TL_SIMD_MASKS && edge.lines > 0;
        s->edge = needs_copy ? p->workspace : NULL;
        if (s->edge) copy_panels(job, &job->right, edge, p->workspace);
    } else {
        pack_panels(job, p->block, p->workspace, p->workspace + p->at.rows, p->at.row_pitch);
        s->panels = p->workspace;
        s->panel_pitch = s->depth;
        s->step = TILE_COLUMNS;
        s->edge = edge.lines ? s->panels + (s->columns - edge.lines) * s->depth : NULL;
    }
}

/* How many lines to fetch at a time, so that the strips of `rows` rows get through them. */
TL_INLINE int64_t fetch_rate(const strips *s, const wanted *what, int64_t rows) {
    const int64_t chances = (rows + TILE_ROWS - 1) / TILE_ROWS *
                            ((s->columns + TILE_COLUMNS - 1) / TILE_COLUMNS) *
                            (s->depth / STEPS_PER_PREFETCH);
    return chances ? wanted_lines(what) * 16 / chances : 0;
}

/* Rows [row, row + rows) of the task. */
TL_INLINE void multiply_group(pass *p, int64_t row, int64_t rows) {
    const product_job *job = p->job;
    strips *s = &p->strips;
    const piece mine = {p->task.row + row, rows, p->block.first, p->block.depth};
    if (are_rows(job, &job->left)) {
        s->left = (const real *)corner_of(job, &job->left, mine);
        s->left_pitch = job->left.line / (ptrdiff_t)sizeof(real);
    } else {
        pack_rows(job, &job->left, mine, p->workspace + p->at.rows, p->at.row_pitch);
        s->left = p->workspace + p->at.rows;
        s->left_pitch = p->at.row_pitch;
    }
    const bool is_last = mine.first + mine.depth == job->depth;
    real *sums =
        p->workspace + p->at.sums + (job->depth > job->block_depth ? row : 0) * s->sums_pitch;
    s->sums = mine.first ? sums : NULL;
    if (is_last && p->tiles_finish) {
        s->results = run_in(&job->result, (run_start){mine.line, p->block.line, false}).first;
        s->results_line = job->result.line;
    } else {
        s->results = (char *)sums;
        s->results_line = s->sums_pitch * (ptrdiff_t)sizeof(real);
    }
    multiply_strips(job, s, rows);
    if (is_last && !p->tiles_finish)
        finish(job, (product_task){mine.line, rows, p->block.line, p->block.lines}, sums,
               s->sums_pitch);
}

/* The block that follows in the task. After the last, it has no lines. */
TL_INLINE piece next_block(const product_job *job, product_task task, piece block) {
    block.first += block.depth;
    if (block.first == job->depth) {
        block.first = 0;
        block.line += block.lines;
        block.lines = at_most(job->block_columns, task.column + task.columns - block.line);
    }
    block.depth = at_most(job->block_depth, job->depth - block.first);
    return block;
}

/* The rows that follow those before `row`, be that with the next block. */
TL_INLINE piece next_rows(const pass *p, int64_t row, piece next) {
    if (row < p->task.rows)
        return (piece){p->task.row + row, at_most(p->group, p->task.rows - row), p->block.first,
                       p->block.depth};
    return (piece){p->task.row, next.lines ? at_most(p->group, p->task.rows) : 0, next.first,
                   next.depth};
}

TL_INLINE void multiply_block(pass *p, piece next) {
    const product_job *job = p->job;
    strips *s = &p->strips;
    take_right(p);
    const bool finishes = p->tiles_finish && p->block.first + p->block.depth == job->depth;
    s->writes_bf16 = finishes && job->result.encoding == ENCODING_BF16;
    s->bias = NULL;
    if (finishes && job->addend.first)
        s->bias = vectors_of(&job->addend, (run_start){0, p->block.line, false}, p->block.lines,
                             p->workspace + p->at.bias);
    int64_t right_rate = 0;
    if (job->prefetch_right) {
        s->wanted[1] = wanted_piece(job, &job->right, next);
        right_rate = fetch_rate(s, &s->wanted[1], p->task.rows);
        s->fetch_lines = right_rate / 16 + 1;
    }
    for (int64_t row = 0; row < p->task.rows; row += p->group) {
        const int64_t rows = at_most(p->group, p->task.rows - row);
        if (job->prefetch_left) {
            s->wanted[0] = wanted_piece(job, &job->left, next_rows(p, row + rows, next));
            s->fetch_lines = (right_rate + fetch_rate(s, &s->wanted[0], rows)) / 16 + 1;
        }
        multiply_group(p, row, rows);
    }
}

TL_INLINE int64_t group_rows(const pass *p) {
    const product_job *job = p->job;
    if (p->tiles_finish && are_rows(job, &job->left))
        return job->prefetch_left ? LARGE_GROUP : p->task.rows;
    return lie_side_by_side(&job->left) || result_is_turned(job) ? LARGE_GROUP : SMALL_GROUP;
}

static void run_tiled(const product_job *job, const product_task *given, void *workspace) {
    const product_task task = *given;
    pass p; /* Not cleared, since small products would notice. */
    p.job = job;
    p.task = task;
    p.at = lay_out_tiled(job, task.rows);
    p.workspace = workspace;
    p.tiles_finish = tiles_can_finish(job);
    p.group = group_rows(&p);
    p.strips.sums_pitch = p.at.sums_pitch;
    p.strips.wanted[0] = p.strips.wanted[1] = (wanted){0};
    p.strips.fetch_lines = 0;
    p.block = (piece){task.column, at_most(job->block_columns, task.columns), 0,
                      at_most(job->block_depth, job->depth)};
    while (p.block.lines > 0) {
        const piece next = next_block(job, task, p.block);
        multiply_block(&p, next);
        p.block = next;
    }
}

#endif
