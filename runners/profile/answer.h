/* What a tree of calls says. */
#ifndef TL_PROFILE_ANSWER_H
#define TL_PROFILE_ANSWER_H

#include "runners/profile/call_tree.h"
#include "runners/profile/profile.h"

/* Sets each function's interval, and says whether more samples would add little. The tree must have
 * a pair. */
bool tl_answer_look(const tl_profile_request *request, tl_call_tree *tree);

/* Fills the change's `profile` and `stacks` from the latest look. */
bool tl_answer_write(const tl_profile_request *request, const tl_call_tree *tree, tl_change *change,
                     tl_error *err);

#endif
