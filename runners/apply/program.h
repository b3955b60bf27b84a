/* `apply` for a .pt2 program. */
#ifndef TL_APPLY_PROGRAM_H
#define TL_APPLY_PROGRAM_H

#include "runners/case/case.h"
#include "runners/cli/options.h"
#include "runners/suite/suite.h"

/* Stands where an operation's definition would: it has only a name and attributes. */
extern const tl_op_def tl_apply_program_def;

bool tl_apply_is_program(const char *operand); /* No operation's name has a dot or a slash. */

/* Gives the case, whose parameters are those attributes, its tensors and its step, and makes a list
 * of views of what is to be written. */
bool tl_apply_program_load(tl_case *c, const tl_options *options, const tl_suite_backend *backend,
                           tl_tensor_list **results, tl_error *err);

#endif
