#include "runners/trial/trial.h"
#include "runners/trial/caution.h"
#include "runners/trial/series.h"
#include "runners/trial/stages.h"
#include <math.h>
#include <string.h>

static const double FAR_FEWER_CALLS = 4;

static bool fail_as_wrong(tl_trial *trial) {
    trial->status = TL_STATUS_WRONG;
    return false;
}

static bool check(tl_shared_case *shared, tl_case_record *record, const tl_verdict **verdict,
                  tl_trial *trial) {
    tl_error *why = &trial->why;
    if (!tl_shared_case_download(shared, why)) return false;
    if (!tl_shared_case_is_intact(shared, why)) {
        tl_process_end(&shared->worker->process, 0); /* Its own memory may be damaged too. */
        return fail_as_wrong(trial);
    }
    tl_hash output = tl_shared_case_output_hash(shared);
    if (!tl_stages_add_file(shared->c, &output, why)) return false;
    *verdict = tl_record_recall(record, output, shared->worker->backend);
    if (!*verdict) *verdict = tl_series_judge(shared, record, output, why);
    if (!*verdict || !(*verdict)->wrong) return *verdict;
    const char *unwritten = tl_shared_case_unwritten(shared);
    if (unwritten)
        tl_error_set(why, TL_E_DEVICE, "", "it left its output '%s' unwritten", unwritten);
    else
        tl_error_set(why, TL_E_DEVICE, "", "%s", (*verdict)->wrong);
    return fail_as_wrong(trial);
}

static bool call_once(tl_shared_case *shared, tl_error *err) {
    double seconds, elapsed;
    return tl_shared_case_run(shared, 1, 1, false, &seconds, &elapsed, err);
}

static bool check_after_timing(tl_case_record *record, tl_trial *trial) {
    tl_shared_case *shared = &trial->shared;
    tl_error *why = &trial->why;
    /* State has moved on by an unknown number of calls, so one more is judged from the start. */
    if (shared->c->has_state && !(tl_shared_case_reset(shared, why) && call_once(shared, why)))
        return false;
    return check(shared, record, &trial->verdicts[1], trial) ||
           (trial->status == TL_STATUS_WRONG &&
            tl_fail_within(why, "right at first, but after timing"));
}

bool tl_trial_begin(tl_worker *worker, tl_case_record *record, bool timed, tl_trial *trial) {
    memset(trial, 0, sizeof *trial);
    const tl_case_settings *settings = &record->spec->settings;
    tl_shared_case *shared = &trial->shared;
    json_object *earlier;
    *shared = (tl_shared_case){.worker = worker, .c = record->prepared};
    const bool loaded = tl_stages_begin(record, timed, &earlier, &trial->why) &&
                        tl_shared_case_load(shared, worker, record->prepared, settings->threads,
                                            settings->timeout, &trial->why);
    if (!shared->metrics) shared->metrics = json_object_new_object();
    tl_json_merge_flat(shared->metrics, earlier);
    json_object_put(earlier);
    return loaded && call_once(shared, &trial->why) &&
           check(shared, record, &trial->verdicts[0], trial) &&
           (!timed || tl_shared_case_reset(shared, &trial->why));
}

void tl_trial_end(tl_case_record *record, bool ok_so_far, tl_trial *trial) {
    tl_shared_case *shared = &trial->shared;
    tl_worker *worker = shared->worker;
    const bool ok = ok_so_far && (!trial->samples.hot_count || check_after_timing(record, trial));
    if (!ok && trial->status != TL_STATUS_WRONG)
        trial->status = trial->why.code == TL_E_UNSUPPORTED ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
    if (trial->status == TL_STATUS_FAILED) tl_process_end(&worker->process, 0);
    memcpy(trial->kernel, shared->kernel, sizeof trial->kernel);
    trial->metrics = json_object_get(shared->metrics);
    tl_note_cautions(worker->hello, record->spec->settings.threads, trial->metrics);
    if (!tl_shared_case_unload(shared, ok ? &trial->why : &(tl_error){0}) && ok)
        trial->status = TL_STATUS_FAILED;
    tl_stages_end(record->prepared);
    tl_process_take_output(&worker->process, trial->printed, sizeof trial->printed);
}

/* It would miss a GPU's memory, and that of other ranks. */
static void note_growth(const tl_worker *worker, double before, tl_trial *trial) {
    const double growth = tl_process_peak(&worker->process) - before;
    if (before > 0 && growth >= 0 && !trial->shared.c->has_ranks &&
        !tl_json_bool(tl_worker_device(worker), "is_gpu"))
        tl_json_set_int(trial->shared.metrics, TL_METRIC_RESIDENT_GROWTH_BYTES, (int64_t)growth);
}

void tl_trial_run(tl_worker *worker, tl_case_record *record, double budget, tl_trial *trial) {
    tl_process_forget_peak(&worker->process);
    const double before = tl_process_peak(&worker->process);
    bool ok = tl_trial_begin(worker, record, budget > 0, trial);
    if (ok && budget > 0) {
        note_growth(worker, before, trial);
        ok = tl_sample(&trial->shared, budget, &trial->samples, &trial->why);
        const double calls = (double)trial->samples.calls * (double)trial->samples.hot_count;
        trial->queued = trial->shared.queued / calls;
    }
    tl_trial_end(record, ok, trial);
}

static double count_calls(const tl_trial *trial) {
    return (double)trial->samples.calls * (double)trial->samples.hot_count;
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
