#include "runners/time/timing.h"
#include "engine/base/clock.h"
#include "results/compare/sequence.h"
#include "runners/host/shuffle.h"
#include "runners/measure/external_trial.h"
#include "runners/measure/outcome.h"
#include "runners/process/cpus.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>

enum { LEAST_ROUNDS = 10, MOST_ROUNDS = 20000 };

typedef struct race {
    size_t count;
    tl_outcome *outcomes;
    tl_sequence *sequences; /* Against the first. */
    tl_trial *trials;
    size_t *order;
    bool pinned;
} race;

static double risk_of(const race *r) { return tl_sequence_risk(r->count > 1 ? r->count - 1 : 1); }

static double threshold_of(const race *r) {
    return r->outcomes->c->record.spec->settings.threshold;
}

static bool take_in(race *r, bool timed, tl_error *err) {
    bool ok = true;
    for (size_t i = 1; ok && timed && i < r->count; i++)
        ok = r->trials[0].status || r->trials[i].status ||
             tl_trial_count_pair(&r->trials[0], &r->trials[i], &r->sequences[i], err);
    for (size_t i = 0; ok && i < r->count; i++) {
        r->pinned = r->pinned && (r->trials[i].status || r->trials[i].is_serial);
        ok = r->outcomes[i].status || tl_outcome_add(&r->outcomes[i], &r->trials[i], NULL, err);
    }
    return ok;
}

static bool run_round(race *r, bool timed, tl_error *err) {
    const tl_job job = {.timed = timed, .cpu = timed && r->pinned ? tl_cpu_choose() : -1};
    tl_shuffle_order(r->order, r->count);
    for (size_t i = 0; i < r->count && !tl_interrupted(); i++) {
        const size_t next = r->order[i];
        if (!r->outcomes[next].status)
            tl_external_trial(&r->outcomes[next].c->record, job, &r->trials[next]);
    }
    const bool ok = tl_interrupted() || take_in(r, timed, err);
    for (size_t i = 0; i < r->count; i++) {
        json_object_put(r->trials[i].metrics);
        r->trials[i].metrics = NULL;
    }
    return ok;
}

static bool wants_round(const race *r, int done, int rounds) {
    bool alive = false, open = false;
    for (size_t i = 0; i < r->count; i++) {
        if (r->outcomes[i].status) continue;
        alive = true;
        open = open || (i > 0 && !r->outcomes[0].status &&
                        !tl_sequence_is_settled(tl_sequence_ratio(&r->sequences[i], risk_of(r)),
                                                threshold_of(r)));
    }
    return alive && (rounds ? done < rounds : done < LEAST_ROUNDS || (open && done < MOST_ROUNDS));
}

static bool conclude(race *r, size_t index, tl_store *store, int64_t run_id,
                     tl_comparison *comparison, tl_error *err) {
    tl_outcome *outcome = &r->outcomes[index];
    if (outcome->trial_count && !tl_outcome_store(outcome, store, run_id, (int64_t)index, err))
        return false;
    if (index == 0) return true;
    tl_change *change = tl_comparison_add(comparison, outcome->c->suite->name,
                                          outcome->c->record.spec->identity, tl_no_backend.name);
    if (!change) return tl_fail_memory(err);
    change->threshold = threshold_of(r);
    if (outcome->status || r->outcomes[0].status)
        change->verdict = TL_FINDING_FAILED;
    else
        tl_change_judge_times(change, &r->sequences[index], risk_of(r));
    return true;
}

bool tl_time_commands(tl_worklist *worklist, int rounds, double budget, tl_store *store,
                      int64_t run_id, tl_comparison *comparison, tl_error *err) {
    const size_t count = worklist->entry_count;
    race r = {count,
              tl_outcomes_new(worklist),
              calloc(count, sizeof *r.sequences),
              calloc(count, sizeof *r.trials),
              calloc(count, sizeof *r.order),
              true};
    const double start = tl_now();
    bool ok = r.outcomes && r.sequences && r.trials && r.order ? run_round(&r, false, err)
                                                               : tl_fail_memory(err);
    for (int done = 0; ok && !tl_interrupted() && wants_round(&r, done, rounds); done++) {
        if (!rounds && done >= 2 && tl_now() - start > budget) break;
        ok = run_round(&r, true, err);
    }
    for (size_t i = 0; ok && i < count; i++) ok = conclude(&r, i, store, run_id, comparison, err);
    for (size_t i = 0; r.sequences && i < count; i++) tl_sequence_clear(&r.sequences[i]);
    tl_outcomes_free(r.outcomes, worklist);
    free(r.sequences);
    free(r.trials);
    free(r.order);
    return ok;
}
