#include "runners/measure/loop.h"

#include "runners/process/interrupt.h"
#include <assert.h>
#include <stdlib.h>

tl_group_trial *tl_group_put(tl_group *group, size_t side, size_t member, tl_live_run *run,
                             tl_outcome *outcome) {
    assert(member < group->width);
    if (side >= group->sides) group->sides = side + 1;
    tl_group_trial *t = tl_group_at(group, side, member);
    *t = (tl_group_trial){.run = run, .outcome = outcome};
    return t;
}

static size_t count_trials(const tl_group *group) { return group->sides * group->width; }

static bool add_to_outcomes(tl_group *group, tl_error *err) {
    for (tl_group_trial *t = group->trials; t < group->trials + count_trials(group); t++) {
        const char *limit_note = t->no_limit.code ? t->no_limit.cause : NULL;
        if (t->outcome && !tl_outcome_add(t->outcome, &t->trial, limit_note, err)) return false;
    }
    return true;
}

static bool store_outcomes(const tl_group *group, tl_error *err) {
    for (tl_group_trial *t = group->trials; t < group->trials + count_trials(group); t++)
        if (t->outcome && !tl_live_run_store(t->run, t->outcome, err)) return false;
    return true;
}

/* One transaction, so that the store never holds half of a pair. */
static bool keep(tl_group *group, tl_error *err) {
    tl_store *store = group->trials->run->store;
    if (!add_to_outcomes(group, err)) return false;
    if (!store) return true;
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store, store_outcomes(group, err), err);
}

static bool take_in(const tl_policy *policy, tl_group *group, tl_error *err) {
    /* What an interruption cut short says nothing about the code. */
    if (tl_interrupted()) return true;
    if (policy->judge && !policy->judge(policy->context, group, err)) return false;
    if (tl_interrupted()) return true;
    if (policy->keeps_trials && !keep(group, err)) return false;
    return !policy->after_storing || policy->after_storing(policy->context, group, err);
}

static bool run_round(const tl_policy *policy, tl_group_trial *room, tl_error *err) {
    bool ok = true;
    while (ok && !tl_interrupted()) {
        tl_group group = {.trials = room, .width = 1};
        if (!policy->choose(policy->context, &group)) break;
        assert(group.sides > 0 && count_trials(&group) <= policy->most_trials);
        ok = tl_group_run(&group, err) && take_in(policy, &group, err);
        for (size_t i = 0; i < count_trials(&group); i++) json_object_put(room[i].trial.metrics);
    }
    for (size_t i = 0; i < policy->run_count; i++) tl_live_run_end_round(&policy->runs[i]);
    return ok;
}

bool tl_loop(const tl_policy *policy, tl_error *err) {
    tl_group_trial *room = calloc(policy->most_trials, sizeof *room);
    bool ok = room || tl_fail_memory(err);
    while (ok && !tl_interrupted() && policy->begin_round(policy->context))
        ok = run_round(policy, room, err);
    free(room);
    return ok;
}
