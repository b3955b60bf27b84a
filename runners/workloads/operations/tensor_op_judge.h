/* Judging the tensor-op workload. */
#ifndef TL_WORKLOADS_OPERATIONS_TENSOR_OP_JUDGE_H
#define TL_WORKLOADS_OPERATIONS_TENSOR_OP_JUDGE_H

#include "engine/pointwise/expression.h"
#include "runners/workloads/step.h"

/* `step` is the case's, described but not declared. */
bool tl_tensor_op_judge(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                        tl_verdict *verdict, tl_error *err);

/* Compiles a `pointwise` case's expression step by step. Its variables are the inputs a, b and c,
 * and then index, i0 and i1. Returns NULL on failure; the caller frees the result. */
tl_expression *tl_tensor_op_compile(const tl_attrs *params, tl_error *err);

#endif
