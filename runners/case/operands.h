/* An operation's operands, found by their names as its definition says. */
#ifndef TL_CASE_OPERANDS_H
#define TL_CASE_OPERANDS_H

#include <trueline/op.h>

size_t tl_count_names(const char *const *names);

/* Fills the lists of `named`, whose `given`, `attrs` and `note` the caller has set. `source` is
 * what errors call the given tensors. Clear the lists afterwards, even if this fails. */
bool tl_operands_find(tl_named_operands *named, const tl_op_def *def, const char *source,
                      tl_error *err);
void tl_operands_clear(tl_named_operands *named);

#endif
