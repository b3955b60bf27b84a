/* The linear workload's operation, which `trueline tune` also has to describe. */
#ifndef TL_WORKLOADS_OPERATIONS_LINEAR_H
#define TL_WORKLOADS_OPERATIONS_LINEAR_H

#include <trueline/op.h>

/* `op` points into the rest. The tensors have no memory. */
typedef struct tl_linear_case {
    tl_op op;
    tl_attrs *attrs;                    /* For the caller to free, even on failure. */
    tl_tensor tensors[5], *operands[5]; /* The inputs, then the output. */
    const char *names[5];
} tl_linear_case;

bool tl_linear_case_describe(const tl_attrs *params, tl_linear_case *c, tl_error *err);

#endif
