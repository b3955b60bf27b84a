/* A tree is made by `git init` and not by `git clone`. A clone would refuse a checkout that belongs
 * to another user even where `safe.directory` names it, and would miss objects of a shallow one. */
#include "runners/sides/trees/checkout.h"
#include "runners/process/scratch.h"
#include "runners/sides/trees/files.h"
#include "runners/sides/trees/git.h"
#include "runners/suite/arena.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The settings with which the user's checkout reaches its remotes. */
static const char ACCESS_KEYS[] =
    "^(http|credential|url|protocol)\\.|^core\\.(sshcommand|askpass)$|"
    "^lfs\\.(url|.*\\.access)$|^submodule\\..*\\.url$";

/* Relative addresses of submodules, large files and a partial clone's missing objects all start
 * from the user's own remotes. */
static const char REMOTE_KEYS[] = "^remote\\..*\\.(url|promisor|partialclonefilter)$";

typedef struct checkout {
    const char *folder;        /* The user's working tree, or "" for a submodule that has none. */
    const char *git_dir;       /* Its repository. */
    const char *target;        /* The tree that is being made. */
    const char *const *access; /* Changes to git's environment, or NULL. */
    tl_arena *arena;
    tl_error *err;
} checkout;

static bool check_out(checkout c, const char *commit);

/* Runs git on the user's repository. The arena owns the answer, which ends with two NULs. Git
 * refuses a submodule's repository whose working tree has gone, unless it is given another. */
static char *ask_source(const checkout *c, const char *const *words) {
    char git_dir[PATH_MAX], work_tree[PATH_MAX];
    const char *const env[] = {tl_path_print(git_dir, "GIT_DIR=%s", c->git_dir),
                               tl_path_print(work_tree, "GIT_WORK_TREE=%s", c->target), NULL};
    char *answer = tl_git_with(c->err, c->target, env, words);
    if (!answer) return NULL;
    const char *end = answer;
    while (*end) end += strlen(end) + 1;
    char *kept = tl_arena_array(c->arena, (size_t)(end - answer) + 2, 1, c->err);
    if (kept) memcpy(kept, answer, (size_t)(end - answer));
    free(answer);
    return kept;
}
#define ASK_SOURCE(c, ...) ask_source(c, (const char *const[]){__VA_ARGS__, NULL})

static bool tell_target(const checkout *c, const char *const *words) {
    char *answer = tl_git_with(c->err, c->target, c->access, words);
    const bool ok = answer != NULL;
    free(answer);
    return ok;
}
#define TELL_TARGET(c, ...) tell_target(c, (const char *const[]){__VA_ARGS__, NULL})

/* Lists the repository's own settings that match, each as "KEY\nVALUE" and a NUL. */
static const char *list_settings(const checkout *c, const char *keys) {
    const char *settings =
        ASK_SOURCE(c, "config", "--local", "--includes", "--null", "--get-regexp", keys);
    return settings ? settings : "";
}

static const char *value_of(const char *setting) {
    const char *line_break = strchr(setting, '\n');
    return line_break ? line_break + 1 : "true";
}

/* Credentials go through the environment, so that they stand in no file and no command line. A
 * submodule that has none of its own keeps those of the project around it. */
static bool find_access(checkout *c) {
    const char *settings = list_settings(c, ACCESS_KEYS), *inherited = getenv("GIT_CONFIG_COUNT");
    size_t count = 0;
    for (const char *at = settings; *at; at += strlen(at) + 1) count++;
    if (count == 0) return true;
    const char **env = tl_arena_array(c->arena, 2 * count + 2, sizeof *env, c->err);
    if (!env) return false;
    c->access = env;
    long index = inherited ? strtol(inherited, NULL, 10) : 0;
    for (const char *at = settings; *at; at += strlen(at) + 1) {
        env[0] = tl_arena_print(c->arena, c->err, "GIT_CONFIG_KEY_%ld=%.*s", index,
                                (int)strcspn(at, "\n"), at);
        env[1] = tl_arena_print(c->arena, c->err, "GIT_CONFIG_VALUE_%ld=%s", index, value_of(at));
        if (!env[0] || !env[1]) return false;
        env += 2;
        index++;
    }
    env[0] = tl_arena_print(c->arena, c->err, "GIT_CONFIG_COUNT=%ld", index);
    return env[0] != NULL;
}

static bool share_remotes(const checkout *c) {
    for (const char *at = list_settings(c, REMOTE_KEYS); *at; at += strlen(at) + 1) {
        const char *key = tl_arena_text(c->arena, at, strcspn(at, "\n"), c->err);
        if (!key || !TELL_TARGET(c, "config", "--", key, value_of(at))) return false;
    }
    return true;
}

static bool write_git_file(const checkout *c, const char *name, const char *lines) {
    char path[PATH_MAX];
    FILE *file = fopen(tl_path_print(path, "%s/.git/%s", c->target, name), "we");
    if (file && lines[0]) fprintf(file, "%s\n", lines);
    return (file && fclose(file) == 0) ||
           tl_fail(c->err, TL_E_IO, "", "cannot write %s: %s", path, strerror(errno));
}

/* Builds ask `git describe` for their version, so the tree needs the tags and the history. */
static bool borrow_history(const checkout *c) {
    char copy[PATH_MAX];
    const char *objects = ASK_SOURCE(c, "rev-parse", "--git-path", "objects");
    const char *shallow = ASK_SOURCE(c, "rev-parse", "--git-path", "shallow");
    const char *refs = ASK_SOURCE(c, "for-each-ref", "--format=%(objectname) %(refname)",
                                  "refs/tags", "refs/remotes");
    if (!objects || !shallow || !refs) return false;
    if (access(shallow, F_OK) == 0 &&
        !tl_file_copy(shallow, tl_path_print(copy, "%s/.git/shallow", c->target), c->err))
        return false;
    return write_git_file(c, "objects/info/alternates", objects) &&
           write_git_file(c, "packed-refs", refs);
}

static bool make_repository(const checkout *c) {
    const char *format = ASK_SOURCE(c, "rev-parse", "--show-object-format");
    if (!format) return false;
    checkout plain = *c;
    plain.access = (const char *const[]){"GIT_DEFAULT_REF_FORMAT=files", NULL};
    return TELL_TARGET(&plain, "init", "--quiet", "--template=", "--object-format", format) &&
           borrow_history(c) && share_remotes(c);
}

/* Points `inner` at the user's copy of a submodule, if there is one that has the commit. Git keeps
 * the repository of a submodule that was removed or moved, or that only another working tree has.
 */
static bool find_local_submodule(const checkout *c, const char *path, const char *commit,
                                 checkout *inner) {
    const char *common = ASK_SOURCE(c, "rev-parse", "--git-common-dir");
    const char *peeled = tl_arena_print(c->arena, c->err, "%s^{commit}", commit);
    inner->folder = c->folder[0] ? tl_arena_print(c->arena, c->err, "%s/%s", c->folder, path) : "";
    if (!common || !peeled || !inner->folder) return false;
    const char *const places[] = {tl_arena_print(c->arena, c->err, "%s/.git", inner->folder),
                                  tl_arena_print(c->arena, c->err, "%s/modules/%s", common, path)};
    for (size_t i = inner->folder[0] ? 0 : 1; i < TL_COUNT(places); i++) {
        inner->git_dir = places[i];
        if (places[i] && ASK_SOURCE(inner, "rev-parse", "--verify", "--quiet", peeled)) return true;
    }
    return false;
}

static bool check_out_submodule(const checkout *c, const char *path, const char *commit) {
    checkout inner = *c;
    inner.target = tl_arena_print(c->arena, c->err, "%s/%s", c->target, path);
    if (!inner.target) return false;
    if (find_local_submodule(c, path, commit, &inner)
            ? check_out(inner, commit)
            : TELL_TARGET(c, "submodule", "update", "--init", "--recursive", "--", path))
        return true;
    return tl_fail(c->err, TL_E_INPUT,
                   "run 'git submodule update --init', and fetch in the submodule",
                   "cannot check out the submodule %s: %s", path, c->err->cause);
}

static bool check_out_submodules(const checkout *c) {
    if (!tl_folder_has(c->target, ".gitmodules")) return true;
    char *entries = tl_git(c->err, c->target, "ls-files", "--stage", "-z", NULL), commit[TL_COMMIT];
    bool ok = entries != NULL;
    for (const char *entry = entries; ok && *entry; entry += strlen(entry) + 1)
        if (sscanf(entry, "160000 %79s", commit) == 1)
            ok = check_out_submodule(c, strchrnul(entry, '\t') + 1, commit);
    free(entries);
    return ok;
}

static bool check_out(checkout c, const char *commit) {
    tl_folder_make(c.target);
    return make_repository(&c) && find_access(&c) &&
           TELL_TARGET(&c, "checkout", "--quiet", "--detach", commit) && check_out_submodules(&c);
}

bool tl_check_out(const char *top, const char *commit, const char *target, tl_error *err) {
    char *git_dir = tl_git(err, top, "rev-parse", "--absolute-git-dir", NULL);
    if (!git_dir) return false;
    const checkout c = {top, git_dir, target, NULL, tl_arena_new(), err};
    const bool ok = c.arena ? check_out(c, commit) : tl_fail_memory(err);
    tl_arena_free(c.arena);
    free(git_dir);
    return ok;
}

static bool copy_change(const char *top, const char *target, const char *path, tl_error *err) {
    char from[PATH_MAX], to[PATH_MAX];
    tl_path_print(from, "%s/%s", top, path);
    tl_path_print(to, "%s/%s", target, path);
    struct stat status;
    if (lstat(from, &status) == 0) return S_ISDIR(status.st_mode) || tl_file_copy(from, to, err);
    tl_remove_tree(to);
    return true;
}

static bool is_new(const char *top, const char *built, const char *path) {
    char full[PATH_MAX];
    tl_path_print(full, "%s/%s", top, path);
    if (!built[0]) return tl_file_is_source(full) || tl_file_is_script(full);
    return !tl_folder_has(built, path) && !tl_file_is_compiled(full) &&
           !tl_file_is_in_environment(top, full);
}

bool tl_check_out_changes(const char *top, const char *target, const char *built, tl_error *err) {
    char *changed = tl_git(err, top, "diff-index", "--name-only", "-z", "HEAD", "--", NULL);
    char *untracked = tl_git(err, top, "ls-files", "--others", "--exclude-standard", "-z", NULL);
    bool ok = changed && untracked;
    for (const char *path = changed; ok && *path; path += strlen(path) + 1)
        ok = copy_change(top, target, path, err);
    for (const char *path = untracked; ok && *path; path += strlen(path) + 1)
        if (is_new(top, built, path)) ok = copy_change(top, target, path, err);
    free(changed);
    free(untracked);
    return ok;
}
