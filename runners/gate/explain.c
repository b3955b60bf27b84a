/* Why cases got worse. This comes after the verdict, and changes nothing of it. */
#include "runners/gate/state.h"
#include "runners/process/interrupt.h"
#include "runners/profile/profile.h"
#include <string.h>

enum { MOST_PROFILES = 3 };

static const tl_gate_case *case_of(const tl_gate *gate, const tl_change *change) {
    for (const tl_gate_case *c = gate->cases; c < gate->cases + gate->count; c++) {
        const tl_outcome *either = tl_gate_case_either(c);
        if (strcmp(tl_gate_case_spec(c)->identity, change->case_name) == 0 &&
            strcmp(either->c->suite->name, change->suite) == 0 &&
            strcmp(either->entry->spec->name, change->backend) == 0)
            return c;
    }
    return NULL;
}

static tl_profile_request request_for(const tl_gate *gate, const tl_gate_case *c, double budget) {
    tl_profile_request request = {.budget = budget};
    for (int side = 0; side < TL_SIDES; side++) {
        tl_outcome *outcome = c->outcome[side];
        request.sides[side] =
            (tl_profiled){gate->sides[side], &outcome->c->record, outcome->entry->spec};
    }
    return request;
}

static bool is_slower_in_time(const tl_change *change) {
    return change->verdict == TL_FINDING_SLOWER &&
           strcmp(change->time_verdict, tl_finding_name(TL_FINDING_SLOWER)) == 0;
}

/* On a busy machine the mean can be far off, so it counts only where the verdict rests on it. */
static double slowdown_of(const tl_change *change) {
    const bool is_by_mean = strncmp(change->moved, TL_MOVED_MEAN, strlen(TL_MOVED_MEAN)) == 0;
    return is_by_mean ? change->mean_ratio : change->ratio.median;
}

/* What fails the gate comes before what was accepted. */
static bool is_worse(const tl_change *a, const tl_change *b) {
    return a->accepted != b->accepted ? b->accepted : slowdown_of(a) > slowdown_of(b);
}

static tl_change *worst_unprofiled(tl_comparison *comparison) {
    tl_change *worst = NULL;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        const bool is_done = tl_json_length(change->stacks) || change->profile_note[0];
        if (is_slower_in_time(change) && !is_done && (!worst || is_worse(change, worst)))
            worst = change;
    }
    return worst;
}

/* Idle workers would hold memory, and perhaps a device, that the profiled ones need. */
static void dismiss_workers(tl_gate *gate) {
    for (int side = 0; side < TL_SIDES; side++) tl_live_run_end_round(&gate->runs[side]);
}

bool tl_gate_profile_worst(tl_gate *gate, tl_comparison *comparison) {
    int count = 0;
    dismiss_workers(gate);
    for (; count < MOST_PROFILES && !tl_interrupted(); count++) {
        tl_change *change = worst_unprofiled(comparison);
        const tl_gate_case *c = change ? case_of(gate, change) : NULL;
        if (!c) break;
        tl_profile_request request = request_for(gate, c, TL_PROFILE_SECONDS);
        request.pair_seconds = change->base_seconds + change->head_seconds;
        request.known_growth = slowdown_of(change) - 1;
        tl_profile(&request, change);
    }
    return count > 0;
}

/* A wrong result takes time like any other, so only a case that does not run is left out. */
static const char *why_not(const tl_gate_case *c, int side) {
    const tl_outcome *outcome = c->outcome[side];
    if (!outcome) return "it has no such case";
    return outcome->status == TL_STATUS_OK || outcome->status == TL_STATUS_WRONG ? NULL
                                                                                 : outcome->reason;
}

bool tl_gate_profile_all(tl_gate *gate, tl_comparison *profiles, tl_error *err) {
    dismiss_workers(gate);
    for (tl_gate_case *c = gate->cases; c < gate->cases + gate->count && !tl_interrupted(); c++) {
        const tl_outcome *either = tl_gate_case_either(c);
        tl_change *change =
            tl_comparison_add(profiles, either->c->suite->name, tl_gate_case_spec(c)->identity,
                              either->entry->spec->name);
        if (!change) return tl_fail_memory(err);
        const int side = why_not(c, TL_HEAD) ? TL_HEAD : TL_BASE;
        if (why_not(c, side)) {
            tl_text_set(&change->profile_note, "no profile: on %s, %s", gate->sides[side]->role,
                        why_not(c, side));
            continue;
        }
        const tl_profile_request request = request_for(gate, c, gate->settings->budget);
        tl_profile(&request, change);
    }
    return true;
}

void tl_gate_advise(const tl_gate *gate, tl_comparison *comparison) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        const bool is_newly_wrong = change->verdict == TL_FINDING_WRONG && !change->already;
        const tl_gate_case *c =
            is_newly_wrong || change->memory_grew ? case_of(gate, change) : NULL;
        if (c && c->outcome[TL_HEAD]) tl_gate_write_next_step(gate, c->outcome[TL_HEAD], change);
    }
}
