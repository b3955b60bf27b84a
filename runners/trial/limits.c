#include "runners/trial/limits.h"
#include "runners/trial/trial.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double PROBE_SECONDS = 0.02, PROBE_TIMEOUT = 120;
static const double SMALLEST_SET = 0x1p14, LARGEST_SET = 0x1p30;

/* A time is impossible at these multiples of a limit. Only the CPU's probes come close to what
 * their device can do, and units for narrow products are many times faster than those for f32. */
static const double CPU_FACTOR = 3, OTHER_FACTOR = 10, NARROW_FACTOR = 32;
static const tl_limit ANY_DEVICE = {.bandwidth = 1e9, .peak = 1e9}; /* Needs no probe. */

enum { MOST_MEASUREMENTS = 3 }; /* Of one probe, each in another round. */
enum { FMA_SIZE_ON_GPU = 1 << 22, FMA_SIZE_FOR_EACH_THREAD = 1 << 14 };

typedef struct probe {
    const char *kind, *dtype;
    int64_t size;
    int threads;
} probe;

typedef struct rate {
    probe what;
    double best;
    int times_measured;
    bool is_current;
    struct rate *next;
} rate;

typedef struct tl_limit_source {
    char name[32], module[32];
    tl_suite_backend backend;
    bool is_gpu, is_broken;
    tl_error why_broken;
    tl_worker *worker;
    rate *rates;
    struct tl_limit_source *next;
} source;

/* The CPU's limit is that of its best instruction set, whatever the kernels are capped to. */
static const char *const uncapped[] = {"TRUELINE_ISA", NULL};

static source *find_source(tl_limits *limits, const char *name, const tl_suite_backend *user,
                           bool is_gpu) {
    /* A GPU's number may depend on the back end's environment. */
    const char *const *env = strcmp(name, "cpu") == 0 ? uncapped : user->env;
    for (source *known = limits->sources; known; known = known->next)
        if (strcmp(known->name, name) == 0 &&
            (known->backend.env == env || (!known->backend.env[0] && !env[0])))
            return known;
    source *added = malloc(sizeof *added);
    if (!added) return NULL;
    *added = (source){.is_gpu = is_gpu, .next = limits->sources};
    const char *colon = strchrnul(name, ':');
    snprintf(added->name, sizeof added->name, "%s", name);
    snprintf(added->module, sizeof added->module, "%.*s", (int)(colon - name), name);
    added->backend =
        (tl_suite_backend){.name = added->name,
                           .module = added->module,
                           .device_index = *colon ? (int)strtol(colon + 1, NULL, 10) : 0,
                           .env = env};
    limits->sources = added;
    return added;
}

static bool describe_probe(probe what, tl_suite_case *c, tl_error *err) {
    *c = (tl_suite_case){.workload = &tl_workload_probe,
                         .params = tl_attrs_complete(NULL, tl_workload_probe.params, err),
                         .settings = {.threads = what.threads, .timeout = PROBE_TIMEOUT}};
    return c->params && tl_attrs_set_text(c->params, "kind", what.kind, err) &&
           tl_attrs_set_text(c->params, "dtype", what.dtype, err) &&
           tl_attrs_set_int(c->params, "size", what.size, err) &&
           c->workload->plan(c->params, &c->cost, err);
}

static bool time_probe(source *from, tl_case_record *record, rate *into, tl_error *err) {
    tl_trial trial;
    tl_trial_run(from->worker, record, PROBE_SECONDS, &trial);
    json_object_put(trial.metrics);
    *err = trial.why;
    if (trial.status != TL_STATUS_OK) return false;
    const tl_cost *cost = &record->spec->cost;
    for (size_t i = 0; i < trial.samples.hot_count; i++)
        into->best =
            fmax(into->best, (cost->flops > 0 ? cost->flops : cost->bytes) / trial.samples.hot[i]);
    return true;
}

static bool measure(source *from, rate *into, tl_error *err) {
    if (!from->worker) from->worker = tl_worker_start(&from->backend, PROBE_TIMEOUT, err);
    if (!from->worker) return false;
    tl_suite_case c;
    tl_case_record record = {.spec = &c, .is_trusted = true};
    const bool ok = describe_probe(into->what, &c, err) && tl_record_prepare(&record, err) &&
                    time_probe(from, &record, into, err);
    tl_record_clear(&record);
    tl_attrs_free(c.params);
    return ok;
}

static bool is_same(probe a, probe b) {
    return strcmp(a.kind, b.kind) == 0 && strcmp(a.dtype, b.dtype) == 0 && a.size == b.size &&
           a.threads == b.threads;
}

/* Raises `*best` to the probe's rate. */
static bool find_rate(source *from, probe what, double *best, tl_error *err) {
    rate *found = from->rates;
    while (found && !is_same(found->what, what)) found = found->next;
    if (!found) {
        found = malloc(sizeof *found);
        if (!found) return tl_fail_memory(err);
        *found = (rate){.what = what, .best = NAN, .next = from->rates};
        from->rates = found;
    }
    if (!found->is_current && found->times_measured < MOST_MEASUREMENTS && !from->is_broken) {
        from->is_broken =
            !measure(from, found, &from->why_broken) && from->why_broken.code != TL_E_UNSUPPORTED;
        found->is_current = true;
        found->times_measured++;
    }
    *best = fmax(*best, found->best);
    *err = from->why_broken;
    return !isnan(found->best);
}

static bool find_bandwidth(source *from, const tl_cost *cost, int threads, double *bandwidth,
                           tl_error *err) {
    static const char *const kinds[] = {
        [TL_TRAFFIC_COPY] = "copy", [TL_TRAFFIC_READ] = "read", [TL_TRAFFIC_UPDATE] = "update"};
    const tl_traffic traffic = cost->traffic < TL_COUNT(kinds) ? cost->traffic : TL_TRAFFIC_COPY;
    /* Rounded down, since a smaller working set is never slower to reach. */
    const double set = exp2(floor(log2(fmin(fmax(cost->tensors, SMALLEST_SET), LARGEST_SET))));
    const int64_t arrays = traffic == TL_TRAFFIC_COPY ? 2 : 1;
    probe what = {kinds[traffic], "f32", (int64_t)set / (arrays * (int64_t)sizeof(float)), 1};
    if (!find_rate(from, what, bandwidth, err)) /* For a small set, one thread is fastest. */
        return false;
    what.threads = threads;
    return find_rate(from, what, bandwidth, err);
}

static bool find_peak(source *from, const tl_cost *cost, int threads, double *peak, tl_error *err) {
    const probe arithmetic = {
        "fma", cost->precision == TL_F64 ? "f64" : "f32",
        from->is_gpu ? FMA_SIZE_ON_GPU : (int64_t)threads * FMA_SIZE_FOR_EACH_THREAD, threads};
    return find_rate(from, arithmetic, peak, err);
}

static bool is_narrow(const tl_cost *cost) {
    return cost->precision == TL_BF16 || cost->precision == TL_F16;
}

static int threads_on(const source *from, const tl_suite_case *c) {
    return strcmp(from->name, "cpu") == 0 ? c->settings.threads : 1;
}

bool tl_limits_find(tl_limits *limits, const tl_suite_backend *backend, const tl_worker *worker,
                    const tl_suite_case *c, tl_limit *limit, tl_error *err) {
    *limit = (tl_limit){NAN, NAN};
    const json_object *device = tl_worker_device(worker);
    const char *name = tl_json_string(device, "limits_from");
    if (!name[0] || tl_json_bool(device, "emulated")) return true;
    source *from = find_source(limits, name, backend, tl_json_bool(device, "is_gpu"));
    if (!from) return tl_fail_memory(err);
    const int threads = threads_on(from, c);
    /* Units for narrower products outrun the f32 peak, so it is no limit to them. */
    const bool has_peak = c->cost.flops > 0 && !is_narrow(&c->cost);
    if ((c->cost.bytes <= 0 || find_bandwidth(from, &c->cost, threads, &limit->bandwidth, err)) &&
        (!has_peak || find_peak(from, &c->cost, threads, &limit->peak, err)))
        return true;
    *limit = (tl_limit){NAN, NAN};
    return tl_fail_within(err, "no limit was measured on %s", name);
}

/* Muon may iterate in bf16, and a whole program may have any dtypes and algorithms inside. */
static bool may_be_narrow(const tl_suite_case *c) {
    static const char *const names[] = {"optimizer", "program", "cond"};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (strcmp(c->workload->name, names[i]) == 0) return true;
    return is_narrow(&c->cost);
}

/* Raises `*best` to what the probes give for rates in `needed` that it does not allow yet. On a
 * busy machine a probe's threads wait for each other, so each is allowed what one alone can do. */
static void raise_limit(source *from, const tl_suite_case *c, tl_limit needed, tl_limit *best) {
    tl_error ignored;
    tl_limit alone = {0};
    const int threads = threads_on(from, c);
    if (needed.peak > best->peak) find_peak(from, &c->cost, 1, &alone.peak, &ignored);
    best->peak = fmax(best->peak, threads * alone.peak);
    /* A call that leaves much of its tensors alone may stay in a faster cache, and so may each
     * thread's share. */
    tl_cost touched = c->cost;
    touched.tensors = fmin(touched.tensors, touched.bytes) / threads;
    const tl_traffic kinds[] = {c->cost.traffic, TL_TRAFFIC_READ};
    for (size_t i = 0; i < TL_COUNT(kinds) && needed.bandwidth > best->bandwidth; i++) {
        touched.traffic = kinds[i];
        find_bandwidth(from, &touched, 1, &alone.bandwidth, &ignored);
        best->bandwidth = fmax(best->bandwidth, threads * alone.bandwidth);
    }
}

static void measure_anew(source *from) {
    for (rate *known = from->rates; known; known = known->next) {
        known->is_current = false;
        known->times_measured = 0;
    }
}

bool tl_limits_allow(tl_limits *limits, const tl_worker *worker, const tl_suite_case *c,
                     tl_limit limit, double seconds, tl_error *err) {
    const json_object *device = tl_worker_device(worker);
    const char *name = tl_json_string(device, "limits_from");
    const bool is_gpu = tl_json_bool(device, "is_gpu");
    if (tl_json_bool(device, "emulated") || (is_gpu && !name[0])) return true;
    /* A worker that names no probes, and claims no device of its own, is bound by the host. */
    source *from = find_source(limits, name[0] ? name : "cpu", worker->backend, is_gpu);
    if (!from) return tl_fail_memory(err);
    const double allowed = seconds * (strcmp(name, "cpu") == 0 ? CPU_FACTOR : OTHER_FACTOR);
    const bool has_weak_probe = !is_gpu && tl_worker_has_own_clock(worker); /* OpenCL on a CPU. */
    const double units = may_be_narrow(c) || has_weak_probe ? NARROW_FACTOR : 1;
    const tl_limit needed = {c->cost.bytes / allowed, c->cost.flops / units / allowed};
    tl_limit best = {fmax(limit.bandwidth, ANY_DEVICE.bandwidth),
                     fmax(limit.peak, ANY_DEVICE.peak)};
    /* A busy machine lowers a limit, so one that seems broken is measured again. */
    for (int attempt = 0; attempt < MOST_MEASUREMENTS; attempt++) {
        if (attempt > 0) measure_anew(from);
        raise_limit(from, c, needed, &best);
        const bool is_within = needed.bandwidth <= best.bandwidth && needed.peak <= best.peak;
        if (is_within || from->why_broken.code) return true;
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

void tl_limits_end_round(tl_limits *limits) {
    for (source *each = limits->sources; each; each = each->next) {
        tl_worker_stop(each->worker);
        each->worker = NULL;
        for (rate *known = each->rates; known; known = known->next) known->is_current = false;
    }
}

void tl_limits_clear(tl_limits *limits) {
    tl_limits_end_round(limits);
    while (limits->sources) {
        source *first = limits->sources;
        limits->sources = first->next;
        for (rate *known = first->rates, *next; known; known = next) {
            next = known->next;
            free(known);
        }
        free(first);
    }
}
