/* An optimizer's operation on tensors that are named as in files: param.X, grad.X, exp_avg.X, ...,
 * grad_scale, found_inf and lr. The workload and `apply` share it. */
#ifndef TL_WORKLOADS_OPERATIONS_OPTIMIZER_OPERANDS_H
#define TL_WORKLOADS_OPERATIONS_OPTIMIZER_OPERANDS_H

#include "engine/ops/optimizers/optimizer.h"
#include <trueline/workload.h>

enum { TL_MOST_ROLES = 2 + TL_OPTIMIZER_MOST_STATES, TL_ROLE_GRAD = 0, TL_ROLE_PARAM = 1 };

typedef struct tl_named_step {
    tl_op op;
    tl_optimizer o;
    tl_optimizer_state roles[TL_MOST_ROLES]; /* The gradient, the parameter, then its state. */
    size_t role_count;
    tl_tensor **operands;
} tl_named_step;

/* `attrs` is complete, and must outlive the step. Free the step even if one of these fails. */
bool tl_named_step_begin(tl_named_step *s, const char *name, const tl_attrs *attrs, tl_error *err);
void tl_named_step_free(tl_named_step *s);

/* Declares ROLE.LABEL in the case, for a parameter or gradient laid out as `like`. */
tl_tensor *tl_named_step_declare(const tl_named_step *s, tl_case *c, size_t role, const char *label,
                                 const tl_tensor *like, tl_error *err);

/* Declares the scalars for which `dtypes` has not TL_DTYPE_COUNT, and empty ones in the gaps. */
bool tl_named_step_declare_scalars(tl_case *c, const tl_dtype dtypes[TL_OPTIMIZER_SCALARS],
                                   tl_error *err);

/* Completes `op` and `o` from the case's tensors, or from `outputs` (may be NULL) where that has
 * them. Parameters come in the order in which they were declared. */
bool tl_named_step_bind(tl_named_step *s, const tl_case *c, const tl_tensor_list *outputs,
                        tl_error *err);

/* What follows "ROLE." in a tensor's name, or NULL. */
const char *tl_label_in(const char *name, const char *role);
tl_tensor *tl_find_labelled(const tl_tensor_list *list, const char *role, const char *label);

#endif
