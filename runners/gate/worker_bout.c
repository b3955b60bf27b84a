/* A duel's pair of workers. Both hold the case at once and take turns of one sample, on one CPU,
 * so that whatever the machine does meanwhile falls on both alike. */
#include "runners/gate/duel.h"
#include "runners/host/shuffle.h"
#include "runners/measure/limits.h"
#include "runners/process/cpus.h"
#include <math.h>

static const double SIDE_SECONDS = 0.016; /* Of sampling, for one side in one pair. */
static const double LONG_SECONDS = 0.05;  /* One such sample is enough. */

enum { MOST_SAMPLES = 8, FAR_FASTER = 20 };

typedef struct fighter {
    tl_outcome *outcome;
    tl_worker_slot *slot;
    tl_trial *trial;
    bool begun, ok;
    double queued[MOST_SAMPLES]; /* For one call of each sample. */
} fighter;

static tl_process *process_of(const fighter *f) { return &f->slot->worker->process; }

static void begin(fighter *f, tl_corner *corner, bool timed) {
    if (!f->outcome) return;
    tl_case_record *record = &f->outcome->c->record;
    f->slot = &corner->slots[f->outcome->entry->backend_index];
    f->outcome->emulated = f->slot->emulated;
    f->begun =
        tl_slot_get_ready(f->slot, &corner->input_cache, record, f->outcome->entry->spec, f->trial);
    if (!f->begun) return;
    tl_process_forget_peak(process_of(f));
    f->ok = tl_trial_begin(f->slot->worker, record, timed, f->trial);
    tl_process_pause(process_of(f));
}

static void end(fighter *f, tl_corner *corner) {
    if (!f->begun) return;
    const double peak = tl_process_peak(process_of(f));
    tl_process_resume(process_of(f));
    tl_trial_end(&f->outcome->c->record, f->ok, f->trial);
    if (peak > 0) tl_json_set_int(f->trial->metrics, "peak_bytes", (int64_t)peak);
    tl_input_cache_put_back(&corner->input_cache, &f->outcome->c->record, true);
}

/* This also holds the worker's clock against ours. Returns the time of a sample. */
static double calibrate(fighter *f, int64_t *calls) {
    tl_samples *samples = &f->trial->samples;
    tl_process_resume(process_of(f));
    f->ok = tl_sample(&f->trial->shared, 0, samples, &f->trial->why);
    tl_process_pause(process_of(f));
    *calls = samples->calls;
    const double seconds = tl_undisturbed_time(samples->hot, samples->hot_count) * (double)*calls;
    samples->hot_count = samples->cold_count = 0;
    return seconds;
}

static void take_sample(fighter *f, int64_t calls) {
    tl_samples *samples = &f->trial->samples;
    double seconds = 0, elapsed;
    tl_process_resume(process_of(f));
    f->ok = tl_shared_case_run(&f->trial->shared, calls, 1, false, &seconds, &elapsed,
                               &f->trial->why) &&
            (seconds > 0 || tl_fail(&f->trial->why, TL_E_DEVICE, "time all of the work",
                                    "the worker reported an impossible time: 0 s"));
    tl_process_pause(process_of(f));
    samples->calls = calls;
    f->queued[samples->hot_count] = f->trial->shared.queued / (double)calls;
    samples->hot[samples->hot_count++] = seconds / (double)calls;
}

/* From both sides or from neither. */
static void take_off_waiting(const fighter f[TL_SIDES], size_t count) {
    for (size_t i = 0; i < count; i++) {
        double *base = &f[TL_BASE].trial->samples.hot[i], *head = &f[TL_HEAD].trial->samples.hot[i];
        if (!(f[TL_BASE].queued[i] < *base && f[TL_HEAD].queued[i] < *head)) continue;
        *base -= f[TL_BASE].queued[i];
        *head -= f[TL_HEAD].queued[i];
    }
}

/* A worker that has stopped doing the work must not pass for a speed-up. */
static void check_possible(fighter *f, double seconds) {
    const tl_suite_case *c = f->outcome->c->record.spec;
    tl_limits limits = {0};
    tl_limit limit;
    tl_limits_find(&limits, f->outcome->entry->spec, f->slot->worker, c, &limit, &(tl_error){0});
    f->ok = tl_limits_allow(&limits, f->slot->worker, c, limit, seconds, &f->trial->why);
    tl_limits_clear(&limits);
}

/* A sample's first call finds cold caches, so sides with unlike counts would differ for good. Only
 * a side that is far faster gets its own count. */
static void plan_samples(tl_duel *duel, fighter f[TL_SIDES], int first) {
    int64_t *calls = duel->calls;
    double sample[TL_SIDES];
    sample[first] = calibrate(&f[first], &calls[first]);
    sample[!first] = calibrate(&f[!first], &calls[!first]);
    const double longer = fmax(sample[TL_BASE], sample[TL_HEAD]);
    const double base = sample[TL_BASE] / (double)calls[TL_BASE];
    const double head = sample[TL_HEAD] / (double)calls[TL_HEAD];
    if (f[TL_BASE].ok && f[TL_HEAD].ok && FAR_FASTER * head < base)
        check_possible(&f[TL_HEAD], head);
    const int64_t fewer = calls[0] < calls[1] ? calls[0] : calls[1];
    if (calls[0] + calls[1] < FAR_FASTER * fewer) calls[0] = calls[1] = fewer;
    duel->samples =
        longer < LONG_SECONDS ? (size_t)fmin(fmax(SIDE_SECONDS / longer, 2), MOST_SAMPLES) : 1;
}

static void take_turns(tl_duel *duel, fighter f[TL_SIDES], int first) {
    if (!duel->samples) plan_samples(duel, f, first);
    /* A B B A A B ..., so that a steady drift cancels. */
    for (size_t turn = 0; turn < TL_SIDES * duel->samples && f[0].ok && f[1].ok; turn++) {
        const int side = first ^ (int)((turn + 1) / 2 % 2);
        take_sample(&f[side], duel->calls[side]);
    }
    if (f[0].ok && f[1].ok) take_off_waiting(f, duel->samples);
}

static void pin(const fighter f[TL_SIDES], int cpu) {
    for (int side = 0; side < TL_SIDES; side++) tl_cpu_pin(process_of(&f[side])->pid, cpu);
}

/* A new worker against one that has served other cases would be no fair pair. */
static void keep_workers_alike(const fighter f[TL_SIDES]) {
    bool lost = false;
    for (int side = 0; side < TL_SIDES; side++)
        lost = lost || (f[side].begun && !tl_worker_is_alive(f[side].slot->worker));
    for (int side = 0; lost && side < TL_SIDES; side++)
        if (f[side].slot) tl_slot_dismiss_worker(f[side].slot);
}

void tl_duel_run_workers(tl_match *match, tl_duel *duel, bool timed, tl_trial trials[TL_SIDES]) {
    fighter f[TL_SIDES] = {{.outcome = duel->outcome[TL_BASE], .trial = &trials[TL_BASE]},
                           {.outcome = duel->outcome[TL_HEAD], .trial = &trials[TL_HEAD]}};
    const int first = (int)tl_shuffle_below(TL_SIDES);
    begin(&f[first], &match->corners[first], timed);
    begin(&f[!first], &match->corners[!first], timed);
    if (timed && f[TL_BASE].ok && f[TL_HEAD].ok) {
        /* Only the main threads, and only now, so that no thread pool inherits it. */
        if (tl_duel_case(duel)->settings.threads == 1) pin(f, tl_cpu_choose());
        take_turns(duel, f, first);
        pin(f, -1);
    }
    end(&f[first], &match->corners[first]);
    end(&f[!first], &match->corners[!first]);
    keep_workers_alike(f);
}
