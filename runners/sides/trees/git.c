#include "runners/sides/trees/git.h"
#include "runners/process/answer.h"
#include "runners/sides/trees/files.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char UNSHALLOW[] = "run 'git fetch --unshallow', and fetch its branch; in GitHub "
                                "Actions set fetch-depth: 0, in GitLab GIT_DEPTH: 0";

void tl_git_leave_hook(void) {
    static const char *const names[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                        "GIT_COMMON_DIR", "GIT_PREFIX"};
    for (size_t i = 0; i < TL_COUNT(names); i++) unsetenv(names[i]);
}

/* Returns a new list of the `count` words of `start` and then those of `rest`, or NULL. */
static const char **join_lists(const char *const *start, size_t count, const char *const *rest) {
    size_t more = 0;
    while (rest && rest[more]) more++;
    const char **words = calloc(count + more + 1, sizeof *words);
    for (size_t i = 0; words && i < count + more; i++)
        words[i] = i < count ? start[i] : rest[i - count];
    return words;
}

char *tl_git_with(tl_error *err, const char *folder, const char *const *env,
                  const char *const *words) {
    const char *const start[] = {"git", "-C", folder, "-c", "core.hooksPath=/dev/null"};
    const char *const quiet[] = {"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"};
    const char **argv = join_lists(start, TL_COUNT(start), words);
    const char **changes = join_lists(quiet, TL_COUNT(quiet), env);
    char name[64], *text = NULL;
    snprintf(name, sizeof name, "git %s", words[0]);
    if (argv && changes)
        text = tl_process_answer(
            &(tl_question){argv, changes, name, "install git, or give directories", 0}, err);
    else
        (void)tl_fail_memory(err);
    free(argv);
    free(changes);
    return text;
}

/* Takes over an answer of tl_git, and tells whether there was one. */
static bool copy_answer(char *answer, char *text, size_t capacity) {
    const bool ok = answer != NULL;
    snprintf(text, capacity, "%s", ok ? answer : "");
    free(answer);
    return ok;
}

bool tl_git_top(const char *folder, char top[PATH_MAX], tl_error *err) {
    return copy_answer(tl_git(err, folder, "rev-parse", "--show-toplevel", NULL), top, PATH_MAX);
}

static bool find_commit(const char *revision, char commit[TL_COMMIT]) {
    if (revision[0] == '-' || revision[0] == '^') return false;
    char peeled[PATH_MAX];
    tl_path_print(peeled, "%s^{commit}", revision);
    return copy_answer(
        tl_git(&(tl_error){0}, ".", "rev-parse", "--verify", "--quiet", peeled, NULL), commit,
        TL_COMMIT);
}

static bool ask_if_shallow(bool *shallow, tl_error *err) {
    char word[8];
    const bool ok = copy_answer(tl_git(err, ".", "rev-parse", "--is-shallow-repository", NULL),
                                word, sizeof word);
    *shallow = strcmp(word, "true") == 0;
    return ok;
}

bool tl_git_resolve(const char *revision, char commit[TL_COMMIT], tl_error *err) {
    if (find_commit(revision, commit)) return true;
    bool shallow;
    if (!ask_if_shallow(&shallow, err))
        return tl_fail(err, TL_E_INPUT,
                       strstr(err->cause, "safe.directory")
                           ? "the checkout belongs to another user; if you trust it, do as git says"
                           : "name a directory, or run this in the git repository",
                       "'%s' is not a directory, and cannot be a revision here (%s)", revision,
                       err->cause);
    char remote[PATH_MAX], remedy[sizeof err->remedy];
    tl_path_print(remote, "origin/%s", revision);
    snprintf(remedy, sizeof remedy, "did you mean '%.200s'?", remote);
    if (find_commit(remote, commit))
        return tl_fail(err, TL_E_INPUT, remedy, "unknown revision '%s'", revision);
    if (shallow)
        return tl_fail(err, TL_E_INPUT, UNSHALLOW, "unknown revision '%s' in this shallow clone",
                       revision);
    return tl_fail(err, TL_E_INPUT, "check its spelling, or fetch it with 'git fetch'",
                   "unknown revision '%s': it is neither a directory nor in this repository",
                   revision);
}

bool tl_git_is_branch(const char *revision) {
    if (revision[0] == '-' || strcmp(revision, "HEAD") == 0 || strcmp(revision, "@") == 0)
        return false;
    char name[PATH_MAX];
    copy_answer(tl_git(&(tl_error){0}, ".", "rev-parse", "--verify", "--quiet",
                       "--symbolic-full-name", revision, NULL),
                name, sizeof name);
    return tl_path_within("refs/heads", name) || tl_path_within("refs/remotes", name);
}

bool tl_git_merge_base(const char *one, const char *other, char commit[TL_COMMIT], tl_error *err) {
    if (copy_answer(tl_git(err, ".", "merge-base", one, other, NULL), commit, TL_COMMIT))
        return true;
    bool shallow;
    if (!ask_if_shallow(&shallow, err)) return false;
    return tl_fail(err, TL_E_INPUT,
                   shallow ? UNSHALLOW : "to compare with the tip of a branch, write BRANCH..",
                   "they have no commit in common%s", shallow ? " in this shallow clone" : "");
}
