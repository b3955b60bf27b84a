/* The eigenpairs of matrices of two or three rows, one in each lane, without iteration.
 *
 * Of three eigenvalues, one always lies far from the others, compared with their spread. Only that
 * one is taken from the cubic, and only to find its vector, which are both well conditioned. The
 * other two come from the matrix of two rows that is left in the plane orthogonal to it. */
#ifndef TL_CPU_EIGH_LANES_CLOSED_FORM_H
#define TL_CPU_EIGH_LANES_CLOSED_FORM_H

#include "engine/backends/cpu/eigh/common/number.h"
#include "engine/backends/cpu/eigh/common/problem.h"

enum { CLOSED_N = EIGH_CLOSED_N };

/* It is far below the rounding error of a scaled matrix, but its square is a normal number. */
static const real TINY = REAL_EPSILON * REAL_EPSILON;

typedef struct small_matrix {
    num at[CLOSED_N][CLOSED_N];
} small_matrix;

typedef struct eigenpair {
    vec value;
    num vector[CLOSED_N];
} eigenpair;

TL_INLINE vec num_square(num x) {
    return TL_COMPLEX ? vec_fma(num_im(x), num_im(x), num_re(x) * num_re(x))
                      : num_re(x) * num_re(x);
}

/* Of the matrix with this diagonal and `below` under it. The pairs are in no order. */
TL_INLINE void solve_two_rows(vec upper, num below, vec lower, eigenpair pairs[2]) {
    const vec half_gap = (upper - lower) * (real)0.5, square = num_square(below);
    const vec root = vec_sqrt(vec_fma(half_gap, half_gap, square)) + TINY;
    const vec inverse = 1 / (half_gap + vec_times_sign(root, half_gap)), moved = square * inverse;
    const vec cosine = vec_rsqrt(vec_fma(moved, inverse, vec_splat(1)));
    const num sine = num_scale(below, inverse * cosine);
    pairs[0] = (eigenpair){upper + moved, {num_real(cosine), sine}};
    pairs[1] = (eigenpair){lower - moved, {num_negate(num_conj(sine)), num_real(cosine)}};
}

/* The largest root of x^3 - 3 x = 2 r, for r in [0, 1]. It runs from sqrt(3) to 2. */
TL_INLINE vec largest_root(vec r) {
    enum { NEWTON_STEPS = TL_REAL_BITS == 32 ? 1 : 3 };
    /* The cubic with the right value and slope at both ends, which is within 6e-4. */
    const real start = (real)1.7320508, slope = (real)1 / 3;
    vec x = vec_fma(r, vec_splat((real)0.0196572), vec_splat((real)-0.0850413));
    x = vec_fma(vec_fma(x, r, vec_splat(slope)), r, vec_splat(start));
    TL_UNROLL
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const vec square = x * x;
        x -= vec_fma(square - 3, x, -2 * r) / vec_fma(square, vec_splat(3), vec_splat(-3));
    }
    return x;
}

/* The unit vector of the eigenvalue that is farthest from the other two. */
TL_INLINE void find_lone_vector(const small_matrix *a, num v[CLOSED_N]) {
    /* Shifted and scaled, the matrix has the eigenvalues of that cubic, with its determinant. */
    const vec mean =
        (num_re(a->at[0][0]) + num_re(a->at[1][1]) + num_re(a->at[2][2])) * ((real)1 / 3);
    vec d0 = num_re(a->at[0][0]) - mean, d1 = num_re(a->at[1][1]) - mean;
    const vec diagonal_squares = vec_fma(d0, d0 + d1, d1 * d1);
    const vec squares = num_square(a->at[1][0]) + num_square(a->at[2][0]) + num_square(a->at[2][1]);
    const vec scale = vec_rsqrt(
        vec_fma(diagonal_squares + squares, vec_splat((real)1 / 3), vec_splat(TINY * TINY)));
    const num b10 = num_scale(a->at[1][0], scale), b20 = num_scale(a->at[2][0], scale);
    const num b21 = num_scale(a->at[2][1], scale), chain = num_mul(b21, b10);
    const vec s10 = num_square(b10), s20 = num_square(b20), s21 = num_square(b21);
    d0 *= scale;
    d1 *= scale;
    vec d2 = -(d0 + d1);
    const vec others = vec_fma(d0, s21, vec_fma(d1, s20, vec_fnma(d0, d1, s10) * d2));
    const vec half_determinant = num_dot(b20, chain, others * (real)-0.5);
    const vec value = vec_times_sign(largest_root(vec_abs(half_determinant)), half_determinant);

    /* Less that value, its adjugate is a multiple of v v'. The longest column is the best. */
    d0 -= value;
    d1 -= value;
    d2 -= value;
    const vec c00 = d1 * d2 - s21, c11 = d0 * d2 - s20, c22 = d0 * d1 - s10;
    const num c10 = num_conj_fma(b21, b20, num_scale(b10, -d2));
    const num c20 = num_add(chain, num_scale(b20, -d1));
    const num c21 = num_conj_fma(b10, b20, num_scale(b21, -d0));
    const vbits second = vec_less(c00, c11), third = vec_less(vec_max(c00, c11), c22);
    v[0] = num_select(third, num_conj(c20), num_select(second, num_conj(c10), num_real(c00)));
    v[1] = num_select(third, num_conj(c21), num_select(second, num_real(c11), c10));
    v[2] = num_select(third, num_real(c22), num_select(second, c21, c20));
    /* Dividing makes a vector along an axis exact, and so the values of a diagonal matrix. */
    const vec length = vec_sqrt(num_dot(v[2], v[2], num_dot(v[1], v[1], num_square(v[0]))));
    TL_UNROLL
    for (int i = 0; i < CLOSED_N; i++)
        v[i] = num_make(num_re(v[i]) / length, num_im(v[i]) / length);
}

/* The other two columns of the reflector whose first column is along v. */
TL_INLINE void find_plane(const num v[CLOSED_N], num plane[2][CLOSED_N]) {
    const vec size = TL_COMPLEX ? vec_sqrt(num_square(v[0])) : vec_abs(num_re(v[0]));
    num phase = num_real(vec_times_sign(vec_splat(1), num_re(v[0])));
    if (TL_COMPLEX)
        phase = num_select(vec_less(vec_splat(TINY), size), num_scale(v[0], 1 / size), phase);
    const vec inverse = 1 / (1 + size);
    const num u[] = {phase, num_scale(v[1], inverse), num_scale(v[2], inverse)};
    TL_UNROLL
    for (int k = 0; k < 2 * CLOSED_N; k++) {
        const int column = k / CLOSED_N + 1, row = k % CLOSED_N;
        plane[column - 1][row] =
            num_conj_fnma(v[column], u[row], num_real(vec_splat(row == column ? 1 : 0)));
    }
}

/* x' A y */
TL_INLINE num between(const num x[CLOSED_N], const small_matrix *a, const num y[CLOSED_N]) {
    num sum = num_zero();
    TL_UNROLL
    for (int i = 0; i < CLOSED_N; i++) {
        const num product =
            num_fma(a->at[i][2], y[2], num_fma(a->at[i][1], y[1], num_mul(a->at[i][0], y[0])));
        sum = num_conj_fma(x[i], product, sum);
    }
    return sum;
}

/* The last pair has the lone vector already. */
TL_INLINE void solve_three_rows(const small_matrix *a, eigenpair pairs[CLOSED_N]) {
    num plane[2][CLOSED_N], *lone = pairs[2].vector;
    eigenpair flat[2];
    find_plane(lone, plane);
    pairs[2].value = num_re(between(lone, a, lone));
    solve_two_rows(num_re(between(plane[0], a, plane[0])), between(plane[1], a, plane[0]),
                   num_re(between(plane[1], a, plane[1])), flat);
    TL_UNROLL
    for (int k = 0; k < 2; k++) {
        pairs[k].value = flat[k].value;
        TL_UNROLL
        for (int i = 0; i < CLOSED_N; i++)
            pairs[k].vector[i] =
                num_fma(plane[1][i], flat[k].vector[1], num_mul(plane[0][i], flat[k].vector[0]));
    }
}

/* Exchanges two neighbouring pairs in the lanes where they are out of order. */
TL_INLINE void order_pairs(eigenpair pairs[2], int n) {
    const eigenpair first = pairs[0], second = pairs[1];
    const vbits swaps = vec_less(second.value, first.value);
    pairs[0].value = vec_select(swaps, second.value, first.value);
    pairs[1].value = vec_select(swaps, first.value, second.value);
    TL_UNROLL
    for (int i = 0; i < n; i++) {
        pairs[0].vector[i] = num_select(swaps, second.vector[i], first.vector[i]);
        pairs[1].vector[i] = num_select(swaps, first.vector[i], second.vector[i]);
    }
}

/* The pairs ascend. With three rows, find_lone_vector has set the vector of the last. */
TL_INLINE void find_pairs(const small_matrix *a, int n, eigenpair pairs[CLOSED_N]) {
    if (n == 2) {
        solve_two_rows(num_re(a->at[0][0]), a->at[1][0], num_re(a->at[1][1]), pairs);
    } else {
        solve_three_rows(a, pairs);
        order_pairs(pairs, n);
        order_pairs(pairs + 1, n);
    }
    order_pairs(pairs, n);
}

#endif
