#include "results/records/comparison.h"

#include "results/base/json.h"
#include "results/records/fields.h"
#include "results/stats/stats.h"
#include <stdarg.h>
#include <strings.h>

/* An error has grown when it is this many times base's, which counts as at least this share of the
 * tolerance: below that, rounding alone moves it by such factors. */
static const double ERROR_GROWTH = 4, LEAST_ERROR_SHARE = 0.01;

const tl_field tl_change_fields[] = {
    TL_NAMED(tl_change, case_name, TEXT, "case", "case_name"),
    TL_FIELD(tl_change, suite, TEXT),
    TL_FIELD(tl_change, backend, TEXT),
    TL_FIELD(tl_change, verdict, FINDING),
    TL_NAMED(tl_change, ratio.median, NUMBER, "ratio", "ratio"),
    TL_NAMED(tl_change, ratio.low, NUMBER, "low", "low"),
    TL_NAMED(tl_change, ratio.high, NUMBER, "high", "high"),
    TL_FIELD(tl_change, reason, TEXT),
    TL_FIELD(tl_change, note, TEXT),
    TL_FIELD(tl_change, threshold, NUMBER),
    TL_FIELD(tl_change, base_seconds, NUMBER),
    TL_FIELD(tl_change, head_seconds, NUMBER),
    TL_FIELD(tl_change, pairs, INT),
    TL_FIELD(tl_change, spread, NUMBER),
    TL_FIELD(tl_change, budget_needed, NUMBER),
    TL_NAMED(tl_change, memory_ratio.median, NUMBER, "memory_ratio", "memory_ratio"),
    TL_NAMED(tl_change, memory_ratio.low, NUMBER, "memory_low", "memory_low"),
    TL_NAMED(tl_change, memory_ratio.high, NUMBER, "memory_high", "memory_high"),
    TL_FIELD(tl_change, base_bytes, NUMBER),
    TL_FIELD(tl_change, head_bytes, NUMBER),
    TL_FIELD(tl_change, already, FLAG),
    TL_FIELD(tl_change, fixed, FLAG),
    TL_FIELD(tl_change, bits_changed, FLAG),
    TL_FIELD(tl_change, error_grew, FLAG),
    TL_FIELD(tl_change, memory_grew, FLAG),
    TL_FIELD(tl_change, accepted, FLAG),
    TL_FIELD(tl_change, time_verdict, TEXT),
    TL_FIELD(tl_change, moved, TEXT),
    TL_FIELD(tl_change, mean_ratio, NUMBER),
    TL_FIELD(tl_change, base_mean_seconds, NUMBER),
    TL_FIELD(tl_change, head_mean_seconds, NUMBER),
    TL_FIELD(tl_change, missed_stall_rate, NUMBER),
    TL_FIELD(tl_change, most_calls, INT64),
    TL_FIELD(tl_change, figures, OBJECT),
    TL_FIELD(tl_change, few_pairs, FLAG),
    TL_FIELD(tl_change, leans_slower, FLAG),
    TL_FIELD(tl_change, unproven, FLAG),
    TL_FIELD(tl_change, loosened, FLAG),
    TL_FIELD(tl_change, retired, FLAG),
    TL_FIELD(tl_change, profile, ARRAY),
    TL_FIELD(tl_change, profile_note, TEXT),
    TL_FIELD(tl_change, next_step, TEXT),
    {"stacks", "stacks", TL_FIELD_ARRAY, offsetof(tl_change, stacks), .is_only_stored = true},
    {0},
};

/* What `profile` has of a change. */
const tl_field tl_profile_fields[] = {
    TL_NAMED(tl_change, case_name, TEXT, "case", NULL),
    TL_FIELD(tl_change, suite, TEXT),
    TL_FIELD(tl_change, backend, TEXT),
    TL_FIELD(tl_change, profile, ARRAY),
    TL_FIELD(tl_change, profile_note, TEXT),
    {0},
};

const tl_field tl_side_fields[] = {
    TL_FIELD(tl_side, name, TEXT),
    TL_NAMED(tl_side, commit, TEXT, "commit", NULL),
    TL_NAMED(tl_side, dirty, FLAG, "dirty", NULL),
    TL_FIELD(tl_side, code_hash, TEXT),
    TL_FIELD(tl_side, variables, OBJECT),
    TL_NAMED(tl_side, run, INT64, "run", "run_id"),
    {0},
};

const char *tl_finding_name(tl_finding finding) {
    static const char *const names[] = {"same",   "faster",       "slower", "wrong",
                                        "failed", "inconclusive", "added",  "removed"};
    return names[finding];
}

static const char *const undecided_names[] = {"", "pass", "fail", "lean"};

const char *tl_undecided_name(tl_undecided undecided) { return undecided_names[undecided]; }

bool tl_undecided_find(const char *name, tl_undecided *undecided) {
    for (size_t i = 0; i < TL_COUNT(undecided_names); i++) {
        if (strcasecmp(name, undecided_names[i]) != 0) continue;
        *undecided = (tl_undecided)i;
        return true;
    }
    return false;
}

static bool set_unknown(const tl_field *fields, void *record) {
    for (const tl_field *field = fields; field->key; field++)
        if (!tl_field_set(field, record, NULL, &(tl_error){0})) return false;
    return true;
}

tl_comparison *tl_comparison_new(void) {
    tl_comparison *comparison = malloc(sizeof *comparison);
    if (!comparison) return NULL;
    *comparison = (tl_comparison){.seconds = NAN, .budget = NAN, .stopped = strdup("")};
    if (comparison->stopped && set_unknown(tl_side_fields, &comparison->base) &&
        set_unknown(tl_side_fields, &comparison->head))
        return comparison;
    tl_comparison_free(comparison);
    return NULL;
}

tl_change *tl_comparison_add(tl_comparison *comparison, const char *suite, const char *case_name,
                             const char *backend) {
    tl_change *change = tl_append(&comparison->changes, &comparison->change_count, sizeof *change);
    if (!change || !set_unknown(tl_change_fields, change)) return NULL;
    tl_text_set(&change->suite, "%s", suite);
    tl_text_set(&change->case_name, "%s", case_name);
    tl_text_set(&change->backend, "%s", backend);
    return change;
}

TL_PRINTF(3, 0)
static bool add_sentence(const char ***sentences, size_t *count, const char *format, va_list args) {
    const char **added = tl_append(sentences, count, sizeof *added);
    if (!added) return false;
    tl_text_vset(added, format, args);
    if (!*added) --*count;
    return *added != NULL;
}

bool tl_comparison_warn(tl_comparison *comparison, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const bool ok = add_sentence(&comparison->warnings, &comparison->warning_count, format, args);
    va_end(args);
    return ok;
}

bool tl_comparison_remark(tl_comparison *comparison, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const bool ok = add_sentence(&comparison->remarks, &comparison->remark_count, format, args);
    va_end(args);
    return ok;
}

void tl_change_add_moved(tl_change *change, const char *figure) {
    tl_text_add(&change->moved, "%s", figure);
}

void tl_comparison_free(tl_comparison *comparison) {
    if (!comparison) return;
    for (size_t i = 0; i < comparison->change_count; i++)
        tl_fields_free(tl_change_fields, &comparison->changes[i]);
    for (size_t i = 0; i < comparison->warning_count; i++) free((char *)comparison->warnings[i]);
    tl_fields_free(tl_side_fields, &comparison->base);
    tl_fields_free(tl_side_fields, &comparison->head);
    free(comparison->changes);
    for (size_t i = 0; i < comparison->remark_count; i++) free((char *)comparison->remarks[i]);
    free(comparison->warnings);
    free(comparison->remarks);
    free((char *)comparison->stopped);
    free(comparison);
}

tl_finding tl_finding_of_ratio(tl_interval ratio, double threshold) {
    if (ratio.low > 1 && ratio.median >= 1 + threshold) return TL_FINDING_SLOWER;
    if (ratio.high < 1 && ratio.median <= 1 / (1 + threshold)) return TL_FINDING_FASTER;
    return ratio.high < 1 + threshold ? TL_FINDING_SAME : TL_FINDING_INCONCLUSIVE;
}

static void judge_errors(tl_change *change, const tl_result *base, const tl_result *head) {
    if (!json_object_is_type(head->tolerances, json_type_object)) return;
    json_object_object_foreach(head->tolerances, name, tolerance) {
        const double before = tl_json_real(base->numerics, name);
        const double after = tl_json_real(head->numerics, name);
        if (after > ERROR_GROWTH * before &&
            after > ERROR_GROWTH * LEAST_ERROR_SHARE * tl_json_number(tolerance)) {
            change->error_grew = true;
            change->verdict = TL_FINDING_WRONG;
            tl_text_add(&change->reason, "%s error grew from %.3g to %.3g", name, before, after);
        }
    }
}

static bool has_case(const tl_result *result) {
    return result && result->status != TL_STATUS_SKIPPED;
}

static const char *describe_fault(bool wrong, bool already) {
    if (already) return wrong ? "already wrong on base" : "fails on both sides";
    return wrong ? "newly wrong" : "fails on head alone";
}

static void judge_fault(tl_change *change, const tl_result *base, const tl_result *head) {
    const bool wrong = head->status == TL_STATUS_WRONG;
    change->verdict = wrong ? TL_FINDING_WRONG : TL_FINDING_FAILED;
    change->already = base && base->status == head->status;
    change->accepted = wrong && head->known_wrong[0];
    tl_text_set(&change->reason, "%s: %s", describe_fault(wrong, change->already), head->reason);
    if (change->accepted) tl_text_add(&change->note, "known fault: %s", head->known_wrong);
}

bool tl_change_judge_results(tl_change *change, const tl_result *base, const tl_result *head) {
    if (!has_case(head) || (!has_case(base) && head->status == TL_STATUS_OK)) {
        const tl_result *lacking = has_case(head) ? base : head;
        change->verdict = has_case(head) ? TL_FINDING_ADDED : TL_FINDING_REMOVED;
        if (lacking)
            tl_text_set(&change->reason, "not on %s: %s", has_case(head) ? "base" : "head",
                        lacking->reason);
    } else if (head->status != TL_STATUS_OK) {
        judge_fault(change, base, head);
    } else if (base->status != TL_STATUS_OK) {
        change->verdict = TL_FINDING_ADDED;
        change->fixed = true;
        change->base_failed = base->status == TL_STATUS_FAILED;
        tl_text_set(&change->reason, "fixed; %s on base: %s", tl_status_name(base->status),
                    base->reason);
    } else if (strcmp(base->input_hash, head->input_hash) == 0) {
        change->bits_changed = base->output_hash[0] && head->output_hash[0] &&
                               strcmp(base->output_hash, head->output_hash) != 0;
        judge_errors(change, base, head);
    }
    return change->verdict == TL_FINDING_INCONCLUSIVE;
}

int tl_change_exit_status(const tl_change *change) {
    if (change->accepted) return TL_EXIT_GOOD;
    if (change->unproven) return TL_EXIT_UNMEASURED;
    switch (change->verdict) {
    case TL_FINDING_SLOWER: return TL_EXIT_WRONG;
    case TL_FINDING_WRONG: return change->already ? TL_EXIT_GOOD : TL_EXIT_WRONG;
    case TL_FINDING_FAILED: return change->already ? TL_EXIT_UNMEASURED : TL_EXIT_WRONG;
    case TL_FINDING_INCONCLUSIVE: return TL_EXIT_INCONCLUSIVE;
    default: return TL_EXIT_GOOD;
    }
}

int tl_comparison_status_of(const tl_comparison *comparison, const tl_change *change) {
    const int status = tl_change_exit_status(change);
    /* What a stop left undecided was never given its chance. */
    if (status != TL_EXIT_INCONCLUSIVE || comparison->stopped[0]) return status;
    switch (comparison->undecided) {
    case TL_UNDECIDED_PASSES: return TL_EXIT_GOOD;
    case TL_UNDECIDED_FAILS: return TL_EXIT_WRONG;
    case TL_UNDECIDED_FAILS_IF_LEANING: return change->leans_slower ? TL_EXIT_WRONG : status;
    default: return status;
    }
}

int tl_comparison_exit_status(const tl_comparison *comparison) {
    int lowest = comparison->stopped[0] ? TL_EXIT_UNMEASURED : TL_EXIT_GOOD;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const int status = tl_comparison_status_of(comparison, &comparison->changes[i]);
        if (status && (!lowest || status < lowest)) lowest = status;
    }
    return lowest;
}

const char *tl_comparison_verdict(const tl_comparison *comparison) {
    switch (tl_comparison_exit_status(comparison)) {
    case TL_EXIT_GOOD: return "pass";
    case TL_EXIT_INCONCLUSIVE: return "inconclusive";
    default: return "fail";
    }
}

bool tl_comparison_check_overlap(const tl_comparison *comparison, tl_error *err) {
    size_t added = 0, removed = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *change = &comparison->changes[i];
        added += change->verdict == TL_FINDING_ADDED && !change->fixed && !change->unproven;
        removed += change->verdict == TL_FINDING_REMOVED || change->missing;
    }
    const char *reason = comparison->change_count ? comparison->changes->reason : "";
    return added + removed < comparison->change_count || comparison->is_all_new ||
           tl_fail(err, TL_E_INPUT, "a case needs the same name and back end on both sides",
                   "no case in common: %zu on base alone, %zu on head alone%s%s", removed, added,
                   reason[0] ? "; the first is " : "", reason);
}
