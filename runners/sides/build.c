#include "runners/sides/build.h"
#include "results/base/members.h"
#include "runners/host/progress.h"
#include "runners/host/words.h"
#include "runners/process/interrupt.h"
#include "runners/sides/binding.h"
#include "runners/sides/harness.h"
#include "runners/sides/trees/files.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-';
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)])) return true;
    return false;
}

/* Returns the files that head has and base's commit lacks, each followed by a NUL. */
static char *list_new_files(const tl_gate_side *base, bool untracked) {
    const tl_gate_side *head = base->other;
    tl_error ignored;
    if (untracked)
        return tl_git(&ignored, head->whole, "ls-files", "--others", "--exclude-standard", "-z",
                      NULL);
    return tl_git(&ignored, head->whole, "diff-index", "--name-only", "--diff-filter=A", "-z",
                  base->commit, "--", NULL);
}

/* Tells whether a line of complaint names the file, or a folder above it that base lacks too. */
static bool names_new_file(const tl_gate_side *base, const char *line, const char *file) {
    char path[PATH_MAX];
    tl_path_print(path, "/%s", file);
    for (; path[0] && !tl_folder_has(base->tree, path); tl_path_go_up(path))
        if (has_word(line, basename(path))) return true;
    return false;
}

static bool has_any(const char *line, const char *const *phrases) {
    for (; *phrases; phrases++)
        if (strcasestr(line, *phrases)) return true;
    return false;
}

/* Tells whether a step failed for want of a target or of a file that head adds, rather than because
 * base's own code is broken. */
static bool wants_something_new(const tl_gate_side *base, char *complaint) {
    /* As make, ninja, meson, cargo, npm and bazel put it. */
    static const char *const no_target[] = {
        "unknown target",    "Can't invoke target", "no bench target", "no bin target",
        "no example target", "Missing script",      "no such target",  NULL};
    static const char *const no_file[] = {"no such file",    "not found",
                                          "does not exist",  "cannot open",
                                          "cannot find",     "No rule to make target",
                                          "no such package", NULL};
    char *const lists[] = {list_new_files(base, false), list_new_files(base, true)};
    bool wants = false;
    while (complaint && !wants) {
        const char *line = strsep(&complaint, "\n");
        /* Make adds "needed by" when it lacks an input, and not the target that it was given. */
        wants = has_any(line, no_target) ||
                (strstr(line, "No rule to make target") && !strstr(line, "needed by"));
        for (size_t i = 0; has_any(line, no_file) && i < TL_COUNT(lists); i++)
            for (const char *file = lists[i]; file && *file; file += strlen(file) + 1)
                wants = wants || names_new_file(base, line, file);
    }
    for (size_t i = 0; i < TL_COUNT(lists); i++) free(lists[i]);
    return wants;
}

static bool is_new_to(const tl_gate_side *side, const char *printed, const tl_error *failure) {
    if (side->bound_by != side || !tl_side_is_revision(side) || tl_interrupted()) return false;
    char *complaint;
    if (asprintf(&complaint, "%s\n%s", printed, failure->cause) < 0) return false;
    const bool is_new = wants_something_new(side, complaint);
    free(complaint);
    return is_new;
}

/* Builds a suite, and notes what the steps read if the side is watched. A watched program cannot
 * change its user, so a build that turns out to need that runs again, unwatched. */
static bool run_steps(tl_gate_side *side, tl_suite *suite, FILE *log, tl_error *err) {
    if (side->loaded && !side->build_loaded) {
        side->build_loaded = tl_loaded_new(err);
        if (!side->build_loaded) return false;
    }
    tl_loaded *loaded = side->build_loaded;
    if (!loaded || loaded->needs_privilege) return tl_suite_build(suite, log, err);
    suite->watch = loaded->watch;
    const bool ok = tl_suite_build(suite, log, err);
    suite->watch = NULL;
    if (!tl_loaded_update(loaded, err)) return false;
    if (!loaded->needs_privilege || tl_interrupted()) return ok;
    tl_progress_say(&(tl_progress){0}, "the build changes its user; repeating it unwatched");
    return tl_suite_build(suite, log, err);
}

/* The cases that base already had must still be compared, so it is built as its own suite says. */
static bool build_as_before(tl_gate_side *side, const tl_suite *suite, tl_error *err) {
    tl_progress_say(&(tl_progress){0}, "%s lacks something that the build of %s needs", side->role,
                    suite->name);
    side->lacks_benchmark = true;
    tl_suite *own = NULL;
    const bool ok = tl_load_base_copy(side, suite, true, &own, err) &&
                    (!own || run_steps(side, own, stderr, err));
    tl_suite_free(own);
    return ok;
}

static bool build_suite(tl_gate_side *side, tl_suite *suite, tl_error *err) {
    char *printed = NULL;
    size_t length;
    FILE *log = open_memstream(&printed, &length);
    if (!log) return tl_fail_memory(err);
    bool ok = run_steps(side, suite, log, err);
    if (fclose(log) != 0) return tl_fail_memory(err);
    if (!ok && is_new_to(side, printed, err))
        ok = build_as_before(side, suite, err);
    else if (!ok)
        fputs(printed, stderr);
    free(printed);
    return ok;
}

/* `pip install -e .` often writes the package's version into a module that git ignores, without
 * which the package cannot be imported. It does no work, so a tree that has built none takes the
 * checkout's. */
static bool supply_version_modules(tl_gate_side *side, tl_error *err) {
    char *paths = tl_git(err, side->top, "ls-files", "--others", "--ignored", "--exclude-standard",
                         "--directory", "-z", "--", "*/_version.py", "*/version.py",
                         "*/__version__.py", NULL);
    bool ok = paths != NULL;
    for (const char *path = paths; ok && *path; path += strlen(path) + 1) {
        char from[PATH_MAX], to[PATH_MAX], package[PATH_MAX];
        tl_path_print(from, "%s/%s", side->top, path);
        tl_path_print(to, "%s/%s", side->tree, path);
        tl_path_go_up(tl_path_print(package, "%s", to));
        if (tl_path_has_ending(path, "py") && tl_folder_has(package, "__init__.py") &&
            !tl_folder_has(side->tree, path))
            ok = tl_side_supply(side, from, to, err);
    }
    free(paths);
    return ok;
}

bool tl_side_build(tl_gate_side *side, tl_error *err) {
    if (!tl_harness_install(side, err)) return false;
    for (size_t i = 0; i < side->outlines.count; i++) {
        tl_suite *suite = side->outlines.at[i];
        if (suite->build_count == 0) continue;
        if (side->build_start == 0) side->build_start = tl_file_time_earliest();
        side->unbuildable = !build_suite(side, suite, err);
        side->build_end = tl_file_time_latest();
        if (side->unbuildable) {
            err->code = TL_E_INPUT;
            return false;
        }
    }
    return !tl_side_is_revision(side) || supply_version_modules(side, err);
}

bool tl_suites_build_alike(const tl_suite *one, const tl_suite *other) {
    if (one->build_count != other->build_count) return false;
    for (size_t step = 0; step < one->build_count; step++)
        if (!tl_same_words(one->build[step], other->build[step])) return false;
    return true;
}

bool tl_sides_build_alike(const tl_gate_side *one, const tl_gate_side *other) {
    for (size_t i = 0; i < one->outlines.count; i++)
        if (!tl_suites_build_alike(one->outlines.at[i], other->outlines.at[i])) return false;
    return true;
}
