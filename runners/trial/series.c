#include "runners/trial/series.h"
#include <math.h>
#include <string.h>

enum { TIMEOUT_PARTS = 10 };

typedef struct series {
    tl_shared_case *shared;
    const tl_workload *workload;
    tl_case *c;
    tl_verdict *verdict;
    tl_tensor_list *spare; /* The first inputs, while the case holds later ones. */
    double call_seconds;
} series;

/* The worker stands still while the harness computes. */
static void take_the_cores(const series *s) { tl_process_pause(&s->shared->worker->process); }

static bool give_back_the_cores(const series *s, bool ok, tl_error *err) {
    tl_stop_own_threads();
    tl_process_resume(&s->shared->worker->process);
    return ok || tl_fail_within(err, "cannot judge the result");
}

static bool judge(const series *s, tl_judge *how, tl_error *err) {
    take_the_cores(s);
    tl_shared_case_copy_outputs(s->shared);
    return give_back_the_cores(s, how(s->c, s->c->outputs, s->verdict, err), err);
}

static bool save_inputs(series *s, tl_error *err) {
    s->spare = tl_tensor_list_new();
    if (!s->spare) return tl_fail_memory(err);
    for (size_t i = 0; i < tl_tensor_list_count(s->c->inputs); i++) {
        const tl_tensor *input = tl_tensor_list_at(s->c->inputs, i);
        const tl_tensor *copy =
            tl_tensor_list_add(s->spare, tl_tensor_list_name(s->c->inputs, i), input, NULL, err);
        if (!copy) return false;
        memcpy(copy->data, input->data, (size_t)tl_tensor_span(input));
    }
    return true;
}

static void swap_memory(tl_tensor *a, tl_tensor *b) {
    void *data = a->data;
    a->data = b->data;
    b->data = data;
}

static void restore_inputs(series *s) {
    for (size_t i = 0; i < tl_tensor_list_count(s->spare); i++)
        swap_memory(tl_tensor_list_at(s->c->inputs, i), tl_tensor_list_at(s->spare, i));
    tl_tensor_list_free(s->c->inputs_at_fault);
    s->c->inputs_at_fault = s->verdict->wrong ? s->spare : NULL;
    if (!s->verdict->wrong) tl_tensor_list_free(s->spare);
    s->c->call = 0;
}

static bool renew_inputs(const series *s, tl_error *err) {
    tl_case *c = s->c;
    take_the_cores(s);
    for (size_t i = 0; i < tl_tensor_list_count(c->outputs); i++) {
        tl_tensor *state = tl_tensor_list_find(c->inputs, tl_tensor_list_name(c->outputs, i));
        if (state) swap_memory(state, tl_tensor_list_at(c->outputs, i));
    }
    return give_back_the_cores(s, !s->workload->renew || s->workload->renew(c, err), err);
}

static bool run(series *s, int64_t calls, tl_error *err) {
    double seconds, elapsed;
    if (!tl_shared_case_run(s->shared, calls, 1, false, &seconds, &elapsed, err)) return false;
    s->call_seconds = elapsed / (double)calls;
    return true;
}

static bool next_call(series *s, tl_error *err) {
    s->c->call++;
    if (!renew_inputs(s, err) || !tl_shared_case_reset(s->shared, err) || !run(s, 1, err) ||
        !tl_shared_case_download(s->shared, err))
        return false;
    const tl_hash output = tl_shared_case_output_hash(s->shared);
    tl_hash_add(&s->verdict->output, output.hex, sizeof output.hex);
    tl_error damage;
    if (tl_shared_case_is_intact(s->shared, &damage)) return judge(s, s->workload->judge, err);
    tl_verdict_wrong(s->verdict, "%s", damage.cause);
    tl_process_end(&s->shared->worker->process, 0); /* Its own memory may be damaged too. */
    return true;
}

static bool later_calls(series *s, tl_error *err) {
    if (!save_inputs(s, err)) {
        tl_tensor_list_free(s->spare);
        return false;
    }
    bool ok = true;
    while (ok && !s->verdict->wrong && s->c->call + 1 < s->c->judged_calls) ok = next_call(s, err);
    restore_inputs(s);
    return ok;
}

static bool drift(series *s, tl_error *err) {
    bool ok = tl_shared_case_reset(s->shared, err);
    for (int64_t left = s->c->drift_calls; ok && left > 0;) {
        /* Each request must end well within the timeout. */
        const double fitting =
            s->call_seconds > 0 ? s->shared->timeout / TIMEOUT_PARTS / s->call_seconds : 1;
        const int64_t calls = (int64_t)fmin(fmax(fitting, 1), (double)left);
        ok = run(s, calls, err);
        left -= calls;
    }
    return ok && tl_shared_case_download(s->shared, err) && judge(s, s->workload->drift, err);
}

const tl_verdict *tl_series_judge(tl_shared_case *shared, tl_case_record *record, tl_hash first,
                                  bool follows, tl_error *err) {
    series s = {shared, record->spec->workload, record->prepared,
                .verdict = tl_record_new_verdict(record, first, err)};
    if (!s.verdict) return NULL;
    const bool drifts = s.c->drift_calls > 0 && s.workload->drift;
    if (s.c->judged_calls > 1 || drifts) s.verdict->followed = shared->worker->backend;
    tl_tensor_list_free(s.c->inputs_at_fault);
    s.c->inputs_at_fault = NULL;
    bool ok = judge(&s, s.workload->judge, err);
    if (ok && follows && !s.verdict->wrong && s.c->judged_calls > 1) ok = later_calls(&s, err);
    if (ok && follows && !s.verdict->wrong && drifts) ok = drift(&s, err);
    if (ok) return tl_record_keep_verdict(record, s.verdict, true, err);
    tl_verdict_free(s.verdict);
    return NULL;
}
