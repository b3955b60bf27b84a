/* The three matrices of Winograd's method along one axis, for a filter of 3. Inputs and filters are
 * taken as polynomials and evaluated at a few points, where they are multiplied.
 *
 * A tile of 4 uses 0, P, -P, Q, -Q and infinity. P and Q lie on either side of 1, which keeps their
 * powers near 1 and so the errors small, and all that the inputs and outputs meet is exact. */
#ifndef TL_CPU_CONVOLUTION_POINTS_H
#define TL_CPU_CONVOLUTION_POINTS_H

#include "engine/backends/cpu/simd/real.h"

enum { LARGEST_TILE = 4, MOST_POINTS = LARGEST_TILE + 2 };

typedef float transform[MOST_POINTS][MOST_POINTS];

typedef struct transforms {
    transform inputs, filters, outputs;
} transforms;

static const transforms for_tile_2 = {
    .inputs = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
    .filters = {{1, 0, 0}, {0.5f, 0.5f, 0.5f}, {0.5f, -0.5f, 0.5f}, {0, 0, 1}},
    .outputs = {{1, 1, 1, 0}, {0, 1, -1, 1}}};

#define P 0.625f
#define Q 1.5f
#define PP (P * P)
#define QQ (Q * Q)
#define AT_P (2 * PP * (PP - QQ)) /* The product of P's distances to the other points. */
#define AT_Q (2 * QQ * (QQ - PP))

static const transforms for_tile_4 = {.inputs = {{QQ * PP, 0, -PP - QQ, 0, 1, 0},
                                                 {0, -QQ *P, -QQ, P, 1, 0},
                                                 {0, QQ *P, -QQ, -P, 1, 0},
                                                 {0, -PP *Q, -PP, Q, 1, 0},
                                                 {0, PP *Q, -PP, -Q, 1, 0},
                                                 {0, QQ *PP, 0, -PP - QQ, 0, 1}},
                                      .filters = {{1 / (PP * QQ), 0, 0},
                                                  {1 / AT_P, P / AT_P, PP / AT_P},
                                                  {1 / AT_P, -P / AT_P, PP / AT_P},
                                                  {1 / AT_Q, Q / AT_Q, QQ / AT_Q},
                                                  {1 / AT_Q, -Q / AT_Q, QQ / AT_Q},
                                                  {0, 0, 1}},
                                      .outputs = {{1, 1, 1, 1, 1, 0},
                                                  {0, P, -P, Q, -Q, 0},
                                                  {0, PP, PP, QQ, QQ, 0},
                                                  {0, PP *P, -PP *P, QQ *Q, -QQ *Q, 1}}};

#undef P
#undef Q
#undef PP
#undef QQ
#undef AT_P
#undef AT_Q

TL_INLINE const transforms *transforms_for(int tile) {
    return tile == 2 ? &for_tile_2 : &for_tile_4;
}

typedef vec vec_square[MOST_POINTS][MOST_POINTS];

/* With a constant row, no instruction is spent on its zeros. */
TL_INLINE vec weigh(const float row[MOST_POINTS], const vec x[MOST_POINTS], int count) {
    vec sum = vec_zero();
    bool has_begun = false;
    TL_UNROLL
    for (int i = count - 1; i >= 0; i--) {
        if (row[i] == 0) continue;
        sum = has_begun ? vec_fma(x[i], vec_splat(row[i]), sum) : x[i] * row[i];
        has_begun = true;
    }
    return sum;
}

/* to = matrix * from * matrix transposed, for a matrix of `rows` by `columns`. */
TL_INLINE void transform_square(const transform matrix, int rows, int columns, vec_square from,
                                vec_square to) {
    vec_square half;
    TL_UNROLL
    for (int j = 0; j < columns; j++) {
        TL_UNROLL
        for (int i = 0; i < rows; i++) half[i][j] = weigh(matrix[i], from[j], columns);
    }
    TL_UNROLL
    for (int j = 0; j < rows; j++) {
        TL_UNROLL
        for (int i = 0; i < rows; i++) to[i][j] = weigh(matrix[i], half[j], columns);
    }
}

#endif
