/* From duels to verdicts. */
#include "runners/gate/duel.h"
#include <math.h>

static const double LEAST_GROWTH = 1 << 20; /* Bytes. Less is within the loader's own noise. */

enum { MOST_PAIRS = 20000 };

/* Head lacks a program that the suite names, or a back end that base has. */
static bool is_missing(const tl_duel *duel) {
    const tl_outcome *base = duel->outcome[TL_BASE], *head = duel->outcome[TL_HEAD];
    if (!head || !head->absent || (base && base->absent)) return false;
    return head->entry->spec == &tl_no_backend || (base && head->status == TL_STATUS_SKIPPED);
}

/* Base may be older than a program. Head has no such excuse: a rename would hide any regression. */
static const tl_result *view(const tl_duel *duel, int side, tl_result *result) {
    const tl_outcome *outcome = duel->outcome[side], *other = duel->outcome[!side];
    if (!outcome) return NULL;
    *result = tl_outcome_result(outcome);
    if (side == TL_HEAD && is_missing(duel)) result->status = TL_STATUS_FAILED;
    if (side == TL_BASE && outcome->absent && outcome->entry->spec == &tl_no_backend &&
        !(other && other->absent))
        result->status = TL_STATUS_SKIPPED;
    /* A loose tolerance of the case's must not hide growth. */
    if (outcome->first) result->tolerances = outcome->first->usual_tolerances;
    return result;
}

static bool is_skipped(const tl_result *result) {
    return !result || result->status == TL_STATUS_SKIPPED;
}

static bool are_right(const tl_duel *duel) {
    return duel->outcome[TL_BASE] && !duel->outcome[TL_BASE]->status && duel->outcome[TL_HEAD] &&
           !duel->outcome[TL_HEAD]->status;
}

/* Slower means that it grew. */
static tl_finding judge_memory(const tl_match *match, const tl_duel *duel) {
    const tl_interval ratio = tl_sequence_ratio(&duel->memory, match->risk);
    const double threshold = tl_duel_case(duel)->settings.memory_threshold;
    const double growth =
        tl_sequence_median(&duel->memory, true) - tl_sequence_median(&duel->memory, false);
    if (!(ratio.median >= 1 + threshold && growth >= LEAST_GROWTH)) return TL_FINDING_SAME;
    return ratio.low > 1 ? TL_FINDING_SLOWER : TL_FINDING_INCONCLUSIVE;
}

bool tl_duel_is_open(const tl_match *match, const tl_duel *duel) {
    if (!are_right(duel) || duel->time.count >= MOST_PAIRS) return false;
    const tl_case_settings *settings = &tl_duel_case(duel)->settings;
    if (duel->time.count < (size_t)(match->least_pairs ? match->least_pairs : settings->rounds))
        return true;
    const tl_finding memory = judge_memory(match, duel);
    return memory == TL_FINDING_INCONCLUSIVE ||
           (memory == TL_FINDING_SAME &&
            !tl_sequence_is_settled(tl_sequence_ratio(&duel->time, match->risk),
                                    settings->threshold));
}

/* The further seconds that should settle it. One that has had no pair is taken to be average. */
static double seconds_lacking(const tl_match *match, const tl_duel *duel) {
    const double pairs = (double)duel->time.count;
    const double each = pairs ? duel->seconds / pairs : match->seconds / (double)match->count;
    return each * (tl_sequence_pairs_needed(&duel->time, match->risk,
                                            tl_duel_case(duel)->settings.threshold) -
                   pairs);
}

static void judge_measurements(const tl_match *match, const tl_duel *duel, tl_change *change) {
    tl_change_judge_times(change, &duel->time, match->risk);
    change->memory_ratio = tl_sequence_ratio(&duel->memory, match->risk);
    change->base_bytes = tl_sequence_median(&duel->memory, false);
    change->head_bytes = tl_sequence_median(&duel->memory, true);
    const tl_finding memory = judge_memory(match, duel);
    if (memory == TL_FINDING_SAME) return;
    change->memory_grew = memory == TL_FINDING_SLOWER;
    if (change->verdict != TL_FINDING_SLOWER) change->verdict = memory;
    tl_text_add(&change->reason, "peak memory %s from %.4g to %.4g MiB",
                change->memory_grew ? "grew" : "may have grown", change->base_bytes / 0x1p20,
                change->head_bytes / 0x1p20);
}

static void add_notes(const tl_duel *duel, tl_change *change) {
    const tl_outcome *outcome = tl_duel_either(duel);
    if (outcome->entry->spec == &tl_no_backend && change->pairs)
        tl_text_add(&change->note, TL_NOTE_NO_REFERENCE);
    if (duel->unsteady_output)
        tl_text_add(&change->note, "its output was not judged: base's differs from run to run");
    if (duel->unsteady_output || outcome->bits_vary) change->bits_changed = false;
    if (outcome->bits_vary) tl_text_add(&change->note, "its output differs from call to call");
    if (outcome->emulated) tl_text_add(&change->note, "its device is emulated");
}

static bool judge_duel(const tl_match *match, const tl_duel *duel, tl_comparison *comparison) {
    tl_result results[TL_SIDES];
    const tl_result *base = view(duel, TL_BASE, &results[TL_BASE]);
    const tl_result *head = view(duel, TL_HEAD, &results[TL_HEAD]);
    const tl_outcome *either = tl_duel_either(duel);
    const char *name = tl_duel_case(duel)->identity, *backend = either->entry->spec->name;
    if (is_skipped(base) && is_skipped(head)) {
        const tl_corner *corner = &match->corners[duel->outcome[TL_HEAD] ? TL_HEAD : TL_BASE];
        return corner->slots[either->entry->backend_index].out ||
               tl_comparison_warn(comparison, "skipped %s on %s: %s", name, backend,
                                  either->reason);
    }
    tl_change *change = tl_comparison_add(comparison, either->c->suite->name, name, backend);
    if (!change) return false;
    change->threshold = tl_duel_case(duel)->settings.threshold;
    change->missing = is_missing(duel);
    if (tl_change_judge_results(change, base, head)) judge_measurements(match, duel, change);
    if (change->verdict == TL_FINDING_INCONCLUSIVE)
        change->budget_needed = seconds_lacking(match, duel);
    add_notes(duel, change);
    return true;
}

/* The undecided cases share the budget, so it takes their sum to settle any one for sure. */
static void share_budget(const tl_match *match, tl_comparison *comparison) {
    double total = match->seconds;
    for (size_t i = 0; i < comparison->change_count; i++)
        total += fmax(comparison->changes[i].budget_needed, 0);
    for (size_t i = 0; i < comparison->change_count; i++)
        if (comparison->changes[i].verdict == TL_FINDING_INCONCLUSIVE)
            comparison->changes[i].budget_needed = ceil(total);
}

static bool warn_of_absent_backends(const tl_corner *corner, tl_comparison *comparison) {
    const tl_worklist *worklist = &corner->side->worklist;
    for (size_t i = 0; i < worklist->backend_count; i++)
        if (corner->slots[i].out == TL_STATUS_SKIPPED &&
            !tl_comparison_warn(comparison, "%s has no back end %s: %s", corner->side->role,
                                worklist->backends[i].spec->name, corner->slots[i].why_out.cause))
            return false;
    return true;
}

bool tl_match_judge(const tl_match *match, tl_comparison *comparison, tl_error *err) {
    bool ok = warn_of_absent_backends(&match->corners[TL_BASE], comparison) &&
              warn_of_absent_backends(&match->corners[TL_HEAD], comparison);
    for (size_t i = 0; ok && i < match->count; i++)
        ok = judge_duel(match, &match->duels[i], comparison);
    if (!ok) return tl_fail_memory(err);
    share_budget(match, comparison);
    return true;
}
