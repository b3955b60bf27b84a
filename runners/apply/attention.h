/* `apply attention`: a file's tensors choose the optional inputs. */
#ifndef TL_APPLY_ATTENTION_H
#define TL_APPLY_ATTENTION_H

#include <trueline/op.h>

/* Lists the inputs to read in `names`, with NULL after them, and sets `extras` to match. */
bool tl_apply_attention_inputs(const tl_op_def *def, const tl_tensor_list *file, tl_attrs *attrs,
                               const char **names, tl_error *err);

/* Refuses a page or a length that is out of range, by its place and value. */
bool tl_apply_attention_check(const tl_op *op, tl_error *err);

#endif
