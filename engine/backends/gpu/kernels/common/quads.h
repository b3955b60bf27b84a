/* A quad is four neighbouring elements of f32, bf16 or f16, which one instruction loads or stores.
 * It must lie on a boundary of its own size. `stored` is a TL_STORED_ type, and `at` and `step`
 * count quads. */
#ifndef TL_QUADS_H
#define TL_QUADS_H

#include "../../../../formulas/bytecode.h"
#include "convert.h"

#define TL_MOST_QUADS 8 /* That one call moves. */

typedef struct TL_ALIGNED(16) tl_f32_quad {
    float at[4];
} tl_f32_quad;

typedef struct TL_ALIGNED(8) tl_narrow_quad {
    u32 pairs[2];
} tl_narrow_quad;

TL_FUNCTION tl_f32_quad tl_quad_of(float x) {
    const tl_f32_quad same = {{x, x, x, x}};
    return same;
}

TL_FUNCTION tl_f32_quad tl_widen_quad(bool is_f16, tl_narrow_quad narrow) {
    tl_f32_quad wide;
    tl_widen_pair(is_f16, narrow.pairs[0], wide.at);
    tl_widen_pair(is_f16, narrow.pairs[1], wide.at + 2);
    return wide;
}

TL_FUNCTION tl_narrow_quad tl_round_quad(bool to_f16, tl_f32_quad wide) {
    const tl_narrow_quad narrow = {{tl_round_pair(to_f16, wide.at[0], wide.at[1]),
                                    tl_round_pair(to_f16, wide.at[2], wide.at[3])}};
    return narrow;
}

/* Loads the first `present` of `count` quads, all in flight together. The others become zeros.
 * `count` must be a constant. */
TL_FUNCTION void tl_load_quads(i32 stored, TL_GLOBAL const u8 *buffer, i64 at, i32 step, i32 count,
                               i32 present, tl_f32_quad *quads) {
    if (stored == TL_STORED_F32) {
        TL_GLOBAL const tl_f32_quad *from = (TL_GLOBAL const tl_f32_quad *)buffer + at;
        TL_UNROLL
        for (i32 q = 0; q < count; q++, from += step) {
            quads[q] = tl_quad_of(0);
            if (q < present) quads[q] = *from;
        }
        return;
    }
    TL_GLOBAL const tl_narrow_quad *from = (TL_GLOBAL const tl_narrow_quad *)buffer + at;
    tl_narrow_quad narrow[TL_MOST_QUADS];
    TL_UNROLL
    for (i32 q = 0; q < count; q++, from += step) {
        narrow[q].pairs[0] = narrow[q].pairs[1] = 0;
        if (q < present) narrow[q] = *from;
    }
    if (stored == TL_STORED_F16) {
        TL_UNROLL
        for (i32 q = 0; q < count; q++) quads[q] = tl_widen_quad(true, narrow[q]);
    } else {
        TL_UNROLL
        for (i32 q = 0; q < count; q++) quads[q] = tl_widen_quad(false, narrow[q]);
    }
}

/* Rounds and stores the first `present` of `count` quads. `count` must be a constant. */
TL_FUNCTION void tl_store_quads(i32 stored, TL_GLOBAL u8 *buffer, i64 at, i32 step, i32 count,
                                i32 present, const tl_f32_quad *quads) {
    TL_GLOBAL tl_f32_quad *wide = (TL_GLOBAL tl_f32_quad *)buffer + at;
    TL_GLOBAL tl_narrow_quad *narrow = (TL_GLOBAL tl_narrow_quad *)buffer + at;
    if (stored == TL_STORED_F32) {
        TL_UNROLL
        for (i32 q = 0; q < count; q++, wide += step)
            if (q < present) *wide = quads[q];
    } else if (stored == TL_STORED_F16) {
        TL_UNROLL
        for (i32 q = 0; q < count; q++, narrow += step)
            if (q < present) *narrow = tl_round_quad(true, quads[q]);
    } else {
        TL_UNROLL
        for (i32 q = 0; q < count; q++, narrow += step)
            if (q < present) *narrow = tl_round_quad(false, quads[q]);
    }
}

#endif
