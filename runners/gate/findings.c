/* From what the gate has measured to its verdicts. */
#include "engine/base/clock.h"
#include "runners/gate/intended.h"
#include "runners/gate/state.h"
#include <math.h>
#include <string.h>

/* Head lacks a program that the suite names, or a back end that base has. */
static bool is_missing(const tl_gate_case *c) {
    const tl_outcome *base = c->outcome[TL_BASE], *head = c->outcome[TL_HEAD];
    if (!head || !head->absent || (base && base->absent)) return false;
    return head->entry->spec == &tl_no_backend || (base && head->status == TL_STATUS_SKIPPED);
}

/* Base may be older than a program. Head has no such excuse: a rename would hide any regression. */
static const tl_result *view(const tl_gate_case *c, int side, tl_result *result) {
    const tl_outcome *outcome = c->outcome[side], *other = c->outcome[!side];
    if (!outcome) return NULL;
    *result = tl_outcome_result(outcome);
    if (side == TL_HEAD && is_missing(c)) result->status = TL_STATUS_FAILED;
    if (side == TL_BASE && outcome->absent && !(other && other->absent))
        result->status = TL_STATUS_SKIPPED;
    /* A loose tolerance of the case's must not hide growth. */
    if (outcome->first) result->tolerances = outcome->first->usual_tolerances;
    return result;
}

static bool is_skipped(const tl_result *result) {
    return !result || result->status == TL_STATUS_SKIPPED;
}

/* Returns the further seconds that should settle it. One without a pair is taken to be average. */
static double seconds_lacking(const tl_gate *gate, const tl_gate_case *c) {
    const double pairs = (double)c->pairs;
    const double each = pairs ? c->spent / pairs : (tl_now() - gate->start) / (double)gate->count;
    return each * fmax(tl_evidence_pairs_needed(&c->evidence) - pairs, 1);
}

static void add_notes(const tl_gate_case *c, tl_change *change) {
    const tl_outcome *outcome = tl_gate_case_either(c);
    if (outcome->entry->spec == &tl_no_backend && isfinite(change->head_seconds))
        tl_text_add(&change->note, TL_NOTE_NO_REFERENCE);
    if (c->note) tl_text_add(&change->note, "%s", c->note);
    if (c->unsteady_output || outcome->bits_vary) change->bits_changed = false;
    if (outcome->bits_vary) tl_text_add(&change->note, "its output differs from call to call");
    if (outcome->emulated) tl_text_add(&change->note, "its device is emulated");
}

/* The sides of a case that was skipped on both give no change, and at most a warning. */
static bool warn_of_skip(const tl_gate *gate, const tl_gate_case *c, tl_comparison *comparison) {
    const tl_outcome *either = tl_gate_case_either(c);
    const tl_live_run *run = &gate->runs[c->outcome[TL_HEAD] ? TL_HEAD : TL_BASE];
    return tl_live_run_slot(run, either)->out ||
           tl_comparison_warn(comparison, "skipped %s on %s: %s", tl_gate_case_spec(c)->identity,
                              either->entry->spec->name, either->reason);
}

/* A result that is meant to change excuses no slowdown. So such a case is `wrong`, for its line to
 * accept, only if nothing else is amiss. */
static void judge_meant_wrong(const tl_gate_case *c, size_t undecided, tl_comparison *comparison,
                              tl_change *change) {
    tl_evidence_judge(&c->evidence, undecided, change);
    if (c->difference) tl_text_add(&change->reason, "newly wrong: %s", c->difference);
    if (change->verdict == TL_FINDING_SAME || change->verdict == TL_FINDING_FASTER) {
        change->verdict = TL_FINDING_WRONG;
        return;
    }
    change->error_grew = false;
    tl_text_add(&change->note, "wrong, but accepted");
    tl_remark_on_intended(comparison, c->meant_wrong, change->case_name);
}

/* Head must not pass by withholding what base is judged on. A regression is the graver news. */
static void doubt_if_unjudged(const tl_gate_case *c, tl_change *change) {
    if (!c->unjudged && change->verdict != TL_FINDING_REMOVED) return;
    if (c->unjudged) tl_text_add(&change->reason, "%s", c->unjudged);
    change->unproven = !change->accepted && tl_change_exit_status(change) != TL_EXIT_WRONG;
}

static bool judge_case(const tl_gate *gate, const tl_gate_case *c, size_t undecided,
                       tl_comparison *comparison) {
    tl_result results[TL_SIDES];
    const tl_result *base = view(c, TL_BASE, &results[TL_BASE]);
    const tl_result *head = view(c, TL_HEAD, &results[TL_HEAD]);
    if (is_skipped(base) && is_skipped(head)) return warn_of_skip(gate, c, comparison);
    const tl_outcome *either = tl_gate_case_either(c);
    tl_change *change =
        tl_comparison_add(comparison, either->c->suite->name, tl_gate_case_spec(c)->identity,
                          either->entry->spec->name);
    if (!change) return false;
    change->threshold = c->evidence.threshold;
    if (!c->is_checked) {
        tl_text_set(&change->reason, "it had not run yet");
        return true;
    }
    change->missing = is_missing(c);
    const bool seems_right = tl_change_judge_results(change, base, head);
    if (c->meant_wrong && (change->error_grew || (seems_right && c->difference)))
        judge_meant_wrong(c, undecided, comparison, change);
    else if (seems_right)
        tl_evidence_judge(&c->evidence, undecided, change);
    if (change->verdict == TL_FINDING_INCONCLUSIVE && !comparison->stopped[0])
        change->budget_needed = seconds_lacking(gate, c);
    add_notes(c, change);
    doubt_if_unjudged(c, change);
    return true;
}

/* The undecided cases share the budget, so it takes their sum to settle any one for sure. */
static void share_budget(tl_comparison *comparison) {
    double total = comparison->seconds;
    for (size_t i = 0; i < comparison->change_count; i++)
        total += fmax(comparison->changes[i].budget_needed, 0);
    for (size_t i = 0; i < comparison->change_count; i++)
        if (isfinite(comparison->changes[i].budget_needed))
            comparison->changes[i].budget_needed = ceil(total);
}

static bool warn_of_absent_backends(const tl_gate *gate, int side, tl_comparison *comparison) {
    const tl_live_run *run = &gate->runs[side];
    for (size_t i = 0; i < run->worklist->backend_count; i++)
        if (run->slots[i].out == TL_STATUS_SKIPPED &&
            !tl_comparison_warn(comparison, "%s has no back end %s: %s", gate->sides[side]->role,
                                run->worklist->backends[i].spec->name, run->slots[i].why_out.cause))
            return false;
    return true;
}

static size_t count_undecided(const tl_gate *gate) {
    size_t count = 0;
    for (size_t i = 0; i < gate->count; i++) count += gate->cases[i].need < TL_NEED_WATCHING;
    return count ? count : 1;
}

bool tl_gate_judge(const tl_gate *gate, bool is_final, tl_comparison *comparison, tl_error *err) {
    const size_t undecided = is_final ? count_undecided(gate) : 0;
    bool ok = warn_of_absent_backends(gate, TL_BASE, comparison) &&
              warn_of_absent_backends(gate, TL_HEAD, comparison);
    for (size_t i = 0; ok && i < gate->count; i++)
        ok = judge_case(gate, &gate->cases[i], undecided, comparison);
    if (!ok) return tl_fail_memory(err);
    share_budget(comparison);
    return true;
}
