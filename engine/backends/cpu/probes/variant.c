#include "variant.h"

#include "engine/backends/cpu/simd/real.h"
#include <string.h>

typedef enum action { SUM, NEGATE, COPY, COPY_PAST_CACHES } action;

enum {
    LINE = 64 / sizeof(real),
    UNROLLED = 8,       /* Vectors. As many independent sums hide the adder's latency. */
    FAR_STREAMS = 4,    /* One stream keeps too few lines in flight to fill the path to memory. */
    UPDATE_STREAMS = 12 /* With fewer, an optimizer's step moves memory faster than its limit. */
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
TL_INLINE double walk(action act, real *y, const real *x, int64_t count, int streams) {
    const int prefetched_bytes = streams > FAR_STREAMS ? 512 : 1024;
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
            if (streams > 1 && within % LINE == 0)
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

static double sum_all(void *x, int64_t count, probe_reach reach) {
    if (reach == PROBE_NEAR_CACHE) return walk(SUM, x, x, count, 1);
    return walk(SUM, x, x, count, FAR_STREAMS);
}

static void copy(void *y, void *x, int64_t count, probe_reach reach) {
    if (reach == PROBE_NEAR_CACHE)
        walk(COPY, y, x, count, 1);
    else if (reach == PROBE_LAST_CACHE)
        walk(COPY, y, x, count, FAR_STREAMS);
    else
        walk(COPY_PAST_CACHES, y, x, count, FAR_STREAMS);
}

static void negate(void *x, int64_t count, probe_reach reach) {
    if (reach == PROBE_NEAR_CACHE)
        walk(NEGATE, x, x, count, 1);
    else if (reach == PROBE_LAST_CACHE)
        walk(NEGATE, x, x, count, FAR_STREAMS);
    else
        walk(NEGATE, x, x, count, UPDATE_STREAMS);
}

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

const probe_loops TL_VARIANT = {sum_all, copy, negate, multiply_add};
