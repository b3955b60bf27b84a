/* The tiled method. A block of `right` is packed to stay in the second cache, and the rows of
 * `left` pass by it, TILE_ROWS at a time. Rows that need no decoding are read where they lie, so a
 * large `left` is never copied. While tiles compute, they prefetch the next rows.
 *
 * A sum is made block by block in order of depth, wherever its tile or its task begins. */
#ifndef TL_CPU_PRODUCT_TILED_H
#define TL_CPU_PRODUCT_TILED_H

#include "finish.h"
#include "pack.h"

enum { CACHE_LINE = 64, STEPS_PER_PREFETCH = 4, MOST_PREFETCHES = 512 };

/* TILE_ROWS rows or fewer, times a whole packed block. */
typedef struct strip {
    const real *left, *panels, *bias; /* `bias` may be NULL. */
    real *sums, *results;             /* Where earlier sums are, and where the new ones go. */
    ptrdiff_t left_pitch, sums_pitch, results_pitch;
    int64_t depth, columns;
    bool is_first; /* The sums hold nothing yet. */
    int64_t prefetches;
    const char *ahead[MOST_PREFETCHES];
} strip;

TL_INLINE void add_to_tile(tile_sums sums, int rows, int vectors, const real *from,
                           ptrdiff_t pitch) {
    from = opaque(from);
    TL_UNROLL
    for (int i = 0; i < rows; i++, from += pitch) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] += vec_load(from + v * LANES);
    }
}

TL_INLINE void multiply_tile(int rows, int vectors, bool pairs, const strip *s, int64_t column,
                             const char *const *ahead, const char *const *ahead_end) {
    const real *left[TILE_ROWS], *right = s->panels + column * s->depth;
    const ptrdiff_t results_pitch = s->results_pitch,
                    whole = s->depth - s->depth % STEPS_PER_PREFETCH;
    tile_sums sums;
    tile_clear(sums, rows, vectors);
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        __builtin_prefetch(s->results + column + i * results_pitch);
        left[i] = opaque(s->left + i * s->left_pitch);
    }
    for (ptrdiff_t at = 0; at < whole; at += STEPS_PER_PREFETCH) {
        if (ahead < ahead_end) __builtin_prefetch(*ahead++, 0, 2);
        TL_UNROLL
        for (int d = 0; d < STEPS_PER_PREFETCH; d++, right += TILE_COLUMNS)
            tile_step(sums, rows, vectors, left, at + d, right, pairs);
    }
    for (ptrdiff_t at = whole; at < s->depth; at++, right += TILE_COLUMNS)
        tile_step(sums, rows, vectors, left, at, right, pairs);
    if (!s->is_first) add_to_tile(sums, rows, vectors, s->sums + column, s->sums_pitch);
    if (s->bias) add_to_tile(sums, rows, vectors, s->bias + column, 0);
    real *to = (real *)opaque(s->results + column);
    TL_UNROLL
    for (int i = 0; i < rows; i++, to += results_pitch) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) vec_store(to + v * LANES, sums[i][v]);
    }
}

TL_INLINE void multiply_strip_as(int rows, bool pairs, const strip *s) {
    const int64_t tiles = (s->columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    const int64_t each = (s->prefetches + tiles - 1) / tiles;
    for (int64_t tile = 0; tile < tiles; tile++) {
        const int64_t column = tile * TILE_COLUMNS, left = s->columns - column;
        const char *const *ahead = s->ahead + at_most(tile * each, s->prefetches);
        const char *const *end = s->ahead + at_most((tile + 1) * each, s->prefetches);
        if (left <= LANES)
            multiply_tile(rows, 1, pairs, s, column, ahead, end);
        else if (TILE_VECTORS > 2 && left <= 2 * LANES)
            multiply_tile(rows, 2, pairs, s, column, ahead, end);
        else
            multiply_tile(rows, TILE_VECTORS, pairs, s, column, ahead, end);
    }
}

/* Takes as many of `rows` as one of its kernels can, and returns how many. */
__attribute__((noinline)) static int multiply_strip(const product_job *job, const strip *s,
                                                    int64_t rows) {
    /* Two tiles of four rows keep the units busier than one of six and one of two. */
    const int taken = rows >= TILE_ROWS && rows != 8 ? TILE_ROWS : rows >= 4 ? 4 : rows > 1 ? 2 : 1;
#define MULTIPLY(constant)                                                                         \
    if (taken == (constant) && in_pairs(job)) multiply_strip_as(constant, true, s);                \
    if (taken == (constant) && !in_pairs(job)) multiply_strip_as(constant, false, s)
    MULTIPLY(TILE_ROWS);
    MULTIPLY(4);
    MULTIPLY(2);
    MULTIPLY(1);
#undef MULTIPLY
    return taken;
}

/* Has the strip prefetch share `part` of `parts` of a piece of `left`. */
static void plan_prefetches(strip *s, const product_job *job, piece p, int64_t part,
                            int64_t parts) {
    const product_lines *lines = &job->left;
    if (p.lines <= 0 || p.depth <= 0) return;
    const int64_t unit = lines->encoding >= ENCODING_MX ? TL_MX_BLOCK : 1;
    const int64_t first = (p.first << in_pairs(job)) / unit;
    const int64_t depth = (p.depth << in_pairs(job)) / unit;
    const bool across = lie_side_by_side(lines);
    if (!across && lines->step != lines->size) return;
    const int64_t runs = across ? depth : p.lines, bytes = (across ? p.lines : depth) * lines->size;
    const char *corner = lines->first + p.line * lines->line + first * lines->step;
    int64_t count = 0;
    for (int64_t run = runs * part / parts, end = runs * (part + 1) / parts; run < end; run++) {
        const uintptr_t from = (uintptr_t)corner + run * (across ? lines->step : lines->line);
        for (uintptr_t at = from / CACHE_LINE * CACHE_LINE;
             at < from + bytes && count < MOST_PREFETCHES; at += CACHE_LINE)
            s->ahead[count++] = (const char *)at;
    }
    s->prefetches = count;
}

/* Where the parts of the workspace begin, in numbers. */
typedef struct tiled_layout {
    ptrdiff_t row_pitch, sums_pitch, rows, sums, end;
} tiled_layout;

/* Pitches are an odd number of cache lines, which spreads rows over the cache's sets. */
TL_INLINE ptrdiff_t odd_lines(int64_t count) {
    enum { LINE = CACHE_LINE / sizeof(real) };
    return round_up(count, 2 * LINE) + LINE;
}

TL_INLINE tiled_layout lay_out_tiled(const product_job *job, int64_t rows) {
    tiled_layout at = {.row_pitch = odd_lines(job->block_depth),
                       .sums_pitch = odd_lines(job->block_columns),
                       .rows = job->block_depth * job->block_columns};
    at.sums = at.rows + TURNED_GROUP * at.row_pitch;
    if (job->depth <= job->block_depth) rows = at_most(rows, FINISH_TURNED_ROWS);
    at.end = at.sums + round_up(rows, LANES) * at.sums_pitch;
    return at;
}

static size_t tiled_workspace_bytes(const product_job *job, product_task largest) {
    return lay_out_tiled(job, largest.rows).end * sizeof(real);
}

/* One packed block of `right`, and all rows of the task. */
typedef struct pass {
    const product_job *job;
    product_task task;
    tiled_layout at;
    real *workspace;
    piece block;
    strip strip;
} pass;

/* Whether results are nothing but their sums, perhaps plus a bias, in whole tiles. */
TL_INLINE bool tiles_can_finish(const product_job *job, int64_t columns) {
    const product_lines *to = &job->result, *addend = &job->addend;
    return columns % TILE_COLUMNS == 0 && job->alpha == 1 && !job->then && !job->combine &&
           to->encoding == ENCODING_REAL && to->step == sizeof(real) &&
           (!addend->first || (job->beta == 1 && addend->encoding == ENCODING_REAL &&
                               addend->step == sizeof(real) && addend->line == 0));
}

/* Rows [row, row + rows) of the task, which are at most TURNED_GROUP. */
static void multiply_group(pass *p, int64_t row, int64_t rows, real *sums) {
    const product_job *job = p->job;
    const product_lines *left = &job->left;
    const bool is_last = p->block.first + p->block.depth == job->depth;
    const bool in_place = are_rows(job, left), together = lie_side_by_side(left);
    real *packed = p->workspace + p->at.rows;
    strip *s = &p->strip;
    piece mine = {p->task.row + row, rows, p->block.first, p->block.depth};
    if (together) pack_rows(job, mine, packed, p->at.row_pitch);
    const bool is_direct = is_last && tiles_can_finish(job, p->block.lines);
    s->results_pitch = is_direct ? job->result.line / (ptrdiff_t)sizeof(real) : s->sums_pitch;
    s->bias = is_direct
                  ? (const real *)run_in(&job->addend, (run_start){0, p->block.line, false}).first
                  : NULL;
    s->left_pitch = in_place ? left->line / (ptrdiff_t)sizeof(real) : p->at.row_pitch;
    for (int64_t i = 0, taken; i < rows; i += taken) {
        mine.line = p->task.row + row + i;
        mine.lines = at_most(TILE_ROWS, rows - i);
        if (!in_place && !together) pack_rows(job, mine, packed, p->at.row_pitch);
        s->left = in_place ? (const real *)(left->first + mine.line * left->line) + mine.first
                           : packed + (together ? i * p->at.row_pitch : 0);
        s->sums = sums + i * s->sums_pitch;
        s->prefetches = 0;
        if (job->prefetch_left) {
            piece next = mine;
            next.line = together ? p->task.row + row + rows : mine.line + mine.lines;
            next.lines = at_most(together ? TURNED_GROUP : TILE_ROWS,
                                 p->task.row + p->task.rows - next.line);
            plan_prefetches(s, job, next, together ? i / TILE_ROWS : 0,
                            together ? TURNED_GROUP / TILE_ROWS : 1);
        }
        s->results =
            is_direct
                ? (real *)run_in(&job->result, (run_start){mine.line, p->block.line, false}).first
                : s->sums;
        taken = multiply_strip(job, s, rows - i);
        if (is_last && !is_direct && !result_is_turned(job))
            finish_rows(job, (product_task){mine.line, taken, p->block.line, p->block.lines},
                        s->sums, s->sums_pitch);
    }
}

static void multiply_block(pass *p) {
    const product_job *job = p->job;
    const bool is_last = p->block.first + p->block.depth == job->depth;
    pack_panels(job, p->block, p->workspace, p->workspace + p->at.rows, p->at.row_pitch);
    p->strip.depth = p->block.depth;
    p->strip.columns = p->block.lines;
    p->strip.is_first = p->block.first == 0;
    for (int64_t row = 0; row < p->task.rows; row += FINISH_TURNED_ROWS) {
        const int64_t rows = at_most(FINISH_TURNED_ROWS, p->task.rows - row);
        real *sums = p->workspace + p->at.sums +
                     (job->depth > job->block_depth ? row * p->at.sums_pitch : 0);
        for (int64_t i = 0; i < rows; i += TURNED_GROUP)
            multiply_group(p, row + i, at_most(TURNED_GROUP, rows - i),
                           sums + i * p->at.sums_pitch);
        if (is_last && result_is_turned(job))
            finish_turned(job,
                          (product_task){p->task.row + row, rows, p->block.line, p->block.lines},
                          sums, p->at.sums_pitch);
    }
}

static void run_tiled(const product_job *job, product_task task, void *workspace) {
    pass p; /* Not cleared: its list of prefetches is long. */
    p.job = job;
    p.task = task;
    p.at = lay_out_tiled(job, task.rows);
    p.strip.panels = p.workspace = workspace;
    p.strip.sums_pitch = p.at.sums_pitch;
    const int64_t end = task.column + task.columns;
    for (int64_t column = task.column; column < end; column += job->block_columns)
        for (int64_t first = 0; first < job->depth; first += job->block_depth) {
            p.block = (piece){column, at_most(job->block_columns, end - column), first,
                              at_most(job->block_depth, job->depth - first)};
            multiply_block(&p);
        }
}

#endif
