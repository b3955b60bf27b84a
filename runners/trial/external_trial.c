#include "runners/trial/external_trial.h"
#include "runners/external/reported.h"
#include "runners/process/scratch.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool give_scratch(tl_job *job, char path[PATH_MAX], tl_error *err) {
    job->scratch = path;
    if (!tl_scratch_path("job", path, err)) return false;
    unlink(path);
    return true;
}

static bool list_members(const tl_suite_case *c, json_object *members, tl_error *err) {
    char scratch[PATH_MAX];
    tl_job job = {.c = c, .cpu = -1};
    if (!give_scratch(&job, scratch, err)) return false;
    const bool ok = c->reported ? tl_reported_expand(&job, members, err)
                                : tl_external(c->workload)->expand(&job, members, err);
    return ok && (tl_json_length(members) > 0 ||
                  tl_fail(err, TL_E_ABSENT, "", "'%s' has no cases", c->run[0]));
}

bool tl_external_expand(tl_suite *suite, tl_error *err) {
    json_object *all = json_object_new_array();
    tl_error why;
    bool ok = true;
    for (size_t i = 0; ok && i < suite->case_count; i++) {
        tl_suite_case *c = &suite->cases[i];
        if (!tl_has_members(c)) continue;
        if (tl_result_file(c)) {
            c->reported = tl_reported_new(suite, err);
            ok = c->reported != NULL;
        }
        if (!ok) break;
        json_object *members = json_object_new_array();
        if (list_members(c, members, &why))
            json_object_array_put_idx(all, i, json_object_get(members));
        else
            ok = tl_suite_leave_whole(suite, c, &why, err);
        json_object_put(members);
    }
    ok = ok && (tl_json_length(all) == 0 || tl_suite_split(suite, all, err));
    json_object_put(all);
    return ok;
}

static bool check_times(const tl_samples *samples, tl_error *err) {
    bool positive = samples->hot_count > 0;
    for (size_t i = 0; i < samples->hot_count; i++)
        positive = positive && samples->hot[i] > 0 && isfinite(samples->hot[i]);
    return positive || tl_fail(err, TL_E_DEVICE, "make it do work that the compiler must keep",
                               "it reported no time above zero");
}

static const char *const COUNTERS[TL_COUNTERS] = {"cycles", "instructions", "cache_misses",
                                                  "branch_misses"};

bool tl_is_process_metric(const char *key) {
    static const char *const others[] = {TL_METRIC_WALL_SECONDS, TL_METRIC_CPU_SECONDS,
                                         TL_METRIC_QUEUED_SECONDS, TL_METRIC_PEAK_BYTES};
    for (size_t i = 0; i < TL_COUNT(COUNTERS); i++)
        if (strcmp(key, COUNTERS[i]) == 0) return true;
    for (size_t i = 0; i < TL_COUNT(others); i++)
        if (strcmp(key, others[i]) == 0) return true;
    return false;
}

static void add_usage(json_object *metrics, const tl_usage *usage) {
    tl_json_set_real(metrics, TL_METRIC_WALL_SECONDS, usage->wall);
    tl_json_set_real(metrics, TL_METRIC_CPU_SECONDS, usage->cpu);
    if (!isnan(usage->queued)) tl_json_set_real(metrics, TL_METRIC_QUEUED_SECONDS, usage->queued);
    tl_json_set_int(metrics, TL_METRIC_PEAK_BYTES, (int64_t)usage->peak_bytes);
    for (size_t i = 0; i < TL_COUNTERS; i++)
        if (!isnan(usage->counters[i]))
            tl_json_set_int(metrics, COUNTERS[i], (int64_t)usage->counters[i]);
}

static tl_measurement begin_trial(tl_trial *trial) {
    *trial = (tl_trial){.metrics = json_object_new_object()};
    return (tl_measurement){.samples.calls = 1, .queued = NAN, .metrics = trial->metrics};
}

static void fail_trial(tl_trial *trial) {
    trial->status = trial->why.code == TL_E_UNSUPPORTED ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
}

static void take_measurement(const tl_job *job, const tl_measurement *measurement,
                             tl_trial *trial) {
    if (job->seconds > 0 && !measurement->value.is_set) {
        if (!check_times(&measurement->samples, &trial->why)) {
            fail_trial(trial);
            return;
        }
        trial->samples = measurement->samples;
    }
    const tl_usage *usage = &measurement->usage;
    if (job->output && !tl_hash_add_output(&trial->output, job->output, &trial->why)) {
        fail_trial(trial);
        return;
    }
    if (usage->wall > 0) add_usage(trial->metrics, usage);
    trial->samples.calls = measurement->samples.calls;
    trial->value = measurement->value;
    trial->wall = usage->wall - fmax(usage->queued, 0);
    trial->is_wall_time = measurement->is_wall_time;
    trial->is_serial = !isnan(usage->queued);
    trial->is_one_process = !usage->has_several_processes;
    trial->queued = measurement->queued;
}

static bool run(const tl_job *job, tl_measurement *measurement, tl_error *err) {
    if (job->c->unexpanded) {
        *err = *job->c->unexpanded;
        return false;
    }
    if (job->output) unlink(job->output);
    if (job->c->reported) return tl_reported_run(job, measurement, err);
    return tl_external_prepare(job, err) &&
           tl_external(job->c->workload)->run(job, measurement, err);
}

void tl_external_trial(const tl_case_record *record, tl_job job, tl_trial *trial) {
    char scratch[PATH_MAX];
    tl_measurement measurement = begin_trial(trial);
    job.c = record->spec;
    job.seed = record->seed;
    if (give_scratch(&job, scratch, &trial->why) && run(&job, &measurement, &trial->why))
        take_measurement(&job, &measurement, trial);
    else
        fail_trial(trial);
}

/* The process's own figures, such as its memory, are no single member's. */
static void take_member(const tl_job *job, tl_member *member, tl_trial *trial) {
    if (member->fault.code) {
        trial->why = member->fault;
        fail_trial(trial);
        return;
    }
    member->measurement.usage = (tl_usage){.queued = NAN};
    take_measurement(job, &member->measurement, trial);
}

static bool run_together(const tl_member_trial *trials, size_t count, tl_job job) {
    char scratch[PATH_MAX];
    tl_error ignored;
    job.c = trials->record->spec;
    job.seed = trials->record->seed;
    const tl_external_workload *external = tl_external(job.c->workload);
    if (count == 1 || !external->run_members) return false;
    tl_member *members = calloc(count, sizeof *members);
    if (!members) return false;
    for (size_t i = 0; i < count; i++)
        members[i] =
            (tl_member){trials[i].record->spec, .measurement = begin_trial(trials[i].trial)};
    const bool ok = give_scratch(&job, scratch, &ignored) && tl_external_prepare(&job, &ignored) &&
                    external->run_members(&job, members, count, &ignored);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            take_member(&job, &members[i], trials[i].trial);
        else
            json_object_put(trials[i].trial->metrics);
    }
    free(members);
    return ok;
}

void tl_external_trials(const tl_member_trial *members, size_t count, tl_job job) {
    if (run_together(members, count, job)) return;
    for (size_t i = 0; i < count; i++) tl_external_trial(members[i].record, job, members[i].trial);
}

const tl_verdict *tl_external_compare(tl_case_record *record, const tl_output_files *files,
                                      tl_error *err) {
    const tl_suite_case *c = record->spec;
    tl_verdict *verdict = tl_record_new_verdict(record, (tl_hash){0}, err);
    if (!verdict) return NULL;
    const bool judged = tl_external(c->workload)->compare(c, files, verdict, err);
    return tl_record_keep_verdict(record, verdict, judged, err);
}
