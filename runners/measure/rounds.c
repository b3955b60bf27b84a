#include "runners/measure/rounds.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/host/shuffle.h"
#include "runners/measure/external_trial.h"
#include "runners/measure/outcome.h"
#include "runners/measure/slot.h"
#include "runners/measure/stages.h"
#include "runners/process/interrupt.h"
#include "runners/process/scratch.h"
#include <math.h>
#include <stdlib.h>

static const double TURN_SECONDS = 0.04; /* Of sampling, for one case in one process. */

typedef struct rounds {
    tl_worklist *worklist;
    bool timed;
    tl_store *store;
    int64_t run_id;
    tl_worker_slot *slots;
    tl_outcome *outcomes;
    size_t *case_order, *entry_order;
    tl_limits limits;
    tl_progress progress;
    size_t trials_left;
    tl_input_cache input_cache;
} rounds;

static int rounds_of(const rounds *r, const tl_listed_case *c) { return r->timed ? c->rounds : 1; }

static bool introduce(rounds *r, size_t index, tl_error *err) {
    tl_slot_introduce(&r->slots[index], r->worklist, index);
    return tl_interrupted() ||
           tl_slot_store(&r->slots[index], &r->worklist->backends[index], r->store, r->run_id, err);
}

/* False if the limit is unknown. */
static bool hold_against_limit(rounds *r, const tl_worker_slot *s, tl_outcome *outcome,
                               tl_trial *trial, tl_error *err) {
    const tl_suite_case *spec = outcome->c->record.spec;
    const bool found =
        tl_limits_find(&r->limits, outcome->entry->spec, s->worker, spec, &outcome->limit, err);
    const tl_samples *samples = &trial->samples;
    double slowest = 0;
    for (size_t i = 0; i < samples->hot_count; i++) slowest = fmax(slowest, samples->hot[i]);
    if (!tl_limits_allow(&r->limits, s->worker, spec, outcome->limit, slowest, &trial->why))
        trial->status = TL_STATUS_FAILED;
    return found;
}

/* Its first output is kept for its hash alone. */
static void play_external(const rounds *r, tl_case_record *record, int round, tl_trial *trial) {
    char output[PATH_MAX];
    const bool keeps = round == 0 && tl_scratch_path("output", output, &(tl_error){0});
    tl_external_trial(
        record, (tl_job){.timed = r->timed, .cpu = -1, .output = keeps ? output : NULL}, trial);
}

/* Returns why the case has no limit, or NULL. */
static const char *play(rounds *r, tl_case_record *record, tl_outcome *outcome, tl_trial *trial,
                        tl_error *no_limit) {
    tl_worker_slot *s = &r->slots[outcome->entry->backend_index];
    outcome->emulated = s->emulated;
    outcome->limit = (tl_limit){NAN, NAN};
    if (tl_external(record->spec->workload)) {
        play_external(r, record, outcome->trial_count, trial);
    } else if (tl_slot_get_ready(s, &r->input_cache, record, outcome->entry->spec, trial)) {
        tl_trial_run(s->worker, record, r->timed ? TURN_SECONDS : 0, trial);
        if (trial->status == TL_STATUS_OK && r->timed &&
            !hold_against_limit(r, s, outcome, trial, no_limit))
            return no_limit->cause;
    }
    return NULL;
}

static bool run_entry(rounds *r, tl_listed_case *c, size_t position, int round, tl_error *err) {
    tl_outcome *outcome = &r->outcomes[position];
    const char *name = c->record.spec->identity, *backend = outcome->entry->spec->name;
    const bool is_introduced = !r->slots[outcome->entry->backend_index].out;
    if (is_introduced) tl_progress_step(&r->progress, r->trials_left--, name, backend);
    tl_trial trial;
    tl_error no_limit;
    const char *limit_note = play(r, &c->record, outcome, &trial, &no_limit);
    const tl_status status = trial.status;
    const bool ok = tl_outcome_add(outcome, &trial, limit_note, err) &&
                    (tl_interrupted() ||
                     tl_outcome_store(outcome, r->store, r->run_id, (int64_t)position, err));
    if (is_introduced && status != TL_STATUS_OK)
        r->trials_left -= (size_t)(rounds_of(r, c) - round - 1);
    const bool is_news =
        status == TL_STATUS_FAILED || (status == TL_STATUS_WRONG && !outcome->entry->known_wrong);
    if (is_introduced && is_news && !tl_interrupted())
        tl_progress_say(&r->progress, "%s: %s on %s: %s", tl_status_name(status), name, backend,
                        trial.why.cause);
    return ok;
}

static bool visit_case(rounds *r, tl_listed_case *c, int round, tl_error *err) {
    tl_shuffle_order(r->entry_order, c->entry_count);
    for (size_t i = 0; i < c->entry_count && !tl_interrupted(); i++) {
        const size_t position = c->first_entry + r->entry_order[i];
        if (!r->outcomes[position].status && !run_entry(r, c, position, round, err)) return false;
    }
    tl_input_cache_put_back(&r->input_cache, &c->record, round + 1 < rounds_of(r, c));
    return true;
}

static void end_round(rounds *r) {
    for (size_t i = 0; i < r->worklist->backend_count; i++) tl_slot_dismiss_worker(&r->slots[i]);
    tl_stages_dismiss_workers();
    tl_limits_end_round(&r->limits);
}

static bool run_round(rounds *r, int round, int count, tl_error *err) {
    if (r->timed)
        tl_progress_begin_phase(&r->progress, "round %d of %d", round + 1, count);
    else
        tl_progress_begin_phase(&r->progress, "verifying");
    tl_shuffle_order(r->case_order, r->worklist->case_count);
    bool ok = true;
    for (size_t i = 0; ok && i < r->worklist->case_count && !tl_interrupted(); i++) {
        tl_listed_case *c = &r->worklist->cases[r->case_order[i]];
        ok = round >= rounds_of(r, c) || visit_case(r, c, round, err);
    }
    end_round(r);
    return ok;
}

/* Counts the trials, and returns the number of rounds. A back end that was wanted only on a GPU,
 * and has none, gets no results. */
static int count_trials(rounds *r) {
    int most = 0;
    for (size_t i = 0; i < r->worklist->case_count; i++) {
        const tl_listed_case *c = &r->worklist->cases[i];
        most = rounds_of(r, c) > most ? rounds_of(r, c) : most;
        for (size_t position = c->first_entry; position < c->first_entry + c->entry_count;
             position++) {
            const size_t index = r->worklist->entries[position].backend_index;
            const tl_status out = r->slots[index].out;
            if (out == TL_STATUS_SKIPPED && r->worklist->backends[index].only_if_gpu)
                r->outcomes[position].status = out;
            r->trials_left += out ? 0 : (size_t)rounds_of(r, c);
        }
    }
    return most;
}

static bool run_all(rounds *r, tl_error *err) {
    for (size_t i = 0; i < r->worklist->backend_count && !tl_interrupted(); i++)
        if (!introduce(r, i, err)) return false;
    const int count = count_trials(r);
    for (int round = 0; round < count && !tl_interrupted(); round++)
        if ((round == 0 || r->trials_left > 0) && !run_round(r, round, count, err)) return false;
    return true;
}

bool tl_run_rounds(tl_worklist *worklist, bool timed, tl_store *store, int64_t run_id,
                   tl_error *err) {
    rounds r = {.worklist = worklist,
                .timed = timed,
                .store = store,
                .run_id = run_id,
                .slots = calloc(worklist->backend_count, sizeof *r.slots),
                .outcomes = tl_outcomes_new(worklist),
                .case_order = calloc(worklist->case_count, sizeof *r.case_order),
                .entry_order = calloc(worklist->backend_count, sizeof *r.entry_order),
                .input_cache = {worklist, tl_machine_memory(), 0}};
    const bool allocated = r.slots && r.outcomes && r.case_order && r.entry_order;
    const bool ok = allocated ? run_all(&r, err) : tl_fail_memory(err);
    if (allocated) {
        end_round(&r);
        for (size_t i = 0; i < worklist->backend_count; i++) tl_slot_clear(&r.slots[i]);
    }
    tl_progress_end(&r.progress);
    tl_limits_clear(&r.limits);
    free(r.slots);
    tl_outcomes_free(r.outcomes, worklist);
    free(r.case_order);
    free(r.entry_order);
    return ok;
}
