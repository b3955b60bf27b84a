#include "runners/trial/trial.h"
#include "runners/case/later.h"
#include "runners/trial/caution.h"
#include "runners/trial/judging.h"
#include "runners/trial/sampling.h"
#include "runners/trial/stages.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Slower calls are made one to a request, so all of them are judged without further ones. */
static const double QUICK_CALL_SECONDS = 0.02;

/* Single calls are judged for these shares of the time that sampling took. */
static const double SINGLES_SHARE = 0.05, THOROUGH_SINGLES_SHARE = 0.3;

static const double FAR_FEWER_CALLS = 4;

static double count_calls(const tl_trial *trial) {
    return (double)trial->samples.calls * (double)trial->samples.hot_count;
}

static bool decide_thoroughness(tl_trial *trial) {
    char key[2 * sizeof trial->shared.kernel];
    snprintf(key, sizeof key, "%s %s", trial->shared.worker->backend->name, trial->shared.kernel);
    void **known = tl_map_slot(&trial->record->timed_kernels, key, &trial->why);
    if (!known) return false;
    trial->is_thorough = !*known;
    *known = trial->record;
    return true;
}

/* The first change is to inputs that this worker has not seen. */
static bool judge_and_show_later_inputs(tl_trial *trial) {
    return tl_judge_timed_call(trial) && decide_thoroughness(trial) &&
           (!trial->record->later || tl_audit_later_inputs(trial));
}

bool tl_trial_change_inputs(tl_trial *trial) {
    if (trial->record->is_trusted) return true;
    trial->changes++;
    if (trial->changes > 1) return tl_judge_timed_call(trial) && tl_swap_inputs(trial);
    return judge_and_show_later_inputs(trial) &&
           tl_shared_case_clear_outputs(&trial->shared, &trial->why);
}

static bool check_after_timing(tl_trial *trial) {
    if (trial->record->is_trusted) return tl_judge_timed_call(trial);
    const bool judged =
        trial->changes ? tl_judge_timed_call(trial) : judge_and_show_later_inputs(trial);
    const bool is_thorough =
        trial->is_thorough && tl_audit_call_seconds(trial) < QUICK_CALL_SECONDS;
    const double share = is_thorough ? THOROUGH_SINGLES_SHARE : SINGLES_SHARE;
    return judged &&
           tl_judge_single_calls(trial, is_thorough, share * tl_trial_sampled_seconds(trial)) &&
           tl_audit_conclude(trial);
}

static bool prepare_timing(tl_trial *trial) {
    tl_process *process = &trial->shared.worker->process;
    tl_process_pause(process);
    const bool ok =
        trial->record->is_trusted || tl_record_prepare_later(trial->record, &trial->why);
    tl_process_resume(process);
    return ok && tl_shared_case_reset(&trial->shared, &trial->why);
}

bool tl_trial_begin(tl_worker *worker, tl_case_record *record, bool timed, tl_trial *trial) {
    memset(trial, 0, sizeof *trial);
    trial->record = record;
    trial->is_timed = timed;
    trial->least.fresh = NAN;
    const tl_case_settings *settings = &record->spec->settings;
    tl_shared_case *shared = &trial->shared;
    json_object *earlier;
    *shared = (tl_shared_case){.worker = worker, .c = record->prepared};
    worker->has_case = true; /* So that it stays when an earlier stage starts its own. */
    const bool loaded = tl_stages_begin(record, timed, &earlier, &trial->why) &&
                        tl_shared_case_load(shared, worker, record->prepared, settings->threads,
                                            settings->timeout, &trial->why);
    if (!shared->metrics) shared->metrics = json_object_new_object();
    tl_json_merge_flat(shared->metrics, earlier);
    json_object_put(earlier);
    return loaded && tl_judge_first_call(trial) && (!timed || prepare_timing(trial));
}

void tl_trial_end(tl_case_record *record, bool ok_so_far, tl_trial *trial) {
    tl_shared_case *shared = &trial->shared;
    tl_worker *worker = shared->worker;
    /* Further calls must not replace what the worker said of the timed ones. */
    trial->metrics = shared->metrics;
    shared->metrics = json_object_new_object();
    const bool ok = ok_so_far && (!trial->samples.hot_count || check_after_timing(trial));
    if (!ok) tl_json_merge_flat(trial->metrics, shared->metrics);
    if (!ok && trial->status != TL_STATUS_WRONG)
        trial->status = trial->why.code == TL_E_UNSUPPORTED ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
    if (trial->status == TL_STATUS_FAILED) tl_process_end(&worker->process, 0);
    memcpy(trial->kernel, shared->kernel, sizeof trial->kernel);
    tl_note_cautions(worker->hello, record->spec->settings.threads, trial->metrics);
    if (!tl_shared_case_unload(shared, ok ? &trial->why : &(tl_error){0}) && ok)
        trial->status = TL_STATUS_FAILED;
    tl_stages_end(record->prepared);
    tl_process_take_output(&worker->process, trial->printed, sizeof trial->printed);
}

/* It would miss a GPU's memory, and that of other ranks. */
static void note_memory(const tl_worker *worker, double before, tl_trial *trial) {
    const double peak = tl_process_peak(&worker->process);
    if (!(before > 0 && peak >= before) || trial->shared.c->has_ranks ||
        tl_json_bool(tl_worker_device(worker), "is_gpu"))
        return;
    json_object *metrics = trial->shared.metrics;
    tl_json_set_int(metrics, TL_METRIC_PROCESS_PEAK_BYTES, (int64_t)peak);
    tl_json_set_int(metrics, TL_METRIC_RESIDENT_GROWTH_BYTES, (int64_t)(peak - before));
}

void tl_trial_run(tl_worker *worker, tl_case_record *record, double budget, tl_trial *trial) {
    tl_process_forget_peak(&worker->process);
    const double before = tl_process_peak(&worker->process);
    bool ok = tl_trial_begin(worker, record, budget > 0, trial);
    if (ok && budget > 0) {
        note_memory(worker, before, trial);
        ok = tl_sample(trial, budget);
    }
    tl_trial_end(record, ok, trial);
}

double tl_trial_sampled_seconds(const tl_trial *trial) {
    double total = 0;
    for (size_t i = 0; i < trial->samples.hot_count; i++) total += trial->samples.hot[i];
    return total * (double)trial->samples.calls;
}

/* If a wait for a CPU reached most of the samples, their mean without it is the better figure. */
static tl_process_time time_of(const tl_trial *trial, bool is_excused) {
    tl_samples samples = trial->samples;
    double mean = is_excused ? -trial->queued : 0;
    for (size_t i = 0; i < samples.hot_count; i++)
        mean += samples.hot[i] / (double)samples.hot_count;
    const double typical = tl_undisturbed_time(samples.hot, samples.hot_count);
    return (tl_process_time){
        .typical = is_excused && trial->queued > 0 ? fmin(typical, mean) : typical, .mean = mean};
}

/* A program that counts its calls by its own clock makes far too few if a pause falls into its
 * counting, and that pause would then weigh as if it had struck every call. It is spread over the
 * calls that the other side shows to be due. */
static double spread_pause(tl_process_time own, double calls, tl_process_time other,
                           double other_calls) {
    const double due = other_calls * fmin(other.typical / own.typical, 1);
    if (FAR_FEWER_CALLS * calls >= due) return own.mean;
    return own.typical + (own.mean - own.typical) * calls / due;
}

bool tl_trial_count_pair(const tl_trial *base, const tl_trial *head, bool is_long,
                         tl_evidence *evidence, tl_error *err) {
    if (!base->samples.hot_count || !head->samples.hot_count) return true;
    const bool is_excused = !isnan(base->queued + head->queued);
    tl_process_time before = time_of(base, is_excused), after = time_of(head, is_excused);
    if (!(before.mean > 0 && after.mean > 0)) return true;
    before.mean = spread_pause(before, count_calls(base), after, count_calls(head));
    after.mean = spread_pause(after, count_calls(head), before, count_calls(base));
    evidence->most_calls = (int64_t)fmax((double)evidence->most_calls, count_calls(head));
    return tl_evidence_add_times(evidence, before, after, is_long) || tl_fail_memory(err);
}
