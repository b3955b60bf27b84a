/* Functions that have only a new name. All their time would otherwise look like growth. */
#ifndef TL_PROFILE_RENAMED_H
#define TL_PROFILE_RENAMED_H

#include "runners/profile/call_tree.h"

/* Finds each new function that, within noise, took over the time of one that is gone from the same
 * caller. Its interval becomes that of the difference between the two. */
void tl_discount_renamed(tl_call_tree *tree);

#endif
