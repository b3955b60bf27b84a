/* The operands of the optimizer workload's step. They are named as in files, so that `apply` can
 * replay a case. */
#ifndef TL_WORKLOADS_OPERATIONS_OPTIMIZER_OPERANDS_H
#define TL_WORKLOADS_OPERATIONS_OPTIMIZER_OPERANDS_H

#include "engine/ops/optimizers/optimizer_names.h"
#include <trueline/workload.h>

typedef struct tl_optimizer_step {
    tl_attrs *attrs; /* It owns these, and `operands`. */
    tl_op op;
    tl_optimizer o;
    tl_optimizer_roles roles;
    tl_tensor **operands;
} tl_optimizer_step;

/* Completes and reads the attributes. Clear the step afterwards, even if this fails. */
bool tl_optimizer_step_begin(tl_optimizer_step *s, const tl_op_def *def, const tl_attrs *given,
                             tl_error *err);
void tl_optimizer_step_clear(tl_optimizer_step *s);

/* Declares one parameter in the case, with its gradient and its state. */
bool tl_optimizer_step_declare(const tl_optimizer_step *s, tl_case *c, const char *label,
                               const tl_tensor *param, const tl_tensor *grad, tl_error *err);

/* Declares the scalars that are wanted, and empty ones in the gaps between them. */
bool tl_optimizer_declare_scalars(tl_case *c, const bool wanted[TL_OPTIMIZER_SCALARS],
                                  tl_error *err);

/* Completes `op` and `o` from the case's tensors, or from `outputs` (may be NULL) where that has
 * them. Parameters come in the order in which they were declared. */
bool tl_optimizer_step_bind(tl_optimizer_step *s, const tl_case *c, const tl_tensor_list *outputs,
                            tl_error *err);

#endif
