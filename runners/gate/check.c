/* The gate's first policy: each side of each case runs untimed. It does so whatever the
 * budget, since a wrong result must not get through for want of time. This also warms the caches,
 * and shows how a program may be timed. */
#include "engine/base/clock.h"
#include "runners/gate/intended.h"
#include "runners/gate/state.h"
#include "runners/process/scratch.h"
#include "runners/suite/known_wrong.h"
#include "runners/trial/external_trial.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A head that is wrong in one run of four escapes this many once in a hundred. */
enum { MOST_JUDGED_RUNS = 16 };
static const double MOST_JUDGING_SECONDS = 1, JUDGING_SHARE = 0.1; /* Of a case, and the budget. */

typedef struct checking {
    tl_gate *gate;
    bool has_begun;
    size_t next;
    tl_gate_case *current;
    char paths[TL_SIDES][PATH_MAX]; /* Of the programs' outputs. */
    char truth_path[PATH_MAX];
    int runs; /* Of the current case on head. */
} checking;

static bool begin_round(void *context) {
    checking *k = context;
    if (k->has_begun) return false;
    k->has_begun = true;
    tl_progress_begin_phase(&k->gate->progress, "checking");
    return true;
}

static bool choose(void *context, tl_group *group) {
    checking *k = context;
    tl_gate *gate = k->gate;
    if (k->next == gate->count) return false;
    tl_gate_case *c = &gate->cases[k->next];
    tl_progress_step(&gate->progress, gate->count - k->next, tl_gate_case_spec(c)->identity,
                     tl_gate_case_either(c)->entry->spec->name);
    k->current = c;
    k->runs = 1;
    k->next++;
    if (!tl_external(tl_gate_case_spec(c)->workload)) group->alternation = &c->alternation;
    for (size_t side = 0; side < TL_SIDES; side++)
        tl_group_put(group, side, 0, &gate->runs[side], c->outcome[side])->output = k->paths[side];
    return true;
}

static bool outputs_differ(const tl_trial *a, const tl_trial *b) {
    return !a->status && !b->status && a->output.hex[0] && b->output.hex[0] &&
           strcmp(a->output.hex, b->output.hex) != 0;
}

/* Runs base in f64, and returns the path of its output. A function need not be able to. */
static const char *find_truth(checking *k) {
    tl_case_record *base = &k->current->outcome[TL_BASE]->c->record;
    if (!tl_external(base->spec->workload)->has_truth) return NULL;
    tl_trial wide;
    tl_external_trial(base, (tl_job){.cpu = -1, .output = k->truth_path, .in_f64 = true}, &wide);
    json_object_put(wide.metrics);
    return wide.status ? NULL : k->truth_path;
}

/* Says whether base, run again, fails the comparison with itself. */
static bool is_unsteady(checking *k, const tl_trial *first, const tl_output_files *files) {
    tl_case_record *base = &k->current->outcome[TL_BASE]->c->record;
    for (int i = 0; i < (k->runs > 1 ? MOST_JUDGED_RUNS : 1); i++) {
        tl_trial again;
        tl_external_trial(base, (tl_job){.cpu = -1, .output = k->paths[TL_HEAD]}, &again);
        json_object_put(again.metrics);
        if (!outputs_differ(first, &again)) continue;
        const tl_verdict *verdict = tl_external_compare(base, files, &again.why);
        if (verdict && verdict->wrong) return true;
    }
    return false;
}

static void judge_outputs(checking *k, const tl_trial *base, tl_trial *head) {
    tl_gate_case *c = k->current;
    if (!outputs_differ(base, head) || !tl_external(tl_gate_case_spec(c)->workload)->compare ||
        tl_differs_only_in_folder(c, k->paths))
        return;
    const tl_output_files files = {k->paths[TL_BASE], k->paths[TL_HEAD], find_truth(k)};
    const tl_verdict *verdict =
        tl_external_compare(&c->outcome[TL_HEAD]->c->record, &files, &head->why);
    head->verdicts[0] = verdict;
    if (!verdict) {
        head->status = TL_STATUS_FAILED;
        return;
    }
    if (verdict->note && k->runs == 1) tl_text_add(&c->note, "%s", verdict->note);
    if (!verdict->wrong) return;
    c->unsteady_output = is_unsteady(k, base, &files);
    if (c->unsteady_output) {
        tl_text_set(&c->unjudged, "its output cannot be judged, since base's differs from run to "
                                  "run: seed its random numbers, and keep times out of it");
        return;
    }
    /* A case whose output is meant to change goes on to be timed. */
    if (c->meant_wrong) tl_text_set(&c->difference, "%s", verdict->wrong);
    if (c->difference) return;
    head->status = TL_STATUS_WRONG;
    tl_error_set(&head->why, TL_E_DEVICE, "", "%s", verdict->wrong);
}

/* A race or a random number may make head wrong in only some runs. */
static void judge_further_runs(checking *k, const tl_trial *base, tl_trial *head) {
    tl_gate_case *c = k->current;
    const double share = JUDGING_SHARE * k->gate->settings->budget / (double)k->gate->count;
    const double end = tl_now() + fmin(share, MOST_JUDGING_SECONDS) - head->wall;
    if (!base->output.hex[0] || !head->output.hex[0]) return;
    while (!head->status && !c->unsteady_output && !c->difference && k->runs < MOST_JUDGED_RUNS &&
           tl_now() < end) {
        tl_trial again;
        const tl_job job = {.cpu = -1, .output = k->paths[TL_HEAD]};
        tl_external_trial(&c->outcome[TL_HEAD]->c->record, job, &again);
        json_object_put(again.metrics);
        k->runs++;
        if (outputs_differ(head, &again)) judge_outputs(k, base, &again);
        if (again.status != TL_STATUS_WRONG) continue;
        head->status = TL_STATUS_WRONG;
        head->verdicts[0] = again.verdicts[0];
        tl_error_set(&head->why, TL_E_DEVICE, "", "in its run %d, but not its first: %s", k->runs,
                     again.why.cause);
    }
}

static void learn_of_program(tl_gate_case *c, const tl_trial *base, const tl_trial *head) {
    const tl_suite_case *spec = tl_gate_case_spec(c);
    c->is_pinned = base->is_serial && head->is_serial && spec->settings.threads == 1;
    c->is_one_process = base->is_one_process && head->is_one_process;
    c->sampled = head->wall;
    /* The members of a result file all have the one process's time. */
    if (!spec->reported) {
        c->evidence.base_check = base->wall;
        c->evidence.head_check = head->wall;
        c->evidence.check_is_a_pair = head->is_wall_time;
    }
    const char *before = tl_json_string(base->metrics, TL_LIBRARY_METRIC);
    const char *after = tl_json_string(head->metrics, TL_LIBRARY_METRIC);
    if (strcmp(before, after) != 0)
        tl_text_add(&c->note,
                    "the sides time themselves with different releases of their library (%s and "
                    "%s), which may count threads differently",
                    before[0] ? before : "an old one", after[0] ? after : "an old one");
    const char *unjudged = tl_json_string(head->metrics, TL_UNJUDGED_METRIC);
    if (unjudged[0]) tl_text_add(&c->note, "%s", unjudged);
}

static bool judge(void *context, tl_group *group, tl_error *err) {
    checking *k = context;
    tl_gate_case *c = k->current;
    tl_trial *base = &group->trials[TL_BASE].trial, *head = &group->trials[TL_HEAD].trial;
    if (group->alternation || !c->outcome[TL_BASE] || !c->outcome[TL_HEAD]) return true;
    judge_outputs(k, base, head);
    if (!base->status) judge_further_runs(k, base, head);
    if (base->status || head->status) return true;
    learn_of_program(c, base, head);
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_trial *trial = &group->trials[side].trial;
        c->first_metrics[side] = json_object_get(trial->metrics);
        c->first_calls[side] = (double)trial->samples.calls;
    }
    return tl_gate_count_figures(c, base, head, true, err);
}

static bool note_checked(void *context, const tl_group *group, tl_error *err) {
    (void)group;
    checking *k = context;
    k->current->is_checked = true;
    tl_gate *gate = k->gate;
    tl_gate_update_need(gate, k->current);
    return tl_sides_review(gate->sides[TL_BASE], gate->sides[TL_HEAD], &gate->starts_over, err);
}

/* The pattern is read as tl_pattern_test_for will read it. */
static void mark_meant_wrong(tl_gate *gate, const char *line) {
    char *pattern = tl_pattern_of_wrong_results(line);
    if (!pattern) return;
    tl_gate_case *const end = gate->cases + gate->count;
    tl_pattern_test *covers = tl_pattern_excuses;
    for (const tl_gate_case *c = gate->cases; c < end; c++)
        if (tl_pattern_spells(pattern, tl_gate_case_spec(c)->identity)) covers = tl_pattern_spells;
    for (tl_gate_case *c = gate->cases; c < end; c++)
        if (!c->meant_wrong && covers(pattern, tl_gate_case_spec(c)->identity))
            c->meant_wrong = line;
    free(pattern);
}

bool tl_gate_check(tl_gate *gate, tl_error *err) {
    checking k = {.gate = gate};
    const tl_policy policy = {.context = &k,
                              .runs = gate->runs,
                              .run_count = TL_SIDES,
                              .most_trials = TL_SIDES,
                              .keeps_trials = true,
                              .begin_round = begin_round,
                              .choose = choose,
                              .judge = judge,
                              .after_storing = note_checked};
    if (!tl_scratch_path("output0", k.paths[TL_BASE], err) ||
        !tl_scratch_path("output1", k.paths[TL_HEAD], err) ||
        !tl_scratch_path("output2", k.truth_path, err))
        return false;
    for (const char *const *line = gate->settings->rules.intended; line && *line; line++)
        mark_meant_wrong(gate, *line);
    for (int side = 0; side < TL_SIDES; side++) tl_live_run_introduce(&gate->runs[side]);
    const bool ok = tl_loop(&policy, err);
    tl_progress_end(&gate->progress);
    return ok;
}
