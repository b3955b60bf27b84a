/* Sizes, and the cutting of working memory into arrays. */
#ifndef TL_CPU_EIGH_LAYOUT_H
#define TL_CPU_EIGH_LAYOUT_H

#include "number.h"

enum { CACHE_LINE = 64 };

TL_INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
TL_INLINE ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
TL_INLINE ptrdiff_t pieces_of(ptrdiff_t n, ptrdiff_t size) { return (n + size - 1) / size; }
TL_INLINE ptrdiff_t blocks_of(ptrdiff_t n) { return pieces_of(n, LANES); }

/* The distance between columns of n real numbers. It is an odd number of cache lines, so that the
 * entries of a row spread over the cache's sets. */
TL_INLINE ptrdiff_t column_pitch(ptrdiff_t n) {
    const ptrdiff_t line = CACHE_LINE / sizeof(real);
    return (pieces_of(n, line) | 1) * line;
}

/* Entry (i, j) of a packed lower triangle is at packed_column(n, j) + i. */
TL_INLINE ptrdiff_t packed_column(ptrdiff_t n, ptrdiff_t j) { return j * (2 * n - j - 1) >> 1; }
TL_INLINE ptrdiff_t packed_size(ptrdiff_t n) { return n * (n + 1) / 2; }

/* With no memory, an arena only counts the bytes. */
typedef struct arena {
    char *memory;
    size_t bytes;
} arena;

TL_INLINE void *carve(arena *from, size_t bytes) {
    void *start = from->memory ? from->memory + from->bytes : NULL;
    from->bytes += (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return start;
}

/* Carves an array for each of `count` threads, and returns that of thread `index`. */
TL_INLINE void *carve_own(arena *from, size_t bytes, int index, int count) {
    const size_t each = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    char *all = carve(from, each * count);
    return all ? all + each * index : NULL;
}

#endif
