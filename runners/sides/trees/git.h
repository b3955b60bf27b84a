/* Git, used so that the user's repository is only read. */
#ifndef TL_SIDES_TREES_GIT_H
#define TL_SIDES_TREES_GIT_H

#include <limits.h>
#include <trueline/error.h>

enum { TL_COMMIT = 80 };

/* Removes the variables by which a hook or `git rebase --exec` would point every git that we or a
 * build start at the user's own repository and index. */
void tl_git_leave_hook(void);

/* Runs git in `folder`, with the changes `env` (which may be NULL) to its environment. Both lists
 * end with NULL. Returns what it printed, without the last line break and with two NULs after it,
 * for the caller to free. On failure it returns NULL, with git's complaint in `err`. */
char *tl_git_with(tl_error *err, const char *folder, const char *const *env,
                  const char *const *words);
#define tl_git(err, folder, ...) tl_git_with(err, folder, NULL, (const char *const[]){__VA_ARGS__})

/* Finds the top of the working tree that holds `folder`. */
bool tl_git_top(const char *folder, char top[PATH_MAX], tl_error *err);

/* These are about the working directory's repository. */
bool tl_git_resolve(const char *revision, char commit[TL_COMMIT], tl_error *err);
bool tl_git_is_branch(const char *revision); /* A local or remote one, named as such. */
bool tl_git_merge_base(const char *one, const char *other, char commit[TL_COMMIT], tl_error *err);

#endif
