/* A pair of workers. Both hold the case at once and alternate by samples, on one CPU, so that
 * whatever the machine does meanwhile falls on both alike. */
#include "runners/host/shuffle.h"
#include "runners/measure/group.h"
#include "runners/process/cpus.h"
#include "runners/process/tree.h"
#include "runners/trial/sampling.h"
#include <assert.h>
#include <math.h>

/* Two samples let a side's first quartile miss an interruption, but one of this length will do. */
static const double LONG_SECONDS = 0.05;
static const double CLEARLY_FASTER = 1.5; /* Worth the time that measuring a limit takes. */

enum { FEWEST_SAMPLES = 2, FAR_FASTER = 20, INPUT_PARTS = 3 };

typedef struct side {
    tl_live_run *run;
    tl_outcome *outcome;
    tl_worker_slot *slot;
    tl_trial *trial;
    bool begun, ok;
    double queued[TL_MAX_HOT_SAMPLES]; /* For one call of each sample. */
} side;

static tl_process *process_of(const side *s) { return &s->slot->worker->process; }

static void begin(side *s, tl_group_trial *t, bool timed) {
    *s = (side){.run = t->run, .outcome = t->outcome, .trial = &t->trial};
    if (!s->outcome) return;
    tl_case_record *record = &s->outcome->c->record;
    s->slot = tl_live_run_slot(s->run, s->outcome);
    s->outcome->emulated = s->slot->emulated;
    s->begun =
        tl_slot_get_ready(s->slot, &s->run->input_cache, record, s->outcome->entry->spec, s->trial);
    if (!s->begun) return;
    tl_process_forget_peak(process_of(s));
    s->ok = tl_trial_begin(s->slot->worker, record, timed, s->trial);
    tl_process_pause(process_of(s));
}

static void end(side *s) {
    if (!s->begun) return;
    tl_case_record *record = &s->outcome->c->record;
    const double peak = tl_process_peak(process_of(s)) + tl_descendants_bytes(process_of(s)->pid);
    tl_process_resume(process_of(s));
    tl_trial_end(record, s->ok, s->trial);
    if (peak > 0) tl_json_set_int(s->trial->metrics, TL_METRIC_PEAK_BYTES, (int64_t)peak);
    tl_input_cache_put_back(&s->run->input_cache, record, true);
}

/* Returns the time of a sample. This also holds the worker's clock against ours. */
static double calibrate(side *s, int64_t *calls) {
    tl_samples *samples = &s->trial->samples;
    tl_process_resume(process_of(s));
    s->ok = tl_sample(s->trial, 0);
    tl_process_pause(process_of(s));
    *calls = samples->calls;
    const double seconds = tl_undisturbed_time(samples->hot, samples->hot_count) * (double)*calls;
    samples->hot_count = 0;
    samples->cold_count = 0;
    s->trial->queued = 0; /* A pair takes the waits off its samples itself. */
    return seconds;
}

/* Twice, as in any trial. Both sides' inputs change before the same samples. */
static bool are_inputs_due(const side *s, size_t count) {
    const size_t taken = s->trial->samples.hot_count;
    return taken > 0 && taken * INPUT_PARTS / count > (taken - 1) * INPUT_PARTS / count;
}

static void take_sample(side *s, int64_t calls, size_t count) {
    tl_samples *samples = &s->trial->samples;
    tl_error *why = &s->trial->why;
    double seconds = 0, elapsed;
    tl_process_resume(process_of(s));
    s->ok = (!are_inputs_due(s, count) || tl_trial_change_inputs(s->trial)) &&
            tl_shared_case_run(&s->trial->shared, calls, 1, false, &seconds, &elapsed, why);
    tl_process_pause(process_of(s));
    if (s->ok && !(seconds > 0))
        s->ok = tl_fail(why, TL_E_DEVICE, "time all of the work",
                        "the worker reported an impossible time: 0 s");
    samples->calls = calls;
    s->queued[samples->hot_count] = s->trial->shared.queued / (double)calls;
    samples->hot[samples->hot_count++] = seconds / (double)calls;
}

/* The wait for a CPU comes off both sides or neither. */
static void take_off_waiting(const side s[TL_SIDES], size_t count) {
    for (size_t i = 0; i < count; i++) {
        double *base = &s[TL_BASE].trial->samples.hot[i], *head = &s[TL_HEAD].trial->samples.hot[i];
        if (!(s[TL_BASE].queued[i] < *base && s[TL_HEAD].queued[i] < *head)) continue;
        *base -= s[TL_BASE].queued[i];
        *head -= s[TL_HEAD].queued[i];
    }
}

/* A worker that has stopped doing the work must not pass for a speed-up. */
static void check_possible(side *s, double seconds) {
    const tl_suite_case *c = s->outcome->c->record.spec;
    s->ok = tl_limits_allow(&s->run->limits, s->slot->worker, c, (tl_limit){NAN, NAN}, seconds,
                            &s->trial->why);
}

/* A sample's first call finds cold caches, so sides with unlike counts would differ for good. Only
 * a side that is far faster gets its own count. */
static void count_calls(tl_alternation *alternation, side s[TL_SIDES], int first) {
    int64_t *calls = alternation->calls;
    double sample[TL_SIDES];
    sample[first] = calibrate(&s[first], &calls[first]);
    sample[!first] = calibrate(&s[!first], &calls[!first]);
    const double base = sample[TL_BASE] / (double)calls[TL_BASE];
    const double head = sample[TL_HEAD] / (double)calls[TL_HEAD];
    if (s[TL_BASE].ok && s[TL_HEAD].ok && CLEARLY_FASTER * head < base)
        check_possible(&s[TL_HEAD], head);
    const int64_t fewer = calls[TL_BASE] < calls[TL_HEAD] ? calls[TL_BASE] : calls[TL_HEAD];
    if (calls[TL_BASE] + calls[TL_HEAD] < FAR_FASTER * fewer) {
        calls[TL_BASE] = fewer;
        calls[TL_HEAD] = fewer;
    }
    alternation->sample_seconds = fmax(sample[TL_BASE], sample[TL_HEAD]);
}

static size_t count_samples(const tl_group *group) {
    const double each = group->alternation->sample_seconds;
    const double fewest = each < LONG_SECONDS ? FEWEST_SAMPLES : 1;
    return (size_t)fmin(fmax(group->seconds / each, fewest), TL_MAX_HOT_SAMPLES);
}

static bool are_ok(const side s[TL_SIDES]) { return s[TL_BASE].ok && s[TL_HEAD].ok; }

static void alternate(const tl_group *group, side s[TL_SIDES], int first) {
    if (!group->alternation->calls[first]) count_calls(group->alternation, s, first);
    const size_t count = count_samples(group);
    /* A B B A A B ..., so that a steady drift cancels. */
    for (size_t i = 0; i < TL_SIDES * count && are_ok(s); i++) {
        const int next = first ^ (int)((i + 1) / 2 % 2);
        take_sample(&s[next], group->alternation->calls[next], count);
    }
    if (are_ok(s)) take_off_waiting(s, count);
}

static void pin(const side s[TL_SIDES], int cpu) {
    for (int i = 0; i < TL_SIDES; i++) tl_cpu_pin(process_of(&s[i])->pid, cpu);
}

/* A new worker against one that has served other cases would be no fair pair. */
static void keep_workers_alike(const side s[TL_SIDES]) {
    bool lost = false;
    for (int i = 0; i < TL_SIDES; i++)
        lost = lost || (s[i].begun && !tl_worker_is_alive(s[i].slot->worker));
    for (int i = 0; lost && i < TL_SIDES; i++)
        if (s[i].slot) tl_slot_dismiss_worker(s[i].slot);
}

void tl_group_alternate(tl_group *group) {
    assert(group->sides == TL_SIDES && group->width == 1);
    const bool timed = group->seconds > 0;
    const int first = (int)tl_shuffle_below(TL_SIDES);
    side s[TL_SIDES];
    begin(&s[first], &group->trials[first], timed);
    begin(&s[!first], &group->trials[!first], timed);
    if (timed && are_ok(s)) {
        /* Only the main threads, and only now, so that no thread pool inherits it. */
        if (s->outcome->c->record.spec->settings.threads == 1) pin(s, tl_cpu_choose());
        alternate(group, s, first);
        pin(s, -1);
    }
    end(&s[first]);
    end(&s[!first]);
    keep_workers_alike(s);
}
