#include "runners/measure/outcome.h"
#include "results/base/array.h"
#include "results/records/comparison.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_verdict(tl_outcome *outcome, const tl_verdict *verdict) {
    if (!outcome->first) {
        outcome->first = verdict;
        if (verdict->output.hex[0]) outcome->output = verdict->output;
        outcome->numerics = json_object_new_object();
    }
    outcome->bits_vary |= verdict != outcome->first;
    json_object_iter figure;
    json_object_object_foreachC(verdict->numerics, figure) {
        json_object *worst = tl_json_member(outcome->numerics, figure.key);
        const double value = json_object_get_double(figure.val);
        if (!worst || isnan(value) || value > json_object_get_double(worst))
            tl_json_set_real(outcome->numerics, figure.key, value);
    }
}

static void write_note(tl_outcome *outcome, const tl_trial *trial, const char *limit_note) {
    const char *throttled = tl_json_string(trial->metrics, TL_METRIC_THROTTLED),
               **note = &outcome->note;
    tl_text_set(note, "%s",
                outcome->entry->spec == &tl_no_backend && !trial->value.is_set ? TL_NO_REFERENCE
                                                                               : "");
    if (outcome->first && outcome->first->note) tl_text_add(note, "%s", outcome->first->note);
    if (outcome->printed) tl_text_add(note, "the worker printed: %s", outcome->printed);
    if (outcome->bits_vary && trial->status == TL_STATUS_OK)
        tl_text_add(note, "its output differs from call to call");
    if (throttled[0]) tl_text_add(note, "the device was throttled: %s", throttled);
    static const char *const cautions[] = {TL_METRIC_HANDICAP, TL_METRIC_TOO_MANY_THREADS};
    for (size_t i = 0; i < TL_COUNT(cautions); i++) {
        const char *caution = tl_json_string(trial->metrics, cautions[i]);
        if (caution[0]) tl_text_add(note, "%s", caution);
    }
    const char *unchanging = outcome->c->record.why_no_later;
    if (unchanging)
        tl_text_add(note, "a remembered answer would pass, since its inputs cannot change: %s",
                    unchanging);
    if (limit_note) tl_text_add(note, "%s", limit_note);
}

static double *copy_samples(const double *samples, size_t count) {
    double *copy = calloc(count + 1, sizeof *copy);
    return copy ? memcpy(copy, samples, count * sizeof *copy) : NULL;
}

static bool add_round(tl_outcome *outcome, const tl_trial *trial) {
    const tl_samples *samples = &trial->samples;
    if (!samples->hot_count && json_object_object_length(trial->metrics) == 0) return true;
    tl_round *round = tl_append(&outcome->rounds, &outcome->round_count, sizeof *round);
    if (!round) return false;
    *round = (tl_round){.index = outcome->trial_count,
                        .calls = samples->calls,
                        .hot = copy_samples(samples->hot, samples->hot_count),
                        .hot_count = samples->hot_count,
                        .cold = copy_samples(samples->cold, samples->cold_count),
                        .cold_count = samples->cold_count,
                        .metrics = json_object_get(trial->metrics)};
    if (!round->hot || !round->cold) return false;
    return !outcome->probe ||
           tl_machine_share_add(&outcome->machine, outcome->probe, samples, trial->queued);
}

/* Such a result is stored as an imported metric is, so that history and reports know it. */
static bool add_value(tl_outcome *outcome, const tl_trial *trial) {
    size_t count = (size_t)outcome->trial_count;
    double *added = tl_append(&outcome->values, &count, sizeof *added);
    if (!added) return false;
    *added = trial->value.number;
    outcome->value = trial->value;
    tl_json_set_real(trial->metrics, "value", trial->value.number);
    tl_json_put_real(&outcome->numerics, "value", tl_median(outcome->values, count));
    return true;
}

bool tl_outcome_add(tl_outcome *outcome, tl_trial *trial, const char *limit_note, tl_error *err) {
    for (size_t i = 0; i < TL_COUNT(trial->verdicts) && trial->verdicts[i]; i++)
        add_verdict(outcome, trial->verdicts[i]);
    if (trial->value.is_set && !add_value(outcome, trial)) return tl_fail_memory(err);
    if (trial->output.hex[0]) outcome->output = trial->output;
    if (trial->printed[0] && !outcome->printed) outcome->printed = strdup(trial->printed);
    char reason[TL_REASON];
    outcome->status = trial->status;
    outcome->held |= tl_json_member(trial->metrics, TL_METRIC_LAUNCHED_SECONDS) != NULL;
    outcome->is_unfinished = trial->is_unfinished;
    outcome->absent = trial->status && trial->why.code == TL_E_ABSENT && !outcome->trial_count;
    tl_text_set(&outcome->reason, "%s", trial->status ? tl_reason(&trial->why, reason) : "");
    tl_text_set(&outcome->kernel, "%s", trial->kernel);
    write_note(outcome, trial, limit_note);
    const bool has_records = tl_json_member(trial->metrics, TL_FLIGHT_METRIC "0");
    if (has_records) {
        trial->samples.hot_count = 0;
        trial->samples.cold_count = 0;
    }
    const bool ok = (trial->status != TL_STATUS_OK && !has_records) || add_round(outcome, trial);
    outcome->trial_count++;
    json_object_put(trial->metrics);
    trial->metrics = NULL;
    return ok || tl_fail_memory(err);
}

static const char *or_empty(const char *text) { return text ? text : ""; }

tl_result tl_outcome_result(const tl_outcome *outcome) {
    const tl_suite_case *spec = outcome->c->record.spec;
    const tl_suite_backend *backend = outcome->entry->spec;
    return (tl_result){.suite = outcome->c->suite->name,
                       .case_name = spec->identity,
                       .workload = spec->workload->name,
                       .axis = or_empty(spec->workload->axis),
                       .item = or_empty(spec->workload->item),
                       .items = spec->cost.items,
                       .work = or_empty(spec->settings.kind_of_work),
                       .held = outcome->held,
                       .backend = backend->name,
                       .kernel = or_empty(outcome->kernel),
                       .status = outcome->status,
                       .reason = or_empty(outcome->reason),
                       .known_wrong = or_empty(outcome->entry->known_wrong),
                       .note = or_empty(outcome->note),
                       .emulated = outcome->emulated,
                       .input_hash = outcome->c->record.input.hex,
                       .output_hash = outcome->output.hex,
                       .numerics = outcome->numerics,
                       .tolerances = outcome->first ? outcome->first->tolerances : NULL,
                       .bytes = spec->cost.bytes,
                       .flops = spec->cost.flops,
                       .bandwidth = outcome->limit.bandwidth,
                       .peak = outcome->limit.peak,
                       .precision =
                           spec->cost.flops > 0 ? tl_precision_name(tl_precision_of(spec)) : "",
                       .unqueued = tl_machine_share_unqueued(&outcome->machine),
                       .probe = tl_machine_share_probe(&outcome->machine)};
}

static void drop_rounds(tl_outcome *outcome) {
    for (size_t i = 0; i < outcome->round_count; i++) {
        free(outcome->rounds[i].hot);
        free(outcome->rounds[i].cold);
        json_object_put(outcome->rounds[i].metrics);
    }
    free(outcome->rounds);
    outcome->rounds = NULL;
    outcome->round_count = 0;
}

bool tl_outcome_store(tl_outcome *outcome, tl_store *store, int64_t run_id, int64_t position,
                      tl_error *err) {
    tl_result result = tl_outcome_result(outcome);
    result.params = tl_suite_case_stored_params(outcome->c->record.spec);
    if (outcome->value.is_set) {
        result.workload = TL_METRIC_WORKLOAD;
        tl_json_set_text(result.params, "unit", outcome->value.unit);
        tl_json_set_text(result.params, "better",
                         outcome->value.higher_is_better ? "higher" : "lower");
    }
    const bool ok = tl_store_put_rounds(store, run_id, position, &result, outcome->rounds,
                                        outcome->round_count, err);
    json_object_put(result.params);
    drop_rounds(outcome);
    return ok;
}

tl_outcome *tl_outcomes_new(const tl_worklist *worklist) {
    tl_outcome *outcomes = calloc(worklist->entry_count + 1, sizeof *outcomes);
    for (size_t i = 0; outcomes && i < worklist->case_count; i++) {
        tl_listed_case *c = &worklist->cases[i];
        for (size_t position = c->first_entry; position < c->first_entry + c->entry_count;
             position++)
            outcomes[position] =
                (tl_outcome){.c = c, .entry = &worklist->entries[position], .limit = {NAN, NAN}};
    }
    return outcomes;
}

void tl_outcomes_free(tl_outcome *outcomes, const tl_worklist *worklist) {
    for (size_t i = 0; outcomes && i < worklist->entry_count; i++) {
        tl_outcome *outcome = &outcomes[i];
        const char *texts[] = {outcome->reason, outcome->kernel, outcome->printed, outcome->note};
        for (size_t k = 0; k < TL_COUNT(texts); k++) free((char *)texts[k]);
        json_object_put(outcome->numerics);
        tl_machine_share_clear(&outcome->machine);
        free(outcome->values);
        drop_rounds(outcome);
    }
    free(outcomes);
}
