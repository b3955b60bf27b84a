#include "runners/sides/pair/leftovers.h"
#include "results/base/members.h"
#include "runners/external/external.h"
#include "runners/sides/build.h"
#include "runners/sides/trees/files.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char REMEDY[] =
    "remove what earlier builds left in the checkout, or commit and give --head HEAD";

static bool build_used(const tl_gate_side *side, const char *relative, char path[PATH_MAX]) {
    return tl_map_find(&side->build_loaded->files,
                       tl_path_print(path, "%s/%s", side->whole, relative));
}

/* Returns when the last compiled file that the cases loaded from the side was written, or NaN. */
static double find_last_loaded(const tl_gate_side *side) {
    double last = NAN;
    for (size_t i = 0; i < side->loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&side->loaded->files, i);
        if (file->is_compiled && tl_path_within(side->whole, file->path) &&
            !tl_file_is_in_environment(side->whole, file->path))
            last = fmax(last, tl_file_change_time(file->path));
    }
    return last;
}

static bool has_compiled_since(const tl_gate_side *side, double time) {
    json_object *index = tl_folder_index(side->whole, "");
    bool found = false;
    json_object_iter name;
    json_object_object_foreachC(index, name) {
        for (size_t i = 0; !found && i < tl_json_length(name.val); i++) {
            char path[PATH_MAX];
            tl_path_print(path, "%s%s", side->whole,
                          json_object_get_string(json_object_array_get_idx(name.val, i)));
            found = tl_file_change_time(path) >= time && tl_file_is_compiled(path);
        }
    }
    json_object_put(index);
    return found;
}

/* A makefile that does not list a header leaves the old program in place when that changes. */
static bool was_overlooked(const tl_gate_side *base, const tl_gate_side *head,
                           const char *relative) {
    char before[PATH_MAX], after[PATH_MAX];
    if (!tl_file_is_source(relative) || tl_path_has_ending(relative, "java") ||
        !build_used(base, relative, before) || build_used(head, relative, after) ||
        tl_files_are_equal(before, after))
        return false;
    const double changed = tl_file_change_time(after);
    return find_last_loaded(head) < changed && !has_compiled_since(head, changed);
}

static bool review_sources(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    char *changed = tl_git(&(tl_error){0}, head->whole, "diff-index", "--name-only",
                           "--diff-filter=M", "-z", base->commit, "--", NULL);
    bool ok = true;
    for (const char *file = changed; ok && file && *file; file += strlen(file) + 1)
        if (was_overlooked(base, head, file))
            ok = tl_fail(err, TL_E_INPUT, REMEDY,
                         "head's build has compiled nothing since %s changed, though base's reads "
                         "that file",
                         file);
    free(changed);
    return ok;
}

/* A line of CMake's cache is KEY:TYPE=VALUE. */
static const char *read_cached(const char *cache, const char *key, char value[PATH_MAX]) {
    value[0] = '\0';
    FILE *file = fopen(cache, "re");
    if (!file) return value;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        const char *equals = strchr(line, '=');
        if (equals && strncmp(line, key, strlen(key)) == 0 && line[strlen(key)] == ':')
            tl_path_print(value, "%.*s", (int)strcspn(equals + 1, "\n"), equals + 1);
    }
    fclose(file);
    return value;
}

/* CMake keeps the settings of whoever first configured a folder. */
static bool review_cache(const char *base_cache, const tl_gate_side *head, const char *relative,
                         tl_error *err) {
    static const char *const keys[] = {"CMAKE_BUILD_TYPE", "CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS",
                                       "CMAKE_CUDA_FLAGS", "BUILD_SHARED_LIBS"};
    char cache[PATH_MAX], folder[PATH_MAX], before[PATH_MAX], after[PATH_MAX];
    if (!build_used(head, relative, cache)) return true;
    tl_path_go_up(tl_path_print(folder, "%s", cache));
    const bool is_old =
        tl_file_birth_time(tl_path_print(before, "%s/CMakeFiles", folder)) < head->build_start;
    for (size_t i = 0; is_old && i < TL_COUNT(keys); i++)
        if (strcmp(read_cached(base_cache, keys[i], before), read_cached(cache, keys[i], after)) !=
            0)
            return tl_fail(err, TL_E_INPUT, REMEDY,
                           "head's %s keeps %s='%s' from an earlier build, but base has '%s'",
                           relative, keys[i], after, before);
    return true;
}

/* A folder such as dist may still hold an older release, which would count for head alone. */
static bool review_size(const tl_gate_side *base, const tl_gate_side *head, const char *folder,
                        const char *entry, tl_error *err) {
    char pattern[PATH_MAX], path[PATH_MAX];
    char *ignored =
        tl_git(&(tl_error){0}, folder, "ls-files", "--others", "--ignored", "--exclude-standard",
               "--full-name", "-z", "--", tl_path_print(pattern, ":(glob)%s", entry), NULL);
    bool ok = true;
    for (const char *file = ignored; ok && file && *file; file += strlen(file) + 1) {
        const double changed = tl_file_change_time(tl_path_print(path, "%s/%s", head->top, file));
        const bool is_built = head->build_start > 0 && changed >= head->build_start;
        const bool is_named = strcmp(basename(file), basename(entry)) == 0;
        if (!is_built && !is_named && !strstr(path, "/__pycache__/") &&
            !tl_folder_has(base->tree, file))
            ok = tl_fail(err, TL_E_INPUT, REMEDY,
                         "head's size of %s would count %s, which its build has not just made, and "
                         "which git ignores",
                         entry, file);
    }
    free(ignored);
    return ok;
}

static bool review_sizes(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    for (size_t i = 0; i < head->worklist.case_count; i++) {
        const tl_suite_case *c = head->worklist.cases[i].record.spec;
        const tl_external_workload *external = tl_external(c->workload);
        for (const char *const *entry = c->run; external && external->is_exact && *entry; entry++)
            if (c->member && strstr(c->member, *entry) &&
                !review_size(base, head, c->folder, *entry, err))
                return false;
    }
    return true;
}

bool tl_leftovers_review(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    if (tl_side_is_revision(head) || !tl_side_is_revision(base)) return true;
    if (!review_sizes(base, head, err)) return false;
    if (!base->build_loaded || !head->build_loaded || !tl_sides_build_alike(base, head) ||
        tl_loaded_blind_spot(head->build_loaded))
        return true;
    for (size_t i = 0; i < base->build_loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&base->build_loaded->files, i);
        const char *relative = tl_path_within(base->whole, file->path);
        if (relative && strcmp(basename(relative), "CMakeCache.txt") == 0 &&
            !review_cache(file->path, head, relative + 1, err))
            return false;
    }
    return review_sources(base, head, err);
}
