#include "runners/gate/gate.h"
#include "results/secrets/secrets.h"
#include "runners/cli/verdict.h"
#include "runners/gate/duel.h"
#include "runners/host/machine.h"
#include "runners/measure/begin_run.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <string.h>

static const double USUAL_BUDGET = 300;

bool tl_gate_begin(const tl_options *options, double *budget, tl_error *err) {
    tl_git_leave_hook();
    tl_interrupt_catch();
    char example[96];
    snprintf(example, sizeof example, "for example: trueline %s bench.yaml --base main",
             options->argv[1]);
    *budget = options->budget > 0 ? options->budget : USUAL_BUDGET;
    if (options->operands.count && options->base) return true;
    return tl_fail(err, TL_E_INPUT, example, "%s needs %s", options->argv[1],
                   options->base ? "a suite" : "--base");
}

static bool open_corner(tl_corner *corner, tl_gate_side *side, tl_error *err) {
    *corner = (tl_corner){.side = side,
                          .slots = calloc(side->worklist.backend_count + 1, sizeof *corner->slots),
                          .outcomes = tl_outcomes_new(&side->worklist),
                          .input_cache = {&side->worklist, tl_machine_memory() / TL_SIDES, 0}};
    return (corner->slots && corner->outcomes) || tl_fail_memory(err);
}

static void close_corner(tl_corner *corner) {
    if (!corner->side) return;
    tl_worklist *worklist = &corner->side->worklist;
    for (size_t i = 0; corner->slots && i < worklist->backend_count; i++)
        tl_slot_clear(&corner->slots[i]);
    for (size_t i = 0; i < worklist->case_count; i++) tl_record_release(&worklist->cases[i].record);
    tl_outcomes_free(corner->outcomes, worklist);
    free(corner->slots);
}

static void describe_side(const tl_gate_side *side, tl_side *record) {
    tl_text_set(&record->name, "%s", side->name);
    tl_text_set(&record->commit, "%s", side->commit);
    tl_text_set(&record->code_hash, "%s", side->code.hex);
    record->dirty = side->dirty;
    for (const char *const *assignment = side->set.at; *assignment; assignment++) {
        const char *equals = strchrnul(*assignment, '=');
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)(equals - *assignment), *assignment);
        tl_json_set_text(record->variables, name, equals + (*equals != '\0'));
    }
    tl_mask_json(record->variables);
}

/* A label goes to head, and with "-base" to base. */
static bool store_corner(tl_corner *corner, int side, const tl_options *options, tl_store *store,
                         int64_t *run_id, tl_error *err) {
    char label[1024] = "";
    if (options->label)
        snprintf(label, sizeof label, "%s%s", options->label, side == TL_BASE ? "-base" : "");
    const tl_run run = {.kind = side == TL_BASE ? "gate-base" : "gate-head",
                        .label = label,
                        .commit = corner->side->commit,
                        .dirty = corner->side->dirty};
    const tl_worklist *worklist = &corner->side->worklist;
    bool ok = tl_begin_run(store, &options->origin, run, run_id, err);
    for (size_t i = 0; ok && i < worklist->backend_count; i++)
        ok = tl_slot_store(&corner->slots[i], &worklist->backends[i], store, *run_id, err);
    for (size_t i = 0; ok && i < worklist->entry_count; i++)
        ok = !corner->outcomes[i].trial_count ||
             tl_outcome_store(&corner->outcomes[i], store, *run_id, (int64_t)i, err);
    return ok && (tl_interrupted() || tl_store_finish_run(store, *run_id, err));
}

static bool add_warnings(const tl_match *match, tl_comparison *comparison, tl_error *err) {
    const tl_hash *base = &match->corners[TL_BASE].side->code;
    const tl_hash *head = &match->corners[TL_HEAD].side->code;
    return strcmp(base->hex, head->hex) != 0 ||
           tl_comparison_warn(comparison,
                              "both sides have the same code hash: the files that the "
                              "suite names are identical, though what they load may differ") ||
           tl_fail_memory(err);
}

static bool conclude(tl_match *match, const tl_options *options, tl_store *store,
                     tl_comparison *comparison, tl_error *err) {
    comparison->interleaved = true;
    comparison->seconds = match->seconds;
    comparison->budget = match->budget;
    tl_side *records[TL_SIDES] = {&comparison->base, &comparison->head};
    for (int side = 0; side < TL_SIDES; side++) {
        describe_side(match->corners[side].side, records[side]);
        if (!store_corner(&match->corners[side], side, options, store, &records[side]->run, err))
            return false;
    }
    if (tl_interrupted()) return tl_fail(err, TL_E_DEVICE, "", "interrupted");
    if (!add_warnings(match, comparison, err) || !tl_match_judge(match, comparison, err))
        return false;
    if (!comparison->change_count)
        return tl_fail(err, TL_E_ABSENT, "'trueline list SUITE' shows the cases",
                       "nothing ran on either side: %s",
                       match->count ? tl_duel_either(match->duels)->reason
                                    : "no case matches the filters and back ends");
    if (!tl_list_dropped_cases(match->corners[TL_BASE].side, options, comparison, err))
        return false;
    tl_verdict_apply_options(comparison, options);
    return tl_store_put_gate(store, comparison, err);
}

bool tl_gate_run(tl_gate_side *base, tl_gate_side *head, const tl_options *options, double budget,
                 tl_store *store, tl_comparison **comparison, tl_error *err) {
    tl_match match = {.budget = budget, .least_pairs = options->rounds};
    *comparison = tl_comparison_new();
    const bool ok =
        (*comparison || tl_fail_memory(err)) && open_corner(&match.corners[TL_BASE], base, err) &&
        open_corner(&match.corners[TL_HEAD], head, err) && tl_match_pair_up(&match, err) &&
        tl_match_play(&match, err) && conclude(&match, options, store, *comparison, err);
    for (size_t i = 0; i < match.count; i++) {
        tl_sequence_clear(&match.duels[i].time);
        tl_sequence_clear(&match.duels[i].memory);
    }
    free(match.duels);
    for (int side = 0; side < TL_SIDES; side++) close_corner(&match.corners[side]);
    return ok;
}
