/* The innermost loops of a convolution: a few pixels times one panel of filters. */
#ifndef TL_CPU_CONVOLUTION_STRIP_H
#define TL_CPU_CONVOLUTION_STRIP_H

#include "ending.h"

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float), FEWEST_ROWS = TILE_ROWS - 2 };

static inline int64_t least_of(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* Depths at which each row's inputs are contiguous. */
typedef struct stretch {
    const float *left[TILE_ROWS];
    int64_t depth;
} stretch;

enum { MOST_STRETCHES = 64 };

/* Up to TILE_ROWS pixels, at the depths of one block. */
typedef struct strip {
    const convolution_ending *ending;
    bool resumes, is_depthwise;
    int rows;
    uintptr_t ahead, pace; /* What to prefetch, and how far that moves with each depth. */
    int64_t stretch_count;
    stretch stretches[MOST_STRETCHES];
} strip;

TL_INLINE void multiply(strip *s, const float *right, tile_sums sums, int rows, int vectors) {
    const uintptr_t pace = s->pace;
    uintptr_t ahead = s->ahead;
    tile_clear(sums, rows, vectors);
    for (const stretch *t = s->stretches; t < s->stretches + s->stretch_count; t++) {
        const float *left[TILE_ROWS];
        TL_UNROLL
        for (int i = 0; i < rows; i++) left[i] = opaque(t->left[i] + t->depth);
        _Pragma("GCC unroll 2") for (ptrdiff_t at = -t->depth; at < 0; at++) {
            __builtin_prefetch((const void *)ahead, 0, 2);
            tile_step(sums, rows, vectors, left, at, right, false);
            ahead += pace;
            right += TILE_COLUMNS;
        }
    }
    s->ahead = ahead;
}

TL_INLINE void prefetch_tile(const float *from, ptrdiff_t pitch, int rows) {
    TL_UNROLL
    for (int i = 0; i < rows; i++, from += pitch) {
        from = opaque(from);
        TL_UNROLL
        for (int j = 0; j < TILE_COLUMNS; j += LINE_FLOATS) __builtin_prefetch(from + j);
    }
}

TL_INLINE void whole_tile(strip *s, const float *right, tile_place place, int rows, int vectors) {
    tile_sums sums;
    prefetch_tile(s->ending->y + place.at, place.pitch, rows);
    if (s->ending->other) prefetch_tile(s->ending->other + place.at, place.pitch, rows);
    multiply(s, right, sums, rows, vectors);
    end_tile(s->ending, place, s->resumes, sums, rows, vectors, LANES);
}

TL_INLINE void multiply_into(strip *s, const float *right, tile_sums to, int vectors) {
    tile_sums sums;
    multiply(s, right, sums, TILE_ROWS, vectors);
    TL_UNROLL
    for (int i = 0; i < TILE_ROWS; i++) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) to[i][v] = sums[i][v];
    }
}

static void end_ragged(const strip *s, tile_place place, tile_sums sums, int64_t columns) {
    for (int i = 0; i < s->rows; i++)
        for (int64_t j = 0; j < columns; j += LANES) {
            const tile_place one = {place.at + i * place.pitch + j, .column = place.column + j};
            tile_sums sum;
            sum[0][0] = sums[i][j / LANES];
            end_tile(s->ending, one, s->resumes, sum, 1, 1, columns - j);
        }
}

__attribute__((noinline)) static void ragged_tile(strip *s, const float *right, tile_place place,
                                                  int64_t columns) {
    tile_sums sums;
    if (columns <= TILE_COLUMNS / 2)
        multiply_into(s, right, sums, TILE_VECTORS / 2);
    else
        multiply_into(s, right, sums, TILE_VECTORS);
    end_ragged(s, place, sums, columns);
}

/* Each stretch is one place of the window, and each column has its own inputs. */
TL_INLINE void multiply_depthwise(const strip *s, const float *right, int64_t column,
                                  tile_sums sums, int vectors, int64_t lanes) {
    tile_clear(sums, TILE_ROWS, vectors);
    for (int64_t t = 0; t < s->stretch_count; t++, right += TILE_COLUMNS) {
        TL_UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            const float *left = opaque(s->stretches[t].left[i] + column);
            TL_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[i][v] = vec_accumulate(vec_load_some(left + v * LANES, lanes),
                                            vec_load(right + v * LANES), sums[i][v]);
        }
    }
}

__attribute__((noinline)) static void depthwise_tile(const strip *s, const float *right,
                                                     tile_place place, int64_t columns) {
    if (columns == TILE_COLUMNS && s->rows == TILE_ROWS) {
        tile_sums sums;
        multiply_depthwise(s, right, place.column, sums, TILE_VECTORS, LANES);
        end_tile(s->ending, place, s->resumes, sums, TILE_ROWS, TILE_VECTORS, LANES);
        return;
    }
    for (int64_t j = 0; j < columns; j += LANES, place.at += LANES, place.column += LANES) {
        const int64_t lanes = least_of(LANES, columns - j);
        tile_sums sums, ragged;
        multiply_depthwise(s, right + j, place.column, sums, 1, lanes);
        if (s->rows == TILE_ROWS) {
            end_tile(s->ending, place, s->resumes, sums, TILE_ROWS, 1, lanes);
            continue;
        }
        TL_UNROLL
        for (int i = 0; i < TILE_ROWS; i++) ragged[i][0] = sums[i][0];
        end_ragged(s, place, ragged, lanes);
    }
}

__attribute__((noinline)) static void compute_tile(strip *s, const float *right, tile_place place,
                                                   int64_t columns) {
    if (s->is_depthwise)
        depthwise_tile(s, right, place, columns);
    else if (columns == TILE_COLUMNS / 2 && s->rows == TILE_ROWS)
        whole_tile(s, right, place, TILE_ROWS, TILE_VECTORS / 2);
    else if (columns < TILE_COLUMNS || s->rows < FEWEST_ROWS)
        ragged_tile(s, right, place, columns);
    else if (s->rows == TILE_ROWS)
        whole_tile(s, right, place, TILE_ROWS, TILE_VECTORS);
    else if (s->rows == TILE_ROWS - 1)
        whole_tile(s, right, place, TILE_ROWS - 1, TILE_VECTORS);
    else
        whole_tile(s, right, place, FEWEST_ROWS, TILE_VECTORS);
}

#endif
