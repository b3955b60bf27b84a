/* Pointwise bytecode on one element. Each instruction is computed by the C library in higher
 * precision, and rounded once to its kind. */
#ifndef TL_REFERENCE_EVALUATE_H
#define TL_REFERENCE_EVALUATE_H

#include "engine/pointwise/expression.h"

typedef struct tl_exact {
    double real;      /* The kinds f32, with bool, and f64. */
    uint64_t integer; /* The others. */
} tl_exact;

tl_exact tl_exact_load(tl_dtype dtype, const void *at);
void tl_exact_store(tl_dtype dtype, void *at, tl_exact x);

/* The registers begin with the variables and end with the results. */
void tl_reference_evaluate(const tl_expression *expression, tl_exact registers[TL_REGISTERS]);

#endif
