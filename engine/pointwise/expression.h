/* Compiling an expression (docs/reference/workloads/tensor-ops.md) to bytecode. To evaluate it on a
 * tile, see backends/cpu/pointwise/machine.h, backends/gpu/kernels/tensor/evaluate.h and
 * solvers/evaluate.h.
 */
#ifndef TL_POINTWISE_EXPRESSION_H
#define TL_POINTWISE_EXPRESSION_H

#include "engine/formulas/bytecode.h"
#include <trueline/tensor.h>
#include <trueline/tensor_ops.h>

enum { TL_EXPRESSION_MAX_VARIABLES = 12, TL_EXPRESSION_MAX_STEPS = 2048 };
enum { TL_EXPRESSION_MAX_DEPTH = 64 };

#define TL_DTYPE_AUTO TL_DTYPE_COUNT

typedef struct tl_variable {
    const char *name;
    tl_dtype dtype;
} tl_variable;

typedef struct tl_expression {
    /* The variables that the code reads. Register r must start with variable `variables[r]` of the
     * caller's list, as the kind of its dtype, and is never written. */
    int variable_count, variables[TL_EXPRESSION_MAX_VARIABLES];

    /* Each result ends in its register as the kind of its dtype. Storing it does the last rounding.
     */
    int result_count, results[TL_POINTWISE_MAX_OUTPUTS];
    tl_dtype result_dtypes[TL_POINTWISE_MAX_OUTPUTS];

    bool uses_f64;
    int count;
    tl_instruction code[];
} tl_expression;

/* Results are cast to `dtype` unless it is TL_DTYPE_AUTO. NULL on failure; free() the result. */
tl_expression *tl_expression_compile(const char *text, const tl_variable *variables, size_t count,
                                     tl_dtype dtype, tl_error *err);

/* The same, but the result of each operator and function is rounded to its dtype, as it is where
 * each is a kernel of its own. */
tl_expression *tl_expression_compile_stepwise(const char *text, const tl_variable *variables,
                                              size_t count, tl_dtype dtype, tl_error *err);

static inline bool tl_dtype_is_integer(tl_dtype dtype) { return dtype >= TL_I8 && dtype <= TL_U64; }

static inline bool tl_dtype_is_floating(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_F64 || dtype == TL_F16 || dtype == TL_BF16;
}

/* Whether an element is one real number, which is what expressions compute with. */
static inline bool tl_dtype_is_number(tl_dtype dtype) {
    return dtype <= TL_F8_E8M0 && dtype != TL_C64 && dtype != TL_C128;
}

#endif
