/* One visit to both sides of a duel. */
#include "runners/gate/duel.h"
#include "runners/host/shuffle.h"
#include "runners/measure/external_trial.h"
#include "runners/process/cpus.h"
#include "runners/process/interrupt.h"
#include "runners/process/scratch.h"
#include <string.h>

static tl_case_record *record_of(const tl_duel *duel, int side) {
    return &duel->outcome[side]->c->record;
}

static void run_programs(const tl_duel *duel, tl_trial trials[TL_SIDES]) {
    const tl_job job = {.timed = true, .cpu = duel->pinned ? tl_cpu_choose() : -1};
    const int first = (int)tl_shuffle_below(TL_SIDES);
    tl_external_trial(record_of(duel, first), job, &trials[first]);
    tl_external_trial(record_of(duel, !first), job, &trials[!first]);
}

static bool outputs_differ(const tl_trial *a, const tl_trial *b) {
    return !a->status && !b->status && a->output.hex[0] && b->output.hex[0] &&
           strcmp(a->output.hex, b->output.hex) != 0;
}

/* Whether base, run again, fails the comparison with itself. */
static bool is_unsteady(const tl_duel *duel, const tl_trial *first,
                        char paths[TL_SIDES][PATH_MAX]) {
    tl_case_record *base = record_of(duel, TL_BASE);
    tl_trial again;
    tl_external_trial(base, (tl_job){.cpu = -1, .output = paths[TL_HEAD]}, &again);
    json_object_put(again.metrics);
    if (!outputs_differ(first, &again)) return false;
    const tl_verdict *verdict =
        tl_external_compare(base, paths[TL_BASE], paths[TL_HEAD], &again.why);
    return verdict && verdict->wrong;
}

static void judge_outputs(tl_duel *duel, tl_trial trials[TL_SIDES],
                          char paths[TL_SIDES][PATH_MAX]) {
    tl_trial *head = &trials[TL_HEAD];
    if (!duel->outcome[TL_BASE] || !duel->outcome[TL_HEAD] ||
        !outputs_differ(&trials[TL_BASE], head) ||
        !tl_external(tl_duel_case(duel)->workload)->compare ||
        tl_duel_differs_only_in_folder(duel, paths))
        return;
    const tl_verdict *verdict = head->verdicts[0] =
        tl_external_compare(record_of(duel, TL_HEAD), paths[TL_BASE], paths[TL_HEAD], &head->why);
    if (!verdict) {
        head->status = TL_STATUS_FAILED;
    } else if (verdict->wrong &&
               !(duel->unsteady_output = is_unsteady(duel, &trials[TL_BASE], paths))) {
        head->status = TL_STATUS_WRONG;
        tl_error_set(&head->why, TL_E_DEVICE, "", "%s", verdict->wrong);
    }
}

/* It also warms the caches, and shows whether pinning would take threads from either side. */
static bool check_programs(tl_duel *duel, tl_trial trials[TL_SIDES], tl_error *err) {
    char paths[TL_SIDES][PATH_MAX];
    if (!tl_scratch_path("output0", paths[TL_BASE], err) ||
        !tl_scratch_path("output1", paths[TL_HEAD], err))
        return false;
    for (int side = 0; side < TL_SIDES; side++)
        if (duel->outcome[side])
            tl_external_trial(record_of(duel, side), (tl_job){.cpu = -1, .output = paths[side]},
                              &trials[side]);
    duel->pinned = trials[TL_BASE].is_serial && trials[TL_HEAD].is_serial &&
                   tl_duel_case(duel)->settings.threads == 1;
    judge_outputs(duel, trials, paths);
    return true;
}

static bool count_pair(tl_duel *duel, const tl_trial trials[TL_SIDES], tl_error *err) {
    const double base = (double)tl_json_int(trials[TL_BASE].metrics, "peak_bytes");
    const double head = (double)tl_json_int(trials[TL_HEAD].metrics, "peak_bytes");
    return tl_trial_count_pair(&trials[TL_BASE], &trials[TL_HEAD], &duel->time, err) &&
           (!trials[TL_BASE].samples.hot_count || !(base > 0 && head > 0) ||
            tl_sequence_add(&duel->memory, base, head) || tl_fail_memory(err));
}

/* What an interruption cut short says nothing about the code. */
static bool take_in(tl_match *match, tl_duel *duel, tl_trial trials[TL_SIDES], tl_error *err) {
    const bool whole = !tl_interrupted();
    bool ok =
        !whole || trials[TL_BASE].status || trials[TL_HEAD].status || count_pair(duel, trials, err);
    for (int side = 0; side < TL_SIDES; side++) {
        if (ok && whole && duel->outcome[side])
            ok = tl_outcome_add(duel->outcome[side], &trials[side], NULL, err);
        json_object_put(trials[side].metrics);
    }
    duel->open = whole && tl_duel_is_open(match, duel);
    return ok;
}

bool tl_duel_check(tl_match *match, tl_duel *duel, tl_error *err) {
    tl_trial trials[TL_SIDES] = {0};
    if (!tl_external(tl_duel_case(duel)->workload))
        tl_duel_run_workers(match, duel, false, trials);
    else if (!check_programs(duel, trials, err))
        return false;
    return take_in(match, duel, trials, err);
}

bool tl_duel_fight(tl_match *match, tl_duel *duel, tl_error *err) {
    tl_trial trials[TL_SIDES] = {0};
    if (tl_external(tl_duel_case(duel)->workload))
        run_programs(duel, trials);
    else
        tl_duel_run_workers(match, duel, true, trials);
    return take_in(match, duel, trials, err);
}

void tl_match_dismiss_workers(tl_match *match) {
    for (tl_corner *corner = match->corners; corner < match->corners + TL_SIDES; corner++)
        for (size_t i = 0; corner->slots && i < corner->side->worklist.backend_count; i++)
            tl_slot_dismiss_worker(&corner->slots[i]);
}
