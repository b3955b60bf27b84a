/* The working memory for one matrix with vectors along its columns, as one thread sees it.
 *
 * The lower triangle is cut into tiles of LANES by LANES and padded with zeros. Tiles on the
 * diagonal are stored whole, so that no pass needs a mask. WIDE_COLUMNS columns lie interleaved,
 * from their diagonal tile down, so that a pass reads one stream.
 *
 * The columns of tiles are dealt into shares, whose number depends on n alone. A share belongs to
 * one thread and has its own partial sums, so the number of threads changes no bit. */
#ifndef TL_CPU_EIGH_WIDE_WORKSPACE_H
#define TL_CPU_EIGH_WIDE_WORKSPACE_H

#include "engine/backends/cpu/eigh/common/householder.h"
#include "engine/backends/cpu/eigh/common/multiply.h"
#include "engine/backends/cpu/eigh/common/problem.h"
#include "engine/backends/cpu/eigh/common/scaling.h"

#ifndef TL_EIGH_SIZE_DIVISOR /* A test build reaches with small matrices what large ones do. */
#define TL_EIGH_SIZE_DIVISOR 1
#endif

enum {
    COLUMNS_IN_REGISTERS = TL_SIMD_REGISTERS / (8 * PARTS),
    WIDE_COLUMNS = (int)COLUMNS_IN_REGISTERS < (int)LANES ? COLUMNS_IN_REGISTERS : LANES,
    PANEL_COLUMNS = 24, /* Real columns in a panel of reflectors, which are applied together. */
    PANEL_REFLECTORS = PANEL_COLUMNS / PARTS
};

/* What a panel needs besides its vectors: each reflector's tau, and overlaps[k][l] = u_k' u_l. */
typedef struct panel_factors {
    real tau[PANEL_REFLECTORS][PARTS];
    real overlaps[PANEL_REFLECTORS][PANEL_REFLECTORS][PARTS];
} panel_factors;

typedef struct wide_workspace {
    ptrdiff_t n, blocks;
    int shares; /* A power of two. */
    ptrdiff_t
        share_tiles; /* Room for each. Its tiles lie together, so no prefetch takes another's. */

    num *triangle;
    magnitude *magnitudes; /* Of each share. */
    /* What the threads hand each other after a pass: each share's part of A u, and then the next
     * column. Steps use the two in turn, so that one barrier a step is enough. */
    num *handed[2];
    _Atomic ptrdiff_t *last_shared; /* The step after which the first thread goes on alone. */
    real *diagonal, *subdiagonal;

    /* With vectors. A complex reflector is a real column and then an imaginary one. */
    real *reflectors;
    ptrdiff_t pitch;
    panel_factors *factors;

    /* The thread's own. */
    reduction_row *rows;
    num *line;
    vec *strip;
} wide_workspace;

TL_INLINE int share_count(ptrdiff_t n) {
    enum { LEAST_COLUMNS = 128 / TL_EIGH_SIZE_DIVISOR, MOST_SHARES = 16 };
    int shares = 1;
    while (shares < MOST_SHARES && n >= (ptrdiff_t)2 * shares * shares * LEAST_COLUMNS) shares *= 2;
    return shares;
}

/* The tiles in a share's first `count` columns of tiles. */
TL_INLINE ptrdiff_t tiles_in(const wide_workspace *work, ptrdiff_t share, ptrdiff_t count) {
    return count * (work->blocks - share) - work->shares * (count * (count - 1) >> 1);
}

/* Block b of column j is at [b * WIDE_COLUMNS], for the blocks from its diagonal tile down. */
TL_INLINE num *wide_column(const wide_workspace *work, size_t j) {
    const ptrdiff_t tile = j / LANES, height = work->blocks - tile;
    const ptrdiff_t share = tile & (work->shares - 1), before = tile >> __builtin_ctz(work->shares);
    const ptrdiff_t tile_start =
        (share * work->share_tiles + tiles_in(work, share, before)) * LANES;
    const ptrdiff_t bundle = j % LANES / WIDE_COLUMNS;
    return work->triangle + tile_start + (bundle * height - tile) * WIDE_COLUMNS + j % WIDE_COLUMNS;
}

TL_INLINE ptrdiff_t panel_count(ptrdiff_t n) {
    return pieces_of(reflector_count(n), PANEL_REFLECTORS);
}

TL_INLINE void lay_out_wide(wide_workspace *work, const eigh_problem *problem, int thread,
                            arena *memory) {
    const size_t n = problem->n, blocks = blocks_of(problem->n), kept = problem->vectors ? 1 : 0;
    const int threads = problem->matrix_threads;
    work->n = problem->n;
    work->blocks = blocks_of(problem->n);
    work->shares = share_count(problem->n);
    work->pitch = column_pitch(problem->n);
    work->share_tiles = tiles_in(work, 0, pieces_of(work->blocks, work->shares));
    work->triangle = carve(memory, work->shares * work->share_tiles * LANES * sizeof(num));
    work->magnitudes = carve(memory, work->shares * sizeof(magnitude));
    for (int turn = 0; turn < 2; turn++)
        work->handed[turn] = carve(memory, (work->shares + 1) * blocks * sizeof(num));
    work->last_shared = carve(memory, sizeof *work->last_shared);
    work->diagonal = carve(memory, n * sizeof(real));
    work->subdiagonal = carve(memory, n * sizeof(real));
    work->reflectors = carve(memory, kept * n * PARTS * work->pitch * sizeof(real));
    work->factors = carve(memory, kept * panel_count(problem->n) * sizeof(panel_factors));
    work->rows = carve_own(memory, blocks * sizeof(reduction_row), thread, threads);
    work->line = carve_own(memory, blocks * sizeof(num), thread, threads);
    work->strip =
        carve_own(memory, kept * blocks * LANES * TILE_VECTORS * sizeof(vec), thread, threads);
}

#endif
