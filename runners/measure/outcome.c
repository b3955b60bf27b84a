#include "runners/measure/outcome.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *tl_reason(const tl_error *err, char text[TL_REASON]) {
    snprintf(text, TL_REASON, "%s%s%s", err->cause, err->remedy[0] ? "; " : "", err->remedy);
    return text;
}

static void add_verdict(tl_outcome *outcome, const tl_verdict *verdict) {
    if (!outcome->first) {
        outcome->first = verdict;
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

static void append_note(char *note, size_t capacity, const char *start, const char *rest) {
    const size_t used = strlen(note);
    snprintf(note + used, capacity - used, "%s%s%s", used ? "; " : "", start, rest);
}

static void write_note(const tl_outcome *outcome, const tl_turn *turn, char *note,
                       size_t capacity) {
    const tl_trial *trial = &turn->trial;
    const char *throttled = tl_json_string(trial->metrics, "throttled");
    note[0] = '\0';
    if (outcome->printed) append_note(note, capacity, "the worker printed: ", outcome->printed);
    if (outcome->bits_vary && trial->status == TL_STATUS_OK)
        append_note(note, capacity, "its output differs from call to call", "");
    if (throttled[0]) append_note(note, capacity, "the device was throttled: ", throttled);
    if (turn->limit_note) append_note(note, capacity, turn->limit_note, "");
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static tl_result describe_case(const tl_turn *turn) {
    const tl_suite_case *spec = turn->c->subject.spec;
    return (tl_result){.suite = turn->c->suite->name,
                       .case_name = spec->identity,
                       .workload = spec->workload->name,
                       .params = tl_suite_case_stored_params(spec),
                       .axis = or_empty(spec->workload->axis),
                       .item = or_empty(spec->workload->item),
                       .items = spec->cost.items,
                       .backend = turn->entrant->spec->name,
                       .kernel = turn->trial.kernel,
                       .status = turn->trial.status,
                       .known_wrong =
                           or_empty(tl_suite_case_known_wrong(spec, turn->entrant->spec)),
                       .emulated = turn->emulated,
                       .input_hash = turn->c->subject.input.hex,
                       .bytes = spec->cost.bytes,
                       .flops = spec->cost.flops,
                       .bandwidth = turn->limit.bandwidth,
                       .peak = turn->limit.peak};
}

bool tl_outcome_record(tl_outcome *outcome, const tl_turn *turn, tl_store *store, int64_t run_id,
                       tl_error *err) {
    const tl_trial *trial = &turn->trial;
    for (size_t i = 0; i < TL_COUNT(trial->verdicts) && trial->verdicts[i]; i++)
        add_verdict(outcome, trial->verdicts[i]);
    if (trial->printed[0] && !outcome->printed) outcome->printed = strdup(trial->printed);
    outcome->settled = trial->status != TL_STATUS_OK;

    char reason[TL_REASON], note[2 * TL_REASON];
    write_note(outcome, turn, note, sizeof note);
    tl_result result = describe_case(turn);
    result.reason = outcome->settled ? tl_reason(&trial->why, reason) : "";
    result.note = note;
    result.numerics = outcome->numerics;
    result.tolerances = outcome->first ? outcome->first->tolerances : NULL;
    result.output_hash = outcome->first ? outcome->first->output.hex : "";

    const tl_samples *samples = &trial->samples;
    const tl_round round = {.index = turn->round,
                            .calls = samples->calls,
                            .hot = (double *)samples->hot,
                            .hot_count = samples->hot_count,
                            .cold = (double *)samples->cold,
                            .cold_count = samples->cold_count,
                            .metrics = trial->metrics};
    const bool has_round = !outcome->settled && (samples->hot_count > 0 ||
                                                 json_object_object_length(trial->metrics) > 0);
    const bool ok =
        tl_store_put_result(store, run_id, turn->position, &result, has_round ? &round : NULL, err);
    json_object_put(result.params);
    return ok;
}

void tl_outcome_clear(tl_outcome *outcome) {
    json_object_put(outcome->numerics);
    free(outcome->printed);
}
