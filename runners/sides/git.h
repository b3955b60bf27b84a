/* Git, used so that the user's repository is only read. */
#ifndef TL_SIDES_GIT_H
#define TL_SIDES_GIT_H

#include <limits.h>
#include <trueline/error.h>

enum { TL_COMMIT = 80 };

/* Removes the variables by which a hook or `git rebase --exec` would point every git that we or a
 * build start at the user's own repository and index. */
void tl_git_leave_hook(void);

/* Runs git in `folder`; the arguments end with NULL. Returns what it printed, without the last line
 * break, for the caller to free; or NULL, with its complaint in `err`. */
char *tl_git_with(tl_error *err, const char *folder, const char *const *words);
#define tl_git(err, folder, ...) tl_git_with(err, folder, (const char *const[]){__VA_ARGS__})

bool tl_git_top(const char *folder, char top[PATH_MAX], tl_error *err);

/* A revision of the working directory's repository. */
bool tl_git_resolve(const char *revision, char commit[TL_COMMIT], tl_error *err);

/* Makes `target` a working tree of `commit`, with its submodules. It is a repository of its own
 * that borrows the objects of the one at `top`, so removing the folder leaves no trace. */
bool tl_git_check_out(const char *top, const char *commit, const char *target, tl_error *err);

#endif
