/* Single precision goes straight to the reference. For double precision, the reference's reduction
 * to tridiagonal form is repeated here with its n³ part in split arithmetic. */
#include "engine/checks/eigh/eigh_expected.h"

#include "engine/checks/split.h"
#include "engine/solvers/eigh_solver.h"

#include <string.h>
#include <trueline/op.h>

enum { WIDTH = 4 };

#define NEGLIGIBLE 0x1p-100L

typedef struct block {
    double head[WIDTH], tail[WIDTH];
} block;

/* A vector is `blocks` blocks of real parts, followed by as many imaginary parts if complex. */
typedef struct reduction {
    int64_t n, blocks;
    int parts;
    block *columns; /* Both triangles. */
    block *u, *p;
} reduction;

static int64_t blocks_for(int64_t length) { return (length + WIDTH - 1) / WIDTH; }

static block *column_of(const reduction *r, int64_t j) {
    return r->columns + j * r->blocks * r->parts;
}

static tl_split part_of(const reduction *r, const block *x, int part, int64_t i) {
    const block *at = x + part * r->blocks + i / WIDTH;
    return (tl_split){at->head[i % WIDTH], at->tail[i % WIDTH]};
}

static long double get(const reduction *r, const block *x, int part, int64_t i) {
    const tl_split value = part_of(r, x, part, i);
    return (long double)value.head + value.tail;
}

static void put(const reduction *r, block *x, int part, int64_t i, long double value) {
    block *at = x + part * r->blocks + i / WIDTH;
    at->head[i % WIDTH] = tl_split_of((double)value).head;
    at->tail[i % WIDTH] = (double)(value - at->head[i % WIDTH]);
}

static void clear(const reduction *r, block *x) {
    memset(x, 0, (size_t)(r->blocks * r->parts) * sizeof *x);
}

/* y += sign * factor * x */
static inline void add_real(block *restrict y, double sign, tl_split factor,
                            const block *restrict x, int64_t blocks) {
    factor = (tl_split){sign * factor.head, sign * factor.tail};
    for (int64_t b = 0; b < blocks; b++) {
#pragma omp simd
        for (int c = 0; c < WIDTH; c++) {
            const tl_split term = tl_split_product(factor, (tl_split){x[b].head[c], x[b].tail[c]});
            y[b].head[c] += term.head;
            y[b].tail[c] += term.tail;
        }
    }
}

/* y += f[j] x, or with `subtract_conjugate` y -= conj(f[j]) x, over the first k elements. */
TL_WITH_WIDE_VECTORS
static void add_multiple(const reduction *r, block *y, const block *f, int64_t j, const block *x,
                         int64_t k, bool subtract_conjugate) {
    const int64_t blocks = blocks_for(k), imaginary = r->blocks;
    const double sign = subtract_conjugate ? -1 : 1;
    add_real(y, sign, part_of(r, f, 0, j), x, blocks);
    if (r->parts == 1) return;
    add_real(y, -1, part_of(r, f, 1, j), x + imaginary, blocks);
    add_real(y + imaginary, sign, part_of(r, f, 0, j), x + imaginary, blocks);
    add_real(y + imaginary, 1, part_of(r, f, 1, j), x, blocks);
}

TL_WITH_WIDE_VECTORS
static void split_again(block *x, int64_t blocks) {
    for (int64_t b = 0; b < blocks; b++) {
#pragma omp simd
        for (int c = 0; c < WIDTH; c++) {
            const double head = tl_split_of(x[b].head[c] + x[b].tail[c]).head;
            x[b].tail[c] += x[b].head[c] - head;
            x[b].head[c] = head;
        }
    }
}

/* The real part of xᴴy, over the elements from `first` up to `end`. */
static long double dot(const reduction *r, const block *x, const block *y, int64_t first,
                       int64_t end) {
    long double sum = 0;
    for (int part = 0; part < r->parts; part++)
        for (int64_t i = first; i < end; i++) sum += get(r, x, part, i) * get(r, y, part, i);
    return sum;
}

/* Sets u so that I - u uᴴ folds the first k elements of x, of length `norm`, into the last one. */
static void make_reflector(const reduction *r, const block *x, int64_t k, long double norm,
                           long double last) {
    const long double scale = 1 / sqrtl(norm * (norm + last));
    clear(r, r->u);
    for (int part = 0; part < r->parts; part++) {
        for (int64_t i = 0; i < k - 1; i++) put(r, r->u, part, i, get(r, x, part, i) * scale);
        const long double phase = last > 0 ? get(r, x, part, k - 1) / last : part == 0;
        put(r, r->u, part, k - 1, phase * (norm + last) * scale);
    }
}

/* Replaces the leading k by k block B with B - u pᴴ - p uᴴ, for p = B u - (uᴴ B u / 2) u. What this
 * does to the rest of the last block of each column is never read. */
static void reflect_block(const reduction *r, int64_t k) {
    clear(r, r->p);
    for (int64_t j = 0; j < k; j++) add_multiple(r, r->p, r->u, j, column_of(r, j), k, false);
    const long double half = dot(r, r->u, r->p, 0, k) / 2;
    for (int part = 0; part < r->parts; part++)
        for (int64_t i = 0; i < blocks_for(k) * WIDTH; i++)
            put(r, r->p, part, i, i < k ? get(r, r->p, part, i) - half * get(r, r->u, part, i) : 0);
    for (int64_t j = 0; j < k; j++) {
        block *column = column_of(r, j);
        add_multiple(r, column, r->p, j, r->u, k, true);
        add_multiple(r, column, r->u, j, r->p, k, true);
        for (int part = 0; part < r->parts; part++)
            split_again(column + part * r->blocks, blocks_for(k));
    }
}

static void tridiagonalize(const reduction *r, long double *diagonal, long double *below) {
    for (int64_t k = r->n - 1; k > 0; k--) {
        const block *x = column_of(r, k);
        const long double others = dot(r, x, x, 0, k - 1), last = dot(r, x, x, k - 1, k);
        diagonal[k] = get(r, x, 0, k);
        below[k] = sqrtl(others + last);
        if (others <= NEGLIGIBLE * NEGLIGIBLE) continue;
        make_reflector(r, x, k, below[k], sqrtl(last));
        reflect_block(r, k);
    }
    diagonal[0] = get(r, r->columns, 0, 0);
    below[0] = 0;
}

static void load(const reduction *r, const tl_matrix *a, bool upper, double scale) {
    for (int64_t j = 0; j < r->n; j++) {
        block *column = column_of(r, j);
        clear(r, column);
        for (int64_t i = 0; i < r->n; i++) {
            const double complex x = scale * tl_hermitian_get(a, upper, i, j);
            for (int part = 0; part < r->parts; part++) {
                const tl_split value = tl_split_of(part ? cimag(x) : creal(x));
                column[part * r->blocks + i / WIDTH].head[i % WIDTH] = value.head;
                column[part * r->blocks + i / WIDTH].tail[i % WIDTH] = value.tail;
            }
        }
    }
}

size_t tl_eigh_expected_work_bytes(tl_dtype dtype, int64_t n) {
    if (tl_dtype_real(dtype) == TL_F32) return tl_reference_eigh_work_bytes(dtype, n, false);
    const size_t vector = (size_t)blocks_for(n) * sizeof(block) * (dtype == TL_C128 ? 2 : 1);
    return 2 * (size_t)n * sizeof(long double) + (size_t)(n + 2) * vector;
}

bool tl_eigh_expected(const tl_matrix *a, bool upper, double scale, long double *w, void *work) {
    if (tl_dtype_real(a->dtype) == TL_F32)
        return tl_solve_eigh(a, upper, w, NULL, work) == TL_EIGH_OK;
    const int64_t n = a->n;
    long double *diagonal = work, *below = diagonal + n;
    reduction r = {n, blocks_for(n), a->dtype == TL_C128 ? 2 : 1, .columns = (block *)(below + n)};
    r.u = column_of(&r, n);
    r.p = column_of(&r, n + 1);
    load(&r, a, upper, scale);
    tridiagonalize(&r, diagonal, below);
    if (!tl_reference_tridiagonal_eigenvalues(n, diagonal, below, w)) return false;
    for (int64_t i = 0; i < n; i++) w[i] /= scale;
    return true;
}
