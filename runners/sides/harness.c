#include "runners/sides/harness.h"
#include "results/base/members.h"
#include "runners/sides/trees/files.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A glob, split into the steps that lead up from the suite's folder and the pattern below. */
typedef struct split_glob {
    int levels_up;
    char pattern[PATH_MAX]; /* It starts with a slash. */
    int flags;
} split_glob;

static split_glob split(const char *glob) {
    split_glob g = {.pattern = "/", .flags = FNM_LEADING_DIR};
    while (strncmp(glob, "./", 2) == 0 || strncmp(glob, "../", 3) == 0) {
        g.levels_up += glob[1] == '.';
        glob = strchr(glob, '/') + 1;
    }
    if (!strstr(glob, "**")) g.flags |= FNM_PATHNAME;
    size_t length = 1;
    while (*glob && length < PATH_MAX - 1) {
        g.pattern[length++] = *glob;
        glob += strncmp(glob, "**/", 3) == 0 ? 3 : 1;
    }
    if (length > 1 && g.pattern[length - 1] == '/') g.pattern[length - 1] = '\0';
    return g;
}

static const char *start_of(const split_glob *g, const char *folder, char start[PATH_MAX]) {
    tl_path_print(start, "%s", folder);
    for (int i = 0; i < g->levels_up; i++) tl_path_go_up(start);
    return start;
}

static bool is_file(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* `ignored` lists files, and folders with a slash at their end, as git does. */
static bool is_ignored(const char *ignored, const char *relative) {
    for (const char *entry = ignored; entry && *entry; entry += strlen(entry) + 1) {
        const size_t length = strlen(entry);
        if (strncmp(entry, relative + 1, length) == 0 &&
            (entry[length - 1] == '/' || !relative[length + 1]))
            return true;
    }
    return false;
}

/* Returns the set of the files below `start` that match. What head has built must not reach base,
 * so a compiled file counts only if it is named in full, and one that git ignores only if nothing
 * else matches. */
static json_object *find_matches(const split_glob *g, const char *start, const char *except) {
    json_object *kept = json_object_new_object();
    char path[PATH_MAX];
    if (is_file(tl_path_print(path, "%s%s", start, g->pattern))) {
        tl_json_set_bool(kept, g->pattern, true);
        return kept;
    }
    json_object *index = tl_folder_index(start, except), *others = json_object_new_object();
    char *ignored = tl_git(&(tl_error){0}, start, "ls-files", "--others", "--ignored",
                           "--exclude-standard", "--directory", "-z", NULL);
    json_object_iter name;
    json_object_object_foreachC(index, name) {
        for (size_t i = 0; i < tl_json_length(name.val); i++) {
            const char *relative = json_object_get_string(json_object_array_get_idx(name.val, i));
            if (fnmatch(g->pattern, relative, g->flags) != 0) continue;
            tl_path_print(path, "%s%s", start, relative);
            if (!is_file(path) || tl_file_is_compiled(path) || strstr(relative, "/__pycache__/"))
                continue;
            tl_json_set_bool(is_ignored(ignored, relative) ? others : kept, relative, true);
        }
    }
    free(ignored);
    json_object_put(index);
    const bool has_kept = json_object_object_length(kept) > 0;
    json_object_put(has_kept ? others : kept);
    return has_kept ? kept : others;
}

typedef struct installation {
    tl_gate_side *side;
    char source[PATH_MAX], target[PATH_MAX];
    char own_suite[PATH_MAX]; /* It stays, since base's copy of the suite binds. */
} installation;

/* Copies one file, or removes it if the source lacks it. */
static bool install_file(const installation *in, const char *relative, tl_error *err) {
    char from[PATH_MAX], to[PATH_MAX];
    tl_path_print(from, "%s%s", in->source, relative);
    tl_path_print(to, "%s%s", in->target, relative);
    if (strcmp(to, in->own_suite) == 0 || tl_files_are_equal(from, to)) return true;
    if (!tl_side_is_revision(in->side))
        return tl_fail(err, TL_E_INPUT,
                       "copy head's there, or give a git revision, whose working tree is temporary",
                       "the harness file %s is not the same as head's, and a side that is a "
                       "directory is never changed",
                       to);
    if (is_file(to)) {
        if (!in->side->replaced) in->side->replaced = json_object_new_object();
        tl_json_set_bool(in->side->replaced, tl_path_within(in->side->tree, to) + 1, true);
    }
    if (is_file(from)) return tl_side_supply(in->side, from, to, err);
    unlink(to);
    return true;
}

static bool install_files(const installation *in, json_object *files, tl_error *err) {
    json_object_iter file;
    json_object_object_foreachC(files, file) {
        if (!install_file(in, file.key, err)) return false;
    }
    return true;
}

/* Returns the files that match in head or, if it has none, beside the suite. */
static json_object *find_source(installation *in, const tl_suite *suite, const split_glob *g) {
    char folder[PATH_MAX];
    if (in->side->harness_from) {
        tl_side_place(in->side->harness_from, suite->path, folder);
        json_object *files = find_matches(g, start_of(g, folder, in->source), in->side->whole);
        if (json_object_object_length(files) > 0) return files;
        json_object_put(files);
    }
    return find_matches(g, start_of(g, suite->folder, in->source), in->side->whole);
}

static bool install_glob(tl_gate_side *side, const tl_suite *suite, const char *glob,
                         tl_error *err) {
    const split_glob g = split(glob);
    installation in = {.side = side};
    start_of(&g, suite->code_folder, in.target);
    tl_path_print(in.own_suite, "%s/%s", suite->code_folder, basename(suite->path));
    if (strstr(g.pattern, "/../") ||
        (tl_side_is_revision(side) && !tl_path_within(side->tree, in.target)))
        return tl_fail(err, TL_E_INPUT, "give a file outside it by its absolute path",
                       "'%s' leads out of the repository", glob);
    json_object *wanted = find_source(&in, suite, &g), *present = NULL;
    bool ok = json_object_object_length(wanted) > 0 ||
              tl_fail(err, TL_E_INPUT, "a glob starts at the suite's folder; ** crosses folders",
                      "'%s' matches no file", glob);
    if (ok && strcmp(in.source, in.target) != 0) {
        present = find_matches(&g, in.target, "");
        ok = install_files(&in, present, err) && install_files(&in, wanted, err);
    }
    json_object_put(wanted);
    json_object_put(present);
    return ok;
}

bool tl_harness_install(tl_gate_side *side, tl_error *err) {
    for (size_t i = 0; i < side->outlines.count; i++) {
        const tl_suite *suite = side->outlines.at[i];
        for (const char *const *glob = suite->harness; glob && *glob; glob++)
            if (**glob != '/' && !install_glob(side, suite, *glob, err))
                return tl_fail_within(err, "%s: harness", suite->path);
    }
    return true;
}

bool tl_harness_shares(const tl_gate_side *side, const char *path) {
    for (size_t i = 0; i < side->outlines.count; i++)
        for (const char *const *glob = side->outlines.at[i]->harness; glob && *glob; glob++)
            if (**glob == '/' && fnmatch(*glob, path, FNM_LEADING_DIR) == 0) return true;
    return false;
}
