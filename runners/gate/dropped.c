/* One suite file serves both sides, so only base's own copy of it shows which cases are gone. */
#include "runners/gate/state.h"
#include "runners/suite/arena.h"
#include "runners/workloads/registry.h"
#include <string.h>

/* NULL if base has no copy that this release can read. */
static tl_suite *load_own_copy(const tl_gate_side *base, const tl_suite *suite) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", suite->code_folder, basename(suite->path));
    const tl_suite_options settings = {.set = base->set.at,
                                       .set_count = base->set.count,
                                       .ignore_undeclared = true,
                                       .find_workload = tl_workload_find,
                                       .load_workloads = tl_workloads_load};
    tl_suite *copy = NULL;
    if (strcmp(suite->code_folder, suite->folder) != 0)
        tl_suite_load(path, &settings, &copy, &(tl_error){0});
    return copy;
}

static bool add_missing(tl_suite *copy, const tl_suite *suite, const tl_selection *selection,
                        tl_comparison *comparison, tl_error *err) {
    tl_map *kept = tl_arena_map(copy->arena, err);
    for (const tl_suite_case *c = suite->cases; kept && c < suite->cases + suite->case_count; c++) {
        if (!tl_map_put(kept, c->identity, suite, err)) return false;
        for (const char *const *old = c->formerly; old && *old; old++)
            if (!tl_map_put(kept, *old, suite, err)) return false;
    }
    for (const tl_suite_case *c = copy->cases; kept && c < copy->cases + copy->case_count; c++) {
        if (tl_has_members(c) || tl_map_find(kept, c->identity) ||
            !tl_selection_has_case(selection, c))
            continue;
        tl_change *change =
            tl_comparison_add(comparison, suite->name, c->identity, tl_no_backend.name);
        if (!change) return tl_fail_memory(err);
        change->verdict = TL_FINDING_REMOVED;
        tl_text_set(&change->reason, "only base's copy of the suite has it");
    }
    return kept != NULL;
}

bool tl_list_dropped_cases(const tl_gate_side *base, const tl_selection *selection,
                           tl_comparison *comparison, tl_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < base->suites.count; i++) {
        tl_suite *copy = load_own_copy(base, base->suites.at[i]);
        ok = !copy || add_missing(copy, base->suites.at[i], selection, comparison, err);
        tl_suite_free(copy);
    }
    return ok;
}
