#include "runners/measure/slot.h"
#include "runners/measure/outcome.h"
#include <math.h>

static const double SHARE_FOR_INPUTS = 0.2; /* Of memory, for keeping them between rounds. */

static double longest_timeout(const tl_lineup *lineup) {
    double longest = 0;
    for (size_t i = 0; i < lineup->case_count; i++)
        longest = fmax(longest, lineup->cases[i].subject.spec->settings.timeout);
    return longest;
}

static void note_absence(const tl_seat *s, tl_lineup *lineup, size_t index) {
    for (size_t i = 0; i < lineup->pair_count; i++)
        if (lineup->pairs[i].contender == index) return;
    tl_error_set(&lineup->absence, TL_E_ABSENT, "no chosen case needs it, so leave it out",
                 "the back end %s is absent: %s", lineup->contenders[index].spec->name,
                 s->why_out.cause);
}

void tl_seat_introduce(tl_seat *s, tl_lineup *lineup, size_t index) {
    const tl_contender *contender = &lineup->contenders[index];
    if (contender->spec == &tl_no_backend) return;
    s->worker = tl_worker_start(contender->spec, longest_timeout(lineup), &s->why_out);
    s->hello = s->worker ? json_object_get(s->worker->hello) : NULL;
    const json_object *device = tl_json_object(s->hello, "device");
    s->emulated = tl_json_bool(device, "emulated");
    if (!s->worker) {
        const bool may_miss = s->why_out.code == TL_E_ABSENT && !contender->required;
        s->out = may_miss ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
    } else if (contender->only_if_gpu && (s->emulated || !tl_json_bool(device, "is_gpu"))) {
        s->out = contender->required ? TL_STATUS_FAILED : TL_STATUS_SKIPPED;
        tl_error_set(&s->why_out, TL_E_ABSENT, "name it with --backend to run it all the same",
                     "its device is not a real GPU");
    }
    if (s->out && contender->required) note_absence(s, lineup, index);
}

bool tl_seat_store(const tl_seat *s, const tl_contender *contender, tl_store *store, int64_t run_id,
                   tl_error *err) {
    char reason[TL_REASON];
    const tl_run_backend record = {.name = contender->spec->name,
                                   .device =
                                       tl_json_string(tl_json_object(s->hello, "device"), "name"),
                                   .absent = s->out ? tl_reason(&s->why_out, reason) : "",
                                   .baseline = contender->baseline,
                                   .emulated = s->emulated,
                                   .properties = json_object_new_object()};
    tl_json_merge_flat(record.properties, tl_json_member(s->hello, "properties"));
    const bool ok = tl_store_put_backend(store, run_id, &record, err);
    json_object_put(record.properties);
    return ok;
}

static bool fits(const tl_seat *s, double memory, const tl_cost *cost, tl_error *err) {
    /* The harness and the worker each hold the tensors. */
    const double needed = 2 * cost->tensors + cost->scratch;
    const double own = (double)tl_json_int(tl_json_object(s->hello, "device"), "memory");
    const bool on_device = needed <= memory;
    if (on_device && (own <= 0 || cost->tensors <= own)) return true;
    return tl_fail(err, TL_E_UNSUPPORTED, "", "needs %.4g GiB of memory; the %s has %.4g GiB",
                   (on_device ? cost->tensors : needed) / 0x1p30, on_device ? "device" : "machine",
                   (on_device ? own : memory) / 0x1p30);
}

void tl_pantry_put_back(tl_pantry *pantry, tl_subject *subject, bool needed_again) {
    if (needed_again && pantry->kept_bytes <= SHARE_FOR_INPUTS * pantry->memory) return;
    if (subject->prepared) pantry->kept_bytes -= subject->spec->cost.tensors;
    tl_subject_release(subject);
}

static bool prepare_inputs(tl_pantry *pantry, tl_subject *subject, tl_error *err) {
    if (subject->prepared) return true;
    const tl_cost *cost = &subject->spec->cost;
    if (pantry->kept_bytes + 2 * cost->tensors + cost->scratch > pantry->memory / 2)
        for (size_t i = 0; i < pantry->lineup->case_count && pantry->kept_bytes > 0; i++)
            tl_pantry_put_back(pantry, &pantry->lineup->cases[i].subject, false);
    if (!tl_subject_prepare(subject, err)) return tl_fail_within(err, "cannot make the inputs");
    pantry->kept_bytes += cost->tensors;
    return true;
}

static bool ensure_worker(tl_seat *s, const tl_suite_backend *backend, double timeout,
                          tl_error *err) {
    if (s->worker && tl_worker_is_alive(s->worker)) return true;
    tl_worker_stop(s->worker);
    s->worker = tl_worker_start(backend, timeout, err);
    return s->worker;
}

bool tl_seat_get_ready(tl_seat *s, tl_pantry *pantry, tl_subject *subject,
                       const tl_suite_backend *backend, tl_trial *trial) {
    *trial = (tl_trial){.status = s->out, .why = s->why_out};
    if (s->out) return false;
    if (!fits(s, pantry->memory, &subject->spec->cost, &trial->why))
        trial->status = TL_STATUS_SKIPPED;
    else if (!prepare_inputs(pantry, subject, &trial->why) ||
             !ensure_worker(s, backend, subject->spec->settings.timeout, &trial->why))
        trial->status = TL_STATUS_FAILED;
    return trial->status == TL_STATUS_OK;
}

void tl_seat_dismiss_worker(tl_seat *s) {
    tl_worker_stop(s->worker);
    s->worker = NULL;
}

void tl_seat_clear(tl_seat *s) {
    tl_seat_dismiss_worker(s);
    json_object_put(s->hello);
}
