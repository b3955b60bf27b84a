/* Dot products with lines of f32, f64, bf16 or f16. Decoding those costs little, so what counts is
 * that a tile of rows and lines shares each load. */
#ifndef TL_CPU_PRODUCT_WIDE_DOTS_H
#define TL_CPU_PRODUCT_WIDE_DOTS_H

#include "pack.h"
#include "short.h"

enum { DOT_LINES = 4, DOT_COLUMNS = 64, WIDE_MOST_ROWS = TL_SIMD_REGISTERS > 16 ? 6 : 2 };

/* Rows of numbers or pairs, times lines that are `line` bytes apart. */
typedef struct wide_dots {
    const real *rows;
    ptrdiff_t pitch;
    const char *first;
    ptrdiff_t line;
    int64_t count;
    int encoding;

    real *to; /* Takes row i times line j, plus bias[j], at i * to_pitch + j. */
    ptrdiff_t to_pitch;
    const real *bias; /* Or NULL. */

    uintptr_t fetch_bytes; /* Of the next lines, at each second step. */
} wide_dots;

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

/* Adds up the lanes of each sum, and stores the first `count` results. */
TL_INLINE void store_dots(real *to, const vec sums[DOT_LINES], const real *bias, int64_t count) {
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j += BLOCK_LANES) {
        lane_block total = add_lanes(sums + j), added;
        if (count >= DOT_LINES) {
            if (bias) memcpy(&added, bias + j, sizeof added);
            if (bias) total += added;
            memcpy(to + j, &total, sizeof total);
            continue;
        }
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES; i++)
            if (j + i < count) to[j + i] = bias ? total[i] + bias[j + i] : total[i];
    }
}

/* A tile's sums over `bytes` bytes of each line. With `pairs`, the encoding is ENCODING_REAL.
 * Returns how far prefetching has come. */
TL_INLINE uintptr_t wide_tile(wide_sums sums, int encoding, bool pairs, int rows,
                              const wide_dots *d, const real *first_row,
                              const char *const lines[DOT_LINES], ptrdiff_t bytes,
                              uintptr_t fetched) {
    const ptrdiff_t step = LANES * encoding_size(encoding);
    const char *x[WIDE_MOST_ROWS] = {(const char *)first_row};
    TL_UNROLL
    for (int i = 1; i < rows; i++) x[i] = opaque((const real *)x[i - 1] + d->pitch);
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j++) {
        TL_UNROLL
        for (int i = 0; i < WIDE_MOST_ROWS; i++) sums[i][j] = vec_zero();
    }
    /* A lone row has two chains for each sum, since one would wait for itself. */
    const int second = rows == 1;
    ptrdiff_t at = 0;
    for (; at + 2 * step <= bytes; at += 2 * step) {
        for (const uintptr_t end = fetched + d->fetch_bytes; fetched < end; fetched += CACHE_LINE)
            __builtin_prefetch((const void *)fetched);
        wide_step(sums, encoding, pairs, rows, x, lines, at, step);
        wide_step(sums + second, encoding, pairs, rows, x, lines, at + step, step);
    }
    if (at + step < bytes) {
        wide_step(sums, encoding, pairs, rows, x, lines, at, step);
        at += step;
    }
    if (at < bytes) wide_step(sums, encoding, pairs, rows, x, lines, at, bytes - at);
    TL_UNROLL
    for (int j = 0; second && j < DOT_LINES; j++) sums[0][j] += sums[1][j];
    return fetched;
}

/* `tiles` tiles of `rows` rows, for all lines. Lines past the last are computed as the last. */
TL_INLINE void wide_tiles_as(int encoding, bool pairs, int rows, int64_t tiles,
                             const wide_dots *given, ptrdiff_t bytes) {
    const wide_dots d = *given;
    for (int64_t column = 0; column < d.count; column += DOT_LINES) {
        const int64_t count = d.count - column;
        const char *lines[DOT_LINES] = {d.first + column * d.line};
        TL_UNROLL
        for (int j = 1; j < DOT_LINES; j++)
            lines[j] = opaque(j < count ? lines[j - 1] + d.line : lines[j - 1]);
        uintptr_t fetched = (uintptr_t)lines[0] + DOT_LINES * d.line;
        for (int64_t row = 0; row < tiles * rows; row += rows) {
            wide_sums sums;
            fetched = wide_tile(sums, encoding, pairs, rows, &d, d.rows + row * d.pitch, lines,
                                bytes, fetched);
            real *to = (real *)opaque(d.to + row * d.to_pitch + column);
            const bool is_usual = !d.bias && count >= DOT_LINES;
            TL_UNROLL
            for (int i = 0; is_usual && i < rows; i++)
                store_dots(to + i * d.to_pitch, sums[i], NULL, DOT_LINES);
            TL_UNROLL
            for (int i = 0; !is_usual && i < rows; i++)
                store_dots(to + i * d.to_pitch, sums[i], d.bias ? d.bias + column : NULL, count);
        }
    }
}

TL_INLINE void wide_tiles_of(int encoding, bool pairs, int rows, int64_t tiles, const wide_dots *d,
                             ptrdiff_t bytes) {
    switch (rows) {
    case 1: wide_tiles_as(encoding, pairs, 1, 1, d, bytes); break;
#if TL_SIMD_REGISTERS > 16
    case 2: wide_tiles_as(encoding, pairs, 2, tiles, d, bytes); break;
    case 3: wide_tiles_as(encoding, pairs, 3, tiles, d, bytes); break;
    case 4: wide_tiles_as(encoding, pairs, 4, tiles, d, bytes); break;
    case 5: wide_tiles_as(encoding, pairs, 5, tiles, d, bytes); break;
#endif
    default: wide_tiles_as(encoding, pairs, WIDE_MOST_ROWS, tiles, d, bytes);
    }
}

/* These stay apart. In a function with too many loops, GCC keeps sums in memory. */
TL_APART void tiles_of_reals(int rows, int64_t tiles, const wide_dots *d, ptrdiff_t bytes) {
    wide_tiles_of(ENCODING_REAL, false, rows, tiles, d, bytes);
}
TL_APART void tiles_of_pairs(int rows, int64_t tiles, const wide_dots *d, ptrdiff_t bytes) {
    wide_tiles_of(ENCODING_REAL, true, rows, tiles, d, bytes);
}
TL_APART void tiles_of_halves(int rows, int64_t tiles, const wide_dots *d, ptrdiff_t bytes) {
    if (d->encoding == ENCODING_BF16)
        wide_tiles_of(ENCODING_BF16, false, rows, tiles, d, bytes);
    else
        wide_tiles_of(ENCODING_F16, false, rows, tiles, d, bytes);
}

TL_INLINE void wide_tiles(const product_job *job, int rows, int64_t tiles, wide_dots *d,
                          bool fetches) {
    const ptrdiff_t size = encoding_size(in_pairs(job) ? ENCODING_REAL : d->encoding);
    const ptrdiff_t bytes = job->depth * size - (job->is_odd ? 2 : 0);
    /* The next lines are fetched as one run, which serves if there is little between them. */
    d->fetch_bytes = 0;
    if (fetches && d->line > 0 && d->line <= bytes + CACHE_LINE)
        d->fetch_bytes = divide_up(2 * DOT_LINES * LANES * size, tiles);
    if (in_pairs(job))
        tiles_of_pairs(rows, tiles, d, bytes);
    else if (TL_REAL_BITS == 64 || d->encoding == ENCODING_REAL)
        tiles_of_reals(rows, tiles, d, bytes);
    else
        tiles_of_halves(rows, tiles, d, bytes);
}

/* Tiles share the rows as evenly as they can. This uses `d` up. */
TL_INLINE void wide_part(const product_job *job, wide_dots *d, int rows) {
    if (rows == 1 && !in_pairs(job) && d->encoding == ENCODING_REAL && is_short_depth(job->depth)) {
        run_row(&(product_row){d->rows, d->first, d->bias, d->to, d->line, d->count, job->depth});
        return;
    }
    const int tiles = (rows + WIDE_MOST_ROWS - 1) / WIDE_MOST_ROWS;
    const int most = tiles == 1 ? rows : (rows + tiles - 1) / tiles, smaller = most * tiles - rows;
    wide_tiles(job, most, tiles - smaller, d, job->prefetch_right);
    if (smaller == 0) return;
    d->rows += (tiles - smaller) * most * d->pitch;
    d->to += (tiles - smaller) * most * d->to_pitch;
    wide_tiles(job, most - 1, smaller, d, false);
}

#endif
