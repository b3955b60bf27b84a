/* Judging the tensor-op workload. */
#ifndef TL_WORKLOADS_OPERATIONS_TENSOR_OP_JUDGE_H
#define TL_WORKLOADS_OPERATIONS_TENSOR_OP_JUDGE_H

#include "runners/workloads/step.h"

/* `step` is the case's, described but not declared. */
bool tl_tensor_op_judge(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                        tl_verdict *verdict, tl_error *err);

#endif
