/* Dot products with lines of FP8 or MX, which are decoded in registers a block at a time. */
#ifndef TL_CPU_PRODUCT_BLOCK_DOTS_H
#define TL_CPU_PRODUCT_BLOCK_DOTS_H

#include "fp4_row.h"
#include "halves.h"
#include "wide_dots.h"

enum { DOT_MOST_ROWS = 4, SCALE_OF_ONE = 127 };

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

TL_INLINE bool goes_in_pairs(int encoding, int64_t rows, int64_t blocks) {
    return HAS_FP4_ROW && uses_fp4_tables(encoding) && rows == 1 && blocks > 0 && blocks % 2 == 0;
}

TL_INLINE ptrdiff_t block_bytes(int encoding) {
#if TL_REAL_BITS == 32
    if (encoding >= ENCODING_MX) return tl_mx_block_bytes(encoding - ENCODING_MX);
#endif
    return TL_MX_BLOCK * encoding_size(encoding);
}

/* Each sum is two chains if there is one row, since one alone would wait for itself. */
typedef vec dot_sums[DOT_LINES][DOT_MOST_ROWS];

TL_INLINE void add_products(vec sums[DOT_MOST_ROWS], int rows, const dots *d, const real *x, int v,
                            vec weights) {
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        const int chain = rows == 1 ? v % 2 : i;
        sums[chain] = vec_accumulate_at(weights, x + i * d->pitch + v * LANES, sums[chain]);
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
#if HAS_HALVES
    if (halves_format(encoding) >= 0) {
        TL_UNROLL
        for (int part = 0; part < 2; part++) {
            vec weights[HALVES_VECTORS];
            halves_decode(halves_format(encoding), block, part, scale, weights);
            TL_UNROLL
            for (int v = 0; v < HALVES_VECTORS; v++)
                add_products(sums, rows, d, x, part * HALVES_VECTORS + v, weights[v]);
        }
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

TL_INLINE void prefetch_scales(const dots *d, const uint8_t *scales) {
    for (int64_t at = 0; at < d->blocks; at += 64)
        __builtin_prefetch(scales + 2 * DOT_LINES * d->right->scale_line + at);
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
        if (encoding >= ENCODING_MX) prefetch_scales(d, scales[j]);
        TL_UNROLL
        for (int i = 0; i < DOT_MOST_ROWS; i++) sums[j][i] = vec_zero();
    }
    const ptrdiff_t bytes = block_bytes(encoding), next = DOT_LINES * right->line;
    const real *x = d->rows;
    for (int64_t block = 0, blocks = d->blocks; block < blocks; block++, x += TL_MX_BLOCK) {
        TL_UNROLL
        for (int j = 0; j < count; j++) {
            /* Lines are short for the hardware's prefetcher, so ask for the next ones. */
            __builtin_prefetch(from[j] + next);
            add_block(sums[j], encoding, rows, d, x, from[j],
                      encoding >= ENCODING_MX ? scales[j][block] : SCALE_OF_ONE);
            from[j] = opaque(from[j] + bytes);
        }
    }
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        vec each[DOT_LINES];
        TL_UNROLL
        for (int j = 0; j < count; j++) each[j] = rows == 1 ? sums[j][0] + sums[j][1] : sums[j][i];
        if (count == BLOCK_LANES) store_sums(to + i * DOT_COLUMNS, each);
        TL_UNROLL
        for (int j = 0; j < count; j++)
            if (count != BLOCK_LANES) to[i * DOT_COLUMNS + j] = vec_sum(each[j]);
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

TL_APART void dot_columns(int rows, const dots *d, int64_t first, int64_t columns, real *to) {
    (void)rows, (void)first, (void)columns, (void)to; /* f64 has no such lines. */
#if HAS_FP4_ROW
    if (goes_in_pairs(d->right->encoding, rows, d->blocks)) {
        for (int64_t j = 0; j < columns; j++)
            to[j] = fp4_row_dot(d->rows, d->blocks / 2, d->right, first + j);
        return;
    }
#endif
#define DOTS(constant)                                                                             \
    if (rows == 1) dot_columns_as(constant, 1, d, first, columns, to);                             \
    if (rows == 2) dot_columns_as(constant, 2, d, first, columns, to);                             \
    if (rows == DOT_MOST_ROWS) dot_columns_as(constant, DOT_MOST_ROWS, d, first, columns, to)
    switch (d->right->encoding) {
        MX_ENCODINGS(DOTS)
        FP8_ENCODINGS(DOTS)
    default: break;
    }
#undef DOTS
}

/* A row times a line, from depth `first` on, in the plain way. */
static real plain_dot(const product_job *job, const real *x, int64_t line, int64_t first) {
    _Alignas(TL_SIMD_BYTES) real weights[TL_MX_BLOCK];
    vec sum = vec_zero();
    for (; first < job->depth; first += TL_MX_BLOCK) {
        const int64_t count = at_most(TL_MX_BLOCK, job->depth - first);
        read_line(&job->right, line, first, count, weights);
        for (int64_t at = 0; at < count; at += LANES)
            sum = vec_fma(vec_load(x + first + at), vec_load(weights + at), sum);
    }
    return vec_sum(sum);
}

/* Adds the elements after the last whole block, and makes again what halves.h could not. */
static void complete_sums(const product_job *job, const dots *d, product_task part, real *sums) {
    const int encoding = job->right.encoding;
    const bool doubts_nan = encoding >= ENCODING_MX && halves_format(encoding) >= 0;
    const int64_t whole = d->blocks * TL_MX_BLOCK;
    for (int64_t i = 0; (doubts_nan || whole < job->depth) && i < part.rows; i++)
        for (int64_t j = 0; j < part.columns; j++) {
            real *sum = &sums[i * DOT_COLUMNS + j];
            if (doubts_nan && __builtin_isnan(*sum))
                *sum = plain_dot(job, d->rows + i * d->pitch, part.column + j, 0);
            else if (whole < job->depth)
                *sum += plain_dot(job, d->rows + i * d->pitch, part.column + j, whole);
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

/* The task's rows of `left`, decoded and in the order in which the weights come out. */
static void pack_for_blocks(const product_job *job, product_task task, real *rows,
                            ptrdiff_t pitch) {
    const int64_t blocks = job->depth / TL_MX_BLOCK;
    pack_rows(job, &job->left, (piece){task.row, task.rows, 0, job->depth}, rows, pitch);
    for (int64_t i = 0; uses_fp4_tables(job->right.encoding) && i < task.rows; i++) {
#if HAS_FP4_ROW
        if (i % DOT_MOST_ROWS == 0 && goes_in_pairs(job->right.encoding, task.rows - i, blocks)) {
            fp4_order_pairs(rows + i * pitch, blocks / 2);
            continue;
        }
#endif
        order_for_fp4(rows + i * pitch, blocks);
    }
    if (task.rows % DOT_MOST_ROWS == 3) memset(rows + task.rows * pitch, 0, pitch * sizeof(real));
}

/* Sums for at most DOT_COLUMNS columns, DOT_COLUMNS apart, in whole groups of rows. */
static void block_part(const product_job *job, product_task whole, const real *rows,
                       ptrdiff_t pitch, real *to) {
    /* With more rows than one call takes, few lines at a time stay in the cache for the others. */
    const int64_t width = whole.rows > DOT_MOST_ROWS ? 16 : DOT_COLUMNS;
    for (int64_t j = 0; j < whole.columns; j += width)
        for (int64_t i = 0; i < whole.rows; i += DOT_MOST_ROWS) {
            const product_task part = {whole.row + i, at_most(DOT_MOST_ROWS, whole.rows - i),
                                       whole.column + j, at_most(width, whole.columns - j)};
            const dots d = {&job->right, rows + i * pitch, pitch, job->depth / TL_MX_BLOCK};
            real *sums = to + i * DOT_COLUMNS + j;
            dot_columns(part.rows == 3 ? DOT_MOST_ROWS : (int)part.rows, &d, part.column,
                        part.columns, sums);
            complete_sums(job, &d, part, sums);
        }
}

#endif
