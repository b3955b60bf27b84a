/* Inputs for a linear, or for a matmul of two matrices, and the judge of its result. */
#ifndef TL_CHECKS_LINEAR_H
#define TL_CHECKS_LINEAR_H

#include <trueline/op.h>

/* Fills dense host inputs with bell-shaped numbers around zero. The scales of MX blocks differ. */
void tl_linear_generate(const tl_op *op, uint64_t seed);

/* For each result, row by row: its value in higher precision, and the root of the sum of the
 * squares of its terms. x is first quantized, if the operation asks for that. */
bool tl_linear_expect(const tl_op *op, double *exact, double *norms, tl_error *err);

typedef struct tl_linear_errors {
    /* In units of u * sqrt(k + 1) * norm, where u is the unit roundoff of the sums. Half a unit in
     * the last place of a bf16 or f16 result is not counted. */
    double worst;
    int64_t worst_at;
    double relative; /* In the Frobenius norm. */
} tl_linear_errors;

tl_linear_errors tl_linear_measure(const tl_tensor *y, const double *exact, const double *norms,
                                   int64_t k);

/* The bound on `worst` for the inputs of tl_linear_generate. */
double tl_linear_limit(int64_t k, bool is_tf32);

#endif
