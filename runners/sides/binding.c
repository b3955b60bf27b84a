#include "runners/sides/binding.h"
#include "results/base/array.h"
#include "results/base/members.h"
#include "results/import/meaning.h"
#include "runners/external/external.h"
#include "runners/host/words.h"
#include "runners/sides/build.h"
#include "runners/sides/trees/files.h"
#include "runners/suite/arena.h"
#include "runners/suite/known_wrong.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdarg.h>
#include <unistd.h>

/* Finds the name that a suite file had in base, if head renamed it. */
static void follow_rename(const tl_gate_side *base, char path[PATH_MAX]) {
    const char *relative = tl_path_within(base->tree, path);
    if (!relative || access(path, F_OK) == 0) return;
    char *renames = tl_git(&(tl_error){0}, base->other->whole, "diff-index", "--find-renames",
                           "--diff-filter=R", "--name-status", "-z", base->commit, "--", "*.yaml",
                           "*.yml", "*.json", NULL);
    for (const char *status = renames; status && *status;) {
        const char *before = status + strlen(status) + 1, *after = before + strlen(before) + 1;
        if (strcmp(after, relative + 1) == 0) {
            tl_path_print(path, "%s/%s", base->tree, before);
            break;
        }
        status = after + strlen(after) + 1;
    }
    free(renames);
}

bool tl_load_base_copy(const tl_gate_side *side, const tl_suite *suite, bool skip_cases,
                       tl_suite **copy, tl_error *err) {
    char folder[PATH_MAX], path[PATH_MAX];
    *copy = NULL;
    tl_side_place(side->bound_by, suite->path, folder);
    follow_rename(side->bound_by, tl_path_print(path, "%s/%s", folder, basename(suite->path)));
    if (access(path, F_OK) != 0 || (!skip_cases && tl_files_are_equal(path, suite->path)))
        return true;
    tl_suite_options settings = {.set = side->request.suites.set,
                                 .ignore_undeclared = true,
                                 .threads = side->request.suites.threads,
                                 .code_root = suite->code_folder,
                                 .skip_cases = skip_cases,
                                 .find_workload = tl_workload_find,
                                 .load_workloads = tl_workloads_load};
    while (settings.set && settings.set[settings.set_count]) settings.set_count++;
    return tl_suite_load(path, &settings, copy, err);
}

tl_binding *tl_binding_new(const tl_gate_side *side, tl_error *err) {
    tl_binding *binding = calloc(1, sizeof *binding);
    if (!binding) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *binding = (tl_binding){.side = side, .edits = json_object_new_object()};
    return binding;
}

void tl_binding_free(tl_binding *binding) {
    if (!binding) return;
    for (size_t i = 0; i < binding->count; i++) {
        tl_bound_suite *bound = &binding->suites[i];
        if (bound->own_case_count) bound->suite->case_count = bound->own_case_count;
        tl_suite_free(bound->copy);
    }
    free(binding->suites);
    json_object_put(binding->edits);
    free(binding);
}

void tl_binding_note(tl_binding *binding, const char *subject, const char *format, ...) {
    char edit[1500];
    va_list args;
    va_start(args, format);
    vsnprintf(edit, sizeof edit, format, args);
    va_end(args);
    json_object *subjects = tl_json_member_for(binding->edits, edit, json_object_new_object);
    if (subjects) tl_json_set_bool(subjects, subject, true);
}

#define LOOSENED(binding, c, format, ...)                                                          \
    ((c)->is_loosened = true,                                                                      \
     tl_binding_note(binding, (c)->identity,                                                       \
                     "Base's suite still holds where head's loosens " format " for", __VA_ARGS__))

static void tighten_fraction(tl_binding *binding, tl_suite_case *c, const char *key,
                             double *fraction, double before) {
    if (*fraction <= before) return;
    LOOSENED(binding, c, "%s from %g%% to %g%%", key, 100 * before, 100 * *fraction);
    *fraction = before;
}

/* Naming any other figure adds a limit, however wide it is. */
static bool is_judged_anyway(const tl_suite_case *c, const char *figure) {
    const tl_external_workload *external = tl_external(c->workload);
    const tl_meaning meaning = tl_meaning_of(figure, NULL);
    return (external && external->is_exact) || strpbrk(figure, "*?[") ||
           meaning.better == TL_BETTER_HIGHER ||
           (meaning.better == TL_BETTER_LOWER && !meaning.restates_time);
}

/* These limits are looked up by a figure's name, in both cases, when the figure is judged. */
static void note_thresholds(tl_binding *binding, tl_suite_case *c, const tl_suite_case *old) {
    const tl_suite_case *const both[] = {c, old};
    for (size_t k = 0; k < TL_COUNT(both); k++) {
        for (size_t i = 0; i < both[k]->settings.threshold_count; i++) {
            const char *figure = both[k]->settings.thresholds[i].figure;
            const tl_figure_threshold *now = tl_suite_case_threshold(c, figure);
            const tl_figure_threshold *before = tl_suite_case_threshold(old, figure);
            const double usual = is_judged_anyway(old, figure) ? old->settings.threshold : INFINITY;
            const double limit = now ? now->fraction : usual;
            const double earlier_limit = before ? before->fraction : usual;
            if (limit > earlier_limit ||
                (before && before->limits_fall != (now && now->limits_fall)))
                LOOSENED(binding, c, "the threshold of %s", figure);
        }
    }
}

/* The workload's own limit is not known before the case has run, so a tolerance that only one copy
 * has may be the looser or the stricter. */
static void note_tolerances(tl_binding *binding, tl_suite_case *c, const tl_suite_case *old) {
    const double unknown = -1;
    const tl_suite_case *const both[] = {c, old};
    for (size_t k = 0; k < TL_COUNT(both); k++) {
        for (size_t i = 0; i < both[k]->settings.tolerance_count; i++) {
            const char *named = both[k]->settings.tolerances[i].figure;
            const char *figure = named ? named : "";
            const double now = tl_suite_case_tolerance(c, figure, unknown);
            const double before = tl_suite_case_tolerance(old, figure, unknown);
            if (now == before) continue;
            if (now == unknown || before == unknown)
                LOOSENED(binding, c, "or %s a tolerance", now == unknown ? "removes" : "sets");
            else if (now > before)
                LOOSENED(binding, c, "a tolerance from %g to %g", before, now);
        }
    }
}

static bool lists_fault(const tl_known_wrong *faults, size_t count, const tl_known_wrong *fault) {
    for (size_t i = 0; i < count; i++)
        if (tl_same_text(faults[i].pattern, fault->pattern) &&
            tl_same_text(faults[i].versions, fault->versions))
            return true;
    return false;
}

static bool tighten_faults(tl_binding *binding, tl_arena *arena, tl_suite_case *c,
                           const tl_suite_case *old, tl_error *err) {
    tl_case_settings *settings = &c->settings;
    tl_known_wrong *kept =
        tl_arena_array(arena, settings->known_wrong_count + 1, sizeof *kept, err);
    if (!kept) return false;
    size_t count = 0;
    for (size_t i = 0; i < settings->known_wrong_count; i++) {
        const tl_known_wrong *fault = &settings->known_wrong[i];
        if (lists_fault(old->settings.known_wrong, old->settings.known_wrong_count, fault))
            kept[count++] = *fault;
        else
            LOOSENED(binding, c, "known_wrong by '%s'", fault->pattern);
    }
    settings->known_wrong = kept;
    settings->known_wrong_count = count;
    return true;
}

static bool widen_backends(tl_binding *binding, const tl_bound_suite *bound, tl_suite_case *c,
                           const tl_suite_case *old, tl_error *err) {
    const tl_suite *suite = bound->suite;
    if (!c->settings.backends) return true;
    size_t count = 0;
    while (c->settings.backends[count]) count++;
    const char **names =
        tl_arena_array(suite->arena, count + suite->backend_count + 1, sizeof *names, err);
    if (!names) return false;
    memcpy(names, c->settings.backends, count * sizeof *names);
    for (const tl_suite_backend *b = suite->backends; b < suite->backends + suite->backend_count;
         b++) {
        if (!b->was_on_base || tl_suite_case_runs_on(c, b) || !tl_suite_case_runs_on(old, b))
            continue;
        names[count++] = b->name;
        if (!b->is_retired) LOOSENED(binding, c, "'backends', which leaves out %s,", b->name);
    }
    c->settings.backends = names;
    return true;
}

bool tl_binding_tighten_case(tl_binding *binding, const tl_bound_suite *bound, tl_suite_case *c,
                             const tl_suite_case *old, tl_error *err) {
    note_thresholds(binding, c, old);
    note_tolerances(binding, c, old);
    c->as_on_base = old;
    tighten_fraction(binding, c, "threshold", &c->settings.threshold, old->settings.threshold);
    tighten_fraction(binding, c, "memory_threshold", &c->settings.memory_threshold,
                     old->settings.memory_threshold);
    const tl_attr *now = tl_attrs_find(c->params, "same_output");
    const tl_attr *before = tl_attrs_find(old->params, "same_output");
    if (now && before && before->as.boolean && !now->as.boolean) {
        LOOSENED(binding, c, "%s", "same_output");
        if (!tl_attrs_set_bool(c->params, "same_output", true, err)) return false;
    }
    return tighten_faults(binding, bound->suite->arena, c, old, err) &&
           widen_backends(binding, bound, c, old, err);
}

static bool excuses_old_case(const tl_suite *copy, const tl_known_wrong *fault) {
    for (size_t i = 0; i < copy->case_count; i++)
        if (tl_pattern_excuses(fault->pattern, copy->cases[i].identity)) return true;
    return false;
}

static bool tighten_backend(tl_binding *binding, const tl_bound_suite *bound, tl_suite_backend *b,
                            const tl_suite_backend *old, tl_error *err) {
    static const char start[] = "Base's suite still holds where head's loosens";
    b->was_on_base = true;
    if (old->required && !b->required)
        tl_binding_note(binding, b->name, "%s 'required' for the back end", start);
    if (b->when_gpu && !old->when_gpu)
        tl_binding_note(binding, b->name, "%s 'when' for the back end", start);
    b->required |= old->required;
    b->when_gpu &= old->when_gpu;
    tl_known_wrong *kept =
        tl_arena_array(bound->suite->arena, b->known_wrong_count + 1, sizeof *kept, err);
    if (!kept) return false;
    size_t count = 0;
    for (size_t i = 0; i < b->known_wrong_count; i++) {
        const tl_known_wrong *fault = &b->known_wrong[i];
        if (lists_fault(old->known_wrong, old->known_wrong_count, fault) ||
            !excuses_old_case(bound->copy, fault))
            kept[count++] = *fault;
        else
            tl_binding_note(binding, b->name, "%s known_wrong by '%s' for the back end", start,
                            fault->pattern);
    }
    b->known_wrong = kept;
    b->known_wrong_count = count;
    return true;
}

/* A suite that lists no back end has the one named cpu. */
static const tl_suite_backend *list_backends(tl_suite *suite, size_t *count, tl_error *err) {
    *count = suite->backend_count ? suite->backend_count : 1;
    return suite->backend_count ? suite->backends : tl_suite_backend_named(suite, "cpu", err);
}

static bool bind_backends(tl_binding *binding, const tl_bound_suite *bound, tl_error *err) {
    tl_suite *suite = bound->suite;
    size_t own_count, old_count;
    const tl_suite_backend *own = list_backends(suite, &own_count, err);
    const tl_suite_backend *old = list_backends(bound->copy, &old_count, err);
    tl_suite_backend *all = tl_arena_array(suite->arena, own_count + old_count, sizeof *all, err);
    if (!own || !old || !all) return false;
    suite->backends = memcpy(all, own, own_count * sizeof *all);
    suite->backend_count = own_count;
    for (const tl_suite_backend *before = old; before < old + old_count; before++) {
        tl_suite_backend *now = all;
        while (now < all + own_count && strcmp(now->name, before->name) != 0) now++;
        const bool is_kept = now < all + own_count;
        if (is_kept && !tighten_backend(binding, bound, now, before, err)) return false;
        if (is_kept && now->kind == before->kind && tl_same_text(now->module, before->module))
            continue;
        tl_binding_note(binding, before->name, "The suite %s the back end",
                        is_kept ? "redefines" : "retires");
        if (binding->side->leaves_retired) continue;
        tl_suite_backend *restored = &all[suite->backend_count++];
        *restored = *before;
        restored->baseline = false;
        restored->was_on_base = true;
        restored->is_retired = true;
        if (is_kept) restored->name = tl_arena_print(suite->arena, err, "%s:base", before->name);
        if (!restored->name) return false;
    }
    return true;
}

static const tl_suite_case *find_old(const tl_map *old_cases, const tl_suite_case *c) {
    const tl_suite_case *old = tl_map_find(old_cases, c->identity);
    for (const char *const *name = c->formerly; !old && name && *name; name++)
        old = tl_map_find(old_cases, *name);
    return old;
}

static bool bind_cases(tl_binding *binding, const tl_bound_suite *bound, tl_error *err) {
    tl_map *old_cases = tl_arena_map(bound->copy->arena, err);
    if (!old_cases) return false;
    for (size_t i = 0; i < bound->copy->case_count; i++)
        if (!tl_map_put(old_cases, bound->copy->cases[i].identity, &bound->copy->cases[i], err))
            return false;
    for (size_t i = 0; i < bound->suite->case_count; i++) {
        tl_suite_case *c = &bound->suite->cases[i];
        const tl_suite_case *old = find_old(old_cases, c);
        if (old && !tl_binding_tighten_case(binding, bound, c, old, err)) return false;
    }
    return true;
}

/* A new glob is in effect at once, or no change could add one. But it may hide a difference. */
static void note_harness(tl_binding *binding, const tl_bound_suite *bound) {
    for (const char *const *glob = bound->suite->harness; glob && *glob; glob++) {
        const char *const *old = bound->copy->harness;
        while (old && *old && strcmp(*old, *glob) != 0) old++;
        if (old && *old) continue;
        tl_binding_note(binding, *glob, "The suite adds to its harness:");
        binding->has_new_harness = true;
    }
    const bool hides = binding->has_new_harness && binding->side->bound_by->replaced;
    for (size_t i = 0; hides && i < bound->suite->case_count; i++)
        bound->suite->cases[i].is_loosened = true;
}

static void note_build(tl_binding *binding, const tl_bound_suite *bound) {
    if (bound->copy->build_count > 0 && !tl_suites_build_alike(bound->suite, bound->copy))
        tl_binding_note(binding, bound->suite->name,
                        "Both sides got head's build steps, so the change to those was not "
                        "judged in");
}

bool tl_binding_tighten(tl_binding *binding, tl_suite *suite, tl_error *err) {
    tl_suite *copy;
    tl_error why;
    if (!tl_load_base_copy(binding->side, suite, false, &copy, &why))
        tl_binding_note(binding, why.cause,
                        "Base's copy of the suite cannot be read, so it does "
                        "not hold:");
    if (!copy) return true;
    tl_bound_suite *bound = tl_append(&binding->suites, &binding->count, sizeof *bound);
    if (!bound) {
        tl_suite_free(copy);
        return tl_fail_memory(err);
    }
    *bound = (tl_bound_suite){suite, copy, 0};
    note_harness(binding, bound);
    if (!binding->side->bound_by->lacks_benchmark) note_build(binding, bound);
    return bind_backends(binding, bound, err) && bind_cases(binding, bound, err);
}
