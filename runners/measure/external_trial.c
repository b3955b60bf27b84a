#include "runners/measure/external_trial.h"
#include "runners/external/reported.h"
#include "runners/process/scratch.h"
#include <math.h>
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
    const bool ok =
        give_scratch(&job, scratch, err) &&
        (c->reported ? tl_reported_expand : tl_external(c->workload)->expand)(&job, members, err);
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
        ok = !tl_result_file(c) || (c->reported = tl_reported_new(suite, err));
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

static void add_usage(json_object *metrics, const tl_usage *usage) {
    static const char *const counters[TL_COUNTERS] = {"cycles", "instructions", "cache_misses",
                                                      "branch_misses"};
    tl_json_set_real(metrics, "wall_seconds", usage->wall);
    tl_json_set_real(metrics, "cpu_seconds", usage->cpu);
    if (!isnan(usage->queued)) tl_json_set_real(metrics, "queued_seconds", usage->queued);
    tl_json_set_int(metrics, "peak_bytes", (int64_t)usage->peak_bytes);
    for (size_t i = 0; i < TL_COUNTERS; i++)
        if (!isnan(usage->counters[i]))
            tl_json_set_int(metrics, counters[i], (int64_t)usage->counters[i]);
}

static bool measure(const tl_job *job, tl_trial *trial) {
    tl_error *why = &trial->why;
    if (job->c->unexpanded) {
        *why = *job->c->unexpanded;
        return false;
    }
    tl_measurement measurement = {.samples.calls = 1, .metrics = trial->metrics};
    if (job->output) unlink(job->output);
    const bool ran = job->c->reported
                         ? tl_reported_run(job, &measurement, why)
                         : tl_external_prepare(job, why) &&
                               tl_external(job->c->workload)->run(job, &measurement, why);
    if (!ran || (job->timed && !check_times(&measurement.samples, why))) return false;
    if (job->timed) trial->samples = measurement.samples;
    if (job->output) tl_hash_add_file(&trial->output, job->output);
    add_usage(trial->metrics, &measurement.usage);
    trial->is_serial = !isnan(measurement.usage.queued);
    trial->queued = measurement.is_wall_time ? measurement.usage.queued : NAN;
    return true;
}

void tl_external_trial(const tl_case_record *record, tl_job job, tl_trial *trial) {
    char scratch[PATH_MAX];
    *trial = (tl_trial){.metrics = json_object_new_object()};
    job.c = record->spec;
    job.seed = record->seed;
    if (!give_scratch(&job, scratch, &trial->why) || !measure(&job, trial))
        trial->status = trial->why.code == TL_E_UNSUPPORTED ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
}

const tl_verdict *tl_external_compare(tl_case_record *record, const char *base, const char *head,
                                      tl_error *err) {
    const tl_suite_case *c = record->spec;
    tl_verdict *verdict = tl_record_new_verdict(record, (tl_hash){0}, err);
    if (!verdict) return NULL;
    const bool judged = tl_external(c->workload)->compare(c, base, head, verdict, err);
    return tl_record_keep_verdict(record, verdict, judged, err);
}
