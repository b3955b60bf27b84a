/* The tiled method's loops: some rows of `left`, a tile at a time, times a block of `right`. */
#ifndef TL_CPU_PRODUCT_STRIPS_H
#define TL_CPU_PRODUCT_STRIPS_H

#include "pack.h"

enum { STEPS_PER_PREFETCH = 4 };

typedef struct strips {
    const real *left;
    ptrdiff_t left_pitch;
    /* The tile of column j begins at panels + j * panel_pitch, and its depths are `step` apart. The
     * last tile is at `edge` if that is not NULL, with its vectors packed closely. */
    const real *panels, *edge;
    ptrdiff_t panel_pitch, step;
    int64_t depth, columns;

    const real *sums, *bias; /* To be added. Each is in whole vectors, or NULL. */
    ptrdiff_t sums_pitch;
    char *results;
    ptrdiff_t results_line;
    bool writes_bf16; /* Only with pairs. */

    wanted wanted[2];    /* The tiles fetch the first of these, and then the second. */
    int64_t fetch_lines; /* At each STEPS_PER_PREFETCH steps. */
} strips;

TL_INLINE void add_to_tile(tile_sums sums, int rows, int vectors, const real *from,
                           ptrdiff_t pitch) {
    from = opaque(from);
    TL_UNROLL
    for (int i = 0; i < rows; i++, from += pitch) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] += vec_load(from + v * LANES);
    }
}

/* Rounds with AVX512-BF16's instruction, which takes subnormal numbers for zero. */
TL_INLINE void store_rounded_pairs(char *to, vec x, int64_t count) {
#if TILE_HAS_PAIRS && !defined(TL_SIMD_PORTABLE)
    __m256i halves;
    __asm__("vcvtneps2bf16 %1, %0" : "=v"(halves) : "v"(x));
    if (count == LANES)
        _mm256_storeu_si256((void *)to, halves);
    else
        _mm256_mask_storeu_epi16(to, first_words(count), halves);
#else
    encode_some(ENCODING_BF16, to, x, count);
#endif
}

/* The last vector of each row has `last` numbers. */
TL_INLINE void store_tile(tile_sums sums, int rows, int vectors, bool as_bf16, char *to,
                          ptrdiff_t line, int64_t last) {
    to = (char *)opaque(to);
    TL_UNROLL
    for (int i = 0; i < rows; i++, to += line) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) {
            const int64_t count = v + 1 < vectors ? LANES : last;
            if (as_bf16)
                store_rounded_pairs(to + v * LANES * 2, sums[i][v], count);
            else
                encode_some(ENCODING_REAL, to + v * TL_SIMD_BYTES, sums[i][v], count);
        }
    }
}

/* Without masks, storing lanes one by one would take registers from the sums. */
TL_INLINE void store_edge(tile_sums sums, int rows, int vectors, char *to, ptrdiff_t line,
                          int64_t last) {
    _Alignas(TL_SIMD_BYTES) real whole[TILE_ROWS][TILE_COLUMNS];
    store_tile(sums, rows, vectors, false, (char *)whole, sizeof whole[0], LANES);
    for (int i = 0; i < rows; i++, to += line) {
        for (int v = 0; v < vectors; v++)
            vec_store_some((real *)to + v * LANES, vec_load(whole[i] + v * LANES),
                           v + 1 < vectors ? LANES : last);
    }
}

/* Loads one depth of `right`, and returns the next. Where loads take masks, a narrow tile reads
 * nothing past its last column. */
TL_INLINE const real *load_step(vec loaded[TILE_VECTORS], int vectors, bool pairs,
                                const real *right, ptrdiff_t step, int64_t last) {
    TL_UNROLL
    for (int v = 0; v < vectors; v++) {
        const bool is_masked =
            TL_SIMD_MASKS && !pairs && vectors < TILE_VECTORS && v + 1 == vectors;
        loaded[v] = decode_some(ENCODING_REAL, (const char *)(right + v * LANES),
                                (is_masked ? last : LANES) * (ptrdiff_t)sizeof(real));
    }
    return opaque((const void *)((uintptr_t)right + step * sizeof(real)));
}

TL_INLINE void finish_tile(tile_sums sums, int rows, int vectors, bool pairs, const strips *s,
                           int64_t row, int64_t column, int64_t last) {
    if (s->sums)
        add_to_tile(sums, rows, vectors, s->sums + row * s->sums_pitch + column, s->sums_pitch);
    if (s->bias) add_to_tile(sums, rows, vectors, s->bias + column, 0);
    char *to = s->results + row * s->results_line;
    if (pairs && s->writes_bf16)
        store_tile(sums, rows, vectors, true, to + column * 2, s->results_line, last);
    else if (last == LANES && (vectors == TILE_VECTORS || !TL_SIMD_MASKS))
        store_tile(sums, rows, vectors, false, to + column * sizeof(real), s->results_line, LANES);
    else if (TL_SIMD_MASKS)
        store_tile(sums, rows, vectors, false, to + column * sizeof(real), s->results_line, last);
    else
        store_edge(sums, rows, vectors, to + column * sizeof(real), s->results_line, last);
}

/* Up to TILE_ROWS rows, or twice as many of one vector. */
TL_INLINE void multiply_tile(int all_rows, int vectors, bool pairs, strips *s, int64_t row,
                             int64_t column) {
    const bool is_tall = all_rows > TILE_ROWS;
    const int rows = is_tall ? TILE_ROWS : all_rows;
    const int64_t last = at_most(LANES, s->columns - column - (vectors - 1) * LANES);
    const bool is_edge = s->edge && column + TILE_COLUMNS >= s->columns;
    const real *left[TILE_ROWS], *right = is_edge ? s->edge : s->panels + column * s->panel_pitch;
    const ptrdiff_t step = is_edge ? vectors * LANES : s->step, depth = s->depth;
    const ptrdiff_t below = is_tall ? TILE_ROWS * s->left_pitch : 0;
    tile_sums sums, lower;
    tile_clear(sums, rows, vectors);
    tile_clear(lower, rows, vectors);
    left[0] = s->left + row * s->left_pitch;
    TL_UNROLL
    for (int i = 1; i < rows; i++) left[i] = opaque(left[i - 1] + s->left_pitch);
    ptrdiff_t at = 0;
    while (at + STEPS_PER_PREFETCH <= depth) {
        burst b = {.turns = (depth - at) / STEPS_PER_PREFETCH};
        if (s->fetch_lines)
            b = take_burst(&s->wanted[s->wanted[0].at >= s->wanted[0].end], s->fetch_lines,
                           b.turns);
        const ptrdiff_t end = at + b.turns * STEPS_PER_PREFETCH;
        do {
            fetch_turn(&b);
            TL_UNROLL
            for (int d = 0; d < STEPS_PER_PREFETCH; d++) {
                vec loaded[TILE_VECTORS];
                right = load_step(loaded, vectors, pairs, right, step, last);
                tile_add(sums, rows, vectors, left, at + d, loaded, pairs);
                if (is_tall) tile_add(lower, rows, vectors, left, below + at + d, loaded, pairs);
            }
            at += STEPS_PER_PREFETCH;
        } while (at < end);
    }
    for (; at < depth; at++) {
        vec loaded[TILE_VECTORS];
        right = load_step(loaded, vectors, pairs, right, step, last);
        tile_add(sums, rows, vectors, left, at, loaded, pairs);
        if (is_tall) tile_add(lower, rows, vectors, left, below + at, loaded, pairs);
    }
    finish_tile(sums, rows, vectors, pairs, s, row, column, last);
    if (is_tall) finish_tile(lower, rows, vectors, pairs, s, row + TILE_ROWS, column, last);
}

TL_INLINE void multiply_strip(int rows, bool pairs, strips *s, int64_t row) {
    /* The widest tile has no mask, so two halves take an edge that was not packed. */
    const int64_t widest_edge = s->edge ? TILE_COLUMNS - LANES : TILE_COLUMNS - 1;
    int64_t column = 0;
    for (; s->columns - column > widest_edge; column += TILE_COLUMNS)
        multiply_tile(rows, TILE_VECTORS, pairs, s, row, column);
    if (TILE_VECTORS > 2 && divide_up(s->columns - column, LANES) == 3) {
        multiply_tile(rows, 3, pairs, s, row, column);
        return;
    }
    for (; TILE_VECTORS > 2 && s->columns - column > LANES; column += 2 * LANES)
        multiply_tile(rows, 2, pairs, s, row, column);
    if (column < s->columns) multiply_tile(rows, 1, pairs, s, row, column);
}

TL_INLINE void multiply_whole_strips(bool pairs, strips *s, int64_t rows) {
    int64_t row = 0;
    /* Six sums alone would wait for themselves. */
    for (; s->columns <= LANES && row + 2 * TILE_ROWS <= rows; row += 2 * TILE_ROWS)
        multiply_tile(2 * TILE_ROWS, 1, pairs, s, row, 0);
    for (; row < rows; row += TILE_ROWS) multiply_strip(TILE_ROWS, pairs, s, row);
}

TL_INLINE void multiply_short_strip(bool pairs, strips *s, int64_t row, int64_t rows) {
    if (rows == 4) multiply_strip(4, pairs, s, row);
    if (rows == 3) multiply_strip(3, pairs, s, row);
    if (rows == 2) multiply_strip(2, pairs, s, row);
    if (rows == 1) multiply_strip(1, pairs, s, row);
}

/* These stay apart. In a function with too many loops, GCC keeps sums in memory. */
TL_APART void whole_strips_of_numbers(strips *s, int64_t rows) {
    multiply_whole_strips(false, s, rows);
}
TL_APART void whole_strips_of_pairs(strips *s, int64_t rows) {
    multiply_whole_strips(true, s, rows);
}
TL_APART void short_strip_of_numbers(strips *s, int64_t row, int64_t rows) {
    multiply_short_strip(false, s, row, rows);
}
TL_APART void short_strip_of_pairs(strips *s, int64_t row, int64_t rows) {
    multiply_short_strip(true, s, row, rows);
}

TL_INLINE void multiply_strips(const product_job *job, strips *s, int64_t rows) {
    /* A strip of one or two rows leaves units idle, so it shares the rows of the one before. */
    int64_t rest = rows % TILE_ROWS;
    if (rest > 0 && rest <= 2 && rows > TILE_ROWS) rest += TILE_ROWS;
    if (rows > rest)
        (in_pairs(job) ? whole_strips_of_pairs : whole_strips_of_numbers)(s, rows - rest);
    while (rest > 0) {
        const int64_t taken = rest > 4 ? (rest + 1) / 2 : rest;
        (in_pairs(job) ? short_strip_of_pairs : short_strip_of_numbers)(s, rows - rest, taken);
        rest -= taken;
    }
}

#endif
