/* A group makes a tile of TILE by TILE results, and each thread a square of them in registers.
 * Slices of both sides pass through local memory, decoded; the next slice is loaded before the
 * arithmetic on this one, and stored into the other half after it. */
#include "../common/dialect.h"

#include "../common/quads.h"
#include "product_operands.h"

#define DEPTH TL_TILE_DEPTH(TILE)
#define QUADS (TILE / 64)    /* Along each side of a thread's square. They are 64 apart. */
#define PITCH (TILE / 4 + 1) /* In quads. The odd one spreads a line's depths over the banks. */

/* A thread's four numbers of a slice lie along the side's more contiguous direction. */
typedef struct loader {
    side from;
    i64 corner; /* The tile's first line. */
    i32 line, depth;
    bool along;
} loader;

TL_FUNCTION loader loader_of(side from, i64 corner) {
    const i32 t = tl_thread();
    const bool along = from.encoding >= TL_AS_MX || (u64)from.step <= (u64)from.line;
    const loader made = {from, corner, along ? t / (DEPTH / 4) : t % (TILE / 4) * 4,
                         along ? t % (DEPTH / 4) * 4 : t / (TILE / 4), along};
    return made;
}

TL_FUNCTION quad load(const loader *l, bool may_be_mx, i64 first) {
    const side *s = &l->from;
    const i64 line = l->corner + l->line, depth = first + l->depth;
    const i32 down = l->along ? 0 : 1, deeper = 1 - down;
    TL_GLOBAL const u8 *at = s->first + line * s->line + depth * s->step;
    const i64 stride = l->along ? s->step : s->line;
    const bool is_inside = line + 3 * down < s->lines && depth + 3 * deeper < s->end;
    if (s->encoding == TL_AS_REAL && stride == sizeof(real) && is_inside && is_aligned(at, 16))
        return *(TL_GLOBAL const quad *)at;
    quad loaded;
    const bool is_f16 = s->encoding == TL_AS_F16;
    if (TL_REAL_BITS == 32 && (is_f16 || s->encoding == TL_AS_BF16) && stride == 2 && is_inside &&
        is_aligned(at, 8)) {
        const tl_f32_quad wide = tl_widen_quad(is_f16, *(TL_GLOBAL const tl_narrow_quad *)at);
        TL_UNROLL
        for (i32 i = 0; i < 4; i++) loaded.at[i] = wide.at[i];
        return loaded;
    }
    TL_UNROLL
    for (i32 i = 0; i < 4; i++)
        loaded.at[i] = read_element(s, may_be_mx, line + i * down, depth + i * deeper);
    return loaded;
}

TL_FUNCTION void stage(const loader *l, quad loaded, TL_LOCAL real *slice) {
    TL_LOCAL real *to = slice + l->depth * 4 * PITCH + l->line;
    TL_UNROLL
    for (i32 i = 0; i < 4; i++) to[l->along ? i * 4 * PITCH : i] = loaded.at[i];
}

TL_ROUTINE void multiply(real *sums, TL_LOCAL const quad *rows, TL_LOCAL const quad *columns) {
    TL_UNROLL
    for (i32 d = 0; d < DEPTH; d++) {
        quad x[QUADS], y[QUADS];
        TL_UNROLL
        for (i32 q = 0; q < QUADS; q++) {
            x[q] = rows[d * PITCH + 16 * q];
            y[q] = columns[d * PITCH + 16 * q];
        }
        TL_UNROLL
        for (i32 i = 0; i < 16 * QUADS * QUADS; i++) {
            const i32 row = i / (4 * QUADS), column = i % (4 * QUADS);
            sums[i] = tl_fma(x[row / 4].at[row % 4], y[column / 4].at[column % 4], sums[i]);
        }
    }
}

#define SLICE (DEPTH * PITCH * 4)
/* Two halves of f64 would not fit the local memory that every device has. */
#define HALVES (TL_REAL_BITS == 64 ? 1 : 2)

TL_KERNEL(TL_TILE_GROUP) TL_UNIT(PRODUCT_PARAMETERS) {
    TL_SHARED TL_ALIGNED(16) real rows[HALVES * SLICE];
    TL_SHARED TL_ALIGNED(16) real columns[HALVES * SLICE];
    if (TL_SKIPPED) return;
    /* Neighbouring groups go down the result, and so read the same weights. */
    const i64 down = (layout->m + TILE - 1) / TILE, across = (layout->n + TILE - 1) / TILE;
    const i64 group = first_group + tl_group(), share = group / down / across;
    const i64 row = group % down * TILE, column = group / down % across * TILE;
    const tl_product_batch_dim place = place_of_item(layout, share % layout->count);
    const i64 first = share / layout->count * layout->split_depth;
    const i64 end =
        first + layout->split_depth < layout->k ? first + layout->split_depth : layout->k;
    const loader left = loader_of(side_of(layout, false, a + a_at + place.a, scales, end), row);
    const loader right = loader_of(side_of(layout, true, b + b_at + place.b, scales, end), column);
    const i32 y = tl_thread() / 16, x = tl_thread() % 16;

    real sums[16 * QUADS * QUADS];
    TL_UNROLL
    for (i32 i = 0; i < 16 * QUADS * QUADS; i++) sums[i] = 0;
    quad of_left = load(&left, false, first), of_right = load(&right, true, first);
    i64 depth = first;
    i32 turn = 0;
    do {
        if (HALVES == 1) tl_barrier();
        stage(&left, of_left, rows + turn * SLICE);
        stage(&right, of_right, columns + turn * SLICE);
        tl_barrier();
        depth += DEPTH;
        of_left = load(&left, false, depth);
        of_right = load(&right, true, depth);
        multiply(sums, (TL_LOCAL const quad *)(rows + turn * SLICE) + y,
                 (TL_LOCAL const quad *)(columns + turn * SLICE) + x);
        turn = (turn + 1) % HALVES;
    } while (depth < end);

    const sink to =
        PRODUCT_SINK(place.c, partials ? partials + share * layout->m * layout->n : partials);
    /* The sums leave through local memory, which keeps the code short and the writes coalesced. */
    TL_LOCAL real *leaving = rows;
    TL_UNROLL
    for (i32 i = 0; i < 16 * QUADS * QUADS; i += 4) {
        tl_barrier();
        TL_UNROLL
        for (i32 j = 0; j < 4; j++) leaving[tl_thread() * 4 + j] = sums[i + j];
        tl_barrier();
        const i32 r = i / (4 * QUADS);
        TL_ROLLED
        for (i32 at = tl_thread(); at < 4 * TL_TILE_GROUP; at += TL_TILE_GROUP)
            write_sum(layout, &to, row + r / 4 * 64 + at / 64 * 4 + r % 4,
                      column + i / 4 % QUADS * 64 + at % 64, leaving[at]);
    }
    tl_finish();
}

#if TILE == 64
/* Adds split sums in order, a thread for each result. */
TL_KERNEL(TL_TILE_GROUP) product_join(PRODUCT_PARAMETERS) {
    if (TL_SKIPPED) return;
    const i64 each = layout->m * layout->n, all = each * layout->count;
    const i64 index = (first_group + tl_group()) * TL_TILE_GROUP + tl_thread();
    if (index >= all) return;
    real sum = 0;
    for (i64 split = 0; split < layout->splits; split++) sum += partials[split * all + index];
    const sink to = PRODUCT_SINK(place_of_item(layout, index / each).c, 0);
    write_sum(layout, &to, index % each / layout->n, index % layout->n, sum);
}
#endif
