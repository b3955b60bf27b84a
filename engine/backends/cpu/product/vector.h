/* The methods for few rows, which read each weight once and decode it in registers. */
#ifndef TL_CPU_PRODUCT_VECTOR_H
#define TL_CPU_PRODUCT_VECTOR_H

#include "finish.h"
#include "fp4.h"
#include "short.h"

enum { DOT_LINES = 4, DOT_MOST_ROWS = 4, DOT_COLUMNS = 64 };

/* Rows of `left`, decoded and in whole blocks, times DOT_LINES lines of `right`. */
typedef struct dots {
    const product_lines *right;
    const real *rows;
    ptrdiff_t pitch;
    int64_t blocks;
} dots;

TL_INLINE bool uses_fp4_tables(int encoding) {
    return FP4_HAS_TABLES && encoding == ENCODING_MX + TL_MXFP4;
}

TL_INLINE ptrdiff_t block_bytes(int encoding) {
#if TL_REAL_BITS == 32
    if (encoding >= ENCODING_MX) return tl_mx_block_bytes(encoding - ENCODING_MX);
#endif
    return TL_MX_BLOCK * encoding_size(encoding);
}

/* Keeps a vector that several products use in a register, where the compiler would load it anew. */
TL_INLINE vec held(vec x) {
#if defined(__x86_64__) && !defined(TL_SIMD_PORTABLE)
    __asm__("" : "+v"(x));
#endif
    return x;
}

/* Each sum is two chains if there is one row, since one alone would wait for itself. */
typedef vec dot_sums[DOT_LINES][DOT_MOST_ROWS];

TL_INLINE void add_products(vec sums[DOT_MOST_ROWS], int rows, const dots *d, const real *x, int v,
                            vec weights) {
    if (rows > 1) weights = held(weights);
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        const int chain = rows == 1 ? v % 2 : i;
        sums[chain] = vec_fma(vec_load(x + i * d->pitch + v * LANES), weights, sums[chain]);
    }
}

TL_INLINE void add_block(vec sums[DOT_MOST_ROWS], int encoding, int rows, const dots *d,
                         const real *x, const char *block, uint8_t scale) {
#if FP4_HAS_TABLES
    if (uses_fp4_tables(encoding)) {
        vec weights[BLOCK_VECTORS];
        fp4_decode(block, scale, weights);
        TL_UNROLL
        for (int v = 0; v < BLOCK_VECTORS; v++) add_products(sums, rows, d, x, v, weights[v]);
        return;
    }
#endif
    enum { UNROLLED = TL_SIMD_FUSED && BLOCK_VECTORS > 2 ? 4 : 2 };
    for (int first = 0; first < BLOCK_VECTORS; first += UNROLLED) {
        TL_UNROLL
        for (int v = 0; v < UNROLLED; v++)
            add_products(sums, rows, d, x + first * LANES, v,
                         decode(encoding, block, first + v, scale));
    }
}

/* to[i * DOT_COLUMNS + j] = row i times line `lines[j]`, over the whole blocks. */
TL_INLINE void dots_as(int encoding, int rows, int count, const dots *d, const int64_t *lines,
                       real *to) {
    const product_lines *right = d->right;
    const char *from[DOT_LINES];
    const uint8_t *scales[DOT_LINES] = {0};
    dot_sums sums;
    TL_UNROLL
    for (int j = 0; j < count; j++) {
        from[j] = right->first + lines[j] * right->line;
        if (encoding >= ENCODING_MX) scales[j] = right->scales + lines[j] * right->scale_line;
        TL_UNROLL
        for (int i = 0; i < DOT_MOST_ROWS; i++) sums[j][i] = vec_zero();
    }
    const ptrdiff_t bytes = block_bytes(encoding), next = DOT_LINES * right->line;
    for (int64_t block = 0; block < d->blocks; block++) {
        TL_UNROLL
        for (int j = 0; j < count; j++) {
            const char *at = from[j] + block * bytes;
            /* Lines are short for the hardware's prefetcher, so ask for the next ones. */
            TL_UNROLL
            for (int ahead = 0; ahead < bytes; ahead += 64)
                __builtin_prefetch((const char *)((uintptr_t)at + next + ahead), 0, 2);
            add_block(sums[j], encoding, rows, d, d->rows + block * TL_MX_BLOCK, at,
                      encoding >= ENCODING_MX ? scales[j][block] : 0);
        }
    }
    TL_UNROLL
    for (int j = 0; j < count; j++) {
        TL_UNROLL
        for (int i = 0; i < rows; i++)
            to[i * DOT_COLUMNS + j] = vec_sum(rows == 1 ? sums[j][0] + sums[j][1] : sums[j][i]);
    }
}

/* Lines past the last are computed as the last. */
TL_INLINE void dot_columns_as(int encoding, int rows, const dots *d, int64_t first, int64_t columns,
                              real *to) {
    const int count = rows <= 2 || TL_SIMD_REGISTERS > 16 ? DOT_LINES : DOT_LINES / 2;
    for (int64_t j = 0; j < columns; j += count) {
        int64_t lines[DOT_LINES];
        TL_UNROLL
        for (int i = 0; i < count; i++) lines[i] = first + at_most(j + i, columns - 1);
        dots_as(encoding, rows, count, d, lines, to + j);
    }
}

__attribute__((noinline)) static void dot_columns(int rows, const dots *d, int64_t first,
                                                  int64_t columns, real *to) {
    const int64_t depth = d->blocks * TL_MX_BLOCK;
    if (rows == 1 && d->right->encoding == ENCODING_REAL && depth <= SHORT_MOST_DEPTH) {
        short_dots(d->rows, depth, d->right, first, columns, to);
        return;
    }
#define DOTS(constant)                                                                             \
    if (rows == 1) dot_columns_as(constant, 1, d, first, columns, to);                             \
    if (rows == 2) dot_columns_as(constant, 2, d, first, columns, to);                             \
    if (rows == DOT_MOST_ROWS) dot_columns_as(constant, DOT_MOST_ROWS, d, first, columns, to)
    switch (d->right->encoding) {
        MX_ENCODINGS(DOTS)
        PLAIN_ENCODINGS(DOTS)
    }
#undef DOTS
}

/* Adds the elements after the last whole block. */
static void add_tails(const product_job *job, const dots *d, product_task part, real *sums) {
    const int64_t first = d->blocks * TL_MX_BLOCK, count = job->depth - first;
    _Alignas(TL_SIMD_BYTES) real weights[TL_MX_BLOCK];
    for (int64_t j = 0; j < part.columns; j++) {
        read_line(&job->right, part.column + j, first, count, weights);
        for (int64_t i = 0; i < part.rows; i++) {
            const real *x = d->rows + i * d->pitch + first;
            vec sum = vec_zero();
            for (int64_t at = 0; at < count; at += LANES)
                sum = vec_fma(vec_load(x + at), vec_load(weights + at), sum);
            sums[i * DOT_COLUMNS + j] += vec_sum(sum);
        }
    }
}

static void order_for_fp4(real *row, int64_t blocks) {
    for (int64_t block = 0; block < blocks; block++, row += TL_MX_BLOCK) {
        real natural[TL_MX_BLOCK];
        memcpy(natural, row, sizeof natural);
        TL_UNROLL
        for (int place = 0; place < TL_MX_BLOCK; place++)
            row[place] = natural[fp4_element_at(place)];
    }
}

TL_INLINE ptrdiff_t decoded_pitch(const product_job *job) {
    return round_up(job->depth, TL_MX_BLOCK) + 64 / sizeof(real);
}

static size_t dots_workspace_bytes(const product_job *job, product_task largest) {
    return round_up(largest.rows, DOT_MOST_ROWS) * decoded_pitch(job) * sizeof(real);
}

static void run_dots(const product_job *job, product_task task, void *workspace) {
    const ptrdiff_t pitch = decoded_pitch(job);
    dots d = {&job->right, workspace, pitch, job->depth / TL_MX_BLOCK};
    real *rows = workspace;
    for (int64_t i = 0; i < task.rows; i++) {
        read_line(&job->left, task.row + i, 0, job->depth, rows + i * pitch);
        if (uses_fp4_tables(job->right.encoding)) order_for_fp4(rows + i * pitch, d.blocks);
    }
    if (task.rows % DOT_MOST_ROWS == 3) memset(rows + task.rows * pitch, 0, pitch * sizeof(real));
    /* With more rows than one call takes, few lines at a time stay in the cache for the others. */
    const int64_t width = task.rows > DOT_MOST_ROWS ? 16 : DOT_COLUMNS;
    _Alignas(TL_SIMD_BYTES) real sums[DOT_MOST_ROWS * DOT_COLUMNS];
    for (int64_t j = 0; j < task.columns; j += width)
        for (int64_t i = 0; i < task.rows; i += DOT_MOST_ROWS) {
            const product_task part = {task.row + i, at_most(DOT_MOST_ROWS, task.rows - i),
                                       task.column + j, at_most(width, task.columns - j)};
            if (part.columns % LANES) memset(sums, 0, sizeof sums);
            d.rows = rows + i * pitch;
            dot_columns(part.rows == 3 ? DOT_MOST_ROWS : (int)part.rows, &d, part.column,
                        part.columns, sums);
            if (job->depth % TL_MX_BLOCK) add_tails(job, &d, part, sums);
            finish_rows(job, part, sums, DOT_COLUMNS);
        }
}

enum { SWEEP_DEPTH = 8, SWEEP_SUMS = 4096 };

/* sums[j] += x[d] * from[d * step][j], for d in order. */
TL_INLINE void sweep_as(int encoding, int depth, const real *x, const char *from, ptrdiff_t step,
                        int64_t vectors, real *sums) {
    vec factors[SWEEP_DEPTH];
    TL_UNROLL
    for (int d = 0; d < depth; d++) factors[d] = vec_splat(x[d]);
    for (int64_t v = 0; v < vectors; v++) {
        vec sum = vec_load(sums + v * LANES);
        TL_UNROLL
        for (int d = 0; d < depth; d++)
            sum = vec_fma(factors[d], decode(encoding, from + d * step, v, 0), sum);
        vec_store(sums + v * LANES, sum);
    }
}

static void sweep(const product_lines *right, int64_t depth, const real *x, const char *from,
                  int64_t columns, real *sums) {
    const int64_t whole = depth == SWEEP_DEPTH ? columns / LANES : 0;
#define SWEEP(constant) sweep_as(constant, SWEEP_DEPTH, x, from, right->step, whole, sums)
    if (whole) switch (right->encoding) {
            PLAIN_ENCODINGS(SWEEP)
        }
#undef SWEEP
    for (int64_t j = whole * LANES; j < columns; j += FINISH_RUN)
        for (int64_t d = 0; d < depth; d++) {
            _Alignas(TL_SIMD_BYTES) real weights[FINISH_RUN];
            const int64_t count = at_most(FINISH_RUN, columns - j);
            read_run(right->encoding, from + d * right->step + j * right->size, right->size, count,
                     weights);
            sweep_as(ENCODING_REAL, 1, x + d, (const char *)weights, 0, (count + LANES - 1) / LANES,
                     sums + j);
        }
}

static size_t sweeps_workspace_bytes(const product_job *job, product_task largest) {
    return largest.rows * (decoded_pitch(job) + SWEEP_SUMS) * sizeof(real);
}

static void run_sweeps(const product_job *job, product_task task, void *workspace) {
    const product_lines *right = &job->right;
    const ptrdiff_t pitch = decoded_pitch(job);
    real *rows = workspace, *sums = rows + task.rows * pitch;
    for (int64_t i = 0; i < task.rows; i++)
        read_line(&job->left, task.row + i, 0, job->depth, rows + i * pitch);
    const int64_t width = task.rows > 1 ? SWEEP_SUMS / 8 : SWEEP_SUMS;
    for (int64_t j = 0; j < task.columns; j += width) {
        const product_task part = {task.row, task.rows, task.column + j,
                                   at_most(width, task.columns - j)};
        const ptrdiff_t sums_pitch = round_up(part.columns, LANES);
        memset(sums, 0, task.rows * sums_pitch * sizeof(real));
        for (int64_t d = 0; d < job->depth; d += SWEEP_DEPTH)
            for (int64_t i = 0; i < task.rows; i++)
                sweep(right, at_most(SWEEP_DEPTH, job->depth - d), rows + i * pitch + d,
                      right->first + part.column * right->size + d * right->step, part.columns,
                      sums + i * sums_pitch);
        finish_rows(job, part, sums, sums_pitch);
    }
}

#endif
