/* The cases that head's suite drops, or gives other work under the same name. Both sides run them
 * as base's copy describes them. */
#include "runners/external/external.h"
#include "runners/sides/binding.h"
#include "runners/sides/environment.h"
#include "runners/suite/arena.h"
#include "runners/trial/external_trial.h"
#include <stdlib.h>
#include <string.h>

/* How a case is judged, and by which interpreter it is run, are no part of its work. */
static json_object *describe_work(const tl_suite_case *c) {
    static const char *const others[] = {"same_output", "python", "formerly", "member"};
    json_object *params = tl_suite_case_stored_params(c);
    for (size_t i = 0; params && i < TL_COUNT(others); i++)
        json_object_object_del(params, others[i]);
    return params;
}

static bool does_the_same(const tl_suite_case *c, const tl_suite_case *old) {
    json_object *now = describe_work(c), *before = describe_work(old);
    const bool same =
        strcmp(c->workload->name, old->workload->name) == 0 && json_object_equal(now, before);
    json_object_put(now);
    json_object_put(before);
    return same;
}

/* Makes `dropped` a suite of the old cases that no case of head's stands for. It shares its memory
 * with base's copy. */
static bool find_dropped(const tl_binding *binding, const tl_bound_suite *bound, tl_suite *dropped,
                         tl_error *err) {
    const tl_suite *suite = bound->suite, *copy = bound->copy;
    *dropped = *copy;
    dropped->case_count = 0;
    dropped->backend_count = 0;
    dropped->cases = tl_arena_array(copy->arena, copy->case_count, sizeof *dropped->cases, err);
    bool *is_kept = tl_arena_array(copy->arena, copy->case_count, sizeof *is_kept, err);
    if (!dropped->cases || !is_kept) return false;
    for (const tl_suite_case *c = suite->cases; c < suite->cases + suite->case_count; c++)
        if (c->as_on_base && does_the_same(c, c->as_on_base))
            is_kept[c->as_on_base - copy->cases] = true;
    for (size_t i = 0; i < copy->case_count; i++)
        if (!is_kept[i]) dropped->cases[dropped->case_count++] = copy->cases[i];
    return binding->side->leaves_retired || (tl_side_set_environment(binding->side, dropped, err) &&
                                             tl_external_expand(dropped, err));
}

static bool index_cases(tl_map *names, const tl_suite *suite, tl_error *err) {
    for (const tl_suite_case *c = suite->cases; c < suite->cases + suite->case_count; c++) {
        if (!tl_map_put(names, c->identity, c, err)) return false;
        for (const char *const *name = c->formerly; name && *name; name++)
            if (!tl_map_put(names, *name, c, err)) return false;
    }
    return true;
}

static bool restore(tl_binding *binding, const tl_bound_suite *bound, const tl_suite_case *old,
                    bool is_redefined, tl_error *err) {
    tl_suite *suite = bound->suite;
    if (!old->unexpanded && !tl_selection_has_case(&binding->side->request.selection, old))
        return true;
    const bool is_left = binding->side->leaves_retired;
    tl_binding_note(binding, old->identity, "The suite %s%s",
                    is_redefined ? "redefines" : "retires",
                    is_left ? " these cases, which cannot be measured as base has them:" : "");
    if (is_left) return true;
    tl_suite_case *c = &suite->cases[suite->case_count++];
    *c = *old;
    c->is_retired = true;
    c->formerly = NULL;
    c->file = suite->path;
    c->line = -old->line; /* So that it is never taken for the case on that line of head's. */
    if (is_redefined) c->identity = tl_arena_print(suite->arena, err, "%s:base", old->identity);
    return c->identity != NULL;
}

static bool restore_cases(tl_binding *binding, tl_bound_suite *bound, tl_error *err) {
    tl_suite *suite = bound->suite, dropped;
    if (!find_dropped(binding, bound, &dropped, err)) return false;
    if (dropped.case_count == 0) return true;
    tl_suite_case *all =
        tl_arena_array(suite->arena, suite->case_count + dropped.case_count, sizeof *all, err);
    tl_map *names = tl_arena_map(suite->arena, err);
    if (!all || !names) return false;
    suite->cases = memcpy(all, suite->cases, suite->case_count * sizeof *all);
    bound->own_case_count = suite->case_count;
    if (!index_cases(names, suite, err)) return false;
    for (const tl_suite_case *old = dropped.cases; old < dropped.cases + dropped.case_count;
         old++) {
        tl_suite_case *namesake = tl_map_find(names, old->identity);
        /* A program's member is the same benchmark, whatever the program's arguments are. */
        const bool is_kept = namesake && old->member;
        if (is_kept ? !tl_binding_tighten_case(binding, bound, namesake, old, err)
                    : !restore(binding, bound, old, namesake != NULL, err))
            return false;
    }
    return true;
}

bool tl_binding_restore_cases(tl_binding *binding, tl_error *err) {
    for (size_t i = 0; i < binding->count; i++)
        if (!restore_cases(binding, &binding->suites[i], err)) return false;
    return true;
}

bool tl_side_runs_retired(const tl_gate_side *side) {
    const tl_worklist *worklist = &side->worklist;
    for (size_t i = 0; i < worklist->case_count; i++)
        if (worklist->cases[i].record.spec->is_retired) return true;
    for (size_t i = 0; i < worklist->backend_count; i++)
        if (worklist->backends[i].spec->is_retired) return true;
    return false;
}
