/* Dot products with lines of f32, f64, bf16 or f16. Decoding those costs little, so what counts is
 * that a tile of rows and lines shares each load. */
#ifndef TL_CPU_PRODUCT_WIDE_DOTS_H
#define TL_CPU_PRODUCT_WIDE_DOTS_H

#include "pack.h"
#include "short.h"

enum { DOT_LINES = 4, DOT_COLUMNS = 64, WIDE_MOST_ROWS = TL_SIMD_REGISTERS > 16 ? 6 : 3 };

/* Rows of numbers or pairs, and `count` lines that are `line` bytes apart. */
typedef struct wide_dots {
    const real *rows;
    ptrdiff_t pitch;
    const char *first;
    ptrdiff_t line;
    int64_t count;
    int encoding;
} wide_dots;

/* One tile of those. */
typedef struct wide_tile {
    const real *rows;
    ptrdiff_t pitch;
    const char *lines[DOT_LINES];
    ptrdiff_t bytes;                /* Of each line. */
    uintptr_t fetched, fetch_bytes; /* Where prefetching stands, and its pace for two steps. */
} wide_tile;

typedef vec wide_sums[WIDE_MOST_ROWS][DOT_LINES];

/* Adds the products of the `bytes` bytes of each row that begin at `at`. */
TL_INLINE void wide_step(wide_sums sums, int encoding, bool pairs, int rows,
                         const char *const x[WIDE_MOST_ROWS], const char *const lines[DOT_LINES],
                         ptrdiff_t at, ptrdiff_t bytes) {
    const int narrower = encoding == ENCODING_REAL ? 0 : 1;
    vec loaded[WIDE_MOST_ROWS];
    TL_UNROLL
    for (int i = 0; i < rows; i++)
        loaded[i] = decode_some(ENCODING_REAL, x[i] + (at << narrower), bytes << narrower);
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j++) {
        const vec weights = decode_some(encoding, lines[j] + at, bytes);
        TL_UNROLL
        for (int i = 0; i < rows; i++)
            sums[i][j] = pairs ? vec_fma_pairs(loaded[i], weights, sums[i][j])
                               : vec_accumulate(loaded[i], weights, sums[i][j]);
    }
}

/* to[i * DOT_COLUMNS + j] = row i times line j. With `pairs`, the encoding is ENCODING_REAL. */
TL_INLINE void wide_dots_as(int encoding, bool pairs, int rows, wide_tile *d, real *to) {
    const ptrdiff_t step = LANES * encoding_size(encoding);
    const ptrdiff_t bytes = d->bytes;
    const char *x[WIDE_MOST_ROWS], *lines[DOT_LINES];
    wide_sums sums;
    TL_UNROLL
    for (int i = 0; i < rows; i++) x[i] = opaque(d->rows + i * d->pitch);
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j++) {
        lines[j] = opaque(d->lines[j]);
        TL_UNROLL
        for (int i = 0; i < WIDE_MOST_ROWS; i++) sums[i][j] = vec_zero();
    }
    /* A lone row has two chains for each sum, since one would wait for itself. */
    const int second = rows == 1;
    ptrdiff_t at = 0;
    uintptr_t fetched = d->fetched;
    for (; at + 2 * step <= bytes; at += 2 * step) {
        for (const uintptr_t end = fetched + d->fetch_bytes; fetched < end; fetched += CACHE_LINE)
            __builtin_prefetch((const void *)fetched);
        wide_step(sums, encoding, pairs, rows, x, lines, at, step);
        wide_step(sums + second, encoding, pairs, rows, x, lines, at + step, step);
    }
    d->fetched = fetched;
    if (at + step < bytes) {
        wide_step(sums, encoding, pairs, rows, x, lines, at, step);
        at += step;
    }
    if (at < bytes) wide_step(sums, encoding, pairs, rows, x, lines, at, bytes - at);
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        TL_UNROLL
        for (int j = 0; second && j < DOT_LINES; j++) sums[0][j] += sums[1][j];
        TL_UNROLL
        for (int j = 0; j < DOT_LINES; j += BLOCK_LANES)
            store_sums(to + i * DOT_COLUMNS + j, sums[i] + j);
    }
}

TL_INLINE void wide_rows_as(int encoding, bool pairs, int rows, wide_tile *t, real *to) {
    switch (rows) {
    case 1: wide_dots_as(encoding, pairs, 1, t, to); break;
    case 2: wide_dots_as(encoding, pairs, 2, t, to); break;
#if TL_SIMD_REGISTERS > 16
    case 3: wide_dots_as(encoding, pairs, 3, t, to); break;
    case 4: wide_dots_as(encoding, pairs, 4, t, to); break;
    case 5: wide_dots_as(encoding, pairs, 5, t, to); break;
#endif
    default: wide_dots_as(encoding, pairs, WIDE_MOST_ROWS, t, to);
    }
}

/* The tiles share the rows evenly. Lines past the last are computed as the last. */
TL_INLINE void wide_part_as(int encoding, bool pairs, const product_job *job, const wide_dots *d,
                            int rows, int64_t first, int64_t columns, real *to) {
    const int tiles = (rows + WIDE_MOST_ROWS - 1) / WIDE_MOST_ROWS;
    const int each = tiles == 1 ? rows : rows / tiles, larger = rows - each * tiles;
    wide_tile t = {.pitch = d->pitch,
                   .bytes = job->depth * encoding_size(encoding) - (pairs && job->is_odd ? 2 : 0)};
    /* The next lines are fetched as one run, which serves if there is little between them. */
    if (job->prefetch_right && d->line > 0 && d->line <= t.bytes + CACHE_LINE)
        t.fetch_bytes = divide_up(2 * DOT_LINES * LANES * encoding_size(encoding), tiles);
    for (int64_t column = first; column < first + columns; column += DOT_LINES, to += DOT_LINES) {
        TL_UNROLL
        for (int j = 0; j < DOT_LINES; j++)
            t.lines[j] = d->first + at_most(column + j, d->count - 1) * d->line;
        t.fetched = (uintptr_t)d->first + (column + DOT_LINES) * d->line;
        for (int tile = 0, row = 0; tile < tiles; tile++) {
            const int count = each + (tile < larger);
            t.rows = d->rows + row * d->pitch;
            wide_rows_as(encoding, pairs, count, &t, to + row * DOT_COLUMNS);
            row += count;
        }
    }
}

/* The sums of so many rows with lines [first, first + columns), in rows DOT_COLUMNS apart. */
__attribute__((noinline)) static void wide_part(const product_job *job, const wide_dots *d,
                                                int rows, int64_t first, int64_t columns,
                                                real *to) {
    if (in_pairs(job)) {
        wide_part_as(ENCODING_REAL, true, job, d, rows, first, columns, to);
        return;
    }
    if (rows == 1 && d->encoding == ENCODING_REAL && is_short_depth(job->depth)) {
        run_row(&(product_row){d->rows, d->first + first * d->line, NULL, to, d->line, columns,
                               job->depth});
        return;
    }
#define DOTS(constant) wide_part_as(constant, false, job, d, rows, first, columns, to)
    switch (d->encoding) { WIDE_ENCODINGS(DOTS) }
#undef DOTS
}

#endif
