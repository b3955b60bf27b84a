/* The arithmetic probe. Each thread runs independent chains, to cover the latency of one. */
#include "common/dialect.h"
#include "common/shapes.h"

#define TILE (TL_STREAM_GROUP * TL_FMA_CHAINS)
#define STEPS_AT_ONCE 16

/* The chains hold y times this. RDNA 3 issues two multiply-adds at once only in forms that add to
 * their result or add a literal, and 1 is no literal there. */
#define SCALE 8

TL_FUNCTION void advance(real *held) {
    TL_UNROLL
    for (i32 k = 0; k < TL_FMA_CHAINS; k++) held[k] = tl_fma(held[k], (real)0.5f, (real)SCALE);
}

TL_KERNEL(TL_STREAM_GROUP)
TL_UNIT(TL_PREDICATE, TL_GLOBAL const real *x, i64 x_at, TL_GLOBAL real *y, i64 y_at, i64 n,
        i32 steps) {
    if (TL_SKIPPED) return;
    for (i64 first = tl_group() * TILE + tl_thread(); first < n; first += tl_groups() * TILE) {
        real held[TL_FMA_CHAINS];
        TL_UNROLL
        for (i32 k = 0; k < TL_FMA_CHAINS; k++) {
            const i64 at = first + k * TL_STREAM_GROUP;
            held[k] = at < n ? x[x_at + at] * SCALE : 0;
        }
        for (i32 pass = 0; pass < steps / STEPS_AT_ONCE; pass++) {
            TL_UNROLL
            for (i32 step = 0; step < STEPS_AT_ONCE; step++) advance(held);
        }
        for (i32 step = 0; step < steps % STEPS_AT_ONCE; step++) advance(held);
        TL_UNROLL
        for (i32 k = 0; k < TL_FMA_CHAINS; k++) {
            const i64 at = first + k * TL_STREAM_GROUP;
            if (at < n) y[y_at + at] = held[k] * ((real)1 / SCALE);
        }
    }
}
