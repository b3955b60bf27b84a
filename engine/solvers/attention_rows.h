/* attention and rope in double, a row at a time, for the reference kernels and the judges. */
#ifndef TL_REFERENCE_ATTENTION_ROWS_H
#define TL_REFERENCE_ATTENTION_ROWS_H

#include "engine/ops/attention.h"

typedef struct tl_row_place {
    int64_t batch, head, index;
} tl_row_place;

/* The doubles that `work` needs. */
static inline size_t tl_attention_row_work(const tl_attention_problem *p) {
    return (size_t)(p->keys + p->dim + 1);
}

/* 2-norms over a row's keys: of the weights w, and of w (1 - w) times the score, which is how
 * far a relative error of that score moves the result. */
typedef struct tl_row_norms {
    double weights, scored;
} tl_row_norms;

/* Writes value_dim results, for a sequence whose length and pages are in range. */
tl_row_norms tl_reference_attention_row(const tl_attention *a, tl_row_place at, double *work,
                                        double *out);

void tl_reference_rope_row(const tl_op *op, tl_row_place at, double *out);

/* Of row `row` of a tensor [batch, heads, seq, dim], counted in row-major order. */
static inline tl_row_place tl_place_of_row(const tl_tensor *t, int64_t row) {
    return (tl_row_place){row / t->shape[2] / t->shape[1], row / t->shape[2] % t->shape[1],
                          row % t->shape[2]};
}

#endif
