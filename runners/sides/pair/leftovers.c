#include "runners/sides/pair/leftovers.h"
#include "results/base/members.h"
#include "runners/external/external.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char REMEDY[] =
    "remove what earlier builds left in the checkout, or commit and give --head HEAD";

static bool is_checkout(const tl_gate_side *base, const tl_gate_side *head) {
    return tl_side_is_revision(base) && !tl_side_is_revision(head) && head->top[0];
}

/* Python checks its bytecode against the source, and a package's metadata does no work. */
static bool is_harmless(const char *path) {
    return strstr(path, "__pycache__/") || strstr(path, ".egg-info/");
}

/* A build takes a file that is there already for up to date, whatever it was made from. */
static bool find_kept_product(const tl_gate_side *base, const tl_gate_side *head,
                              char found[PATH_MAX]) {
    char *made = tl_git(&(tl_error){0}, base->whole, "ls-files", "--others", "-z", NULL);
    found[0] = '\0';
    for (const char *file = made; file && *file && !found[0]; file += strlen(file) + 1) {
        char before[PATH_MAX], after[PATH_MAX];
        tl_path_print(before, "%s/%s", base->whole, file);
        tl_path_print(after, "%s/%s", head->whole, file);
        if (tl_file_change_time(after) < head->build_start && !is_harmless(file) &&
            !tl_json_member(base->supplied, before))
            tl_path_print(found, "%s", file);
    }
    free(made);
    return found[0];
}

/* Gives the path by which the checkout holds a file: its own, or that of a link on the way. */
static const char *find_entry(const tl_gate_side *head, const tl_loaded_file *file,
                              char path[PATH_MAX]) {
    if (tl_path_within(head->whole, file->path)) return file->path;
    tl_path_print(path, "%s", file->asked);
    while (tl_path_within(head->whole, path)) {
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) return path;
        tl_path_go_up(path);
    }
    return file->path;
}

/* One that base's cases made for themselves does not count: head's may be the old code's work. */
static bool has_equal(const tl_gate_side *base, const char *relative, const char *path) {
    char own[PATH_MAX];
    tl_path_print(own, "%s%s", base->whole, relative);
    return (tl_json_member(base->supplied, own) || tl_file_change_time(own) <= base->build_end) &&
           tl_files_are_equal(path, own);
}

/* Finds a file that head read and base had no way to: git ignores it, it is older than base's tree,
 * and that tree has none like it. What both sides read from the checkout is shared. */
static bool find_ignored_input(const tl_gate_side *base, const tl_loaded *by_base,
                               const tl_gate_side *head, const tl_loaded *by_head,
                               char found[PATH_MAX]) {
    for (size_t i = 0; by_head && i < by_head->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&by_head->files, i);
        char link[PATH_MAX];
        const char *path = find_entry(head, file, link);
        const char *relative = tl_path_within(head->whole, path);
        if (!relative || !(tl_file_change_time(file->path) < base->checked_out) ||
            is_harmless(relative) || tl_file_is_in_environment(head->whole, path) ||
            tl_file_is_truelines(file->path) ||
            (by_base && tl_map_find(&by_base->files, file->path)) ||
            has_equal(base, relative, path))
            continue;
        char *ignored = tl_git(&(tl_error){0}, head->whole, "check-ignore", "--", path, NULL);
        const bool is_ignored = ignored != NULL;
        free(ignored);
        if (!is_ignored) continue;
        tl_path_print(found, "%s", relative + 1);
        return true;
    }
    return false;
}

bool tl_leftovers_find_in_build(const tl_gate_side *base, const tl_gate_side *head,
                                char found[PATH_MAX]) {
    if (!is_checkout(base, head) || head->build_start == 0) return false;
    return find_kept_product(base, head, found) ||
           find_ignored_input(base, base->build_loaded, head, head->build_loaded, found);
}

bool tl_leftovers_find_in_cases(const tl_gate_side *base, const tl_gate_side *head,
                                char found[PATH_MAX]) {
    return is_checkout(base, head) &&
           find_ignored_input(base, base->loaded, head, head->loaded, found);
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

bool tl_leftovers_review_sizes(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    if (!is_checkout(base, head)) return true;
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
