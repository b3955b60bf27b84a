/* Transforming the eigenvectors of the tridiagonal matrix back, by panels of reflectors.
 *
 * A strip holds some eigenvectors, one in each lane, in rows of TILE_VECTORS vectors. It meets all
 * panels while it is in the cache. A panel U takes two products, U' S and S += U Y, and both are
 * real: only the short step from U' S to Y knows of complex numbers. */
#ifndef TL_CPU_EIGH_WIDE_REFLECT_H
#define TL_CPU_EIGH_WIDE_REFLECT_H

#include "engine/backends/cpu/eigh/common/columns.h"
#include "workspace.h"

enum { STRIP_NUMS = TILE_VECTORS / PARTS };

typedef num strip_row[STRIP_NUMS];

typedef struct reflector_panel {
    const real *columns;
    ptrdiff_t count, top; /* The reflectors are zero above row `top`. */
    panel_factors *factors;
} reflector_panel;

TL_INLINE reflector_panel panel_at(const wide_workspace *work, ptrdiff_t index) {
    const ptrdiff_t first = index * PANEL_REFLECTORS;
    return (reflector_panel){.columns = work->reflectors + first * PARTS * work->pitch,
                             .count = smaller(PANEL_REFLECTORS, reflector_count(work->n) - first),
                             .top = first + 1,
                             .factors = &work->factors[index]};
}

TL_INLINE bool is_identity(const reflector_panel *panel) {
    for (ptrdiff_t k = 0; k < panel->count; k++)
        if (panel->factors->tau[k][0] != 0 || panel->factors->tau[k][IM] != 0) return false;
    return true;
}

TL_INLINE num reflector_block(const real *column, ptrdiff_t pitch, ptrdiff_t block) {
    return num_make(vec_load(column + block * LANES),
                    vec_load(column + IM * pitch + block * LANES));
}

static void find_overlaps(const wide_workspace *work, const reflector_panel *panel) {
    enum { AT_ONCE = 4 };
    const ptrdiff_t pitch = work->pitch;
    for (ptrdiff_t l = 1; l < panel->count; l++) {
        const real *later = panel->columns + l * PARTS * pitch;
        for (ptrdiff_t k = 0; k < l; k += AT_ONCE) {
            const real *earlier[AT_ONCE];
            num sums[AT_ONCE];
            TL_UNROLL
            for (int i = 0; i < AT_ONCE; i++) {
                earlier[i] = panel->columns + smaller(k + i, l) * PARTS * pitch;
                sums[i] = num_zero();
            }
            for (ptrdiff_t b = (panel->top + l) / LANES; b < work->blocks; b++) {
                const num u = reflector_block(later, pitch, b);
                TL_UNROLL
                for (int i = 0; i < AT_ONCE; i++)
                    sums[i] = num_conj_fma(reflector_block(earlier[i], pitch, b), u, sums[i]);
            }
            TL_UNROLL
            for (int i = 0; i < AT_ONCE * PARTS; i++)
                panel->factors->overlaps[k + i / PARTS][l][i % PARTS] =
                    vec_sum(sums[i / PARTS].part[i % PARTS]);
        }
    }
}

static void prepare_panels(const wide_workspace *work, eigh_threads threads) {
    for (ptrdiff_t index = threads.index; index < panel_count(work->n); index += threads.count) {
        const reflector_panel panel = panel_at(work, index);
        if (!is_identity(&panel)) find_overlaps(work, &panel);
    }
}

TL_INLINE num num_splat(const real parts[PARTS]) {
    return num_make(vec_splat(parts[0]), vec_splat(parts[IM]));
}

/* Turns each real column's product with the strip into the multiple of that column to add to it.
 * The reflectors act last first, and each sees what the later ones added. */
TL_INLINE void find_multiples(const reflector_panel *panel, strip_row rows[PANEL_COLUMNS]) {
    for (ptrdiff_t k = panel->count - 1; k >= 0; k--) {
        strip_row sums;
        TL_UNROLL
        for (int c = 0; c < STRIP_NUMS; c++) {
            sums[c] = rows[k * PARTS][c];
            if (TL_COMPLEX) sums[c] = num_add(sums[c], num_over_i(rows[k * PARTS + IM][c]));
        }
        for (ptrdiff_t l = panel->count - 1; l > k; l--) {
            const num overlap = num_splat(panel->factors->overlaps[k][l]);
            TL_UNROLL
            for (int c = 0; c < STRIP_NUMS; c++)
                sums[c] = num_fma(overlap, rows[l * PARTS][c], sums[c]);
        }
        const num tau = num_splat(panel->factors->tau[k]);
        TL_UNROLL
        for (int c = 0; c < STRIP_NUMS; c++) {
            const num multiple = num_fnma(tau, sums[c], num_zero());
            rows[k * PARTS][c] = multiple;
            if (TL_COMPLEX) rows[k * PARTS + IM][c] = num_times_i(multiple);
        }
    }
}

/* `multiples` is scratch. */
static void apply_panel(const wide_workspace *work, const reflector_panel *panel, int vectors,
                        strip_row multiples[PANEL_COLUMNS]) {
    const ptrdiff_t n = work->n, pitch = work->pitch, columns = panel->count * PARTS;
    tile_product product = {.left_step = 1, .vectors = vectors};
    for (ptrdiff_t first = 0; first < columns; first += TILE_ROWS) {
        const ptrdiff_t top = panel->top + first / PARTS;
        for (int i = 0; i < TILE_ROWS; i++) {
            const ptrdiff_t column = smaller(first + i, columns - 1);
            product.left[i] = panel->columns + column * pitch + top;
            product.result[i] = (vec *)multiples[column];
        }
        product.runs[0] = (row_run){work->strip + top * TILE_VECTORS, n - top};
        multiply_tile(&product);
    }
    find_multiples(panel, multiples);
    product.runs[0].first = (const vec *)multiples;
    product.left_step = pitch;
    product.adds = true;
    for (ptrdiff_t first = panel->top; first < n; first += TILE_ROWS) {
        for (int i = 0; i < TILE_ROWS; i++) {
            const ptrdiff_t row = smaller(first + i, n - 1);
            product.left[i] = panel->columns + row;
            product.result[i] = work->strip + row * TILE_VECTORS;
        }
        product.runs[0].count = smaller(columns, (first + TILE_ROWS - panel->top) * PARTS);
        multiply_tile(&product);
    }
}

/* Multiplies the first `nums` entries of each of the strip's rows by some panels. */
static void reflect_strip_wide(const wide_workspace *work, index_range panels, int nums) {
    strip_row multiples[PANEL_COLUMNS] = {0};
    for (ptrdiff_t index = panels.end - 1; index >= panels.first; index--) {
        const reflector_panel panel = panel_at(work, index);
        if (!is_identity(&panel)) apply_panel(work, &panel, nums * PARTS, multiples);
    }
}

#endif
