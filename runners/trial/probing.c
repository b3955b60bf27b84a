#include "runners/trial/probing.h"
#include "runners/trial/trial.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double PROBE_SECONDS = 0.02, PROBE_TIMEOUT = 120;

enum { MOST_ROUNDS = 3 };

typedef struct tl_probe_rate {
    tl_probe probe;
    double best;
    int rounds_left;
    bool is_current;
    struct tl_probe_rate *next;
} rate;

static bool describe(tl_probe probe, tl_suite_case *c, tl_error *err) {
    *c = (tl_suite_case){.workload = &tl_workload_probe,
                         .params = tl_attrs_complete(NULL, tl_workload_probe.params, err),
                         .settings = {.threads = probe.threads, .timeout = PROBE_TIMEOUT}};
    return c->params && tl_attrs_set_text(c->params, "kind", probe.kind, err) &&
           tl_attrs_set_text(c->params, "dtype", probe.dtype, err) &&
           tl_attrs_set_int(c->params, "size", probe.size, err) &&
           (!probe.steps || tl_attrs_set_int(c->params, "steps", probe.steps, err)) &&
           (!probe.passes || tl_attrs_set_int(c->params, "passes", probe.passes, err)) &&
           (!probe.is_tf32 || tl_attrs_set_text(c->params, "precision", "tf32", err)) &&
           c->workload->plan(c->params, &c->cost, err);
}

static bool time_probe(tl_worker *worker, tl_case_record *record, rate *into, tl_error *err) {
    tl_trial trial;
    tl_trial_run(worker, record, PROBE_SECONDS, &trial);
    json_object_put(trial.metrics);
    *err = trial.why;
    if (trial.status != TL_STATUS_OK) return false;
    const tl_cost *cost = &record->spec->cost;
    for (size_t i = 0; i < trial.samples.hot_count; i++)
        into->best =
            fmax(into->best, (cost->flops > 0 ? cost->flops : cost->bytes) / trial.samples.hot[i]);
    return true;
}

tl_worker *tl_prober_worker(tl_prober *prober, tl_error *err) {
    if (prober->worker && tl_worker_is_alive(prober->worker)) return prober->worker;
    tl_worker_stop(prober->worker);
    prober->worker = tl_worker_start(prober->backend, PROBE_TIMEOUT, err);
    return prober->worker;
}

static bool run_probe(tl_prober *prober, rate *into, tl_error *err) {
    if (!tl_prober_worker(prober, err)) return false;
    tl_suite_case c;
    tl_case_record record = {.spec = &c, .is_trusted = true};
    const bool ok = describe(into->probe, &c, err) && tl_record_prepare(&record, err) &&
                    time_probe(prober->worker, &record, into, err);
    tl_record_clear(&record);
    tl_attrs_free(c.params);
    return ok;
}

static void measure(tl_prober *prober, rate *into) {
    into->is_current = true;
    tl_error why;
    if (!prober->backend || prober->is_broken || run_probe(prober, into, &why)) return;
    prober->why_not = why;
    into->rounds_left = 0;
    prober->is_broken = why.code != TL_E_UNSUPPORTED;
}

static bool is_same(tl_probe a, tl_probe b) {
    return strcmp(a.kind, b.kind) == 0 && strcmp(a.dtype, b.dtype) == 0 && a.size == b.size &&
           a.steps == b.steps && a.passes == b.passes && a.threads == b.threads &&
           a.is_tf32 == b.is_tf32;
}

/* Returns NULL if memory ran out. */
static rate *find_rate(tl_prober *prober, tl_probe probe) {
    for (rate *known = prober->rates; known; known = known->next)
        if (is_same(known->probe, probe)) return known;
    rate *added = malloc(sizeof *added);
    if (!added) {
        (void)tl_fail_memory(&prober->why_not);
        return NULL;
    }
    *added = (rate){probe, .best = NAN, .rounds_left = MOST_ROUNDS, .next = prober->rates};
    prober->rates = added;
    return added;
}

double tl_prober_rate(tl_prober *prober, tl_probe probe) {
    rate *found = find_rate(prober, probe);
    if (!found) return NAN;
    if (!found->is_current && found->rounds_left > 0) {
        found->rounds_left--;
        measure(prober, found);
    }
    return found->best;
}

double tl_prober_rate_anew(tl_prober *prober, tl_probe probe) {
    rate *found = find_rate(prober, probe);
    if (!found) return NAN;
    measure(prober, found);
    return found->best;
}

void tl_prober_tell(tl_prober *prober, tl_probe probe, double reached) {
    rate *found = find_rate(prober, probe);
    if (found) found->best = fmax(found->best, reached);
}

void tl_prober_end_round(tl_prober *prober) {
    tl_worker_stop(prober->worker);
    prober->worker = NULL;
    for (rate *known = prober->rates; known; known = known->next) known->is_current = false;
}

void tl_prober_clear(tl_prober *prober) {
    tl_prober_end_round(prober);
    while (prober->rates) {
        rate *first = prober->rates;
        prober->rates = first->next;
        free(first);
    }
}
