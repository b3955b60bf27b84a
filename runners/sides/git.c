#include "runners/sides/git.h"
#include "runners/process/answer.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void tl_git_leave_hook(void) {
    static const char *const names[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                        "GIT_COMMON_DIR", "GIT_PREFIX"};
    for (size_t i = 0; i < TL_COUNT(names); i++) unsetenv(names[i]);
}

char *tl_git_with(tl_error *err, const char *folder, const char *const *words) {
    const char *const start[] = {"git", "-C", folder, "-c", "core.hooksPath=/dev/null"};
    size_t count = 0;
    while (words[count]) count++;
    const char **argv = calloc(TL_COUNT(start) + count + 1, sizeof *argv);
    if (!argv) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    memcpy(mempcpy(argv, start, sizeof start), words, count * sizeof *words);
    const char *const quiet[] = {"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", NULL};
    char name[64];
    snprintf(name, sizeof name, "git %s", words[0]);
    char *text = tl_process_answer(
        &(tl_question){argv, quiet, name, "install git, or give directories", 0}, err);
    free(argv);
    return text;
}

/* These take over an answer of tl_git. */
static bool succeeded(char *answer) {
    const bool ok = answer != NULL;
    free(answer);
    return ok;
}

static bool copy_answer(char *answer, char *text, size_t capacity) {
    snprintf(text, capacity, "%s", answer ? answer : "");
    return succeeded(answer);
}

bool tl_git_top(const char *folder, char top[PATH_MAX], tl_error *err) {
    return copy_answer(tl_git(err, folder, "rev-parse", "--show-toplevel", NULL), top, PATH_MAX);
}

static bool find_commit(const char *folder, const char *revision, char commit[TL_COMMIT]) {
    char peeled[PATH_MAX];
    snprintf(peeled, sizeof peeled, "%s^{commit}", revision);
    return revision[0] != '-' && revision[0] != '^' &&
           copy_answer(
               tl_git(&(tl_error){0}, folder, "rev-parse", "--verify", "--quiet", peeled, NULL),
               commit, TL_COMMIT);
}

bool tl_git_resolve(const char *revision, char commit[TL_COMMIT], tl_error *err) {
    char shallow[8], remote[PATH_MAX], remedy[sizeof err->remedy];
    if (find_commit(".", revision, commit)) return true;
    if (!copy_answer(tl_git(err, ".", "rev-parse", "--is-shallow-repository", NULL), shallow,
                     sizeof shallow))
        return tl_fail(err, TL_E_INPUT, "name a directory, or run this in the git repository",
                       "'%s' is not a directory, and cannot be a revision here (%s)", revision,
                       err->cause);
    snprintf(remote, sizeof remote, "origin/%s", revision);
    snprintf(remedy, sizeof remedy, "did you mean '%.200s'?", remote);
    if (find_commit(".", remote, commit))
        return tl_fail(err, TL_E_INPUT, remedy, "unknown revision '%s'", revision);
    if (strcmp(shallow, "true") == 0)
        return tl_fail(err, TL_E_INPUT,
                       "run 'git fetch --unshallow', and fetch its branch; in GitHub Actions set "
                       "fetch-depth: 0, in GitLab GIT_DEPTH: 0",
                       "unknown revision '%s' in this shallow clone", revision);
    return tl_fail(err, TL_E_INPUT, "check its spelling, or fetch it with 'git fetch'",
                   "unknown revision '%s': it is neither a directory nor in this repository",
                   revision);
}

/* A clone of a shallow repository gets only the objects of its branches. */
static bool borrow_objects(const char *top, const char *target, tl_error *err) {
    char objects[PATH_MAX], path[PATH_MAX + 32];
    if (!copy_answer(tl_git(err, top, "rev-parse", "--git-path", "objects", NULL), objects,
                     sizeof objects))
        return false;
    snprintf(path, sizeof path, "%s/.git/objects/info/alternates", target);
    FILE *file = fopen(path, "we");
    if (file) fprintf(file, "%s/%s\n", objects[0] == '/' ? "" : top, objects + (objects[0] == '/'));
    return (file && fclose(file) == 0) ||
           tl_fail(err, TL_E_IO, "", "cannot write %s: %s", path, strerror(errno));
}

/* Relative addresses of submodules, large files and a partial clone's missing objects all start
 * from the user's own remote. */
static bool share_remote(const char *top, const char *target, tl_error *err) {
    static const char *const keys[] = {"remote.origin.url", "remote.origin.promisor",
                                       "remote.origin.partialclonefilter"};
    bool ok = true;
    for (size_t i = 0; ok && i < TL_COUNT(keys); i++) {
        char *value = tl_git(&(tl_error){0}, top, "config", "--get", keys[i], NULL);
        if (!value) break;
        ok = succeeded(tl_git(err, target, "config", "--", keys[i], value, NULL));
        free(value);
    }
    return ok;
}

/* Git keeps the repository of a submodule that was removed or moved, or that only another working
 * tree has, but refuses to work in it once its folder is gone. A clone of it serves instead. */
static bool clone_kept_submodule(const char *top, const char *target, const char *path,
                                 char clone[PATH_MAX]) {
    tl_error ignored;
    char *common = tl_git(&ignored, top, "rev-parse", "--git-common-dir", NULL), kept[PATH_MAX];
    if (!common) return false;
    snprintf(kept, sizeof kept, "%s/modules/%s", common, path);
    free(common);
    snprintf(clone, PATH_MAX, "%s/.git/kept/%s", target, path);
    return succeeded(tl_git(&ignored, top, "clone", "--quiet", "--shared", "--no-checkout",
                            "--origin=kept", "--", kept, clone, NULL));
}

/* From the user's copy if that has the commit, which needs no network. */
static bool check_out_submodule(const char *top, const char *target, const char *path,
                                const char *commit, tl_error *err) {
    char source[PATH_MAX], inner[PATH_MAX], found[TL_COMMIT];
    snprintf(source, sizeof source, "%s/%s", top, path);
    snprintf(inner, sizeof inner, "%s/%s", target, path);
    const bool is_local =
        find_commit(source, commit, found) ||
        (clone_kept_submodule(top, target, path, source) && find_commit(source, commit, found));
    if (is_local ? tl_git_check_out(source, commit, inner, err)
                 : succeeded(tl_git(err, target, "submodule", "update", "--init", "--recursive",
                                    "--", path, NULL)))
        return true;
    return tl_fail(err, TL_E_INPUT, "run 'git submodule update --init', and fetch in the submodule",
                   "cannot check out the submodule %s: %s", path, err->cause);
}

static bool check_out_submodules(const char *top, const char *target, tl_error *err) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/.gitmodules", target);
    if (access(path, F_OK) != 0) return true;
    char *entries = tl_git(err, target, "ls-files", "--stage", "-z", NULL), commit[TL_COMMIT];
    bool ok = entries != NULL;
    for (const char *entry = entries; ok && *entry; entry += strlen(entry) + 1)
        if (sscanf(entry, "160000 %79s", commit) == 1)
            ok = check_out_submodule(top, target, strchrnul(entry, '\t') + 1, commit, err);
    free(entries);
    return ok;
}

bool tl_git_check_out(const char *top, const char *commit, const char *target, tl_error *err) {
    return succeeded(tl_git(err, top, "clone", "--quiet", "--shared", "--no-checkout",
                            "--origin=origin", "--", top, target, NULL)) &&
           borrow_objects(top, target, err) && share_remote(top, target, err) &&
           succeeded(tl_git(err, target, "checkout", "--quiet", "--detach", commit, NULL)) &&
           check_out_submodules(top, target, err);
}
