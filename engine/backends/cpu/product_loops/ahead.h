/* Prefetching a piece of an operand a few cache lines at a time, while something else is computed.
 */
#ifndef TL_CPU_PRODUCT_AHEAD_H
#define TL_CPU_PRODUCT_AHEAD_H

#include "engine/backends/cpu/simd/simd.h"

enum { CACHE_LINE = 64 };

/* What is left of some runs of bytes. All zero, it is nothing. */
typedef struct wanted {
    uintptr_t at, end; /* Within the current run. */
    ptrdiff_t bytes, pitch;
    int64_t later_runs;
} wanted;

TL_INLINE wanted wanted_runs(const void *first, int64_t runs, ptrdiff_t bytes, ptrdiff_t pitch) {
    if (runs <= 0 || bytes <= 0) return (wanted){0};
    if (pitch == bytes) {
        bytes *= runs;
        runs = 1;
    }
    const uintptr_t at = (uintptr_t)first;
    return (wanted){at & -(uintptr_t)CACHE_LINE, at + bytes, bytes, pitch, runs - 1};
}

/* At least as many cache lines as are left. */
TL_INLINE int64_t wanted_lines(const wanted *a) {
    return a->bytes ? (a->later_runs + 1) * (a->bytes / CACHE_LINE + 2) : 0;
}

/* Passes over so many cache lines of the current run. */
TL_INLINE void pass_over(wanted *a, int64_t lines) {
    a->at += lines * CACHE_LINE;
    if (__builtin_expect(a->at >= a->end, 0) && a->later_runs > 0) {
        a->later_runs--;
        a->end += a->pitch;
        a->at = (a->end - a->bytes) & -(uintptr_t)CACHE_LINE;
    }
}

/* Asks for the next `lines` cache lines, or for those that are left. */
TL_INLINE void fetch_ahead(wanted *a, int64_t lines) {
    for (; lines > 0 && a->at < a->end; lines--) {
        __builtin_prefetch((const void *)a->at, 0, 2);
        pass_over(a, 1);
    }
}

/* For a loop that has no registers to spare: `turns` times, it fetches `bytes` more from `at` on.
 */
typedef struct burst {
    uintptr_t at, bytes;
    int64_t turns;
} burst;

/* Takes up to `turns` turns of `lines` cache lines, within one run. With nothing left, all the
 * turns are empty. */
TL_INLINE burst take_burst(wanted *a, int64_t lines, int64_t turns) {
    if (a->at >= a->end) return (burst){.turns = turns};
    burst b = {a->at, lines * CACHE_LINE, turns};
    const uintptr_t left = a->end - a->at;
    if (left < b.bytes * turns) b.turns = (uint32_t)(left + b.bytes - 1) / (uint32_t)b.bytes;
    pass_over(a, b.turns * lines);
    return b;
}

TL_INLINE void fetch_turn(burst *b) {
    for (const uintptr_t end = b->at + b->bytes; b->at < end; b->at += CACHE_LINE)
        __builtin_prefetch((const void *)b->at, 0, 2);
}

#endif
