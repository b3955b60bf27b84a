/* eigh for n <= 4: each thread runs cyclic Jacobi on one matrix, in registers. The group moves
 * matrices through local memory, so that neighbouring threads touch neighbouring addresses. */
#include "../common/dialect.h"
#include "../common/shapes.h"

#include "scalar.h"

#include "eigh_operands.h"

#define N TL_EIGH_THREAD_N
#define CELLS (N * N)
#define GROUP TL_EIGH_SMALL_GROUP(sizeof(scalar))
#define MOST_SWEEPS 30
#define NEGLIGIBLE_SQUARE (EPSILON * EPSILON / 16)

/* The spare cell puts neighbouring threads on different banks. */
typedef struct stage {
    scalar cells[GROUP][CELLS + 1];
    i64 places[GROUP];
} stage;

typedef struct problem {
    real diagonal[N];
    scalar above[N][N]; /* Only [i][j] with i < j is used. */
    scalar vectors[N][N];
} problem;

TL_FUNCTION scalar element(const problem *p, i32 i, i32 j) {
    return i < j ? p->above[i][j] : conjugate(p->above[j][i]);
}

TL_FUNCTION void set_element(problem *p, i32 i, i32 j, scalar x) {
    if (i < j)
        p->above[i][j] = x;
    else
        p->above[j][i] = conjugate(x);
}

TL_FUNCTION void turn(real cosine, scalar sine, scalar *x, scalar *y) {
    const scalar old = *x;
    *x = multiply_add(negated(conjugate(sine)), *y, scaled(cosine, old));
    *y = multiply_add(sine, old, scaled(cosine, *y));
}

/* Makes element (i, j) zero. False if it was negligible already. */
TL_FUNCTION bool annihilate(problem *p, i32 i, i32 j, bool vectors) {
    const real square = abs_square(p->above[i][j]);
    if (square <= NEGLIGIBLE_SQUARE) return false;
    const real gap = HALF * (p->diagonal[j] - p->diagonal[i]);
    const real radius = root(tl_fma(gap, gap, square));
    const real ratio = reciprocal(gap < 0 ? gap - radius : gap + radius);
    const scalar tangent = scaled(ratio, p->above[i][j]);
    const real cosine = inverse_root(ONE + abs_square(tangent));
    const scalar sine = scaled(cosine, tangent);

    p->diagonal[i] = tl_fma(-ratio, square, p->diagonal[i]);
    p->diagonal[j] = tl_fma(ratio, square, p->diagonal[j]);
    p->above[i][j] = from_real(0);
    TL_UNROLL
    for (i32 k = 0; k < N; k++) {
        if (vectors) turn(cosine, sine, &p->vectors[k][i], &p->vectors[k][j]);
        if (k == i || k == j) continue;
        scalar x = element(p, k, i), y = element(p, k, j);
        turn(cosine, sine, &x, &y);
        set_element(p, k, i, x);
        set_element(p, k, j, y);
    }
    return true;
}

/* Rows and columns beyond n are zero, so they never turn. */
TL_ROUTINE bool diagonalise(problem *p, bool vectors) {
    bool turned = true;
    TL_ROLLED
    for (i32 sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        TL_UNROLL
        for (i32 cell = 0; cell < CELLS; cell++)
            if (cell / N < cell % N) turned |= annihilate(p, cell / N, cell % N, vectors);
    }
    return !turned;
}

/* Fills the upper triangle of each matrix's cells, up to row and column n. A thread reads the same
 * cell of several matrices, with all its loads in flight together. */
TL_FUNCTION void stage_input(TL_LOCAL stage *staged, TL_GLOBAL const tl_eigh_layout *layout,
                             TL_GLOBAL const scalar *a, i32 n) {
    const i32 i = tl_thread() % N, j = tl_thread() / N % N;
    const i32 first = tl_thread() / CELLS, step = GROUP / CELLS;
    const input_row row = row_of(layout, a, i, n);
    if (!is_read(&row, j)) return;
    TL_GLOBAL const scalar *element = row.elements + j * row.stride;
    scalar held[CELLS];
    TL_UNROLL
    for (i32 pass = 0; pass < CELLS; pass++)
        held[pass] = element[staged->places[first + pass * step]];
    TL_UNROLL
    for (i32 pass = 0; pass < CELLS; pass++)
        staged->cells[first + pass * step][i < j ? i * N + j : j * N + i] =
            conjugate_if(i > j, as_element(&row, j, held[pass]));
}

TL_ROUTINE scaling take_matrix(problem *p, TL_LOCAL const scalar *staged, i32 n) {
    scalar cells[CELLS];
    real largest = 0;
    TL_UNROLL
    for (i32 cell = 0; cell < CELLS; cell++) {
        cells[cell] = cell / N <= cell % N && cell % N < n ? staged[cell] : from_real(0);
        largest = tl_max(largest, extent(cells[cell]));
    }
    const scaling by = scaling_for(largest);
    TL_UNROLL
    for (i32 cell = 0; cell < CELLS; cell++) {
        const i32 i = cell / N, j = cell % N;
        if (i == j) p->diagonal[i] = real_part(scale_element(by, cells[cell]));
        if (i < j) p->above[i][j] = scale_element(by, cells[cell]);
        p->vectors[i][j] = from_real(i == j ? ONE : ZERO);
    }
    return by;
}

TL_ROUTINE void rank_eigenvalues(const problem *p, i32 n, i32 *ranks) {
    TL_UNROLL
    for (i32 j = 0; j < N; j++) {
        ranks[j] = 0;
        TL_UNROLL
        for (i32 i = 0; i < N; i++)
            ranks[j] += i < n && j < n ? precedes(p->diagonal[i], i, p->diagonal[j], j) : i < j;
    }
}

TL_FUNCTION void write_eigenvalues(TL_LOCAL const stage *staged, i64 stride, TL_GLOBAL real *w,
                                   i32 count, i32 n) {
    const i32 j = tl_thread() % N;
    for (i32 matrix = tl_thread() / N; j < n && matrix < count; matrix += GROUP / N)
        w[staged->places[matrix] + j * stride] = real_part(staged->cells[matrix][j]);
}

TL_FUNCTION void write_vectors(TL_LOCAL const stage *staged, TL_GLOBAL const tl_eigh_layout *layout,
                               TL_GLOBAL scalar *v, i32 count, i32 n) {
    const i32 cell = tl_thread() % CELLS, row = cell % N, column = cell / N;
    if (row >= n || column >= n) return;
    const i64 within = row * layout->v_row + column * layout->v_column;
    for (i32 matrix = tl_thread() / CELLS; matrix < count; matrix += GROUP / CELLS)
        v[staged->places[matrix] + within] = staged->cells[matrix][cell];
}

TL_KERNEL(GROUP) TL_UNIT(EIGH_PARAMETERS) {
    TL_SHARED stage staged;
    if (TL_SKIPPED) return;
    const i64 start = first + tl_group() * GROUP;
    const i32 own = tl_thread(), count = (i32)(end - start < GROUP ? end - start : GROUP);
    /* Threads past the end of the batch solve the group's first matrix, and write nothing. */
    const tl_eigh_places at = locate(layout, start + (own < count ? own : 0));

    staged.places[own] = at.a;
    tl_barrier();
    stage_input(&staged, layout, a, n);
    tl_barrier();

    problem p;
    i32 ranks[N];
    const scaling by = take_matrix(&p, staged.cells[own], n);
    const i32 status = status_of(by, diagonalise(&p, v != 0));
    rank_eigenvalues(&p, n, ranks);
    if (own < count) info[at.info] = status;

    staged.places[own] = at.w;
    TL_UNROLL
    for (i32 j = 0; j < N; j++)
        staged.cells[own][ranks[j]] =
            status == SOLVED ? from_real(unscale_eigenvalue(by, p.diagonal[j])) : not_a_number();
    tl_barrier();
    write_eigenvalues(&staged, layout->w_stride, w, count, n);
    tl_barrier();

    staged.places[own] = at.v;
    TL_UNROLL
    for (i32 cell = 0; cell < CELLS; cell++)
        staged.cells[own][ranks[cell / N] * N + cell % N] =
            status == SOLVED ? p.vectors[cell % N][cell / N] : not_a_number();
    tl_barrier();
    if (v) write_vectors(&staged, layout, v, count, n);
    tl_finish();
}
