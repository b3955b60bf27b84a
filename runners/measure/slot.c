#include "runners/measure/slot.h"
#include "runners/measure/outcome.h"
#include <math.h>

static const double SHARE_FOR_INPUTS = 0.2; /* Of memory, for keeping them between rounds. */

static double longest_timeout(const tl_worklist *worklist) {
    double longest = 0;
    for (size_t i = 0; i < worklist->case_count; i++)
        longest = fmax(longest, worklist->cases[i].record.spec->settings.timeout);
    return longest;
}

static void note_absence(const tl_worker_slot *s, tl_worklist *worklist, size_t index) {
    for (size_t i = 0; i < worklist->entry_count; i++)
        if (worklist->entries[i].backend_index == index) return;
    tl_error_set(&worklist->absence, TL_E_ABSENT, "no chosen case needs it, so leave it out",
                 "the back end %s is absent: %s", worklist->backends[index].spec->name,
                 s->why_out.cause);
}

void tl_slot_introduce(tl_worker_slot *s, tl_worklist *worklist, size_t index) {
    const tl_listed_backend *listed = &worklist->backends[index];
    if (listed->spec == &tl_no_backend) return;
    s->worker = tl_worker_start(listed->spec, longest_timeout(worklist), &s->why_out);
    s->hello = s->worker ? json_object_get(s->worker->hello) : NULL;
    const json_object *device = tl_json_object(s->hello, "device");
    s->emulated = tl_json_bool(device, "emulated");
    tl_worklist_note_properties(worklist, index, tl_json_object(s->hello, "properties"));
    if (!s->worker) {
        const bool may_miss = s->why_out.code == TL_E_ABSENT && !listed->required &&
                              !tl_backend_file_is_missing(listed->spec, &s->why_out);
        s->out = may_miss ? TL_STATUS_SKIPPED : TL_STATUS_FAILED;
    } else if (listed->only_if_gpu && (s->emulated || !tl_json_bool(device, "is_gpu"))) {
        s->out = listed->required ? TL_STATUS_FAILED : TL_STATUS_SKIPPED;
        tl_error_set(&s->why_out, TL_E_ABSENT, "name it with --backend to run it all the same",
                     "its device is not a real GPU");
    }
    if (s->out && listed->required) note_absence(s, worklist, index);
}

bool tl_slot_store(const tl_worker_slot *s, const tl_listed_backend *listed, tl_store *store,
                   int64_t run_id, tl_error *err) {
    char reason[TL_REASON];
    const json_object *device = tl_json_object(s->hello, "device");
    const bool is_gpu = tl_json_bool(device, "is_gpu");
    const tl_run_backend stored = {.name = listed->spec->name,
                                   .device = tl_json_string(device, "name"),
                                   .is_gpu = is_gpu,
                                   .memory = is_gpu ? tl_json_real(device, "memory") : NAN,
                                   .absent = s->out ? tl_reason(&s->why_out, reason) : "",
                                   .baseline = listed->baseline,
                                   .emulated = s->emulated,
                                   .properties = json_object_new_object()};
    tl_json_merge_flat(stored.properties, tl_json_member(s->hello, "properties"));
    const bool ok = tl_store_put_backend(store, run_id, &stored, err);
    json_object_put(stored.properties);
    return ok;
}

/* The worker holds the tensors once, and the harness for the first inputs and for later ones. */
static double needed_bytes(const tl_cost *cost) { return 3 * cost->tensors + 2 * cost->scratch; }

static double bytes_to_keep(const tl_cost *cost) { return 2 * cost->tensors; }

static bool fits(const tl_worker_slot *s, double memory, const tl_cost *cost, tl_error *err) {
    const double needed = needed_bytes(cost);
    const double own = (double)tl_json_int(tl_json_object(s->hello, "device"), "memory");
    const bool on_device = needed <= memory;
    if (on_device && (own <= 0 || cost->tensors <= own)) return true;
    return tl_fail(err, TL_E_UNSUPPORTED, "", "needs %.4g GiB of memory; the %s has %.4g GiB",
                   (on_device ? cost->tensors : needed) / 0x1p30, on_device ? "device" : "machine",
                   (on_device ? own : memory) / 0x1p30);
}

void tl_input_cache_put_back(tl_input_cache *input_cache, tl_case_record *record,
                             bool needed_again) {
    if (needed_again && input_cache->kept_bytes <= SHARE_FOR_INPUTS * input_cache->memory) return;
    if (record->prepared) input_cache->kept_bytes -= bytes_to_keep(&record->spec->cost);
    tl_record_release(record);
}

static bool prepare_inputs(tl_input_cache *input_cache, tl_case_record *record, tl_error *err) {
    if (record->prepared) return true;
    const tl_cost *cost = &record->spec->cost;
    if (input_cache->kept_bytes + needed_bytes(cost) > input_cache->memory / 2)
        for (size_t i = 0; i < input_cache->worklist->case_count && input_cache->kept_bytes > 0;
             i++)
            tl_input_cache_put_back(input_cache, &input_cache->worklist->cases[i].record, false);
    if (!tl_record_prepare(record, err)) return tl_fail_within(err, "cannot make the inputs");
    input_cache->kept_bytes += bytes_to_keep(cost);
    return true;
}

static bool ensure_worker(tl_worker_slot *s, const tl_suite_backend *backend, double timeout,
                          tl_error *err) {
    if (s->worker && tl_worker_is_alive(s->worker)) return true;
    tl_worker_stop(s->worker);
    s->worker = tl_worker_start(backend, timeout, err);
    return s->worker;
}

bool tl_slot_get_ready(tl_worker_slot *s, tl_input_cache *input_cache, tl_case_record *record,
                       const tl_suite_backend *backend, tl_trial *trial) {
    *trial = (tl_trial){.status = s->out, .why = s->why_out};
    if (s->out) return false;
    if (!fits(s, input_cache->memory, &record->spec->cost, &trial->why))
        trial->status = TL_STATUS_SKIPPED;
    else if (!prepare_inputs(input_cache, record, &trial->why) ||
             !ensure_worker(s, backend, record->spec->settings.timeout, &trial->why))
        trial->status = TL_STATUS_FAILED;
    return trial->status == TL_STATUS_OK;
}

void tl_slot_dismiss_worker(tl_worker_slot *s) {
    tl_worker_stop(s->worker);
    s->worker = NULL;
}

void tl_slot_clear(tl_worker_slot *s) {
    tl_slot_dismiss_worker(s);
    json_object_put(s->hello);
}
