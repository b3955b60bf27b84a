#include "runners/sides/side.h"
#include "results/base/members.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/process/paths.h"
#include "runners/process/scratch.h"
#include "runners/sides/binding.h"
#include "runners/sides/build.h"
#include "runners/sides/environment.h"
#include "runners/sides/installs.h"
#include "runners/sides/trees/checkout.h"
#include "runners/sides/trees/files.h"
#include <assert.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool tl_side_of_commit(tl_gate_side *side, const char *commit, const char *top, const char *here,
                       tl_error *err) {
    /* Paths of one length, since a program's own path is part of its memory layout. */
    static int trees;
    char folder[32];
    snprintf(folder, sizeof folder, "tree%04d", ++trees);
    if (!tl_scratch_path(folder, side->tree, err)) return false;
    const char *below = tl_path_within(top, here);
    snprintf(side->commit, sizeof side->commit, "%s", commit);
    tl_path_print(side->top, "%s", top);
    tl_path_print(side->root, "%s%s", side->tree, below ? below : "");
    return side->root[0] || tl_fail(err, TL_E_INPUT, "set TMPDIR to a shorter one",
                                    "a path in %s is too long", side->tree);
}

bool tl_side_of_checkout(tl_gate_side *side, const tl_gate_side *checkout, tl_error *err) {
    side->stands_for = checkout;
    side->harness_from = checkout;
    side->dirty = checkout->dirty;
    side->writes_bytecode = checkout->writes_bytecode;
    return tl_side_of_commit(side, checkout->commit, checkout->top, checkout->root, err);
}

static void name_side(tl_gate_side *side, const char *role, const char *name) {
    side->role = role;
    snprintf(side->name, sizeof side->name, "%s", name);
}

bool tl_side_find_revision(tl_gate_side *side, const char *role, const char *name, tl_error *err) {
    char commit[TL_COMMIT], top[PATH_MAX], here[PATH_MAX];
    name_side(side, role, name);
    return tl_git_resolve(name, commit, err) && tl_git_top(".", top, err) &&
           tl_side_of_commit(side, commit, top, realpath(".", here) ? here : top, err);
}

bool tl_side_find(tl_gate_side *side, const char *role, const char *name, tl_error *err) {
    struct stat status;
    if (stat(name, &status) != 0 || !S_ISDIR(status.st_mode) || !realpath(name, side->root))
        return tl_side_find_revision(side, role, name, err);
    if (!strchr("./", name[0]) && tl_git_resolve(name, side->commit, &(tl_error){0}))
        return tl_fail(err, TL_E_INPUT,
                       "write ./NAME for the directory, or NAME^0 for the revision",
                       "'%s' is both a directory and a revision", name);
    name_side(side, role, name);
    tl_folder_commit(side->root, side->commit, &side->dirty);
    if (side->commit[0]) tl_git_top(side->root, side->top, &(tl_error){0});
    return true;
}

/* Returns where `folder` lies within a side that is a directory; the innermost if both hold it. */
static const char *within_a_directory(const tl_gate_side *side, const char *folder) {
    const char *innermost = NULL;
    const tl_gate_side *other = side->other->in_place ? side->other->in_place : side->other;
    const tl_gate_side *const both[] = {side, other};
    for (size_t i = 0; i < TL_COUNT(both); i++) {
        const char *rest = tl_path_within(both[i]->root, folder);
        if (rest && !tl_side_is_revision(both[i]) && (!innermost || rest > innermost))
            innermost = rest;
    }
    return innermost;
}

static void find_counterpart(const tl_gate_side *side, const char *folder, char path[PATH_MAX]) {
    const tl_gate_side *revision = tl_side_is_revision(side) ? side : side->other;
    const char *in_repository =
        tl_side_is_revision(revision) ? tl_path_within(revision->top, folder) : NULL;
    const char *in_directory = within_a_directory(side, folder);
    if (in_repository && (side == revision || !in_directory))
        tl_path_print(path, "%s%s", side->whole, in_repository);
    else
        tl_path_print(path, "%s%s", side->root, in_directory ? in_directory : "");
}

void tl_side_place(const tl_gate_side *side, const char *suite, char folder[PATH_MAX]) {
    char written[PATH_MAX], real[PATH_MAX], builtin[PATH_MAX];
    if (side->stands_for) {
        tl_side_place(side->stands_for, suite, real);
        const char *below = tl_path_within(side->top, real);
        tl_path_print(folder, "%s%s", side->tree, below ? below : "");
        return;
    }
    if (!realpath(dirname(tl_path_print(written, "%s", suite)), real) ||
        tl_path_within(tl_path_shared("suites", builtin), real))
        real[0] = '\0';
    find_counterpart(side, real, folder);
}

static bool place_code(const void *context, const char *suite, char folder[PATH_MAX],
                       tl_error *err) {
    (void)err;
    const tl_gate_side *side = context;
    tl_side_place(side, suite, folder);
    /* An older revision may lack the suite's folder, from which paths such as ../build start. */
    if (tl_side_is_revision(side)) tl_folder_make(folder);
    return true;
}

/* A directory that faces a revision is a checkout, of which its root may be only a part. */
static const char *find_whole(const tl_gate_side *side) {
    if (tl_side_is_revision(side)) return side->tree;
    const bool is_checkout = tl_side_is_revision(side->other) && side->top[0] &&
                             tl_path_within(side->other->top, side->root);
    return is_checkout ? side->top : side->root;
}

bool tl_side_check_out(tl_gate_side *side, const tl_gate_side *other,
                       const tl_side_request *request, tl_error *err) {
    assert(side->root[0] && other);
    side->other = other;
    side->checked_out = tl_file_time_earliest();
    side->request = *request;
    side->request.suites = (tl_suite_request){.names = request->suites.names,
                                              .set = request->suites.set,
                                              .threads = request->suites.threads,
                                              .place = place_code,
                                              .context = side};
    tl_path_print(side->whole, "%s", find_whole(side));
    if (tl_side_is_revision(side)) {
        tl_progress_say(&(tl_progress){0}, "%s: checking out %.12s", side->role, side->commit);
        if (!tl_check_out(side->top, side->commit, side->tree, err)) return false;
    }
    if (side->stands_for && !tl_check_out_changes(side->top, side->tree, other->tree, err))
        return false;
    tl_suite_request outline = side->request.suites;
    outline.skip_cases = true;
    return tl_suites_load(&outline, &side->outlines, err);
}

static void clear_worklist(tl_gate_side *side) {
    tl_worklist_clear(&side->worklist);
    side->worklist = (tl_worklist){0};
}

bool tl_side_list_cases(tl_gate_side *side, tl_error *err) {
    clear_worklist(side);
    /* Having no case at all is for the comparison to report. */
    return tl_worklist_make(side->suites.at, side->suites.count, &side->request.selection,
                            &side->worklist, err) ||
           err->code == TL_E_ABSENT;
}

static void clear_suites(tl_gate_side *side) {
    clear_worklist(side);
    tl_binding_free(side->binding);
    side->binding = NULL;
    tl_suites_clear(&side->suites);
    side->suites = (tl_suites){0};
}

static bool adjust_suite(const void *context, tl_suite *suite, tl_error *err) {
    const tl_gate_side *side = context;
    return (!side->binding || tl_binding_tighten(side->binding, suite, err)) &&
           tl_side_set_environment(side, suite, err);
}

bool tl_side_read_suites(tl_gate_side *side, tl_error *err) {
    clear_suites(side);
    if (side->loaded) tl_loaded_forget(side->loaded);
    if (side->bound_by) {
        side->binding = tl_binding_new(side, err);
        if (!side->binding) return false;
    }
    tl_suite_request request = side->request.suites;
    request.adjust = adjust_suite;
    if (!tl_suites_load(&request, &side->suites, err)) {
        /* The suite may need a workload plug-in that is part of the new benchmark. */
        if (!side->lacks_benchmark) return false;
        clear_suites(side);
    }
    return (!side->binding || tl_binding_restore_cases(side->binding, err)) &&
           tl_side_list_cases(side, err);
}

bool tl_side_supply(tl_gate_side *side, const char *from, const char *to, tl_error *err) {
    if (!side->supplied) side->supplied = json_object_new_object();
    tl_json_set_bool(side->supplied, to, true);
    return tl_file_copy(from, to, err);
}

bool tl_side_blame(const tl_gate_side *side, tl_error *err) {
    return tl_fail_within(err, "%s (%s)", side->role, side->name);
}

bool tl_side_load(tl_gate_side *side, const tl_gate_side *other, const tl_side_request *request,
                  tl_error *err) {
    if (tl_side_check_out(side, other, request, err) && tl_side_build(side, err) &&
        tl_side_read_suites(side, err))
        return true;
    return tl_side_blame(side, err);
}

void tl_side_clear(tl_gate_side *side) {
    if (tl_side_is_revision(side)) tl_installs_leave_tree(side);
    clear_suites(side);
    tl_suites_clear(&side->outlines);
    tl_loaded_free(side->loaded);
    tl_loaded_free(side->build_loaded);
    json_object_put(side->built);
    json_object_put(side->supplied);
    json_object_put(side->replaced);
    json_object_put(side->folders);
    if (side->in_place) tl_side_clear(side->in_place);
    free(side->in_place);
    if (tl_side_is_revision(side)) tl_remove_tree(side->tree);
    *side = (tl_gate_side){0};
}
