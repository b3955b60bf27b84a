/* The state of divide and conquer on one tridiagonal matrix, as one thread sees it.
 *
 * A part is a run of whole leaves. Once it is solved, it has an eigenpair for each of its columns,
 * in no order. Every array is indexed by column or has room for a part at that part's first column,
 * so threads that solve different parts never meet. */
#ifndef TL_CPU_EIGH_DIVIDE_WORKSPACE_H
#define TL_CPU_EIGH_DIVIDE_WORKSPACE_H

#include "engine/backends/cpu/eigh/common/multiply.h"
#include "engine/backends/cpu/eigh/lanes/workspace.h"

enum {
    LEAF = EIGH_LEAF,
    /* Roots that share their nodes; see mixing.h. A multiple of LANES and of TILE_ROWS. */
    SPAN_ROOTS = 96,
    /* The relative error of a far pole's factor is at most 2 / (2 + sqrt(3))^NODES, which is about
     * 2 epsilon in f32 and less than one in f64. A multiple of TILE_ROWS. */
    NODES = TL_REAL_BITS == 32 ? 12 : 30
};

/* Chebyshev's nodes in [0, 2], and the leading coefficients of their Lagrange polynomials. */
typedef struct chebyshev_nodes {
    real places[NODES], weights[NODES];
} chebyshev_nodes;

/* Column `deflated` becomes cosine * deflated + sine * kept, and `kept` what is orthogonal to it.
 */
typedef struct column_rotation {
    int32_t deflated, kept;
    real cosine, sine;
} column_rotation;

/* The rows of one of the parts that are merged. */
typedef struct merge_half {
    index_range rows;
    int32_t *poles; /* Those whose vectors are not zero in these rows, in ascending order. */
    ptrdiff_t count;
    vec *factors; /* Room for one for each of those and each root. */
} merge_half;

/* Joining two solved parts: the eigenproblem of diag(poles) + z z', in ascending order of the
 * poles, once all that is negligible has been deflated. */
typedef struct merge {
    ptrdiff_t first, middle, end;
    ptrdiff_t count;           /* Of poles, and of roots. */
    real *poles, *z, *weights; /* A weight is the square of z. */
    real *top, *bottom;        /* The first and last entry of each pole's vector. */
    int32_t *columns;          /* Where a pole's vector is, and where its root's will be. */
    merge_half halves[2];

    int32_t *deflated; /* The other columns, in ascending order of their values. */
    column_rotation *rotations;
    ptrdiff_t rotation_count;

    real *origins, *offsets; /* A root is its nearest pole plus an offset. */
} merge;

typedef struct tridiagonal {
    ptrdiff_t n, pitch;
    real *values;
    real *top, *bottom; /* The first and last entry of each vector, within its part. */
    real *vectors;      /* NULL if only values are wanted. */
    int32_t *order;     /* Each part's columns, in ascending order of their values. */
    bool *failed;       /* For each thread, whether one of its leaves did not converge. */

    merge room;      /* Its arrays are long enough for the whole matrix. */
    merge *shared;   /* The merge on which all threads work. */
    real *coupling;  /* By column: z. */
    uint8_t *halves; /* By column: the halves of the rows in which the vector is not zero. */
    int32_t *sorted;

    /* The thread's own. */
    lanes_workspace *leaves;
    vec *panel;
    chebyshev_nodes *nodes;
} tridiagonal;

TL_INLINE real *vector_at(const tridiagonal *t, ptrdiff_t column) {
    return t->vectors + column * t->pitch;
}

TL_INLINE ptrdiff_t leaf_count(ptrdiff_t n) { return pieces_of(n, LEAF); }

TL_INLINE ptrdiff_t leaf_groups(ptrdiff_t n) {
    return smaller(blocks_of(leaf_count(n)), EIGH_GROUPS);
}

TL_INLINE void lay_out_tridiagonal(tridiagonal *t, const eigh_problem *problem, int thread,
                                   arena *memory) {
    const size_t padded = leaf_count(problem->n) * LEAF, kept = problem->vectors ? 1 : 0;
    const int threads = problem->matrix_threads;
    merge *room = &t->room;
    real **reals[] = {&t->values,    &t->top,        &t->bottom,     &t->coupling,
                      &room->poles,  &room->z,       &room->weights, &room->top,
                      &room->bottom, &room->origins, &room->offsets};
    int32_t **indices[] = {
        &t->order,      &t->sorted, &room->columns, &room->halves[0].poles, &room->halves[1].poles,
        &room->deflated};
    t->n = problem->n;
    t->pitch = column_pitch((ptrdiff_t)padded);
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++)
        *reals[i] = carve(memory, padded * sizeof(real));
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++)
        *indices[i] = carve(memory, padded * sizeof(int32_t));
    t->halves = carve(memory, padded);
    t->failed = carve(memory, threads * sizeof(bool));
    t->shared = carve(memory, sizeof(merge));
    room->rotations = carve(memory, padded * sizeof(column_rotation));
    t->vectors = kept ? carve(memory, padded * t->pitch * sizeof(real)) : NULL;
    room->halves[0].factors = carve(memory, kept * padded * 2 * padded * sizeof(real));
    t->nodes = carve_own(memory, sizeof *t->nodes, thread, threads);
    t->panel = carve_own(memory, kept * padded * TILE_VECTORS * sizeof(vec), thread, threads);

    lanes_workspace leaves;
    arena counted = {0};
    lay_out_iteration(&leaves, LEAF, leaf_groups(t->n), true, &counted);
    t->leaves = carve_own(memory, sizeof leaves, thread, threads);
    arena own = {.memory = carve_own(memory, counted.bytes, thread, threads)};
    if (t->leaves) lay_out_iteration(t->leaves, LEAF, leaf_groups(t->n), true, &own);
}

#endif
