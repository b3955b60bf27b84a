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
    tl_lineup *lineup;
    bool timed;
    tl_store *store;
    int64_t run_id;
    tl_seat *seats;
    tl_outcome *outcomes;
    size_t *case_order, *pair_order;
    tl_limits limits;
    tl_progress progress;
    size_t turns_left;
    tl_pantry pantry;
} rounds;

static int rounds_of(const rounds *r, const tl_lined_case *c) { return r->timed ? c->rounds : 1; }

static bool introduce(rounds *r, size_t index, tl_error *err) {
    tl_seat_introduce(&r->seats[index], r->lineup, index);
    return tl_interrupted() ||
           tl_seat_store(&r->seats[index], &r->lineup->contenders[index], r->store, r->run_id, err);
}

/* False if the limit is unknown. */
static bool hold_against_limit(rounds *r, const tl_seat *s, tl_outcome *outcome, tl_trial *trial,
                               tl_error *err) {
    const tl_suite_case *spec = outcome->c->subject.spec;
    const bool found =
        tl_limits_find(&r->limits, outcome->entrant->spec, s->worker, spec, &outcome->limit, err);
    const tl_samples *samples = &trial->samples;
    double slowest = 0;
    for (size_t i = 0; i < samples->hot_count; i++) slowest = fmax(slowest, samples->hot[i]);
    if (!tl_limits_allow(&r->limits, s->worker, spec, outcome->limit, slowest, &trial->why))
        trial->status = TL_STATUS_FAILED;
    return found;
}

/* Its first output is kept for its hash alone. */
static void play_external(const rounds *r, tl_subject *subject, int round, tl_trial *trial) {
    char output[PATH_MAX];
    const bool keeps = round == 0 && tl_scratch_path("output", output, &(tl_error){0});
    tl_external_trial(
        subject, (tl_job){.timed = r->timed, .cpu = -1, .output = keeps ? output : NULL}, trial);
}

/* Returns why the case has no limit, or NULL. */
static const char *play(rounds *r, tl_subject *subject, tl_outcome *outcome, tl_trial *trial,
                        tl_error *no_limit) {
    tl_seat *s = &r->seats[outcome->entrant->contender];
    outcome->emulated = s->emulated;
    outcome->limit = (tl_limit){NAN, NAN};
    if (tl_external(subject->spec->workload)) {
        play_external(r, subject, outcome->trial_count, trial);
    } else if (tl_seat_get_ready(s, &r->pantry, subject, outcome->entrant->spec, trial)) {
        tl_trial_run(s->worker, subject, r->timed ? TURN_SECONDS : 0, trial);
        if (trial->status == TL_STATUS_OK && r->timed &&
            !hold_against_limit(r, s, outcome, trial, no_limit))
            return no_limit->cause;
    }
    return NULL;
}

static bool take_turn(rounds *r, tl_lined_case *c, size_t pair, int round, tl_error *err) {
    tl_outcome *outcome = &r->outcomes[pair];
    const char *name = c->subject.spec->identity, *backend = outcome->entrant->spec->name;
    const bool is_seated = !r->seats[outcome->entrant->contender].out;
    if (is_seated) tl_progress_step(&r->progress, r->turns_left--, name, backend);
    tl_trial trial;
    tl_error no_limit;
    const char *limit_note = play(r, &c->subject, outcome, &trial, &no_limit);
    const tl_status status = trial.status;
    const bool ok =
        tl_outcome_add(outcome, &trial, limit_note, err) &&
        (tl_interrupted() || tl_outcome_store(outcome, r->store, r->run_id, (int64_t)pair, err));
    if (is_seated && status != TL_STATUS_OK) r->turns_left -= (size_t)(rounds_of(r, c) - round - 1);
    const bool is_news = status == TL_STATUS_FAILED ||
                         (status == TL_STATUS_WRONG &&
                          !tl_suite_case_known_wrong(c->subject.spec, outcome->entrant->spec));
    if (is_seated && is_news && !tl_interrupted())
        tl_progress_say(&r->progress, "%s: %s on %s: %s", tl_status_name(status), name, backend,
                        trial.why.cause);
    return ok;
}

static bool visit_case(rounds *r, tl_lined_case *c, int round, tl_error *err) {
    tl_shuffle_order(r->pair_order, c->pair_count);
    for (size_t i = 0; i < c->pair_count && !tl_interrupted(); i++) {
        const size_t pair = c->first_pair + r->pair_order[i];
        if (!r->outcomes[pair].status && !take_turn(r, c, pair, round, err)) return false;
    }
    tl_pantry_put_back(&r->pantry, &c->subject, round + 1 < rounds_of(r, c));
    return true;
}

static void end_round(rounds *r) {
    for (size_t i = 0; i < r->lineup->contender_count; i++) tl_seat_dismiss_worker(&r->seats[i]);
    tl_stages_dismiss_workers();
    tl_limits_end_round(&r->limits);
}

static bool run_round(rounds *r, int round, int count, tl_error *err) {
    if (r->timed)
        tl_progress_begin_phase(&r->progress, "round %d of %d", round + 1, count);
    else
        tl_progress_begin_phase(&r->progress, "verifying");
    tl_shuffle_order(r->case_order, r->lineup->case_count);
    bool ok = true;
    for (size_t i = 0; ok && i < r->lineup->case_count && !tl_interrupted(); i++) {
        tl_lined_case *c = &r->lineup->cases[r->case_order[i]];
        ok = round >= rounds_of(r, c) || visit_case(r, c, round, err);
    }
    end_round(r);
    return ok;
}

/* Counts the turns, and returns the number of rounds. A back end that was wanted only on a GPU, and
 * has none, gets no results. */
static int plan_turns(rounds *r) {
    int most = 0;
    for (size_t i = 0; i < r->lineup->case_count; i++) {
        const tl_lined_case *c = &r->lineup->cases[i];
        most = rounds_of(r, c) > most ? rounds_of(r, c) : most;
        for (size_t pair = c->first_pair; pair < c->first_pair + c->pair_count; pair++) {
            const size_t index = r->lineup->pairs[pair].contender;
            const tl_status out = r->seats[index].out;
            if (out == TL_STATUS_SKIPPED && r->lineup->contenders[index].only_if_gpu)
                r->outcomes[pair].status = out;
            r->turns_left += out ? 0 : (size_t)rounds_of(r, c);
        }
    }
    return most;
}

static bool run_all(rounds *r, tl_error *err) {
    for (size_t i = 0; i < r->lineup->contender_count && !tl_interrupted(); i++)
        if (!introduce(r, i, err)) return false;
    const int count = plan_turns(r);
    for (int round = 0; round < count && !tl_interrupted(); round++)
        if ((round == 0 || r->turns_left > 0) && !run_round(r, round, count, err)) return false;
    return true;
}

bool tl_run_rounds(tl_lineup *lineup, bool timed, tl_store *store, int64_t run_id, tl_error *err) {
    rounds r = {.lineup = lineup,
                .timed = timed,
                .store = store,
                .run_id = run_id,
                .seats = calloc(lineup->contender_count, sizeof *r.seats),
                .outcomes = tl_outcomes_new(lineup),
                .case_order = calloc(lineup->case_count, sizeof *r.case_order),
                .pair_order = calloc(lineup->contender_count, sizeof *r.pair_order),
                .pantry = {lineup, tl_machine_memory(), 0}};
    const bool allocated = r.seats && r.outcomes && r.case_order && r.pair_order;
    const bool ok = allocated ? run_all(&r, err) : tl_fail_memory(err);
    if (allocated) {
        end_round(&r);
        for (size_t i = 0; i < lineup->contender_count; i++) tl_seat_clear(&r.seats[i]);
    }
    tl_progress_end(&r.progress);
    tl_limits_clear(&r.limits);
    free(r.seats);
    tl_outcomes_free(r.outcomes, lineup);
    free(r.case_order);
    free(r.pair_order);
    return ok;
}
