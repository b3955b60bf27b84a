/* Transposing copies, for one instruction set and one width of element. */
#include "engine/backends/cpu/simd/transpose.h"
#include "turn.h"

#include <stdlib.h>
#include <string.h>

/* A last step that would pass the end overlaps the one before it instead. */
TL_INLINE int64_t next_step(int64_t at, int64_t step, int64_t end) {
    return at + step < end && at + 2 * step > end ? end - step : at + step;
}

static void write_vectors(real *to, int64_t to_pitch, const real *from, int64_t from_pitch,
                          int64_t rows, int64_t columns) {
    for (int64_t j = 0; j < columns; j = next_step(j, LANES, columns)) {
        const real *lines[LANES];
        TL_UNROLL
        for (int lane = 0; lane < LANES; lane++) lines[lane] = from + (j + lane) * from_pitch;
        for (int64_t i = 0; i < rows; i = next_step(i, BLOCK_LANES, rows)) {
            vec x[BLOCK_LANES];
            vec_gather_block(x, lines, i);
            TL_UNROLL
            for (int k = 0; k < BLOCK_LANES; k++) vec_store(to + (i + k) * to_pitch + j, x[k]);
        }
    }
}

static void read_vectors(real *to, int64_t to_pitch, const real *from, int64_t from_pitch,
                         int64_t rows, int64_t columns) {
    for (int64_t i = 0; i < rows; i = next_step(i, LANES, rows)) {
        real *lines[LANES];
        TL_UNROLL
        for (int lane = 0; lane < LANES; lane++) lines[lane] = to + (i + lane) * to_pitch;
        for (int64_t j = 0; j < columns; j = next_step(j, BLOCK_LANES, columns)) {
            vec x[BLOCK_LANES];
            TL_UNROLL
            for (int k = 0; k < BLOCK_LANES; k++) x[k] = vec_load(from + (j + k) * from_pitch + i);
            vec_scatter_block(lines, j, x);
        }
    }
}

TL_INLINE void copy_each(real *to, int64_t to_stride, const real *from, int64_t from_stride,
                         int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, sizeof *to);
}

/* Whole vectors go to the side whose lines lie farther apart. Such lines may share a set of the
 * cache, and are then best visited only once. */
static void turn(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
                 int64_t columns) {
    const bool can_write = columns >= LANES && rows >= BLOCK_LANES;
    const bool can_read = rows >= LANES && columns >= BLOCK_LANES;
    if (can_write && (!can_read || llabs(from_pitch) <= llabs(to_pitch))) {
        write_vectors(to, to_pitch, from, from_pitch, rows, columns);
    } else if (can_read) {
        read_vectors(to, to_pitch, from, from_pitch, rows, columns);
    } else if (rows < columns) {
        for (int64_t i = 0; i < rows; i++)
            copy_each((real *)to + i * to_pitch, 1, (const real *)from + i, from_pitch, columns);
    } else {
        for (int64_t j = 0; j < columns; j++)
            copy_each((real *)to + j, to_pitch, (const real *)from + j * from_pitch, 1, rows);
    }
}

const tl_turn_loops TL_VARIANT = {turn};
