/* The policy of `time`: each round runs every command of a batch once. All commands are one batch,
 * unless they have a setup or a cleanup, which one may not share with the next. */
#include "runners/time/timing.h"

#include "engine/base/clock.h"
#include "runners/measure/loop.h"
#include "runners/process/interrupt.h"
#include "runners/time/setup.h"
#include <stdlib.h>

enum { LEAST_ROUNDS = 10, LEAST_ROUNDS_PAST_BUDGET = 2, MOST_ROUNDS = 20000 };

static const double ANY_SECONDS = 1; /* A command runs once, however long its trial may sample. */

typedef struct timing {
    const tl_time_request *request;
    tl_live_run *run;
    tl_outcome *outcomes; /* Those of the batch. */
    size_t count;
    tl_evidence *evidence; /* Of each command against the first. */
    tl_process setup;
    double budget, deadline;
    int round; /* It counts from 1, the warm-up included. */
    bool has_run, is_serial, is_one_process;
} timing;

static bool has_open_ratio(const timing *t) {
    for (size_t i = 1; i < t->count && !t->outcomes[0].status; i++)
        if (!t->outcomes[i].status && !tl_evidence_is_settled(&t->evidence[i], true)) return true;
    return false;
}

static bool wants_round(const timing *t) {
    const tl_time_request *request = t->request;
    const int timed = t->round - request->warmup;
    if (request->runs) return timed < request->runs;
    if (timed < request->least_runs) return true;
    if (timed >= (request->most_runs ? request->most_runs : MOST_ROUNDS)) return false;
    if (timed >= LEAST_ROUNDS_PAST_BUDGET && tl_now() > t->deadline) return false;
    return (!request->least_runs && timed < LEAST_ROUNDS) || has_open_ratio(t);
}

static bool begin_round(void *context) {
    timing *t = context;
    bool any_works = false;
    for (size_t i = 0; i < t->count; i++) any_works = any_works || !t->outcomes[i].status;
    if (!any_works || !wants_round(t)) return false;
    tl_process_drain(&t->setup); /* A server that it left must not block on a full pipe. */
    t->round++;
    t->has_run = false;
    return true;
}

static bool choose(void *context, tl_group *group) {
    timing *t = context;
    if (t->has_run) return false;
    t->has_run = true;
    const bool timed = t->round > t->request->warmup;
    const bool is_known = timed && t->round > 1;
    group->seconds = timed ? ANY_SECONDS : 0;
    group->is_pinned = is_known && t->is_serial;
    group->is_one_process = is_known && t->is_one_process;
    for (size_t i = 0; i < t->count; i++)
        tl_group_put(group, i, 0, t->run, t->outcomes[i].status ? NULL : &t->outcomes[i]);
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

static bool measure_batch(timing *t, const tl_timed_command *command, tl_error *err) {
    const tl_policy policy = {.context = t,
                              .runs = t->run,
                              .run_count = 1,
                              .most_trials = t->count,
                              .keeps_trials = true,
                              .begin_round = begin_round,
                              .choose = choose,
                              .judge = judge};
    const int shown_on = t->request->shown_on;
    tl_process cleanup = {0};
    bool ok = tl_setup_run("--setup", command->setup, shown_on, &t->setup, err);
    t->round = 0;
    t->deadline = tl_now() + t->budget;
    t->is_serial = true;
    t->is_one_process = true;
    ok = ok && tl_loop(&policy, err) &&
         tl_setup_run("--cleanup", command->cleanup, shown_on, &cleanup, err);
    tl_process_end(&cleanup, 0);
    tl_process_end(&t->setup, 0);
    return ok;
}

static bool add_change(const timing *t, size_t index, tl_comparison *comparison, tl_error *err) {
    const tl_outcome *outcome = &t->run->outcomes[index];
    tl_change *change = tl_comparison_add(comparison, outcome->c->suite->name,
                                          outcome->c->record.spec->identity, tl_no_backend.name);
    if (!change) return tl_fail_memory(err);
    change->threshold = t->evidence[index].threshold;
    if (outcome->status || t->run->outcomes[0].status)
        change->verdict = TL_FINDING_FAILED;
    else if (comparison->interleaved)
        tl_evidence_judge(&t->evidence[index], t->count - 1, change);
    return true;
}

static bool measure(timing *t, const tl_timed_command *commands, tl_comparison *comparison,
                    tl_error *err) {
    const size_t total = t->run->worklist->entry_count;
    for (size_t i = 1; i < total; i++) {
        t->evidence[i].threshold = t->run->outcomes[i].c->record.spec->settings.threshold;
        t->evidence[i].risk = tl_sequence_risk(total - 1);
    }
    comparison->interleaved = total == 1 || (!commands->setup && !commands->cleanup);
    t->count = comparison->interleaved ? total : 1;
    t->budget = t->request->budget * (double)t->count / (double)total;
    bool ok = true;
    for (size_t first = 0; ok && first < total && !tl_interrupted(); first += t->count) {
        t->outcomes = &t->run->outcomes[first];
        ok = measure_batch(t, &commands[first], err);
    }
    for (size_t i = 1; ok && i < total; i++) ok = add_change(t, i, comparison, err);
    return ok;
}

bool tl_time_commands(tl_worklist *worklist, const tl_time_request *request,
                      const tl_timed_command *commands, tl_store *store, int64_t run_id,
                      tl_comparison *comparison, tl_error *err) {
    tl_live_run run;
    timing t = {.request = request,
                .run = &run,
                .evidence = calloc(worklist->entry_count, sizeof *t.evidence)};
    if (!t.evidence) return tl_fail_memory(err);
    const bool ok = tl_live_run_init(&run, worklist, 0, err) &&
                    tl_live_run_attach(&run, store, run_id, err) &&
                    measure(&t, commands, comparison, err);
    for (size_t i = 0; i < worklist->entry_count; i++) tl_evidence_clear(&t.evidence[i]);
    free(t.evidence);
    tl_live_run_clear(&run);
    return ok;
}

void tl_time_add_plain_ratios(const tl_run *run, tl_comparison *comparison) {
    for (size_t i = 1; !comparison->interleaved && i < run->result_count; i++) {
        tl_change *change = &comparison->changes[i - 1];
        change->base_seconds = run->results[0].seconds.median;
        change->head_seconds = run->results[i].seconds.median;
        change->ratio.median = change->head_seconds / change->base_seconds;
    }
}
