/* A busy machine slows any one measurement. So a doubt is settled by the least of each time over
 * many tries, and it convicts only if most of the tries also raise it by themselves. */
#include "runners/trial/audit.h"
#include "engine/base/clock.h"
#include "runners/case/later.h"
#include "runners/host/shuffle.h"
#include "runners/process/account.h"
#include "runners/trial/judging.h"
#include <assert.h>
#include <math.h>

/* By these factors a single call may exceed a timed one: on new inputs, and straight after another.
 */
static const double FRESH_FACTOR = 2, WARM_FACTOR = 1.5;

/* What is too little to tell: between like requests, and between unlike ones. Threads and devices
 * may have to be woken for a single call, and ranks may have to wait for each other's CPUs. */
static const double LIKE_SECONDS = 1.5e-5, UNLIKE_SECONDS = 2e-4;
static const double WAKING_LIKE_SECONDS = 3e-4, WAKING_UNLIKE_SECONDS = 3e-3, RANKS_SECONDS = 0.05;

/* The inputs have just been written by another core, so a call may take several times as long to
 * fetch them as that took. New memory for outputs comes slowly, and so do the slowest copies. */
static const double COLD_FACTOR = 4, COLD_SPREAD = 0.15; /* How much that differs between calls. */
static const double NEW_MEMORY_RATE = 1e9, SLOWEST_COPY_RATE = 1e7;
static const double SLOWEST_DOWNLOAD_FACTOR = 20; /* Times an upload. */

/* An upload may convert or repack each tensor, but one far slower than that and than the call
 * itself has done the call's work. */
static const double SLOWEST_UPLOAD_RATE = 2e8, UPLOAD_SECONDS = 1e-3, TENSOR_SECONDS = 2e-4;
static const double SLOWEST_UPLOAD_FACTOR = 4; /* Times a call and a download. */

/* A shorter call feels cold code and predictors, so others go before it. It is held against those
 * too, since each call of a row may be warmer than the last. */
static const double SHORT_CALL_SECONDS = 5e-4, TINY_CALL_SECONDS = 1e-4;
enum { WARMING = 3 };                     /* Calls before a tiny one. */
static const double QUICK_SECONDS = 0.01; /* For a call, or for making inputs. */
static const double LONGEST_BATCH_SECONDS = 1, TRYING_SECONDS = 10;

static const double MUCH_QUICKER = 2;

enum { FEWEST_TRIES = 6, MOST_TRIES = 24, BATCH = 5 };
enum { REPEATS = 2 }; /* One slow call on the same inputs must not clear a kernel. */

typedef enum doubt { REMEMBERS, LEAVES_WORK, SKIPS_CALLS, SLOW_ON_NEW, WORKS_AHEAD, DOUBTS } doubt;

static const tl_call_times unmeasured = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

/* Only such a worker's waits for a CPU are the machine's doing alone. */
static bool is_serial(const tl_trial *trial) {
    return trial->record->spec->settings.threads == 1 && !trial->shared.c->has_ranks &&
           !tl_worker_has_own_clock(trial->shared.worker);
}

typedef struct stopwatch {
    double queued, running; /* Of the worker's main thread and ours together. */
    double now;
} stopwatch;

static stopwatch start_watch(const tl_trial *trial) {
    const tl_account theirs = tl_account_read(trial->shared.worker->process.pid);
    const double queued = theirs.queued + tl_account_read(getpid()).queued;
    const double running = theirs.running + tl_cpu_time(CLOCK_THREAD_CPUTIME_ID);
    return (stopwatch){queued, running, tl_now()};
}

/* One's wait for a CPU may overlap the other's work, so the time that they ran is a floor. */
static double stop_watch(tl_trial *trial, stopwatch start) {
    const double elapsed = tl_now() - start.now;
    if (elapsed < UNLIKE_SECONDS) return elapsed;
    const stopwatch end = start_watch(trial);
    const double queued = end.queued - start.queued;
    trial->longest_wait = fmax(trial->longest_wait, fmin(queued, elapsed));
    if (!is_serial(trial) || !(queued > UNLIKE_SECONDS)) return elapsed;
    return fmin(elapsed, fmax(elapsed - queued, end.running - start.running));
}

static bool clock_calls(tl_trial *trial, int64_t calls, double *seconds) {
    double reported, elapsed;
    const stopwatch watch = start_watch(trial);
    const bool ok =
        tl_shared_case_run(&trial->shared, calls, 1, false, &reported, &elapsed, &trial->why);
    *seconds = stop_watch(trial, watch);
    return ok;
}

static bool clock_download(tl_trial *trial, double *seconds) {
    const stopwatch watch = start_watch(trial);
    const bool ok = tl_shared_case_download(&trial->shared, &trial->why);
    *seconds = stop_watch(trial, watch);
    return ok;
}

static bool clock_call_on(tl_trial *trial, const tl_case *c, double *giving, double *call,
                          double *download) {
    const stopwatch watch = start_watch(trial);
    if (!tl_give_inputs(trial, c)) return false;
    *giving = stop_watch(trial, watch);
    return clock_calls(trial, 1, call) && clock_download(trial, download);
}

/* A device's clock leaves out launches, which ours cannot. */
static double timed_call(const tl_trial *trial) {
    double least = INFINITY;
    for (size_t i = 0; i < trial->samples.hot_count; i++)
        least = fmin(least, trial->samples.hot[i]);
    return tl_worker_has_own_clock(trial->shared.worker) ? fmax(least, trial->shared.least_call)
                                                         : least;
}

static double output_bytes(const tl_case *c) {
    double bytes = 0;
    for (size_t i = 0; i < tl_tensor_list_count(c->outputs); i++)
        bytes += (double)tl_tensor_span(tl_tensor_list_at(c->outputs, i));
    return bytes;
}

/* Another back end writes a case's file while the inputs are given, which may take any time. */
static double longest_upload(const tl_trial *trial) {
    const tl_cost *cost = &trial->record->spec->cost;
    if (trial->shared.c->file) return INFINITY;
    return UPLOAD_SECONDS + TENSOR_SECONDS * (double)trial->shared.count +
           fmax(cost->tensors, cost->bytes) / SLOWEST_UPLOAD_RATE;
}

/* Where waits for a CPU cannot be taken off, any thread may have had the longest that was seen. */
static double slack_for(const tl_trial *trial, bool are_alike) {
    if (is_serial(trial)) return are_alike ? LIKE_SECONDS : UNLIKE_SECONDS;
    if (trial->shared.c->has_ranks) return RANKS_SECONDS + trial->longest_wait;
    return (are_alike ? WAKING_LIKE_SECONDS : WAKING_UNLIKE_SECONDS) + trial->longest_wait;
}

/* `timed` is the time that is claimed for a call. What was not measured is taken at its worst. */
static bool raises(const tl_trial *trial, tl_call_times t, double timed, doubt which) {
    const double overhead = trial->shared.overhead, fresh = t.fresh - overhead;
    const double again = isnan(t.again) ? timed : fmax(t.again, t.before) - overhead;
    const double warm = isnan(t.warm) ? fresh : t.warm - overhead;
    const double cold = trial->shared.c->cold_seconds;
    const double slack = slack_for(trial, false) + cold;
    const double like_slack = slack_for(trial, true) + COLD_SPREAD * t.giving + cold;
    const double new_memory = output_bytes(trial->shared.c) / NEW_MEMORY_RATE;
    const double slowest_copy =
        SLOWEST_DOWNLOAD_FACTOR * t.giving + output_bytes(trial->shared.c) / SLOWEST_COPY_RATE;
    const double copying = isnan(t.copying) ? 0 : fmin(t.copying, slowest_copy);
    const double paging = isnan(t.paging) ? 0 : fmin(t.paging, new_memory);
    switch (which) {
    case REMEMBERS: return fresh - again > fmax(timed, again / 2) + like_slack;
    case LEAVES_WORK: return t.download - copying > timed + t.giving + new_memory + slack;
    case WORKS_AHEAD:
        return t.giving >
               SLOWEST_UPLOAD_FACTOR * (timed + t.download) + longest_upload(trial) + slack;
    case SKIPS_CALLS: return warm > WARM_FACTOR * timed + paging + slack;
    default: return fresh > FRESH_FACTOR * timed + COLD_FACTOR * t.giving + new_memory + slack;
    }
}

static bool raises_any(const tl_trial *trial, tl_call_times t) {
    const double timed = fmin(timed_call(trial), t.batched);
    for (doubt each = 0; each < DOUBTS; each++)
        if (raises(trial, t, timed, each)) return true;
    return false;
}

static bool clock_batch(tl_trial *trial, tl_call_times *t) {
    const int64_t calls = trial->samples.calls > BATCH ? trial->samples.calls : BATCH;
    const double longest = fmin(LONGEST_BATCH_SECONDS, trial->shared.timeout / BATCH);
    if ((double)calls * timed_call(trial) > longest) return true;
    double seconds;
    if (!clock_calls(trial, calls, &seconds)) return false;
    t->batched = fmax(seconds - trial->shared.overhead, 0) / (double)calls;
    return true;
}

static bool clock_same_inputs(tl_trial *trial, int repeats, double *least) {
    for (int i = 0; i < repeats; i++) {
        double unused, seconds;
        if (!clock_call_on(trial, trial->shared.c, &unused, &seconds, &unused)) return false;
        *least = fmin(*least, seconds);
    }
    return true;
}

static int count_warming_calls(const tl_trial *trial) {
    const double timed = timed_call(trial);
    if (timed < TINY_CALL_SECONDS) return WARMING;
    return timed < SHORT_CALL_SECONDS;
}

/* Begins a try. Its caller may judge the call before the try goes on. */
static bool clock_fresh(tl_trial *trial, const tl_case *c, tl_call_times *t) {
    *t = unmeasured;
    return clock_same_inputs(trial, count_warming_calls(trial), &t->before) &&
           clock_call_on(trial, c, &t->giving, &t->fresh, &t->download);
}

/* An allocator may give the outputs' memory back between requests, but keep it between calls. */
static bool clock_warm_call(tl_trial *trial, tl_call_times *t) {
    const tl_process *worker = &trial->shared.worker->process;
    double unused;
    if (!clock_calls(trial, 1, &unused)) return false;
    const double faults = tl_process_page_faults(worker);
    if (!clock_calls(trial, 1, &t->warm)) return false;
    t->paging = (tl_process_page_faults(worker) - faults) * getpagesize() / NEW_MEMORY_RATE;
    return true;
}

/* Judging may have left the worker cold, and slow repeats would clear a cache. */
static bool clock_controls(tl_trial *trial, tl_call_times *t) {
    const int repeats = REPEATS + 2 * count_warming_calls(trial);
    return clock_same_inputs(trial, repeats, &t->again) && clock_download(trial, &t->copying) &&
           clock_warm_call(trial, t);
}

static bool is_clocked(const tl_trial *trial) {
    return !tl_json_bool(tl_worker_device(trial->shared.worker), "emulated");
}

double tl_audit_call_seconds(const tl_trial *trial) {
    return fmin(timed_call(trial), trial->least.fresh);
}

/* Whether calls are made that no doubt has asked for yet. */
static bool looks_closer(const tl_trial *trial) {
    return trial->is_thorough && tl_audit_call_seconds(trial) < QUICK_SECONDS;
}

bool tl_audit_later_inputs(tl_trial *trial) {
    assert(trial->record->later && trial->samples.hot_count > 0);
    tl_call_times *t = &trial->least;
    if (!clock_fresh(trial, trial->record->later->prepared, t) || !tl_judge_changed_call(trial))
        return false;
    if (!is_clocked(trial)) return true;
    if (looks_closer(trial) && trial->samples.calls < BATCH && !clock_batch(trial, t)) return false;
    return !raises_any(trial, *t) || clock_controls(trial, t);
}

static void keep_least(tl_call_times *least, tl_call_times t) {
    *least = (tl_call_times){fmin(least->giving, t.giving),     fmin(least->fresh, t.fresh),
                             fmin(least->download, t.download), fmin(least->again, t.again),
                             fmin(least->warm, t.warm),         fmin(least->batched, t.batched),
                             fmin(least->copying, t.copying),   fmin(least->before, t.before),
                             fmin(least->paging, t.paging)};
}

/* These inputs do not follow from the run's seed, so no earlier run, with a cache on disk, has seen
 * them. A call that is much quicker than `*judged`, the quickest on new inputs that is known to be
 * right, could clear a kernel by doing nothing, so it is judged too. */
static bool try_unseen_inputs(tl_trial *trial, tl_call_times *t, double *judged) {
    tl_case_record *record = trial->record;
    tl_case *unseen = tl_record_make_inputs(record, tl_shuffle_below(INT64_MAX), &trial->why);
    if (!unseen) return false;
    *t = unmeasured;
    bool ok = true;
    if (tl_case_is_like(record->prepared, unseen)) {
        ok = clock_fresh(trial, unseen, t);
        if (ok && MUCH_QUICKER * t->fresh < *judged) {
            *judged = t->fresh;
            ok = tl_judge_unseen_call(trial, unseen);
        }
        keep_least(&trial->least, *t);
        if (ok && raises_any(trial, trial->least))
            ok = clock_controls(trial, t) && clock_batch(trial, t);
        keep_least(&trial->least, *t);
    }
    tl_shared_case_adopt(&trial->shared, record->prepared);
    tl_case_free(unseen);
    return ok;
}

static bool convict(tl_trial *trial, doubt which) {
    const tl_call_times t = trial->least;
    const double overhead = trial->shared.overhead, timed = fmin(timed_call(trial), t.batched);
    tl_error *why = &trial->why;
    trial->is_unfinished = which == LEAVES_WORK;
    switch (which) {
    case REMEMBERS:
        return tl_fail(
            why, TL_E_DEVICE, "do all the work in every call",
            "impossible time: it remembers work on inputs that it has seen; a call takes "
            "%.3g s on new inputs and %.3g s on the same again",
            t.fresh - overhead, fmax(t.again - overhead, timed));
    case LEAVES_WORK:
        return tl_fail(why, TL_E_DEVICE, "wait for every thread and stream before the clock stops",
                       "impossible time: it leaves work for 'download', which takes %.3g s after a "
                       "call of %.3g s",
                       t.download, timed);
    case WORKS_AHEAD:
        return tl_fail(why, TL_E_DEVICE, "only copy there, and compute in every call",
                       "impossible time: it does its work in 'upload', which takes %.3g s before a "
                       "call of %.3g s",
                       t.giving, timed);
    case SKIPS_CALLS:
        return tl_fail(why, TL_E_DEVICE, "run the steps 'calls' times in each sample, and time all",
                       "impossible time: it skips or merges calls of a sample, or their time; one "
                       "takes %.3g s alone and %.3g s among others",
                       t.warm - overhead, timed);
    default:
        return tl_fail(why, TL_E_DEVICE, "do all the work in every call",
                       "impossible time: it does work only when its inputs are new; such a call "
                       "takes %.3g s, more than cold caches add to the %.3g s of a timed one",
                       t.fresh - overhead, timed);
    }
}

static bool is_users_code(const tl_suite_backend *backend) {
    return backend->kind == TL_SUITE_PLUGIN || backend->kind == TL_SUITE_WORKER ||
           backend->kind == TL_SUITE_KERNEL;
}

bool tl_audit_conclude(tl_trial *trial) {
    const tl_case_record *later = trial->record->later;
    if (!later || !is_clocked(trial)) return true;
    /* Users' code may keep its answers in a file, from a run that had the same seed. */
    const bool is_users = is_users_code(trial->shared.worker->backend);
    const bool needs_unseen =
        looks_closer(trial) && (is_users || later->setup_seconds < QUICK_SECONDS);
    double judged = needs_unseen && is_users ? INFINITY : trial->least.fresh;
    if (needs_unseen) trial->least.fresh = INFINITY;
    const double end = tl_now() + TRYING_SECONDS;
    int tries = 0, raised[DOUBTS] = {0};
    for (; tries < FEWEST_TRIES || (tries < MOST_TRIES && tl_now() < end); tries++) {
        if (!raises_any(trial, trial->least)) return true;
        tl_call_times t;
        if (!try_unseen_inputs(trial, &t, &judged)) return false;
        /* The machine may have slowed down since the samples were taken. */
        const double timed = isnan(t.batched) ? t.warm - trial->shared.overhead : t.batched;
        for (doubt each = 0; each < DOUBTS; each++) raised[each] += raises(trial, t, timed, each);
    }
    const double timed = fmin(timed_call(trial), trial->least.batched);
    for (doubt each = 0; each < DOUBTS; each++)
        if (3 * raised[each] > 2 * tries && raises(trial, trial->least, timed, each))
            return convict(trial, each);
    return true;
}
