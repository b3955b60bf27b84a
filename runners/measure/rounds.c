/* The policy of `run` and `verify`. */
#include "runners/measure/rounds.h"

#include "runners/external/external.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/host/shuffle.h"
#include "runners/measure/loop.h"
#include "runners/process/scratch.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const double TRIAL_SECONDS = 0.025; /* Of sampling, for one case in one process. */

typedef struct rounds {
    tl_live_run run;
    bool timed;
    int round, round_count;
    size_t *case_order, *entry_order;
    size_t *queue; /* The positions of this round's entries, in the order in which they run. */
    size_t queued, taken;
    tl_machine_probe probe;
    tl_progress progress;
    size_t trials_left;
    char output[PATH_MAX];
} rounds;

static int rounds_of(const rounds *r, const tl_listed_case *c) { return r->timed ? c->rounds : 1; }

/* A back end that was wanted only on a GPU, and has none, gets no results. */
static void count_trials(rounds *r) {
    const tl_worklist *worklist = r->run.worklist;
    for (size_t i = 0; i < worklist->entry_count; i++) {
        tl_outcome *outcome = &r->run.outcomes[i];
        const tl_status out = tl_live_run_slot(&r->run, outcome)->out;
        const int count = rounds_of(r, outcome->c);
        if (count > r->round_count) r->round_count = count;
        if (!out) r->trials_left += (size_t)count;
        if (out == TL_STATUS_SKIPPED &&
            worklist->backends[outcome->entry->backend_index].only_if_gpu)
            outcome->status = out;
    }
}

static void queue_case(rounds *r, const tl_listed_case *c) {
    tl_shuffle_order(r->entry_order, c->entry_count);
    for (size_t i = 0; i < c->entry_count; i++) {
        const size_t position = c->first_entry + r->entry_order[i];
        if (!r->run.outcomes[position].status) r->queue[r->queued++] = position;
    }
}

static bool begin_round(void *context) {
    rounds *r = context;
    const tl_worklist *worklist = r->run.worklist;
    if (r->round == r->round_count || (r->round > 0 && !r->trials_left)) return false;
    r->round++;
    if (r->timed)
        tl_progress_begin_phase(&r->progress, "round %d of %d", r->round, r->round_count);
    else
        tl_progress_begin_phase(&r->progress, "verifying");
    r->queued = 0;
    r->taken = 0;
    tl_shuffle_order(r->case_order, worklist->case_count);
    for (size_t i = 0; i < worklist->case_count; i++) {
        const tl_listed_case *c = &worklist->cases[r->case_order[i]];
        if (r->round <= rounds_of(r, c)) queue_case(r, c);
    }
    return true;
}

static bool choose(void *context, tl_group *group) {
    rounds *r = context;
    if (r->taken == r->queued) return false;
    tl_outcome *outcome = &r->run.outcomes[r->queue[r->taken++]];
    const bool case_goes_on =
        r->taken < r->queued && r->run.outcomes[r->queue[r->taken]].c == outcome->c;
    group->seconds = r->timed ? TRIAL_SECONDS : 0;
    group->needs_limits = r->timed;
    if (r->timed && r->round == rounds_of(r, outcome->c)) group->sustain = outcome->c->sustain;
    outcome->probe = &r->probe;
    group->frees_inputs = !case_goes_on && r->round == rounds_of(r, outcome->c);
    tl_group_trial *t = tl_group_put(group, 0, 0, &r->run, outcome);
    /* A program's first output is kept for its hash alone. */
    const bool is_first_output =
        tl_external(outcome->c->record.spec->workload) && !outcome->trial_count;
    if (is_first_output && tl_scratch_path("output", r->output, &(tl_error){0}))
        t->output = r->output;
    if (!tl_live_run_slot(&r->run, outcome)->out)
        tl_progress_step(&r->progress, r->trials_left--, outcome->c->record.spec->identity,
                         outcome->entry->spec->name);
    return true;
}

/* Whether such work ends before the harness looks is a matter of luck and of the case's size. So
 * none of that kernel's times can be trusted. */
static bool distrust_kernel(rounds *r, const tl_outcome *caught, tl_error *err) {
    const tl_suite_case *spec = caught->c->record.spec;
    const char *kernel = tl_outcome_result(caught).kernel;
    for (size_t i = 0; i < r->run.worklist->entry_count; i++) {
        tl_outcome *other = &r->run.outcomes[i];
        if (other->status || other->entry->backend_index != caught->entry->backend_index ||
            other->c->record.spec->workload != spec->workload || !other->kernel ||
            strcmp(other->kernel, kernel) != 0)
            continue;
        other->status = TL_STATUS_FAILED;
        tl_text_set(
            &other->reason,
            "its time cannot be trusted, since the same kernel leaves work unfinished in %s",
            spec->identity);
        if (!tl_live_run_store(&r->run, other, err)) return false;
    }
    return true;
}

static bool distrust_unfinished(rounds *r, tl_error *err) {
    for (size_t i = 0; i < r->run.worklist->entry_count; i++)
        if (r->run.outcomes[i].is_unfinished && !distrust_kernel(r, &r->run.outcomes[i], err))
            return false;
    return true;
}

static bool tell_of_fault(void *context, const tl_group *group, tl_error *err) {
    (void)err;
    rounds *r = context;
    const tl_outcome *outcome = group->trials->outcome;
    const tl_suite_case *spec = outcome->c->record.spec;
    if (!outcome->status || tl_live_run_slot(&r->run, outcome)->out) return true;
    r->trials_left -= (size_t)(rounds_of(r, outcome->c) - r->round);
    const bool is_expected = outcome->entry->known_wrong;
    const bool is_program = outcome->entry->spec == &tl_no_backend;
    if (outcome->status == TL_STATUS_FAILED || (outcome->status == TL_STATUS_WRONG && !is_expected))
        tl_progress_say(&r->progress, "%s: %s%s%s: %s", tl_status_name(outcome->status),
                        spec->identity, is_program ? "" : " on ",
                        is_program ? "" : outcome->entry->spec->name,
                        group->trials->trial.why.cause);
    return true;
}

static bool measure(rounds *r, tl_store *store, int64_t run_id, tl_error *err) {
    const tl_policy policy = {.context = r,
                              .runs = &r->run,
                              .run_count = 1,
                              .most_trials = 1,
                              .keeps_trials = true,
                              .begin_round = begin_round,
                              .choose = choose,
                              .after_storing = tell_of_fault};
    tl_live_run_introduce(&r->run);
    count_trials(r);
    return tl_live_run_attach(&r->run, store, run_id, err) && tl_loop(&policy, err) &&
           distrust_unfinished(r, err);
}

bool tl_run_rounds(tl_worklist *worklist, bool timed, tl_store *store, int64_t run_id,
                   tl_error *err) {
    rounds r = {.timed = timed,
                .case_order = calloc(worklist->case_count + 1, sizeof *r.case_order),
                .entry_order = calloc(worklist->backend_count + 1, sizeof *r.entry_order),
                .queue = calloc(worklist->entry_count + 1, sizeof *r.queue)};
    const bool allocated = (r.case_order && r.entry_order && r.queue) || tl_fail_memory(err);
    const bool ok = allocated && tl_live_run_init(&r.run, worklist, tl_machine_memory(), err) &&
                    measure(&r, store, run_id, err);
    tl_progress_end(&r.progress);
    tl_live_run_clear(&r.run);
    free(r.case_order);
    free(r.entry_order);
    free(r.queue);
    return ok;
}
