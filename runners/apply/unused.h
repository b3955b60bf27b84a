/* The tensors of `apply`'s input file that its operation does not read. */
#ifndef TL_APPLY_UNUSED_H
#define TL_APPLY_UNUSED_H

#include "runners/case/case.h"

/* Start as `tl_unused unused = {.reader = "eigh"};`, add every such name, then warn. */
typedef struct tl_unused {
    const char *reader;
    char names[256];
    size_t count;
} tl_unused;

void tl_unused_add(tl_unused *unused, const char *name);
void tl_unused_warn(const tl_unused *unused);

/* Warns of the file's tensors that are not among the case's inputs. It refuses one that was plainly
 * meant for an attribute or for an absent input, since the answer would not be the intended one. */
bool tl_unused_check(const tl_op_def *def, const tl_tensor_list *file, const tl_case *c,
                     tl_error *err);

#endif
