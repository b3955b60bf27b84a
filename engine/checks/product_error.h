/* ‖XᴴV − T D‖₁ for square X, V and T and a real diagonal D, where the two terms nearly cancel.
 * Single-precision inputs are multiplied in double, and others in split arithmetic. */
#ifndef TL_CHECKS_PRODUCT_ERROR_H
#define TL_CHECKS_PRODUCT_ERROR_H

#include "engine/checks/split.h"
#include "engine/solvers/matrix.h"

/* The columns of X, each a run of n numbers, or of n real and n imaginary parts in turn. */
typedef struct tl_columns {
    int64_t n;
    int parts;     /* 2 if complex, else 1. */
    bool is_split; /* Otherwise every tail is zero. */
    tl_split *at;
    struct strip *panel; /* Working memory. */
} tl_columns;

bool tl_columns_init(tl_columns *x, tl_dtype dtype, int64_t n); /* False when out of memory. */
void tl_columns_free(tl_columns *x);

static inline tl_split tl_columns_split(const tl_columns *x, double value) {
    return x->is_split ? tl_split_of(value) : (tl_split){value, 0};
}

static inline void tl_columns_set(const tl_columns *x, int64_t row, int64_t column,
                                  double complex value) {
    tl_split *at = x->at + (column * x->n + row) * x->parts;
    at[0] = tl_columns_split(x, creal(value));
    if (x->parts == 2) at[1] = tl_columns_split(x, cimag(value));
}

/* ‖XᴴV − V diag(d)‖₁, or ‖XᴴV − I‖₁ if `d` is NULL. NaN if any element is. */
double tl_product_error(const tl_columns *x, const tl_columns *v, const double *d);

/* The larger, or NaN if either is. */
static inline double tl_worse(double a, double b) { return a > b || isnan(a) ? a : b; }

#endif
