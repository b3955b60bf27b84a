/* `apply` for the optimizers, whose operands are lists that the file's names make up. */
#ifndef TL_APPLY_OPTIMIZER_H
#define TL_APPLY_OPTIMIZER_H

#include "runners/case/case.h"

/* Gives the case, whose parameters are the operation's attributes, its tensors and its step. */
bool tl_apply_optimizer_load(tl_case *c, const char *op, const tl_tensor_list *file, tl_error *err);

/* After the step: a new list of views of what is to be written. NULL on failure. */
tl_tensor_list *tl_apply_optimizer_results(const tl_case *c, const char *op, tl_error *err);

#endif
