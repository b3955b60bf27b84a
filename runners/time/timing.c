/* The policy of `time`: each round runs every command once. */
#include "runners/time/timing.h"

#include "engine/base/clock.h"
#include "runners/measure/loop.h"
#include <stdlib.h>

enum { LEAST_ROUNDS = 10, LEAST_ROUNDS_PAST_BUDGET = 2, MOST_ROUNDS = 20000 };

static const double ANY_SECONDS = 1; /* A command runs once, however long its trial may sample. */

typedef struct timing {
    tl_live_run run;
    size_t count;
    tl_evidence *evidence; /* Of each command against the first. */
    int wanted_rounds;     /* 0: until every ratio is decided. */
    double deadline;
    int round; /* Round 1 is untimed. */
    bool has_run, is_serial, is_one_process;
} timing;

static bool has_open_ratio(const timing *t) {
    const tl_outcome *outcomes = t->run.outcomes;
    for (size_t i = 1; i < t->count && !outcomes[0].status; i++)
        if (!outcomes[i].status && !tl_evidence_is_settled(&t->evidence[i], true)) return true;
    return false;
}

static bool wants_round(const timing *t) {
    const int timed = t->round - 1;
    if (t->wanted_rounds) return timed < t->wanted_rounds;
    if (timed >= LEAST_ROUNDS_PAST_BUDGET && tl_now() > t->deadline) return false;
    return timed < LEAST_ROUNDS || (timed < MOST_ROUNDS && has_open_ratio(t));
}

static bool begin_round(void *context) {
    timing *t = context;
    bool any_works = false;
    for (size_t i = 0; i < t->count; i++) any_works = any_works || !t->run.outcomes[i].status;
    if (!any_works || !wants_round(t)) return false;
    t->round++;
    t->has_run = false;
    return true;
}

static bool choose(void *context, tl_group *group) {
    timing *t = context;
    if (t->has_run) return false;
    t->has_run = true;
    const bool timed = t->round > 1;
    group->seconds = timed ? ANY_SECONDS : 0;
    group->is_pinned = timed && t->is_serial;
    group->is_one_process = timed && t->is_one_process;
    for (size_t i = 0; i < t->count; i++) {
        tl_outcome *outcome = &t->run.outcomes[i];
        tl_group_put(group, i, 0, &t->run, outcome->status ? NULL : outcome);
    }
    return true;
}

static bool is_right(const tl_group_trial *each) { return each->outcome && !each->trial.status; }

static bool judge(void *context, tl_group *group, tl_error *err) {
    timing *t = context;
    const tl_group_trial *first = group->trials;
    for (size_t i = 0; i < t->count; i++) {
        const tl_group_trial *each = &group->trials[i];
        if (!is_right(each)) continue;
        t->is_serial = t->is_serial && each->trial.is_serial;
        t->is_one_process = t->is_one_process && each->trial.is_one_process;
        if (each != first && is_right(first) &&
            !tl_trial_count_pair(&first->trial, &each->trial, false, &t->evidence[i], err))
            return false;
    }
    return true;
}

static bool add_change(const timing *t, size_t index, tl_comparison *comparison, tl_error *err) {
    const tl_outcome *outcome = &t->run.outcomes[index];
    tl_change *change = tl_comparison_add(comparison, outcome->c->suite->name,
                                          outcome->c->record.spec->identity, tl_no_backend.name);
    if (!change) return tl_fail_memory(err);
    change->threshold = t->evidence[index].threshold;
    if (outcome->status || t->run.outcomes[0].status)
        change->verdict = TL_FINDING_FAILED;
    else
        tl_evidence_judge(&t->evidence[index], t->count - 1, change);
    return true;
}

static bool measure(timing *t, tl_comparison *comparison, tl_error *err) {
    const tl_policy policy = {.context = t,
                              .runs = &t->run,
                              .run_count = 1,
                              .most_trials = t->count,
                              .keeps_trials = true,
                              .begin_round = begin_round,
                              .choose = choose,
                              .judge = judge};
    for (size_t i = 1; i < t->count; i++) {
        t->evidence[i].threshold = t->run.outcomes[i].c->record.spec->settings.threshold;
        t->evidence[i].risk = tl_sequence_risk(t->count - 1);
    }
    bool ok = tl_loop(&policy, err);
    for (size_t i = 1; ok && i < t->count; i++) ok = add_change(t, i, comparison, err);
    return ok;
}

bool tl_time_commands(tl_worklist *worklist, int rounds, double budget, tl_store *store,
                      int64_t run_id, tl_comparison *comparison, tl_error *err) {
    timing t = {.count = worklist->entry_count,
                .evidence = calloc(worklist->entry_count, sizeof *t.evidence),
                .wanted_rounds = rounds,
                .deadline = tl_now() + budget,
                .is_serial = true,
                .is_one_process = true};
    if (!t.evidence) return tl_fail_memory(err);
    const bool ok = tl_live_run_init(&t.run, worklist, 0, err) &&
                    tl_live_run_attach(&t.run, store, run_id, err) && measure(&t, comparison, err);
    for (size_t i = 0; i < t.count; i++) tl_evidence_clear(&t.evidence[i]);
    free(t.evidence);
    tl_live_run_clear(&t.run);
    return ok;
}
