/* Packing filters into the panels that job.h describes. */
#ifndef TL_CPU_CONVOLUTION_PACK_H
#define TL_CPU_CONVOLUTION_PACK_H

#include "engine/backends/cpu/product/tile.h"
#include "engine/backends/cpu/simd/transpose.h"
#include "job.h"
#include "points.h"

/* One place in the windows of LANES filters. Those past the last filter repeat it. */
static void pack_channels(const tl_tensor *w, int64_t filter, ptrdiff_t offset, float *to) {
    const float *from[LANES];
    for (int i = 0; i < LANES; i++) {
        const int64_t own = filter + i < w->shape[0] ? filter + i : w->shape[0] - 1;
        from[i] = (const float *)tl_tensor_address(w) + own * w->strides[0] + offset;
    }
    int64_t channel = 0;
    for (; w->strides[3] == 1 && channel + BLOCK_LANES <= w->shape[3]; channel += BLOCK_LANES) {
        vec turned[BLOCK_LANES];
        vec_gather_block(turned, from, channel);
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES; i++)
            vec_store(to + (channel + i) * TILE_COLUMNS, turned[i]);
    }
    for (; channel < w->shape[3]; channel++)
        vec_store(to + channel * TILE_COLUMNS, vec_gather(from, channel * w->strides[3]));
}

/* `size` is that of one place of the window in a panel, and `pitch` leads from point to point. */
static void transform_panel(int tile, const float *panel, int64_t size, float *to,
                            ptrdiff_t pitch) {
    const int points = tile + 2;
    for (int64_t at = 0; at < size; at += LANES) {
        vec_square window, made;
        for (int i = 0; i < 3 * 3; i++) window[i / 3][i % 3] = vec_load(panel + i * size + at);
        if (tile == 2)
            transform_square(for_tile_2.filters, 2 + 2, 3, window, made);
        else
            transform_square(for_tile_4.filters, MOST_POINTS, 3, window, made);
        for (int i = 0; i < points; i++)
            for (int j = 0; j < points; j++)
                vec_store(to + (i * points + j) * pitch + at, made[i][j]);
    }
}

static void pack_panel(const tl_tensor *w, int64_t tile, int64_t column, float *packed) {
    const int64_t taps = w->shape[1] * w->shape[2], channels = w->shape[3];
    float *panel = packed + column * taps * channels;
    for (int64_t tap = 0; tap < taps; tap++) {
        const ptrdiff_t offset =
            tap / w->shape[2] * w->strides[1] + tap % w->shape[2] * w->strides[2];
        for (int j = 0; j < TILE_COLUMNS; j += LANES)
            pack_channels(w, column + j, offset, panel + tap * channels * TILE_COLUMNS + j);
    }
    if (!tile) return;
    const int64_t point_size = channels * tl_convolution_padded_filters(w->shape[0]);
    transform_panel((int)tile, panel, channels * TILE_COLUMNS,
                    packed + taps * point_size + column * channels, point_size);
}

#endif
