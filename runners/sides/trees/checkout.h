/* Temporary working trees. */
#ifndef TL_SIDES_TREES_CHECKOUT_H
#define TL_SIDES_TREES_CHECKOUT_H

#include <trueline/error.h>

/* Makes `target` a working tree of `commit`, with its submodules. It is a repository of its own
 * that borrows the objects of the one at `top`, so removing the folder leaves no trace. */
bool tl_check_out(const char *top, const char *commit, const char *target, tl_error *err);

/* Brings a working tree of the last commit at `top` up to what the next commit there would hold:
 * the changes to tracked files, and new files that git does not ignore. `built` is a tree that has
 * been built, whose files are therefore not new. If it is "", only sources count as new. */
bool tl_check_out_changes(const char *top, const char *target, const char *built, tl_error *err);

#endif
