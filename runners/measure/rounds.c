#include "runners/measure/rounds.h"
#include "runners/measure/machine.h"
#include "runners/measure/outcome.h"
#include "runners/measure/progress.h"
#include "runners/measure/shuffle.h"
#include "runners/process/interrupt.h"
#include <math.h>
#include <stdlib.h>

static const double TURN_SECONDS = 0.04;    /* Of sampling, for one case in one process. */
static const double SHARE_FOR_INPUTS = 0.2; /* Of memory, for keeping them between rounds. */
static const double IMPOSSIBLE_FACTOR = 10; /* Times the measured bandwidth. */

/* A contender while the rounds run. */
typedef struct seat {
    tl_worker *worker;
    bool emulated;
    double memory;
    tl_status out; /* Not ok: it could not start, and all its cases get this status. */
    tl_error why_out;
} seat;

typedef struct rounds {
    tl_lineup *lineup;
    bool timed;
    tl_store *store;
    int64_t run_id;
    seat *seats;
    tl_outcome *outcomes;
    size_t *case_order, *pair_order;
    tl_limits limits;
    tl_progress progress;
    size_t turns_left;
    double memory, kept_bytes;
} rounds;

static int rounds_of(const rounds *r, const tl_lined_case *c) { return r->timed ? c->rounds : 1; }

static double longest_timeout(const tl_lineup *lineup) {
    double longest = 0;
    for (size_t i = 0; i < lineup->case_count; i++)
        longest = fmax(longest, lineup->cases[i].subject.spec->settings.timeout);
    return longest;
}

/* Starts a contender's first worker, to learn whether it is there and what it runs on. */
static bool introduce(rounds *r, size_t index, tl_error *err) {
    const tl_contender *contender = &r->lineup->contenders[index];
    seat *s = &r->seats[index];
    s->worker = tl_worker_start(contender->spec, longest_timeout(r->lineup), &s->why_out);
    const json_object *device = s->worker ? tl_worker_device(s->worker) : NULL;
    s->emulated = tl_json_bool(device, "emulated");
    s->memory = (double)tl_json_int(device, "memory");
    if (!s->worker) {
        const bool may_miss = s->why_out.code == TL_E_ABSENT && !contender->required;
        s->out = may_miss ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
    } else if (contender->only_if_gpu && (s->emulated || !tl_json_bool(device, "is_gpu"))) {
        s->out = contender->required ? TL_STATUS_FAILED : TL_STATUS_SKIPPED;
        tl_error_set(&s->why_out, TL_E_ABSENT, "name it with --backend to run it all the same",
                     "its device is not a real GPU");
    }
    char reason[TL_REASON];
    const tl_run_backend record = {.name = contender->spec->name,
                                   .device = tl_json_string(device, "name"),
                                   .absent = s->out ? tl_reason(&s->why_out, reason) : "",
                                   .baseline = contender->baseline,
                                   .emulated = s->emulated,
                                   .properties = json_object_new_object()};
    tl_json_merge_flat(record.properties,
                       s->worker ? tl_json_member(s->worker->hello, "properties") : NULL);
    const bool ok = tl_interrupted() || tl_store_put_backend(r->store, r->run_id, &record, err);
    json_object_put(record.properties);
    return ok;
}

static bool fits(const rounds *r, const seat *s, const tl_cost *cost, tl_error *err) {
    /* The harness and the worker each hold the tensors. */
    const double needed = 2 * cost->tensors + cost->scratch;
    const bool on_device = needed <= r->memory;
    if (on_device && (s->memory <= 0 || cost->tensors <= s->memory)) return true;
    return tl_fail(err, TL_E_UNSUPPORTED, "", "needs %.4g GiB of memory; the %s has %.4g GiB",
                   (on_device ? cost->tensors : needed) / 0x1p30, on_device ? "device" : "machine",
                   (on_device ? s->memory : r->memory) / 0x1p30);
}

static void release_inputs(rounds *r, tl_subject *subject) {
    if (subject->prepared) r->kept_bytes -= subject->spec->cost.tensors;
    tl_subject_release(subject);
}

static bool prepare_inputs(rounds *r, tl_subject *subject, tl_error *err) {
    if (subject->prepared) return true;
    const tl_cost *cost = &subject->spec->cost;
    if (r->kept_bytes + 2 * cost->tensors + cost->scratch > r->memory / 2)
        for (size_t i = 0; i < r->lineup->case_count && r->kept_bytes > 0; i++)
            release_inputs(r, &r->lineup->cases[i].subject);
    if (!tl_subject_prepare(subject, err)) return tl_fail_within(err, "cannot make the inputs");
    r->kept_bytes += cost->tensors;
    return true;
}

static bool ensure_worker(seat *s, const tl_turn *turn, tl_error *err) {
    if (s->worker && tl_worker_is_alive(s->worker)) return true;
    tl_worker_stop(s->worker);
    s->worker = tl_worker_start(turn->entrant->spec, turn->c->subject.spec->settings.timeout, err);
    return s->worker;
}

static void hold_against_limit(rounds *r, const seat *s, tl_turn *turn, tl_error *no_limit) {
    const tl_suite_case *spec = turn->c->subject.spec;
    if (!tl_limits_find(&r->limits, turn->entrant->spec, s->worker, spec, &turn->limit, no_limit))
        turn->limit_note = no_limit->cause;
    const tl_samples *samples = &turn->trial.samples;
    double slowest = 0;
    for (size_t i = 0; i < samples->hot_count; i++) slowest = fmax(slowest, samples->hot[i]);
    const double least = spec->cost.bytes / turn->limit.bandwidth;
    if (slowest * IMPOSSIBLE_FACTOR < least) {
        turn->trial.status = TL_STATUS_FAILED;
        tl_error_set(&turn->trial.why, TL_E_DEVICE,
                     "do all the work in every call, and wait for it",
                     "impossible time: %.3g s for a call whose memory traffic alone takes %.3g s",
                     slowest, least);
    }
}

static void play(rounds *r, tl_lined_case *c, tl_turn *turn, tl_error *no_limit) {
    seat *s = &r->seats[turn->entrant->contender];
    tl_trial *trial = &turn->trial;
    turn->emulated = s->emulated;
    if (s->out) {
        trial->status = s->out;
        trial->why = s->why_out;
    } else if (!fits(r, s, &c->subject.spec->cost, &trial->why)) {
        trial->status = TL_STATUS_SKIPPED;
    } else if (!prepare_inputs(r, &c->subject, &trial->why) ||
               !ensure_worker(s, turn, &trial->why)) {
        trial->status = TL_STATUS_FAILED;
    } else {
        tl_trial_run(s->worker, &c->subject, r->timed ? TURN_SECONDS : 0, trial);
        if (trial->status == TL_STATUS_OK && r->timed) hold_against_limit(r, s, turn, no_limit);
    }
}

static bool take_turn(rounds *r, tl_lined_case *c, size_t pair, int round, tl_error *err) {
    tl_turn turn = {.c = c,
                    .entrant = &r->lineup->pairs[pair],
                    .position = (int64_t)pair,
                    .round = round,
                    .limit = {NAN, NAN}};
    const char *name = c->subject.spec->identity, *backend = turn.entrant->spec->name;
    const bool is_seated = !r->seats[turn.entrant->contender].out;
    if (is_seated) tl_progress_step(&r->progress, r->turns_left--, name, backend);
    tl_error no_limit;
    play(r, c, &turn, &no_limit);
    const tl_status status = turn.trial.status;
    const bool ok =
        tl_interrupted() || tl_outcome_record(&r->outcomes[pair], &turn, r->store, r->run_id, err);
    json_object_put(turn.trial.metrics);
    if (is_seated && status != TL_STATUS_OK) r->turns_left -= (size_t)(rounds_of(r, c) - round - 1);
    const bool is_news = status == TL_STATUS_FAILED ||
                         (status == TL_STATUS_WRONG &&
                          !tl_suite_case_known_wrong(c->subject.spec, turn.entrant->spec));
    if (is_seated && is_news && !tl_interrupted())
        tl_progress_say(&r->progress, "%s: %s on %s: %s", tl_status_name(status), name, backend,
                        turn.trial.why.cause);
    return ok;
}

static bool visit_case(rounds *r, tl_lined_case *c, int round, tl_error *err) {
    tl_shuffle_order(r->pair_order, c->pair_count);
    for (size_t i = 0; i < c->pair_count && !tl_interrupted(); i++) {
        const size_t pair = c->first_pair + r->pair_order[i];
        if (!r->outcomes[pair].settled && !take_turn(r, c, pair, round, err)) return false;
    }
    if (round + 1 == rounds_of(r, c) || r->kept_bytes > SHARE_FOR_INPUTS * r->memory)
        release_inputs(r, &c->subject);
    return true;
}

static void end_round(rounds *r) {
    for (size_t i = 0; i < r->lineup->contender_count; i++) {
        tl_worker_stop(r->seats[i].worker);
        r->seats[i].worker = NULL;
    }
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
            r->outcomes[pair].settled =
                out == TL_STATUS_SKIPPED && r->lineup->contenders[index].only_if_gpu;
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
                .outcomes = calloc(lineup->pair_count, sizeof *r.outcomes),
                .case_order = calloc(lineup->case_count, sizeof *r.case_order),
                .pair_order = calloc(lineup->contender_count, sizeof *r.pair_order),
                .memory = tl_machine_memory()};
    const bool allocated = r.seats && r.outcomes && r.case_order && r.pair_order;
    const bool ok = allocated ? run_all(&r, err) : tl_fail_memory(err);
    if (allocated) {
        end_round(&r);
        for (size_t i = 0; i < lineup->pair_count; i++) tl_outcome_clear(&r.outcomes[i]);
    }
    tl_progress_end(&r.progress);
    tl_limits_clear(&r.limits);
    free(r.seats);
    free(r.outcomes);
    free(r.case_order);
    free(r.pair_order);
    return ok;
}
