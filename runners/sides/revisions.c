#include "runners/sides/revisions.h"
#include "runners/sides/trees/files.h"
#include <string.h>
#include <unistd.h>

typedef enum meaning { AS_NAMED, TIP, MERGE_BASE } meaning;

static bool find_head(const tl_side_names *names, const char *name, tl_gate_side *head,
                      tl_error *err) {
    if (!names->only_revisions) return tl_side_find(head, "head", name ? name : ".", err);
    const bool is_here = !name || strcmp(name, ".") == 0;
    return tl_side_find_revision(head, "head", is_here ? "HEAD" : name, err);
}

static bool move_to_merge_base(tl_gate_side *base, const tl_gate_side *head, bool is_gate,
                               tl_error *err) {
    char common[TL_COMMIT];
    if (!head->commit[0])
        return tl_fail(err, TL_E_INPUT, "to compare with the tip of a branch, write BRANCH..",
                       "'%s' has no merge base with '%s', which is not in a git repository",
                       base->name, head->name);
    if (!tl_git_merge_base(base->commit, head->commit, common, err))
        return tl_fail_within(err, "no merge base of '%s' and '%s'", base->name, head->name);
    if (strcmp(common, base->commit) == 0) return true;
    if (is_gate && tl_side_is_revision(head) && strcmp(common, head->commit) == 0)
        return tl_fail(err, TL_E_INPUT, "to compare with the tip of a branch, write BRANCH..",
                       "'%s' is already part of '%s', so it is its own merge base", head->name,
                       base->name);
    memcpy(base->commit, common, sizeof common);
    base->is_merge_base = true;
    return true;
}

bool tl_sides_find(const tl_side_names *names, tl_gate_side *base, tl_gate_side *head,
                   tl_error *err) {
    char base_name[PATH_MAX];
    tl_path_print(base_name, "%s", names->base);
    const char *head_name = names->head;
    meaning wanted = AS_NAMED;
    char *dots = strstr(base_name, "..");
    const bool is_path = strchr("./", base_name[0]) || access(base_name, F_OK) == 0;
    if (dots && !is_path) {
        wanted = dots[2] == '.' ? MERGE_BASE : TIP;
        const char *second = dots + (wanted == MERGE_BASE ? strlen("...") : strlen(".."));
        if (second[0] && head_name)
            return tl_fail(err, TL_E_INPUT, "name head once", "'%s' names head, and so does '%s'",
                           names->base, head_name);
        if (second[0]) head_name = second;
        *dots = '\0';
    }
    const bool is_revision = names->only_revisions || wanted != AS_NAMED;
    if (!(is_revision ? tl_side_find_revision : tl_side_find)(base, "base", base_name, err) ||
        !find_head(names, head_name, head, err))
        return false;
    if (wanted == AS_NAMED && tl_side_is_revision(base) && tl_git_is_branch(base_name))
        wanted = MERGE_BASE;
    return wanted != MERGE_BASE || move_to_merge_base(base, head, !names->only_revisions, err);
}
