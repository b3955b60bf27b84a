/* The bandwidth probes. A group takes a tile at a time, and a thread has all its loads of that tile
 * in flight together. Whole tiles of aligned vectors move in 16-byte pieces. */
#include "common/dialect.h"
#include "common/shapes.h"

#define TILE (TL_STREAM_GROUP * TL_STREAM_ITEMS)
#define QUADS (TL_STREAM_ITEMS / 4)

typedef struct TL_ALIGNED(16) quad {
    float x, y, z, w;
} quad;

/* How many leading elements lie in tiles that can move as quads. */
TL_FUNCTION i64 tiled_length(i64 n, TL_GLOBAL const float *x, TL_GLOBAL const float *y) {
    return ((u64)x | (u64)y) % 16 == 0 ? n - n % TILE : 0;
}

TL_FUNCTION void load_tile(quad *held, TL_GLOBAL const float *tile) {
    TL_UNROLL
    for (i32 k = 0; k < QUADS; k++)
        held[k] = ((TL_GLOBAL const quad *)tile)[k * TL_STREAM_GROUP + tl_thread()];
}

/* Choosing between whole quads would make clang keep them in memory. */
TL_FUNCTION float negated_if(bool negate, float x) { return negate ? -x : x; }

TL_FUNCTION void move(TL_GLOBAL float *to, TL_GLOBAL const float *from, i64 n, i64 tiled,
                      bool negate) {
    for (i64 at = tl_group() * TILE; at < tiled; at += tl_groups() * TILE) {
        quad held[QUADS];
        load_tile(held, from + at);
        TL_UNROLL
        for (i32 k = 0; k < QUADS; k++) {
            const quad moved = {negated_if(negate, held[k].x), negated_if(negate, held[k].y),
                                negated_if(negate, held[k].z), negated_if(negate, held[k].w)};
            ((TL_GLOBAL quad *)(to + at))[k * TL_STREAM_GROUP + tl_thread()] = moved;
        }
    }
    for (i64 at = tiled + tl_group() * TL_STREAM_GROUP + tl_thread(); at < n;
         at += tl_groups() * TL_STREAM_GROUP)
        to[at] = negated_if(negate, from[at]);
}

TL_KERNEL(TL_STREAM_GROUP)
probe_copy(TL_PREDICATE, TL_GLOBAL const float *x, i64 x_at, TL_GLOBAL float *y, i64 y_at, i64 n) {
    if (TL_SKIPPED) return;
    move(y + y_at, x + x_at, n, tiled_length(n, x + x_at, y + y_at), false);
}

TL_KERNEL(TL_STREAM_GROUP) probe_update(TL_PREDICATE, TL_GLOBAL float *x, i64 x_at, i64 n) {
    if (TL_SKIPPED) return;
    move(x + x_at, x + x_at, n, tiled_length(n, x + x_at, 0), true);
}

/* Each group writes its own sum; a second launch, of one group, adds those up. The groups share out
 * the tiles of all passes, so a small vector is read from every compute unit's own cache. */
TL_KERNEL(TL_STREAM_GROUP)
probe_read(TL_PREDICATE, TL_GLOBAL const float *x, i64 x_at, TL_GLOBAL float *sums, i64 sums_at,
           i64 n, i32 passes) {
    TL_SHARED float partial[TL_STREAM_GROUP];
    if (TL_SKIPPED) return;
    const i64 tiled = tiled_length(n, x + x_at, 0);
    float sum = 0;
    const i64 stride = tiled ? tl_groups() * TILE % tiled : 0;
    i64 place = tiled ? tl_group() * TILE % tiled : 0;
    for (i64 done = tl_group() * TILE; done < tiled * passes; done += tl_groups() * TILE) {
        quad held[QUADS];
        load_tile(held, x + x_at + place);
        place += stride;
        if (place >= tiled) place -= tiled;
        TL_UNROLL
        for (i32 k = 0; k < QUADS; k++) sum += (held[k].x + held[k].y) + (held[k].z + held[k].w);
    }
    const i64 rest = n - tiled;
    for (i64 at = tl_group() * TL_STREAM_GROUP + tl_thread(); at < rest * passes;
         at += tl_groups() * TL_STREAM_GROUP)
        sum += x[x_at + tiled + (at < rest ? at : at % rest)];

    partial[tl_thread()] = sum;
    for (i32 width = TL_STREAM_GROUP / 2; width > 0; width /= 2) {
        tl_barrier();
        if (tl_thread() < width) partial[tl_thread()] += partial[tl_thread() + width];
    }
    if (tl_thread() == 0) sums[sums_at + tl_group()] = partial[0];
    tl_finish();
}

/* One thread works, so each load waits for the one before. */
TL_KERNEL(TL_STREAM_GROUP)
probe_chase(TL_PREDICATE, TL_GLOBAL const i32 *x, i64 x_at, TL_GLOBAL i32 *position,
            i64 position_at, i64 n, i32 steps) {
    if (TL_SKIPPED || tl_thread() != 0) return;
    TL_GLOBAL const i32 *next = x + x_at;
    i32 at = position[position_at];
    for (i32 step = 0; step < steps && at >= 0 && at < n; step++) at = next[at];
    position[position_at] = at;
}
