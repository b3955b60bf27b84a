#include "runners/slurm/targets.h"

#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include <stdlib.h>
#include <string.h>

static bool is_chosen(const char *const *names, const char *name) {
    for (size_t i = 0; names[i]; i++)
        if (tl_same_name(names[i], name)) return true;
    return !names[0];
}

static bool check_name(const char *name, const tl_suite *owner, tl_error *err) {
    tl_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < owner->target_count; i++) {
        if (tl_same_name(name, owner->targets[i].name)) return true;
        tl_suggest_offer(&suggestion, owner->targets[i].name);
    }
    return tl_fail_unknown(&suggestion, "target", err);
}

static bool check_variables(const tl_suites *suites, const tl_suite_target *target, tl_error *err) {
    for (const char *const *assignment = target->vars; *assignment; assignment++)
        if (!tl_suites_declare(suites, *assignment))
            return tl_fail(err, TL_E_INPUT,
                           "declare it under the suite's 'vars', or put it in the target's 'env'",
                           "target '%s' sets %s, which is no variable of the suite", target->name,
                           *assignment);
    return true;
}

static const tl_suite *first_with_targets(const tl_suites *suites) {
    size_t first = 0;
    while (first + 1 < suites->count && !suites->at[first]->target_count) first++;
    return suites->at[first];
}

bool tl_targets_choose(const tl_suites *suites, const tl_suite *own_file, const char *const *names,
                       tl_targets *targets, tl_error *err) {
    if (own_file && !own_file->target_count)
        return tl_fail(err, TL_E_INPUT, "add targets: [{name: gpu, sbatch: [--gres=gpu:1]}]",
                       "%s has no 'targets'", own_file->path);
    const tl_suite *owner = own_file ? own_file : first_with_targets(suites);
    for (size_t i = 0; names[i]; i++)
        if (!check_name(names[i], owner, err)) return false;
    *targets = (tl_targets){.at = calloc(owner->target_count + 1, sizeof *targets->at)};
    if (!targets->at) return tl_fail_memory(err);
    if (!owner->target_count) targets->at[targets->count++] = tl_blank_target;
    for (size_t i = 0; i < owner->target_count; i++) {
        if (!is_chosen(names, owner->targets[i].name)) continue;
        if (!check_variables(suites, &owner->targets[i], err)) return false;
        targets->at[targets->count++] = owner->targets[i];
    }
    return true;
}
