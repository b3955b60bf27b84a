/* From sums to outputs. What is cheap happens while the sums are in registers. */
#ifndef TL_CPU_CONVOLUTION_ENDING_H
#define TL_CPU_CONVOLUTION_ENDING_H

#include "engine/backends/cpu/product/then.h"
#include "engine/backends/cpu/product/tile.h"
#include "engine/backends/cpu/simd/partial.h"
#include "job.h"

/* Where a tile of sums belongs: `at` elements into y and other, with rows `pitch` apart. */
typedef struct tile_place {
    ptrdiff_t at, pitch, column;
} tile_place;

TL_INLINE void add_rows(tile_sums sums, int rows, int vectors, int64_t lanes, const float *from,
                        ptrdiff_t pitch) {
    TL_UNROLL
    for (int i = 0; i < rows; i++, from += pitch) {
        from = opaque(from);
        TL_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] += vec_load_some(from + v * LANES, lanes);
    }
}

/* Stores `lanes` of each vector. `resumes`: y holds the sums of earlier depths. */
TL_INLINE void end_tile(const convolution_ending *ending, tile_place place, bool resumes,
                        tile_sums sums, int rows, int vectors, int64_t lanes) {
    float *to = ending->y + place.at;
    if (resumes) add_rows(sums, rows, vectors, lanes, to, place.pitch);
    if (ending->scale) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) {
            const vec scale = vec_load_some(ending->scale + place.column + v * LANES, lanes);
            const vec bias = vec_load_some(ending->bias + place.column + v * LANES, lanes);
            TL_UNROLL
            for (int i = 0; i < rows; i++) sums[i][v] = vec_fma(sums[i][v], scale, bias);
        }
    }
    if (ending->other) add_rows(sums, rows, vectors, lanes, ending->other + place.at, place.pitch);
    const vec least = vec_splat(ending->then == TL_THEN_RELU ? 0 : -INFINITY);
    TL_UNROLL
    for (int i = 0; i < rows; i++, to += place.pitch) {
        to = (float *)opaque(to);
        TL_UNROLL
        for (int v = 0; v < vectors; v++)
            vec_store_some(to + v * LANES,
                           vec_select(vec_less(sums[i][v], least), least, sums[i][v]), lanes);
    }
}

TL_INLINE void activate_as(tl_linear_then then, float *y, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES)
        vec_store_some(y + i, vec_then(then, vec_load_some(y + i, count - i)), count - i);
}

/* Applies the activations that end_tile leaves out, to outputs that it has just stored. */
static void activate(const convolution_ending *ending, tile_place place, int64_t rows,
                     int64_t columns) {
    for (int64_t i = 0; i < rows; i++) {
        float *y = ending->y + place.at + i * place.pitch;
        switch (ending->then) {
        case TL_THEN_GELU: activate_as(TL_THEN_GELU, y, columns); break;
        case TL_THEN_GELU_TANH: activate_as(TL_THEN_GELU_TANH, y, columns); break;
        case TL_THEN_SILU: activate_as(TL_THEN_SILU, y, columns); break;
        default: return;
        }
    }
}

#endif
