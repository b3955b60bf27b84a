#include "variant.h"

#include "dots.h"
#include "engine/backends/cpu/simd/real.h"
#include <string.h>

typedef enum action { SUM, NEGATE, COPY, COPY_PAST_CACHES } action;

enum {
    LINE = 64 / sizeof(real),
    UNROLLED = 8 /* Vectors. As many independent sums hide the adder's latency. */
};

TL_INLINE double walk_singly(action act, real *y, const real *x, int64_t from, int64_t to) {
    double sum = 0;
    for (int64_t i = from; i < to; i++) {
        if (act == SUM)
            sum += x[i];
        else
            y[i] = act == NEGATE ? -x[i] : x[i];
    }
    return sum;
}

TL_INLINE void walk_vector(action act, real *y, const real *x, vec *sum) {
    const vec value = vec_load(x);
    if (act == SUM)
        *sum += value;
    else if (act == COPY_PAST_CACHES) /* An ordinary store first reads the line it replaces. */
        vbits_stream(y, (vbits)value);
    else
        vec_store(y, act == NEGATE ? -value : value);
}

/* Goes through `streams` parts of the vector side by side. `y` is `x` unless it copies. */
TL_INLINE double walk(action act, real *y, const real *x, int64_t count, int streams,
                      int prefetched_bytes) {
    const int share = UNROLLED / streams * LANES, step = share > LINE ? share : LINE;
    const int64_t misfit = (int64_t)(-(uintptr_t)y % 64 / sizeof(real));
    const int64_t head = misfit < count ? misfit : count;
    int64_t steps = (count - head) / streams / step;
    if (streams > 1 && steps > 0)
        steps -= 1 - steps % 2; /* Odd, so the parts take different sets. */
    const int64_t length = steps * step;
    vec sums[UNROLLED] = {0};
    for (int64_t i = head; i < head + length; i += step) {
        TL_UNROLL
        for (int k = 0; k < streams * step / LANES; k++) {
            const int64_t within = k * LANES % step, at = i + k * LANES / step * length + within;
            if (prefetched_bytes && within % LINE == 0)
                __builtin_prefetch((const void *)((uintptr_t)(x + at) + prefetched_bytes));
            walk_vector(act, y + at, x + at, &sums[k % UNROLLED]);
        }
    }
    if (act == COPY_PAST_CACHES) vbits_stream_fence();
    TL_UNROLL
    for (int k = 1; k < UNROLLED; k++) sums[0] += sums[k];
    return vec_sum(sums[0]) + walk_singly(act, y, x, 0, head) +
           walk_singly(act, y, x, head + streams * length, count);
}

/* One stream may keep too few lines in flight to fill the path to memory, and many may defeat the
 * processor's own prefetching. */
TL_INLINE double walk_in(int way, action act, real *y, const real *x, int64_t count) {
    switch (way) {
    case 0: return walk(act, y, x, count, 1, 0);
    case 1: return walk(act, y, x, count, 1, 2048);
    case 2: return walk(act, y, x, count, 2, 2048);
    case 3: return walk(act, y, x, count, 4, 0);
    case 4: return walk(act, y, x, count, 4, 1024);
    default: return walk(act, y, x, count, 12, 512);
    }
}

static double sum_all(void *x, int64_t count, int way) { return walk_in(way, SUM, x, x, count); }

static void copy(void *y, void *x, int64_t count, int way) { walk_in(way, COPY, y, x, count); }

static void copy_past_caches(void *y, void *x, int64_t count, int way) {
    walk_in(way, COPY_PAST_CACHES, y, x, count);
}

static void negate(void *x, int64_t count, int way) { walk_in(way, NEGATE, x, x, count); }

/* Independent chains of multiply-adds. Two sizes of tile cover a power of two with no waste. */
enum { MANY_CHAINS = TL_SIMD_REGISTERS * 3 / 4, FEW_CHAINS = TL_SIMD_REGISTERS / 2 };

TL_INLINE void run_chains(real *y, const real *x, int64_t steps, int chains) {
    vec values[MANY_CHAINS];
    TL_UNROLL
    for (int k = 0; k < chains; k++) values[k] = vec_load(x + k * LANES);
    for (int64_t step = 0; step < steps; step++) {
        TL_UNROLL
        for (int k = 0; k < chains; k++)
            values[k] = vec_fma(values[k], vec_splat((real)0.5), vec_splat(1));
    }
    TL_UNROLL
    for (int k = 0; k < chains; k++) vec_store(y + k * LANES, values[k]);
}

static void multiply_add(void *to, const void *from, int64_t count, int64_t steps) {
    enum { LARGE = MANY_CHAINS * LANES, SMALL = FEW_CHAINS * LANES };
    real *y = to;
    const real *x = from;
    int64_t i = 0;
    for (; count - i >= LARGE && count - i != 2 * SMALL; i += LARGE)
        run_chains(y + i, x + i, steps, MANY_CHAINS);
    for (; i < count; i += SMALL) {
        real tile[SMALL] = {0};
        const size_t bytes = (count - i < SMALL ? count - i : SMALL) * sizeof(real);
        memcpy(tile, x + i, bytes);
        run_chains(tile, tile, steps, FEW_CHAINS);
        memcpy(y + i, tile, bytes);
    }
}

const probe_loops TL_VARIANT = {sum_all, copy, copy_past_caches, negate, multiply_add, DOT_LOOP};
