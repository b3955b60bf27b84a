#include "variant.h"

#include "engine/backends/cpu/simd/real.h"
#include <string.h>

enum {
    SUMS = 8,                       /* Independent sums hide the adder's latency. */
    CHAINS = TL_SIMD_REGISTERS - 2, /* Every register but those of the two constants. */
    UNROLLED = 4
};

static double sum_all(const void *data, int64_t count) {
    const real *x = data;
    vec sums[SUMS] = {0};
    int64_t i = 0;
    for (; i + SUMS * LANES <= count; i += SUMS * LANES) {
        TL_UNROLL
        for (int k = 0; k < SUMS; k++) sums[k] += vec_load(x + i + k * LANES);
    }
    TL_UNROLL
    for (int k = 1; k < SUMS; k++) sums[0] += sums[k];
    double sum = vec_sum(sums[0]);
    for (; i < count; i++) sum += x[i];
    return sum;
}

static void copy(void *y, const void *x, int64_t count) { memcpy(y, x, count * sizeof(real)); }

/* An ordinary store first reads the line that it replaces, which costs a third of the traffic. */
static void copy_past_caches(void *to, const void *from, int64_t count) {
    real *y = to;
    const real *x = from;
    int64_t i = 0;
    for (; i < count && (uintptr_t)(y + i) % 64 != 0; i++) y[i] = x[i];
    for (; i + UNROLLED * LANES <= count; i += UNROLLED * LANES) {
        TL_UNROLL
        for (int k = 0; k < UNROLLED; k++)
            vbits_stream(y + i + k * LANES, vbits_load(x + i + k * LANES));
    }
    vbits_stream_fence();
    for (; i < count; i++) y[i] = x[i];
}

static void negate(void *data, int64_t count) {
    real *x = data;
    int64_t i = 0;
    for (; i + UNROLLED * LANES <= count; i += UNROLLED * LANES) {
        TL_UNROLL
        for (int k = 0; k < UNROLLED; k++)
            vec_store(x + i + k * LANES, -vec_load(x + i + k * LANES));
    }
    for (; i < count; i++) x[i] = -x[i];
}

TL_INLINE void run_chains(real *y, const real *x, int64_t steps, int chains) {
    vec values[CHAINS];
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

/* Takes narrower tiles at the end, so that a power of two of vectors wastes no arithmetic. */
static void multiply_add(void *to, const void *from, int64_t count, int64_t steps) {
    enum { WIDE = CHAINS * LANES, NARROW = (CHAINS - 2) * LANES };
    real *y = to;
    const real *x = from;
    for (; count >= WIDE && count % NARROW != 0; count -= WIDE, x += WIDE, y += WIDE)
        run_chains(y, x, steps, CHAINS);
    for (; count > 0; count -= NARROW, x += NARROW, y += NARROW) {
        real tile[NARROW] = {0};
        const size_t bytes = (count < NARROW ? count : NARROW) * sizeof(real);
        memcpy(tile, x, bytes);
        run_chains(tile, tile, steps, CHAINS - 2);
        memcpy(y, tile, bytes);
        if (count <= NARROW) break;
    }
}

const tl_probe_variant TL_VARIANT = {sum_all, copy, copy_past_caches, negate, multiply_add};
