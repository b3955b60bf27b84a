#include "runners/measure/sustain.h"
#include "engine/base/clock.h"
#include "runners/measure/meter.h"
#include "runners/trial/judging.h"
#include <math.h>
#include <stdlib.h>

/* Of one request. It is long against the pause between two, and short against a gauge's changes. */
static const double STEP_SECONDS = 0.25, FEWEST_STEPS = 8;
static const double SINGLES_SHARE = 0.25; /* Of the sustained time, after it. */

enum { MOST_CALLS = 100000000, MOST_SINGLES = 100000, FEWEST_FOR_TAIL = 100, MOST_GROWTH = 16 };

typedef struct sustaining {
    tl_trial trial;
    tl_meter meter;
    double step;         /* The seconds of one request. */
    double call_seconds; /* The latest, by our own clock. */
    json_object *metrics;
} sustaining;

static double count_for_step(const sustaining *s) {
    return fmin(ceil(s->step / s->call_seconds), MOST_CALLS);
}

/* Makes calls back to back, at least one, and adds their number to `*calls`. */
static bool run_until(sustaining *s, double end, double *calls) {
    do {
        const double count = count_for_step(s);
        double reported, elapsed;
        if (!tl_shared_case_run(&s->trial.shared, (int64_t)count, 1, false, &reported, &elapsed,
                                &s->trial.why))
            return false;
        s->call_seconds = fmax(elapsed / count, s->call_seconds / MOST_GROWTH);
        *calls += count;
        tl_meter_read(&s->meter);
    } while (tl_now() < end);
    return true;
}

/* The first half only heats the device. */
static bool measure_rate(sustaining *s, double seconds) {
    double heating_calls = 0, calls = 0;
    if (!run_until(s, tl_now() + seconds / 2, &heating_calls)) return false;
    const double start = tl_now(), joules_before = s->meter.joules;
    if (!run_until(s, start + seconds / 2, &calls)) return false;
    const double elapsed = tl_now() - start, joules = s->meter.joules - joules_before;
    tl_json_set_real(s->metrics, TL_METRIC_SUSTAINED_FOR_SECONDS, seconds);
    tl_json_set_real(s->metrics, TL_METRIC_SUSTAINED_SECONDS, elapsed / calls);
    if (!s->meter.why_not.code && !(joules > 0))
        tl_error_set(&s->meter.why_not, TL_E_DEVICE, "sustain it for longer",
                     "the counter did not move");
    tl_meter_describe(&s->meter, s->metrics);
    if (s->meter.why_not.code) return true;
    tl_json_set_real(s->metrics, TL_METRIC_JOULES, joules / calls);
    tl_json_set_real(s->metrics, TL_METRIC_WATTS, joules / elapsed);
    return true;
}

static void describe_singles(double *times, size_t count, json_object *metrics) {
    tl_json_set_int(metrics, TL_METRIC_SINGLE_CALLS, (int64_t)count);
    tl_json_set_real(metrics, TL_METRIC_CALL_MEDIAN_SECONDS, tl_median(times, count));
    tl_sort(times, count);
    tl_json_set_real(metrics, TL_METRIC_CALL_SLOWEST_SECONDS, times[count - 1]);
    if (count >= FEWEST_FOR_TAIL)
        tl_json_set_real(metrics, TL_METRIC_CALL_P99_SECONDS, times[count - 1 - count / 100]);
}

/* The worker waits for each, so they would not keep a GPU under full load by themselves. */
static bool measure_singles(sustaining *s, double seconds) {
    double *times = calloc(MOST_SINGLES + TL_MAX_HOT_SAMPLES, sizeof *times);
    if (!times) return tl_fail_memory(&s->trial.why);
    const size_t at_once = (size_t)fmin(count_for_step(s), TL_MAX_HOT_SAMPLES);
    const double end = tl_now() + seconds;
    size_t count = 0;
    bool ok;
    do {
        double elapsed;
        ok = tl_shared_case_run(&s->trial.shared, 1, at_once, false, times + count, &elapsed,
                                &s->trial.why);
        count += at_once;
    } while (ok && count < MOST_SINGLES && tl_now() < end);
    if (ok) describe_singles(times, count, s->metrics);
    free(times);
    return ok;
}

static bool measure(sustaining *s, double seconds, tl_limits *limits) {
    s->trial.shared.counts_launches = true;
    tl_meter_open(&s->meter, s->trial.shared.worker, limits);
    const bool ok = measure_rate(s, seconds);
    tl_meter_close(&s->meter);
    return ok && measure_singles(s, SINGLES_SHARE * seconds) && tl_judge_timed_call(&s->trial);
}

void tl_sustain(tl_worker *worker, tl_case_record *record, double seconds, tl_limits *limits,
                tl_trial *timed) {
    const double launched = tl_json_real(timed->metrics, TL_METRIC_LAUNCHED_SECONDS);
    sustaining s = {
        .step = fmin(STEP_SECONDS, fmin(seconds, record->spec->settings.timeout) / FEWEST_STEPS),
        .call_seconds = fmax(timed->samples.hot[0], launched),
        .metrics = timed->metrics};
    const bool ok = tl_trial_begin(worker, record, false, &s.trial) && measure(&s, seconds, limits);
    tl_trial_end(record, ok, &s.trial);
    json_object_put(s.trial.metrics);
    if (s.trial.status == TL_STATUS_OK) return;
    timed->status = s.trial.status;
    timed->why = s.trial.why;
    timed->verdicts[1] = s.trial.verdicts[1] ? s.trial.verdicts[1] : s.trial.verdicts[0];
    (void)tl_fail_within(&timed->why, "under sustained load");
}
