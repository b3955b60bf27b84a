#include "runners/measure/group.h"

#include "runners/host/load.h"
#include "runners/host/machine.h"
#include "runners/host/shuffle.h"
#include "runners/measure/sustain.h"
#include "runners/process/cpus.h"
#include "runners/process/interrupt.h"
#include "runners/trial/external_trial.h"
#include <assert.h>
#include <math.h>
#include <stdlib.h>

static void hold_against_limit(const tl_group *group, tl_group_trial *t, const tl_worker *worker) {
    tl_outcome *outcome = t->outcome;
    tl_limits *limits = &t->run->limits;
    const tl_suite_case *spec = outcome->c->record.spec;
    tl_samples samples = t->trial.samples;
    const double seconds = tl_undisturbed_time(samples.hot, samples.hot_count);
    if (group->needs_limits &&
        tl_limits_find(limits, worker, spec, seconds, &outcome->limit, &t->no_limit))
        t->no_limit.code = TL_OK;
    if (!tl_limits_allow(limits, worker, spec, outcome->limit, seconds, &t->trial.why))
        t->trial.status = TL_STATUS_FAILED;
    else
        tl_limits_learn(limits, worker, spec, seconds, &outcome->limit);
}

/* Ranks, references and the writers of files are processes of ours that would count as others. */
static void note_load(tl_group_trial *t, const tl_worker *worker, tl_load before) {
    const tl_case_record *record = &t->outcome->c->record;
    if (record->prepared->has_ranks || record->prepared->file ||
        record->spec->workload->kind == TL_WORKLOAD_KERNEL)
        return;
    const double others = tl_load_of_others(before, tl_load_read("", worker->process.pid));
    if (isnan(others)) return;
    tl_json_set_real(t->trial.metrics, TL_METRIC_OTHER_CPUS, others);
    tl_json_set_int(
        t->trial.metrics, TL_METRIC_BUSY,
        tl_load_is_busy(others, record->spec->settings.threads, tl_machine_usable_cpus()));
}

static void run_worker(const tl_group *group, tl_group_trial *t) {
    tl_worker_slot *slot = tl_live_run_slot(t->run, t->outcome);
    tl_case_record *record = &t->outcome->c->record;
    t->outcome->emulated = slot->emulated;
    t->outcome->limit = (tl_limit){NAN, NAN};
    if (!tl_slot_get_ready(slot, &t->run->input_cache, record, t->outcome->entry->spec, &t->trial))
        return;
    if (t->kernel) {
        json_object *step = json_object_array_get_idx(record->prepared->steps, 0);
        tl_json_set_text(tl_json_object(step, "attrs"), "kernel", t->kernel);
    }
    const tl_load before = tl_load_read("", slot->worker->process.pid);
    tl_trial_run(slot->worker, record, group->seconds, &t->trial);
    if (group->needs_limits && t->trial.status == TL_STATUS_OK) note_load(t, slot->worker, before);
    if (group->seconds > 0 && t->trial.status == TL_STATUS_OK)
        hold_against_limit(group, t, slot->worker);
    if (group->sustain > 0 && t->trial.status == TL_STATUS_OK)
        tl_sustain(slot->worker, record, group->sustain, &t->run->limits, &t->trial);
    tl_input_cache_put_back(&t->run->input_cache, record, !group->frees_inputs);
}

static bool run_program(const tl_group *group, tl_group_trial *first, int cpu, tl_error *err) {
    const tl_job job = {.seconds = group->seconds,
                        .cpu = cpu,
                        .is_one_process = group->is_one_process,
                        .output = first->output};
    tl_member_trial *members = calloc(group->width, sizeof *members);
    if (!members) return tl_fail_memory(err);
    for (size_t i = 0; i < group->width; i++)
        members[i] = (tl_member_trial){&first[i].outcome->c->record, &first[i].trial};
    tl_external_trials(members, group->width, job);
    free(members);
    return true;
}

static bool run_side(const tl_group *group, size_t side, int cpu, tl_error *err) {
    tl_group_trial *first = tl_group_at(group, side, 0);
    if (!first->outcome) return true;
    if (tl_external(first->outcome->c->record.spec->workload))
        return run_program(group, first, cpu, err);
    assert(group->width == 1);
    run_worker(group, first);
    return true;
}

bool tl_group_run(tl_group *group, tl_error *err) {
    if (group->alternation) {
        tl_group_alternate(group);
        return true;
    }
    size_t *order = calloc(group->sides, sizeof *order);
    if (!order) return tl_fail_memory(err);
    tl_shuffle_order(order, group->sides);
    const int cpu = group->is_pinned ? tl_cpu_choose() : -1;
    bool ok = true;
    for (size_t i = 0; ok && i < group->sides && !tl_interrupted(); i++)
        ok = run_side(group, order[i], cpu, err);
    free(order);
    return ok;
}
