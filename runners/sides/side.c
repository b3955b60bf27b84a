#include "runners/sides/side.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/process/paths.h"
#include "runners/process/scratch.h"
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What follows `folder` in `path`: "" or "/...". NULL if the path lies elsewhere. */
static const char *within(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    return length && strncmp(folder, path, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

static bool join(char path[PATH_MAX], const char *start, const char *rest, tl_error *err) {
    return snprintf(path, PATH_MAX, "%s%s", start, rest) < PATH_MAX ||
           tl_fail(err, TL_E_INPUT, "set TMPDIR to a shorter one", "a path in %s is too long",
                   start);
}

bool tl_side_find_revision(tl_gate_side *side, const char *role, const char *name, tl_error *err) {
    /* Paths of one length, since a program's own path is part of its memory layout. */
    static int trees;
    char folder[32], here[PATH_MAX];
    snprintf(folder, sizeof folder, "tree%04d", ++trees);
    side->role = role;
    side->name = name;
    if (!tl_git_resolve(name, side->commit, err) || !tl_git_top(".", side->top, err) ||
        !tl_scratch_path(folder, side->tree, err))
        return false;
    const char *below = realpath(".", here) ? within(side->top, here) : NULL;
    return join(side->root, side->tree, below ? below : "", err);
}

bool tl_side_find(tl_gate_side *side, const char *role, const char *name, tl_error *err) {
    struct stat status;
    if (stat(name, &status) != 0 || !S_ISDIR(status.st_mode) || !realpath(name, side->root))
        return tl_side_find_revision(side, role, name, err);
    if (!strchr("./", name[0]) && tl_git_resolve(name, side->commit, &(tl_error){0}))
        return tl_fail(err, TL_E_INPUT,
                       "write ./NAME for the directory, or NAME^0 for the revision",
                       "'%s' is both a directory and a revision", name);
    side->role = role;
    side->name = name;
    tl_folder_commit(side->root, side->commit, &side->dirty);
    return true;
}

typedef struct placing {
    const tl_gate_side *side, *other;
} placing;

/* Where `folder` lies within a side that is a directory; the innermost if both hold it. */
static const char *within_a_directory(const placing *p, const char *folder) {
    const char *own = p->side->tree[0] ? NULL : within(p->side->root, folder);
    const char *others = p->other->tree[0] ? NULL : within(p->other->root, folder);
    return own && others ? (own > others ? own : others) : own ? own : others;
}

static bool find_counterpart(const placing *p, const char *folder, char path[PATH_MAX],
                             tl_error *err) {
    const tl_gate_side *side = p->side;
    const char *top = side->tree[0] ? side->top : p->other->top;
    const char *in_repository = within(top, folder), *in_directory = within_a_directory(p, folder);
    char own_top[PATH_MAX];
    if (in_repository && side->tree[0]) return join(path, side->tree, in_repository, err);
    if (in_directory) return join(path, side->root, in_directory, err);
    if (!in_repository) return join(path, side->root, "", err);
    const bool is_checkout = within(top, side->root) && tl_git_top(side->root, own_top, err);
    return join(path, is_checkout ? own_top : side->root, in_repository, err);
}

/* An older revision may lack the suite's folder, from which paths such as ../build start. */
static void make_folders(char *path, size_t existing) {
    for (char *at = path + existing; (at = strchr(at + 1, '/')); *at = '/') {
        *at = '\0';
        mkdir(path, 0777);
    }
    mkdir(path, 0777);
}

static bool place_code(const void *context, const char *suite, char path[PATH_MAX], tl_error *err) {
    const placing *p = context;
    char written[PATH_MAX], folder[PATH_MAX], builtin[PATH_MAX];
    snprintf(written, sizeof written, "%s", suite);
    if (!realpath(dirname(written), folder) || within(tl_path_shared("suites", builtin), folder))
        folder[0] = '\0';
    if (!find_counterpart(p, folder, path, err)) return false;
    if (p->side->tree[0] && strcmp(path, p->side->tree) != 0)
        make_folders(path, strlen(p->side->tree));
    return true;
}

static bool gather_variables(tl_gate_side *side, const tl_words *shared, const tl_words *own,
                             tl_error *err) {
    side->set.at = calloc(shared->count + own->count + 1, sizeof *side->set.at);
    if (!side->set.at) return tl_fail_memory(err);
    for (size_t i = 0; i < shared->count; i++) side->set.at[side->set.count++] = shared->at[i];
    for (size_t i = 0; i < own->count; i++) side->set.at[side->set.count++] = own->at[i];
    return true;
}

static bool check_out(const tl_gate_side *side, tl_error *err) {
    if (!side->tree[0]) return true;
    tl_progress_say(&(tl_progress){0}, "%s: checking out %.12s", side->role, side->commit);
    return tl_git_check_out(side->top, side->commit, side->tree, err);
}

bool tl_side_line_up(tl_gate_side *side, const tl_options *options, tl_error *err) {
    const tl_selection selection = {options->backends.at, options->filters.at, options->rounds,
                                    options->seed};
    tl_worklist_clear(&side->worklist);
    /* Having no case at all is for the comparison to report. */
    if (!tl_worklist_make(side->suites.at, side->suites.count, &selection, &side->worklist, err) &&
        err->code != TL_E_ABSENT)
        return false;
    side->code = tl_side_hash_code(side, true);
    return true;
}

static bool load(tl_gate_side *side, const tl_gate_side *other, const tl_options *options,
                 tl_error *err) {
    const placing context = {side, other};
    const tl_suite_request request = {.names = options->operands.at,
                                      .set = side->set.at,
                                      .threads = options->threads,
                                      .build = true,
                                      .place = place_code,
                                      .context = &context};
    if (!tl_suites_load(&request, &side->suites, err)) {
        side->unbuildable = side->suites.build_failed;
        if (side->unbuildable) err->code = TL_E_INPUT;
        return false;
    }
    return tl_side_line_up(side, options, err);
}

bool tl_side_load(tl_gate_side *side, const tl_gate_side *other, const tl_options *options,
                  const tl_words *own_set, tl_error *err) {
    if (!gather_variables(side, &options->set, own_set, err) || !check_out(side, err) ||
        !load(side, other, options, err))
        return tl_fail_within(err, "%s (%s)", side->role, side->name);
    return true;
}

void tl_side_clear(tl_gate_side *side) {
    tl_worklist_clear(&side->worklist);
    tl_suites_clear(&side->suites);
    free(side->set.at);
    if (side->tree[0]) tl_remove_tree(side->tree);
    *side = (tl_gate_side){0};
}
