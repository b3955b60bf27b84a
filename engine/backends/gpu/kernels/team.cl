/* Moves between ranks' heaps: the sum of some heaps, in order, is written to some. A thread loads
 * 16 bytes from every source before it adds, so that the loads from all peers are in flight
 * together. */
#include "common/dialect.h"

#include "../../../formulas/narrow.h"
#include "team_layout.h"

typedef union TL_ALIGNED(16) piece {
    u64 words[2];
    real reals[16 / sizeof(real)];
    u16 halves[8];
} piece;

TL_FUNCTION real widen(i32 type, u16 bits) {
    return type == TL_TEAM_BF16 ? tl_f32_of_bf16(bits) : tl_f32_of_f16(bits);
}

TL_FUNCTION u16 narrow(i32 type, real x) {
    return type == TL_TEAM_BF16 ? tl_bf16_of_f32((float)x) : tl_f16_of_f32((float)x);
}

TL_FUNCTION bool has(i32 ranks, i32 rank) { return ranks >> rank & 1; }

/* A sum starts at -0, which leaves any first term as it is. */
TL_FUNCTION piece add_pieces(i32 type, i32 sources, const piece *terms) {
    piece sum;
    if (type == TL_TEAM_REAL) {
        TL_UNROLL
        for (i32 i = 0; i < (i32)(16 / sizeof(real)); i++) {
            real x = -0.0f;
            TL_UNROLL
            for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++)
                if (has(sources, rank)) x += terms[rank].reals[i];
            sum.reals[i] = x;
        }
    } else {
        TL_UNROLL
        for (i32 i = 0; i < 8; i++) {
            real x = -0.0f;
            TL_UNROLL
            for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++)
                if (has(sources, rank)) x += widen(type, terms[rank].halves[i]);
            sum.halves[i] = narrow(type, x);
        }
    }
    return sum;
}

#define HEAP(rank)                                                                                 \
    ((rank) == 0   ? h0                                                                            \
     : (rank) == 1 ? h1                                                                            \
     : (rank) == 2 ? h2                                                                            \
     : (rank) == 3 ? h3                                                                            \
     : (rank) == 4 ? h4                                                                            \
     : (rank) == 5 ? h5                                                                            \
     : (rank) == 6 ? h6                                                                            \
                   : h7)

/* `sources` and `targets` have a bit for each rank. Offsets are in bytes. */
TL_KERNEL(TL_TEAM_GROUP)
team_sum(TL_PREDICATE, TL_GLOBAL u8 *h0, TL_GLOBAL u8 *h1, TL_GLOBAL u8 *h2, TL_GLOBAL u8 *h3,
         TL_GLOBAL u8 *h4, TL_GLOBAL u8 *h5, TL_GLOBAL u8 *h6, TL_GLOBAL u8 *h7, i64 from, i64 to,
         i64 bytes, i32 sources, i32 targets, i32 type) {
    if (TL_SKIPPED) return;
    const i64 thread = tl_group() * TL_TEAM_GROUP + tl_thread();
    const i64 threads = tl_groups() * TL_TEAM_GROUP;
    const i64 whole = (from | to) % 16 == 0 ? bytes / 16 * 16 : 0;
    for (i64 at = 16 * thread; at < whole; at += 16 * threads) {
        piece terms[TL_TEAM_GPU_RANKS];
        TL_UNROLL
        for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++)
            if (has(sources, rank)) terms[rank] = *(TL_GLOBAL piece *)(HEAP(rank) + from + at);
        const piece sum = add_pieces(type, sources, terms);
        TL_UNROLL
        for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++)
            if (has(targets, rank)) *(TL_GLOBAL piece *)(HEAP(rank) + to + at) = sum;
    }
    const i64 width = type == TL_TEAM_REAL ? (i64)sizeof(real) : 2;
    for (i64 at = whole + width * thread; at < bytes; at += width * threads) {
        real sum = -0.0f;
        TL_ROLLED
        for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++) {
            if (!has(sources, rank)) continue;
            TL_GLOBAL u8 *term = HEAP(rank) + from + at;
            sum += type == TL_TEAM_REAL ? *(TL_GLOBAL real *)term
                                        : widen(type, *(TL_GLOBAL u16 *)term);
        }
        TL_ROLLED
        for (i32 rank = 0; rank < TL_TEAM_GPU_RANKS; rank++) {
            if (!has(targets, rank)) continue;
            if (type == TL_TEAM_REAL)
                *(TL_GLOBAL real *)(HEAP(rank) + to + at) = sum;
            else
                *(TL_GLOBAL u16 *)(HEAP(rank) + to + at) = narrow(type, sum);
        }
    }
}

#if TL_REAL_BITS == 32
TL_KERNEL(TL_TEAM_GROUP)
team_copy(TL_PREDICATE, TL_GLOBAL const u8 *source, TL_GLOBAL u8 *target, i64 from, i64 to,
          i64 bytes) {
    if (TL_SKIPPED) return;
    const i64 thread = tl_group() * TL_TEAM_GROUP + tl_thread();
    const i64 threads = tl_groups() * TL_TEAM_GROUP;
    const i64 whole = (from | to) % 16 == 0 ? bytes / 16 * 16 : 0;
    for (i64 at = 16 * thread; at < whole; at += 16 * threads)
        *(TL_GLOBAL piece *)(target + to + at) = *(TL_GLOBAL const piece *)(source + from + at);
    for (i64 at = whole + thread; at < bytes; at += threads) target[to + at] = source[from + at];
}
#endif
