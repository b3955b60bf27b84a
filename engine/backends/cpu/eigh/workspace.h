/* One thread's working memory. A chunk of matrices is split into groups of LANES. */
#ifndef TL_CPU_EIGH_WORKSPACE_H
#define TL_CPU_EIGH_WORKSPACE_H

#include "lapack.h"
#include "number.h"

enum { STRIP = EIGH_STRIP };

/* The vectors of the reduction, at one row or one block of rows. The matrix still owes the update
 * A -= v w' + w v'. The next reflector is u, and p collects A u. */
typedef struct reduction_row {
    num v, w, u, p;
} reduction_row;

/* Two sweeps that rotated rows `low` to `high`. */
typedef struct sweep_pair {
    const real *first, *second; /* For each rotation, its sine and the tangent of half its angle. */
    ptrdiff_t low, high;
} sweep_pair;

typedef struct matrix_group {
    vec unscale; /* Takes eigenvalues back to the input's scale. */
    vbits not_finite, not_converged;
    vec *diagonal, *subdiagonal;
    vbits *rank; /* Each eigenvalue's place in ascending order. */

    /* A packed lower triangle, whose column k ends up as tau, then the reflector from its leading
     * 1. It holds a `num` for each entry with `lanes`, and otherwise one triangle for each lane. */
    real *reflectors;
    reduction_row *rows;
    bool owes_update;

    real *rotations;
    sweep_pair *pairs;
    ptrdiff_t pair_count;
} matrix_group;

/* Addresses to prefetch: the next chunk's input and this one's eigenvectors. */
typedef struct lookahead {
    uintptr_t input, output, step;
} lookahead;

typedef struct workspace {
    lookahead ahead;
    matrix_group groups[EIGH_GROUPS];
    ptrdiff_t width; /* Lanes in use, which is also the stride of `rotations`. */
    num *square;     /* Without `lanes`: the matrix being reduced. */
    num *line;       /* Scratch for one row or column. */
    vec *strips;     /* One for each of the strip threads. */
    real *divided;   /* With `divide`: the scratch of LAPACK. */
    size_t bytes;
} workspace;

TL_INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
TL_INLINE ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
TL_INLINE ptrdiff_t blocks_of(ptrdiff_t n) { return (n + LANES - 1) / LANES; }

/* Entry (i, j) of a packed lower triangle is at packed_column(n, j) + i. */
TL_INLINE ptrdiff_t packed_column(ptrdiff_t n, ptrdiff_t j) { return j * (2 * n - j - 1) >> 1; }
TL_INLINE ptrdiff_t packed_size(ptrdiff_t n) { return n * (n + 1) / 2; }

/* A complex matrix needs one more, to make its last subdiagonal entry real. */
TL_INLINE ptrdiff_t reflector_count(ptrdiff_t n) { return n - (TL_COMPLEX ? 1 : 2); }

/* The iteration gives up at about four times the usual number of sweeps or rotations. */
TL_INLINE ptrdiff_t pair_limit(ptrdiff_t n) { return 4 * n + 20; }
TL_INLINE ptrdiff_t rotation_limit(ptrdiff_t n) { return n * pair_limit(n) + 20 * n; }

/* In vectors. A complex matrix has a real strip, then a complex one. */
TL_INLINE ptrdiff_t strip_size(ptrdiff_t n) { return n * STRIP * PARTS; }

TL_INLINE void *carve(workspace *work, char *memory, size_t bytes) {
    void *start = memory ? memory + work->bytes : NULL;
    work->bytes += (bytes + 63) / 64 * 64;
    return start;
}

/* With no memory, only counts the bytes. */
TL_INLINE void lay_out(workspace *work, const eigh_problem *problem, char *memory) {
    const size_t n = problem->n, blocks = blocks_of(problem->n);
    const ptrdiff_t groups = blocks_of(problem->chunk);
    const size_t width = problem->lanes ? LANES : smaller(problem->chunk, LANES);
    const size_t kept = problem->vectors ? 1 : 0, logged = problem->divide ? 0 : kept;
    work->bytes = 0;
    work->width = width;
    work->line = carve(work, memory, (n + 1) * sizeof(num));
    work->strips = carve(work, memory, kept * problem->strip_threads * strip_size(n) * sizeof(vec));
    work->square = carve(work, memory, problem->lanes ? 0 : (n + 1) * blocks * sizeof(num));
    work->divided = carve(work, memory, problem->divide ? eigh_lapack_divide_bytes(problem) : 0);
    for (matrix_group *group = work->groups; group < work->groups + groups; group++) {
        const size_t triangles = problem->lanes ? LANES : kept * width;
        group->diagonal = carve(work, memory, n * sizeof(vec));
        vec *links = carve(work, memory, (n + 1) * sizeof(vec));
        group->subdiagonal = links ? links + 1 : NULL; /* A sweep writes above its first row. */
        group->rank = carve(work, memory, n * sizeof(vbits));
        group->rows = carve(work, memory, (problem->lanes ? n : blocks) * sizeof(reduction_row));
        group->reflectors = carve(work, memory, triangles * packed_size(n) * PARTS * sizeof(real));
        group->pairs = carve(work, memory, logged * pair_limit(n) * sizeof(sweep_pair));
        group->rotations =
            carve(work, memory, logged * (rotation_limit(n) * 2 * width + LANES) * sizeof(real));
    }
}

#endif
