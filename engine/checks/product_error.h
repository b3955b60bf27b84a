/* ‖XᴴV − T D‖₁ for square X, V and T and a real diagonal D, where the two terms nearly cancel.
 *
 * Single-precision inputs are multiplied in double. Double-precision inputs are first split into a
 * head, which is a multiple of 2^-18, and a tail. While sums stay under 2^17, heads multiply and
 * add with no rounding at all, and what involves a tail is 2^18 times smaller. That gives about 71
 * bits from plain vector arithmetic, for elements scaled to about 1. */
#ifndef TL_CHECKS_PRODUCT_ERROR_H
#define TL_CHECKS_PRODUCT_ERROR_H

#include "engine/backends/reference/matrix.h"

typedef struct tl_split {
    double head, tail;
} tl_split;

/* The columns of X, each a run of n numbers, or of n real and n imaginary parts in turn. */
typedef struct tl_columns {
    int64_t n;
    int parts;     /* 2 if complex, else 1. */
    bool is_split; /* Otherwise every tail is zero. */
    tl_split *at;
    double *panel; /* Working memory. */
} tl_columns;

bool tl_columns_init(tl_columns *x, tl_dtype dtype, int64_t n); /* False when out of memory. */
void tl_columns_free(tl_columns *x);

static inline tl_split tl_split_of(double value, bool is_split) {
    const double rounder = 0x1.8p34; /* Its last bit is worth 2^-18. */
    const double head = is_split ? (value + rounder) - rounder : value;
    return (tl_split){head, value - head};
}

static inline void tl_columns_set(const tl_columns *x, int64_t row, int64_t column,
                                  double complex value) {
    tl_split *at = x->at + (column * x->n + row) * x->parts;
    at[0] = tl_split_of(creal(value), x->is_split);
    if (x->parts == 2) at[1] = tl_split_of(cimag(value), x->is_split);
}

/* ‖XᴴV − V diag(d)‖₁, or ‖XᴴV − I‖₁ if `d` is NULL. NaN if any element is. */
double tl_product_error(const tl_columns *x, const tl_columns *v, const double *d);

/* The larger, or NaN if either is. */
static inline double tl_worse(double a, double b) { return a > b || isnan(a) ? a : b; }

#endif
