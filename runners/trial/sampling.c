#include "runners/trial/sampling.h"
#include "results/records/metrics.h"
#include <assert.h>
#include <math.h>

static const double SAMPLE_SECONDS = 2e-3; /* Long against any clock's resolution. */
static const double LONG_SECONDS = 0.5;    /* Long against any pause of a busy machine. */
static const double REPLY_SECONDS = 2e-3;  /* What a request may cost beyond its work. */
static const double SLOW_REPLY_SECONDS = 0.1, SHORTEST_SAMPLE_SECONDS = 2.5e-4;
static const double WARM_AT_ONCE_SECONDS = 5e-3; /* One such call is all the warming needed. */
static const double LEAST_DEVICE_SHARE = 0.01, LEAST_HOST_SHARE = 0.7;
static const int64_t MOST_CALLS = 100000000;

enum { FEWEST_SAMPLES = 3, MOST_PLANNED_SAMPLES = 15, ATTEMPTS = 6 };
enum { PARTS = 3, MOST_IN_PART = TL_MAX_HOT_SAMPLES / PARTS }; /* Each is one request. */
enum { MOST_GROWTH = 16, RETRY_GROWTH = 4 }; /* Of the calls in a sample, and of the samples. */
enum { CONVINCING = 3 };    /* So many slow replies are more than a pause of the machine. */
enum { TIMEOUT_PARTS = 3 }; /* A request is planned to take one of them. */

/* Raises `*calls` until a sample is long enough, and gives the time that one then takes. */
static bool calibrate(tl_shared_case *shared, int64_t *calls, double *duration, tl_error *err) {
    for (int slow_replies = 0;;) {
        double seconds, elapsed;
        if (!tl_shared_case_run(shared, *calls, 1, false, &seconds, &elapsed, err)) return false;
        /* Our own clock ends the search too, since the worker's may be wrong. */
        slow_replies = elapsed > SLOW_REPLY_SECONDS ? slow_replies + 1 : 0;
        *duration = slow_replies ? elapsed : seconds;
        if (seconds >= SAMPLE_SECONDS / 2 || slow_replies == CONVINCING) return true;
        if (*calls > MOST_CALLS)
            return tl_fail(err, TL_E_DEVICE, "run the steps 'calls' times in each sample",
                           "the worker reported an impossible time: %.3g s for %lld calls", seconds,
                           (long long)*calls);
        if (!slow_replies)
            *calls = (int64_t)ceil((double)*calls * fmin(SAMPLE_SECONDS / seconds, MOST_GROWTH));
    }
}

/* A device's clock leaves out launches and waiting, so it may show much less than ours. */
static double least_share_of_our_clock(const tl_worker *worker) {
    if (tl_json_bool(tl_worker_device(worker), "emulated")) return 0;
    return tl_worker_has_own_clock(worker) ? LEAST_DEVICE_SHARE : LEAST_HOST_SHARE;
}

static size_t count_for(double budget, double duration, size_t most) {
    if (duration > LONG_SECONDS) return 1;
    return (size_t)fmin(fmax(budget / duration, FEWEST_SAMPLES), (double)most);
}

/* Earlier samples have been held against our clock, so a time that is like theirs needs no more. */
static bool is_like_earlier(const tl_samples *samples, double seconds) {
    for (size_t i = 0; i < samples->hot_count; i++)
        if (seconds >= LEAST_HOST_SHARE * samples->hot[i]) return true;
    return false;
}

/* Appends `count` samples. A pause of the machine looks like a worker that reports too little, so a
 * mismatch is tried again with more samples until a pause cannot explain it. */
static bool add_samples(tl_trial *trial, size_t count) {
    tl_shared_case *shared = &trial->shared;
    tl_samples *samples = &trial->samples;
    tl_error *err = &trial->why;
    assert(count > 0 && samples->hot_count + MOST_IN_PART <= TL_MAX_HOT_SAMPLES);
    const double share = least_share_of_our_clock(shared->worker);
    double total = 0, elapsed = 0, *added = samples->hot + samples->hot_count;
    for (int attempt = 0, long_ones = 0; attempt < ATTEMPTS && long_ones < CONVINCING; attempt++) {
        if (!tl_shared_case_run(shared, samples->calls, count, false, added, &elapsed, err))
            return false;
        total = 0;
        bool positive = true;
        for (size_t i = 0; i < count; i++) {
            total += added[i];
            positive = positive && added[i] > 0;
            added[i] /= (double)samples->calls;
        }
        const bool is_believed =
            total >= share * (elapsed - REPLY_SECONDS) ||
            is_like_earlier(samples, total / (double)count / (double)samples->calls);
        if (positive && is_believed) {
            const double earlier = trial->queued * (double)samples->hot_count;
            samples->hot_count += count;
            trial->queued =
                (earlier + shared->queued / (double)samples->calls) / (double)samples->hot_count;
            return true;
        }
        if (elapsed > LONG_SECONDS)
            long_ones++;
        else
            count = count * RETRY_GROWTH < MOST_IN_PART ? count * RETRY_GROWTH : MOST_IN_PART;
    }
    return tl_fail(err, TL_E_DEVICE, "time all of the work, in seconds",
                   "the worker reported an impossible time: %.3g s for work that took %.3g s by "
                   "the harness's clock",
                   total, elapsed);
}

static bool sample_cold(tl_shared_case *shared, double budget, tl_samples *samples, tl_error *err) {
    if (!tl_json_bool(tl_worker_device(shared->worker), "is_gpu")) return true;
    const size_t count = count_for(budget, samples->hot[0], TL_MAX_COLD_SAMPLES);
    double elapsed;
    if (!tl_shared_case_run(shared, 1, count, true, samples->cold, &elapsed, err))
        return err->code == TL_E_UNSUPPORTED;
    samples->cold_count = count;
    return true;
}

/* Only this time may be set beside that of a back end which cannot hold its stream. */
static bool sample_with_launches(tl_trial *trial, double budget) {
    tl_shared_case *shared = &trial->shared;
    if (!shared->was_held) return true;
    const int64_t calls = trial->samples.calls;
    const size_t count =
        count_for(budget, trial->samples.hot[0] * (double)calls, MOST_PLANNED_SAMPLES);
    double seconds[MOST_PLANNED_SAMPLES], elapsed;
    shared->counts_launches = true;
    const bool ok = tl_shared_case_run(shared, calls, count, false, seconds, &elapsed, &trial->why);
    shared->counts_launches = false;
    if (!ok) return false;
    if (shared->was_held)
        return tl_fail(&trial->why, TL_E_DEVICE, "see docs/reference/workers.md",
                       "the worker broke the protocol: it held its stream despite 'with_launches'");
    tl_json_set_real(shared->metrics, TL_METRIC_LAUNCHED_SECONDS,
                     tl_median(seconds, count) / (double)calls);
    return true;
}

/* Takes the first part of the samples, and gives the number of those that are to follow. */
static bool begin_sampling(tl_trial *trial, double budget, size_t *left) {
    tl_shared_case *shared = &trial->shared;
    tl_samples *samples = &trial->samples;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        samples->hot_count = 0;
        trial->queued = 0;
        double duration = trial->first_call;
        const bool is_known = attempt == 0 && duration > WARM_AT_ONCE_SECONDS;
        if (!is_known && !calibrate(shared, &samples->calls, &duration, &trial->why)) return false;
        /* One request may take all the samples, and must end well within the timeout. */
        const double most =
            fmin(fmax(shared->timeout / TIMEOUT_PARTS / duration, 1), MOST_PLANNED_SAMPLES);
        const size_t count = count_for(budget, duration, (size_t)most);
        *left = budget > 0 ? count * (PARTS - 1) / PARTS : 0;
        /* A second sample shows whether only a call after an upload is slow. */
        if (is_known && *left > 1 && count - *left == 1) --*left;
        if (!add_samples(trial, count - *left)) return false;
        /* Far shorter samples than planned mean that a pause, or a slow first call, misled us. */
        const double last = samples->hot[samples->hot_count - 1] * (double)samples->calls;
        if (last > (is_known ? duration / 2 : SHORTEST_SAMPLE_SECONDS)) break;
    }
    return true;
}

bool tl_sample(tl_trial *trial, double budget) {
    trial->samples = (tl_samples){.calls = 1};
    size_t left = 0;
    if (!begin_sampling(trial, budget, &left)) return false;
    const size_t later_parts[PARTS - 1] = {left - left / 2, left / 2};
    for (size_t i = 0; i < TL_COUNT(later_parts) && later_parts[i] > 0; i++)
        if (!tl_trial_change_inputs(trial) || !add_samples(trial, later_parts[i])) return false;
    return sample_with_launches(trial, budget) &&
           sample_cold(&trial->shared, budget, &trial->samples, &trial->why);
}
