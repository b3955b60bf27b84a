#include "runners/gate/gate.h"

#include "engine/base/clock.h"
#include "results/secrets/secrets.h"
#include "runners/gate/state.h"
#include "runners/host/machine.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <string.h>

static void describe_side(const tl_gate *gate, int index, tl_side *record) {
    const tl_gate_side *side = gate->sides[index];
    tl_text_set(&record->name, "%s", side->name);
    tl_text_set(&record->commit, "%s", side->commit);
    tl_text_set(&record->code_hash, "%s", side->code.hex);
    record->dirty = side->dirty;
    record->run = gate->runs[index].run_id;
    for (const char *const *assignment = side->request.suites.set; *assignment; assignment++) {
        const char *equals = strchrnul(*assignment, '=');
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)(equals - *assignment), *assignment);
        tl_json_set_text(record->variables, name, equals + (*equals != '\0'));
    }
    tl_mask_json(record->variables);
}

static bool begin_side(tl_gate *gate, int index, tl_store *store, tl_error *err) {
    const tl_run_origin *origin = &gate->settings->origin;
    char label[1024] = "";
    if (origin->label)
        snprintf(label, sizeof label, "%s%s", origin->label, index == TL_BASE ? "-base" : "");
    const tl_run run = {.kind = index == TL_BASE ? "gate-base" : "gate-head",
                        .label = label,
                        .commit = gate->sides[index]->commit,
                        .dirty = gate->sides[index]->dirty};
    int64_t run_id;
    return tl_begin_run(store, origin, run, &run_id, err) &&
           tl_live_run_attach(&gate->runs[index], store, run_id, err);
}

/* Makes the comparison as things stand. The caller frees it even on failure. */
static bool compare(const tl_gate *gate, bool is_final, tl_comparison **made, tl_error *err) {
    tl_comparison *comparison = tl_comparison_new();
    *made = comparison;
    if (!comparison) return tl_fail_memory(err);
    comparison->interleaved = true;
    comparison->seconds = tl_now() - gate->start;
    comparison->budget = gate->settings->budget;
    describe_side(gate, TL_BASE, &comparison->base);
    describe_side(gate, TL_HEAD, &comparison->head);
    if (gate->stopped) tl_text_set(&comparison->stopped, "%s", gate->stopped);
    if (!is_final) tl_text_set(&comparison->stopped, TL_NOT_FINISHED);
    return tl_gate_judge(gate, is_final, comparison, err);
}

/* This is what remains of a gate that is killed outright. */
static bool save_so_far(tl_gate *gate, tl_error *err) {
    tl_comparison *comparison;
    bool ok = compare(gate, false, &comparison, err);
    if (ok) tl_verdict_rules_apply(&gate->settings->rules, comparison);
    ok = ok && tl_store_put_gate(gate->runs[TL_HEAD].store, comparison, err);
    tl_comparison_free(comparison);
    return ok;
}

/* What was measured before a failure still has its verdicts. */
static void note_failure(tl_gate *gate, const tl_error *why) {
    char reason[TL_REASON];
    if (gate->stopped) return;
    tl_text_set(&gate->stopped, "The gate was stopped: %s.", tl_reason(why, reason));
    tl_progress_say(&gate->progress, "%s", reason);
}

static void measure(tl_gate *gate, tl_store *store) {
    tl_error why;
    const bool ok = begin_side(gate, TL_BASE, store, &why) &&
                    begin_side(gate, TL_HEAD, store, &why) && save_so_far(gate, &why) &&
                    tl_gate_measure(gate, save_so_far, &why);
    if (!ok) note_failure(gate, &why);
    if (tl_interrupted())
        tl_text_set(&gate->stopped, "The gate was interrupted before it had finished.");
}

static bool store_verdict(const tl_gate *gate, const tl_comparison *comparison, tl_store *store,
                          tl_error *err) {
    for (int side = 0; side < TL_SIDES && !gate->stopped; side++)
        if (!tl_store_finish_run(store, gate->runs[side].run_id, err)) return false;
    return tl_store_put_gate(store, comparison, err);
}

static bool conclude(tl_gate *gate, tl_store *store, tl_comparison **made, tl_error *err) {
    if (!compare(gate, true, made, err)) return false;
    tl_comparison *comparison = *made;
    if (!comparison->change_count && !gate->stopped)
        return tl_fail(err, TL_E_ABSENT, "'trueline list SUITE' shows the cases",
                       "nothing ran on either side: %s",
                       gate->count ? tl_gate_case_either(gate->cases)->reason
                                   : "no case matches the filters and back ends");
    if (!tl_sides_conclude(gate->sides[TL_BASE], gate->sides[TL_HEAD], comparison, err))
        return false;
    tl_verdict_rules_apply(&gate->settings->rules, comparison);
    tl_gate_advise(gate, comparison);

    tl_error why;
    if (!gate->runs[TL_HEAD].store) return true;
    if (tl_store_begin_writes(store, &why) &&
        tl_store_end_writes(store, store_verdict(gate, comparison, store, &why), &why))
        return true;
    note_failure(gate, &why);
    if (gate->stopped) tl_text_set(&comparison->stopped, "%s", gate->stopped);
    return true;
}

/* The verdict is stored already, so nothing that fails here may stop the gate. */
static void explain(tl_gate *gate, tl_store *store, tl_comparison *comparison) {
    if (!gate->settings->profiles || comparison->stopped[0]) return;
    tl_error why;
    if (tl_gate_profile_worst(gate, comparison) && !tl_store_put_gate(store, comparison, &why))
        tl_comparison_warn(comparison, "the profiles were not stored: %s", why.cause);
}

static bool judge(tl_gate *gate, tl_store *store, tl_comparison **made, tl_error *err) {
    measure(gate, store);
    if (!conclude(gate, store, made, err)) return false;
    explain(gate, store, *made);
    return true;
}

static bool profile(tl_gate *gate, tl_store *store, tl_comparison **made, tl_error *err) {
    (void)store;
    *made = tl_comparison_new();
    if (!*made) return tl_fail_memory(err);
    describe_side(gate, TL_BASE, &(*made)->base);
    describe_side(gate, TL_HEAD, &(*made)->head);
    return tl_gate_profile_all(gate, *made, err);
}

static void clear(tl_gate *gate) {
    for (size_t i = 0; i < gate->count; i++) {
        tl_evidence_clear(&gate->cases[i].evidence);
        free((char *)gate->cases[i].note);
        free((char *)gate->cases[i].unjudged);
        free((char *)gate->cases[i].difference);
        for (int side = 0; side < TL_SIDES; side++)
            json_object_put(gate->cases[i].first_metrics[side]);
    }
    free(gate->cases);
    free((char *)gate->stopped);
    for (int side = 0; side < TL_SIDES; side++) tl_live_run_clear(&gate->runs[side]);
}

static bool check(tl_gate *gate, tl_error *err) {
    tl_gate_side *base = gate->sides[TL_BASE], *head = gate->sides[TL_HEAD];
    const double memory = tl_machine_memory() / TL_SIDES;
    return tl_sides_begin_checks(base, head, err) &&
           tl_sides_review(base, head, &gate->starts_over, err) &&
           tl_live_run_init(&gate->runs[TL_BASE], &base->worklist, memory, err) &&
           tl_live_run_init(&gate->runs[TL_HEAD], &head->worklist, memory, err) &&
           tl_gate_match_cases(gate, err) && tl_gate_check(gate, err) &&
           tl_sides_end_checks(base, head, err);
}

typedef bool gate_work(tl_gate *gate, tl_store *store, tl_comparison **made, tl_error *err);

static bool check_and(gate_work *work, tl_gate_side *base, tl_gate_side *head,
                      const tl_gate_settings *settings, tl_store *store, tl_comparison **comparison,
                      tl_error *err) {
    *comparison = NULL;
    for (;;) {
        tl_gate gate = {.settings = settings, .sides = {base, head}, .start = tl_now()};
        const bool ok = check(&gate, err) && work(&gate, store, comparison, err);
        clear(&gate);
        if (!gate.starts_over) return ok;
        if (!tl_sides_start_over(base, head, err)) return false;
    }
}

bool tl_gate_run(tl_gate_side *base, tl_gate_side *head, const tl_gate_settings *settings,
                 tl_store *store, tl_comparison **comparison, tl_error *err) {
    return check_and(judge, base, head, settings, store, comparison, err);
}

bool tl_gate_profile(tl_gate_side *base, tl_gate_side *head, const tl_gate_settings *settings,
                     tl_comparison **profiles, tl_error *err) {
    return check_and(profile, base, head, settings, NULL, profiles, err);
}
