/* Inputs, exact answers and errors of attention and rope. Tensors are the host's, and row-major. */
#ifndef TL_CHECKS_ATTENTION_H
#define TL_CHECKS_ATTENTION_H

#include <trueline/op.h>

/* Uniform between -reach and reach. Each `stream` of a seed is independent. */
void tl_attention_fill(const tl_tensor *tensor, double reach, uint64_t seed, uint64_t stream);

/* `exact` gets each element of the output, and `sizes` the size of each row's terms, for values of
 * v or x between -1 and 1: in attention the 2-norm of the weights, which is 0 if no key is seen,
 * and more where large scores are rounded. */
bool tl_attention_expect(const tl_op *op, double *exact, double *sizes, tl_error *err);
void tl_rope_expect(const tl_op *op, double *exact, double *sizes);

/* The worst error, in machine epsilons of the row's size or of the element if that is larger. */
double tl_attention_error(const tl_tensor *out, const double *exact, const double *sizes,
                          char where[96]);

#endif
