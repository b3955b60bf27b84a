/* An optimizer's tensors as files name them. Each parameter has a label X, and the tensors param.X,
 * grad.X, exp_avg.X and so on, whose first parts are roles. grad_scale, found_inf and lr serve all.
 */
#ifndef TL_OPS_OPTIMIZER_NAMES_H
#define TL_OPS_OPTIMIZER_NAMES_H

#include "engine/ops/optimizers/optimizer.h"

enum { TL_ROLE_GRAD, TL_ROLE_PARAM, TL_ROLE_FIRST_STATE };

typedef struct tl_optimizer_roles {
    tl_optimizer_state at[TL_ROLE_FIRST_STATE + TL_OPTIMIZER_MOST_STATES];
    size_t count;
} tl_optimizer_roles;

tl_optimizer_roles tl_optimizer_roles_of(const tl_optimizer *o);

/* Returns "ROLE.LABEL" for the caller to free, or NULL on failure. */
char *tl_role_name(const char *role, const char *label, tl_error *err);

/* Returns what follows "ROLE." in a tensor's name, or NULL if the name has another role. */
const char *tl_role_label(const char *name, const char *role);

/* Returns the tensor "ROLE.LABEL" of the list, or NULL. */
tl_tensor *tl_role_find(const tl_tensor_list *list, const char *role, const char *label);

/* The `arrange` of the optimizers' definitions. State that is not given starts afresh. */
bool tl_optimizer_arrange(tl_named_operands *named, tl_error *err);

#endif
