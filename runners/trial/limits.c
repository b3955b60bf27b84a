#include "runners/trial/limits.h"
#include "runners/host/words.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A time is impossible at these multiples of a limit. Only the CPU's probes come close to what
 * their device can do, and units for narrow products are many times faster than those for f32. */
static const double CPU_FACTOR = 3, OTHER_FACTOR = 10, NARROW_FACTOR = 32;
static const tl_limit ANY_DEVICE = {.bandwidth = 1e9, .peak = 1e9}; /* Needs no probe. */

static const double PASSED_FACTOR = 1.02; /* A rate this far above a probe's casts doubt on that. */

enum { ATTEMPTS = 3 };

/* The CPU's limit is that of its best instruction set, whatever the kernels are capped to. */
static const char *const uncapped[] = {"TRUELINE_ISA", NULL};

/* Returns NULL if memory ran out. */
static tl_rate_source *find_source(tl_limits *limits, const char *name, const tl_worker *worker) {
    /* A GPU's number may depend on the back end's environment. */
    const char *const *env = strcmp(name, "cpu") == 0 ? uncapped : worker->backend->env;
    for (tl_rate_source *known = limits->sources; known; known = known->next)
        if (strcmp(known->name, name) == 0 && tl_same_words(known->backend.env, env)) return known;
    tl_rate_source *added = malloc(sizeof *added);
    if (!added) return NULL;
    tl_rate_source_init(added, name, env, tl_json_bool(tl_worker_device(worker), "is_gpu"));
    added->next = limits->sources;
    limits->sources = added;
    return added;
}

/* Returns "" for a device that has no limits. */
static const char *source_name(const tl_worker *worker) {
    const json_object *device = tl_worker_device(worker);
    return tl_json_bool(device, "emulated") ? "" : tl_json_string(device, "limits_from");
}

void tl_limits_meet(tl_limits *limits, const tl_worker *worker) {
    const tl_suite_backend *backend = worker->backend;
    if (backend->kind != TL_SUITE_TORCH || backend->compile || !*source_name(worker)) return;
    tl_rate_source *from = find_source(limits, source_name(worker), worker);
    if (from) tl_rate_source_add_torch(from, backend);
}

static int threads_on(const tl_rate_source *from, const tl_suite_case *c) {
    return strcmp(from->name, "cpu") == 0 ? c->settings.threads : 1;
}

static tl_probe bandwidth_probe(const tl_suite_case *c, int threads) {
    tl_probe probe = tl_bandwidth_probe(&c->cost, threads);
    const int64_t passes =
        c->workload == &tl_workload_probe ? tl_attrs_int(c->params, "passes") : 1;
    if (passes > 1) probe.passes = passes;
    return probe;
}

/* On a busy machine a probe's threads wait for each other. If a call has shown its rate to be too
 * low, the limit is what they would reach if each were alone. */
static double unless_passed(double measured, double reached, double of_lone_threads) {
    return reached > PASSED_FACTOR * measured ? fmax(measured, of_lone_threads) : measured;
}

static double find_bandwidth(tl_rate_source *from, const tl_suite_case *c, double reached) {
    const int threads = threads_on(from, c);
    const tl_probe probe = bandwidth_probe(c, threads);
    /* For a small set, one thread is fastest. */
    const double alone = tl_prober_rate(&from->own, bandwidth_probe(c, 1));
    double best = fmax(alone, tl_prober_rate(&from->own, probe));
    best = fmax(best, tl_prober_rate(&from->reached, probe));
    /* Most calls read more than they write, and reading alone may be the faster. */
    tl_cost reading = c->cost;
    reading.traffic = TL_TRAFFIC_READ;
    if (reached > PASSED_FACTOR * best)
        best = fmax(best, tl_prober_rate(&from->own, tl_bandwidth_probe(&reading, threads)));
    for (int attempt = 0; attempt < ATTEMPTS && reached > PASSED_FACTOR * best; attempt++)
        best = fmax(best, tl_prober_rate_anew(&from->own, probe));
    return unless_passed(best, reached, threads * alone);
}

static double find_peak(tl_rate_source *from, const tl_suite_case *c, double reached) {
    const int threads = threads_on(from, c);
    const tl_precision precision = tl_precision_of(c);
    const double alone = tl_rate_source_peak(from, precision, 1, false);
    double best = fmax(alone, tl_rate_source_peak(from, precision, threads, false));
    for (int attempt = 0; attempt < ATTEMPTS && reached > PASSED_FACTOR * best; attempt++)
        best = fmax(best, tl_rate_source_peak(from, precision, threads, true));
    return unless_passed(best, reached, threads * alone);
}

/* Such a call needs no peak of its own precision: even that of f32 would not hold it up. */
static bool is_bound_by_memory(tl_rate_source *from, const tl_suite_case *c, double bandwidth) {
    const tl_probe plain = tl_arithmetic_probe(from, tl_precision_of(c), threads_on(from, c));
    return c->cost.bytes / bandwidth >= c->cost.flops / tl_prober_rate(&from->own, plain);
}

bool tl_limits_find(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                    double seconds, tl_limit *limit, tl_error *err) {
    *limit = (tl_limit){NAN, NAN};
    const char *name = source_name(worker);
    if (!name[0]) return true;
    tl_rate_source *from = find_source(limits, name, worker);
    if (!from) return tl_fail_memory(err);
    tl_limit found = *limit;
    if (c->cost.bytes > 0) found.bandwidth = find_bandwidth(from, c, c->cost.bytes / seconds);
    if (c->cost.flops > 0) found.peak = find_peak(from, c, c->cost.flops / seconds);
    const bool lacks_bandwidth = c->cost.bytes > 0 && isnan(found.bandwidth);
    const bool lacks_peak =
        c->cost.flops > 0 && isnan(found.peak) && !is_bound_by_memory(from, c, found.bandwidth);
    if (!lacks_bandwidth && !lacks_peak) {
        *limit = found;
        return true;
    }
    if (lacks_bandwidth || from->own.is_broken || tl_precision_of(c) <= TL_PRECISION_F32)
        *err = from->own.why_not;
    else
        tl_error_set(
            err, TL_E_UNSUPPORTED, "",
            "neither a vendor's library nor a PyTorch back end of the run gave its peak in %s",
            tl_precision_name(tl_precision_of(c)));
    return tl_fail_within(err, "no limit was measured on %s", name);
}

void tl_limits_learn(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     double seconds, tl_limit *limit) {
    const tl_suite_backend_kind kind = worker->backend->kind;
    const bool is_probe = c->workload == &tl_workload_probe;
    if ((kind != TL_SUITE_BUILT_IN && kind != TL_SUITE_TORCH) || !*source_name(worker) ||
        (!is_probe && strcmp(c->workload->name, "linear") != 0))
        return;
    tl_rate_source *from = find_source(limits, source_name(worker), worker);
    if (!from) return;
    const int threads = threads_on(from, c);
    if (c->cost.flops / seconds > limit->peak) {
        limit->peak = c->cost.flops / seconds;
        tl_rate_source_tell_product(from, tl_precision_of(c), threads, limit->peak);
    }
    if (is_probe && c->cost.bytes / seconds > limit->bandwidth) {
        limit->bandwidth = c->cost.bytes / seconds;
        tl_prober_tell(&from->reached, bandwidth_probe(c, threads), limit->bandwidth);
    }
}

static bool is_narrow(const tl_suite_case *c) { return tl_precision_of(c) > TL_PRECISION_F32; }

/* A whole program may have any dtypes and algorithms inside. */
static bool may_be_narrow(const tl_suite_case *c) {
    const char *workload = c->workload->name;
    return is_narrow(c) || strcmp(workload, "program") == 0 || strcmp(workload, "cond") == 0;
}

/* Raises `*best` to what the probes give for rates in `needed` that it does not allow yet. On a
 * busy machine a probe's threads wait for each other, so each is allowed what one alone can do. It
 * is false if a probe gave no rate. */
static bool raise_limit(tl_rate_source *from, const tl_suite_case *c, tl_limit needed, bool anew,
                        tl_limit *best) {
    double (*const rate_of)(tl_prober *, tl_probe) = anew ? tl_prober_rate_anew : tl_prober_rate;
    const int threads = threads_on(from, c);
    const tl_probe arithmetic = tl_arithmetic_probe(from, tl_precision_of(c), 1);
    if (needed.peak > best->peak) {
        const double alone = rate_of(&from->own, arithmetic);
        if (isnan(alone)) return false;
        best->peak = fmax(best->peak, threads * alone);
    }
    /* A call that leaves much of its tensors alone may stay in a faster cache, and so may each
     * thread's share. */
    tl_cost touched = c->cost;
    touched.tensors = fmin(touched.tensors, touched.bytes) / threads;
    const tl_traffic kinds[] = {c->cost.traffic, TL_TRAFFIC_READ};
    for (size_t i = 0; i < TL_COUNT(kinds) && needed.bandwidth > best->bandwidth; i++) {
        touched.traffic = kinds[i];
        tl_probe probe = tl_bandwidth_probe(&touched, 1);
        probe.passes = bandwidth_probe(c, 1).passes;
        const double alone = rate_of(&from->own, probe);
        if (isnan(alone)) return false;
        best->bandwidth = fmax(best->bandwidth, threads * alone);
    }
    return true;
}

bool tl_limits_allow(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     tl_limit limit, double seconds, tl_error *err) {
    const json_object *device = tl_worker_device(worker);
    const char *name = tl_json_string(device, "limits_from");
    const bool is_gpu = tl_json_bool(device, "is_gpu");
    if (tl_json_bool(device, "emulated") || (is_gpu && !name[0])) return true;
    /* A worker that names no probes, and claims no device of its own, is bound by the host. */
    tl_rate_source *from = find_source(limits, name[0] ? name : "cpu", worker);
    if (!from) return tl_fail_memory(err);
    const double allowed = seconds * (strcmp(name, "cpu") == 0 ? CPU_FACTOR : OTHER_FACTOR);
    const bool has_weak_probe = !is_gpu && tl_worker_has_own_clock(worker); /* OpenCL on a CPU. */
    const double units = may_be_narrow(c) || has_weak_probe ? NARROW_FACTOR : 1;
    const tl_limit needed = {c->cost.bytes / allowed, c->cost.flops / units / allowed};
    /* A narrow peak has its units in it already. */
    tl_limit best = {fmax(limit.bandwidth, ANY_DEVICE.bandwidth),
                     fmax(is_narrow(c) ? limit.peak / units : limit.peak, ANY_DEVICE.peak)};
    /* A busy machine lowers a limit, so one that seems broken is measured again. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!raise_limit(from, c, needed, attempt > 0, &best)) return true;
        if (needed.bandwidth <= best.bandwidth && needed.peak <= best.peak) return true;
    }
    const char *remedy = "do all the work in every call and wait for it; keep to the case's "
                         "threads; on a GPU, set device.is_gpu";
    if (needed.bandwidth > best.bandwidth)
        return tl_fail(err, TL_E_DEVICE, remedy,
                       "impossible time: %.3g s for a call whose memory traffic alone takes %.3g s",
                       seconds, c->cost.bytes / best.bandwidth);
    return tl_fail(err, TL_E_DEVICE, remedy,
                   "impossible time: %.3g s for a call whose arithmetic alone takes %.3g s",
                   seconds, c->cost.flops / units / best.peak);
}

tl_worker *tl_limits_worker(tl_limits *limits, const tl_worker *worker, tl_error *err) {
    const char *name = tl_json_string(tl_worker_device(worker), "limits_from");
    if (!name[0]) {
        tl_error_set(err, TL_E_ABSENT, "", "its worker names no back end in 'limits_from'");
        return NULL;
    }
    tl_rate_source *from = find_source(limits, name, worker);
    if (from) return tl_prober_worker(&from->own, err);
    (void)tl_fail_memory(err);
    return NULL;
}

void tl_limits_end_round(tl_limits *limits) {
    for (tl_rate_source *each = limits->sources; each; each = each->next)
        tl_rate_source_each(each, tl_prober_end_round);
}

void tl_limits_clear(tl_limits *limits) {
    while (limits->sources) {
        tl_rate_source *first = limits->sources;
        limits->sources = first->next;
        tl_rate_source_each(first, tl_prober_clear);
        free(first);
    }
}
