/* Copying one matrix into its tiles, and scaling it. Each thread copies its own shares. */
#ifndef TL_CPU_EIGH_WIDE_LOAD_H
#define TL_CPU_EIGH_WIDE_LOAD_H

#include "engine/backends/cpu/eigh/common/columns.h"
#include "workspace.h"

TL_INLINE vbits rows_after(ptrdiff_t row, ptrdiff_t block) {
    return vec_less(vec_splat((real)(row - block * LANES)), vec_lane_numbers());
}

/* Reads the columns of a tile below the diagonal. */
TL_INLINE void read_tile(const eigh_problem *problem, const real *matrix, ptrdiff_t block,
                         ptrdiff_t tile, num columns[LANES]) {
    const ptrdiff_t n = problem->n, top = block * LANES;
    const ptrdiff_t row = problem->a.row, column = problem->a.column;
    const real *first = matrix + tile * LANES * column;
    if (!TL_COMPLEX && row == 1 && top + LANES <= n) {
        for (int j = 0; j < LANES; j++) columns[j] = num_real(vec_load(first + j * column + top));
        return;
    }
    const real *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) rows[lane] = first + smaller(top + lane, n - 1) * row;
    gather_line(columns, rows, 0, column, LANES);
    const vbits inside = ~rows_after(n - 1, block);
    for (int j = 0; j < LANES; j++) columns[j] = num_keep(inside, columns[j]);
}

TL_INLINE void read_diagonal_tile(const eigh_problem *problem, const real *matrix, ptrdiff_t tile,
                                  num columns[LANES]) {
    const ptrdiff_t top = tile * LANES, row = problem->a.row, column = problem->a.column;
    for (int j = 0; j < LANES; j++) columns[j] = num_zero();
    for (ptrdiff_t i = 0; i < smaller(LANES, problem->n - top); i++) {
        for (ptrdiff_t j = 0; j <= i; j++) {
            const real *entry = matrix + (top + i) * row + (top + j) * column;
            columns[j].part[0][i] = entry[0];
            columns[i].part[0][j] = entry[0];
            if (!TL_COMPLEX || i == j) continue;
            columns[j].part[IM][i] = entry[IM];
            columns[i].part[IM][j] = -entry[IM];
        }
    }
}

static magnitude copy_share(const eigh_problem *problem, const real *matrix,
                            const wide_workspace *work, ptrdiff_t share) {
    magnitude seen = {0};
    for (ptrdiff_t tile = share; tile < work->blocks; tile += work->shares) {
        num *places[LANES];
        for (int j = 0; j < LANES; j++) places[j] = wide_column(work, tile * LANES + j);
        for (ptrdiff_t block = tile; block < work->blocks; block++) {
            num columns[LANES];
            if (block == tile)
                read_diagonal_tile(problem, matrix, tile, columns);
            else
                read_tile(problem, matrix, block, tile, columns);
            for (int j = 0; j < LANES; j++) {
                magnitude_include(&seen, columns[j]);
                places[j][block * WIDE_COLUMNS] = columns[j];
            }
        }
    }
    return seen;
}

/* That of the whole matrix, in every lane. */
static magnitude combined_magnitude(const wide_workspace *work) {
    real largest = 0;
    for (const magnitude *seen = work->magnitudes; seen < work->magnitudes + work->shares; seen++) {
        for (int lane = 0; lane < LANES; lane++)
            if (seen->largest[lane] > largest) largest = seen->largest[lane];
    }
    return (magnitude){vec_splat(largest)};
}

static void load_wide(const eigh_problem *problem, int64_t index, const wide_workspace *work,
                      eigh_threads threads) {
    const real *matrix = eigh_item(&problem->a, index);
    const index_range own = threads_part(threads, work->shares);
    for (ptrdiff_t share = own.first; share < own.end; share++)
        work->magnitudes[share] = copy_share(problem, matrix, work, share);
    threads_wait(threads);
    const magnitude seen = combined_magnitude(work);
    const vec scale = 1 / magnitude_unit(seen);
    const bool conjugate = problem->conjugate;
    for (ptrdiff_t share = own.first; share < own.end; share++) {
        for (ptrdiff_t tile = share; tile < work->blocks; tile += work->shares) {
            num *first = wide_column(work, tile * LANES) + tile * WIDE_COLUMNS;
            for (num *x = first; x < first + (work->blocks - tile) * LANES; x++)
                *x = scaled_entry(*x, scale, is_not_finite(seen), conjugate);
        }
    }
}

#endif
