#include "runners/server/plain.h"
#include "results/records/metrics.h"
#include "runners/process/account.h"
#include "runners/server/loaded_case.h"

static bool takes(const tl_server *server, const json_object *request) {
    (void)server, (void)request;
    return true;
}

static bool load(const tl_server *server, const json_object *request, json_object *reply,
                 void **state, tl_error *err) {
    tl_loaded_case *loaded;
    const bool ok = tl_loaded_case_load(server, request, &loaded, err);
    *state = loaded;
    if (!ok) return false;
    tl_json_set_text(reply, "kernel", tl_loaded_case_kernel(loaded));
    json_object_object_add(reply, "metrics", tl_loaded_case_metrics(loaded));
    return true;
}

static bool copy(void *state, tl_direction direction, json_object *reply, tl_error *err) {
    (void)reply;
    return tl_loaded_case_copy(state, direction, err);
}

static json_object *read_clocks(tl_device *device) {
    tl_clocks clocks;
    tl_device_read_clocks(device, &clocks);
    json_object *metrics = json_object_new_object();
    if (clocks.core_mhz > 0) tl_json_set_real(metrics, "core_mhz", clocks.core_mhz);
    if (clocks.memory_mhz > 0) tl_json_set_real(metrics, "memory_mhz", clocks.memory_mhz);
    if (clocks.throttled[0]) tl_json_set_text(metrics, TL_METRIC_THROTTLED, clocks.throttled);
    return metrics;
}

typedef struct moment {
    double queued, cpu, main_cpu;
} moment;

static moment read_moment(void) {
    return (moment){tl_account_read(getpid()).queued, tl_cpu_time(CLOCK_PROCESS_CPUTIME_ID),
                    tl_cpu_time(CLOCK_THREAD_CPUTIME_ID)};
}

static void report_queued(const moment *start, double seconds, json_object *reply) {
    const moment end = read_moment();
    const double queued = tl_account_excuse(end.queued - start->queued, seconds,
                                            end.cpu - start->cpu, end.main_cpu - start->main_cpu);
    if (!isnan(queued)) tl_json_set_real(reply, "queued", queued);
}

static bool run(void *state, const json_object *request, json_object *reply, tl_error *err) {
    tl_device *device = tl_loaded_case_device(state);
    const int64_t calls = tl_json_int(request, "calls"), samples = tl_json_int(request, "samples");
    const bool cold = tl_json_bool(request, "cold");
    json_object *times = json_object_new_array();
    json_object_object_add(reply, "seconds", times);
    const bool hold = tl_loaded_case_can_hold(state) && !tl_json_bool(request, "with_launches");
    if (hold) tl_json_set_bool(reply, "held", true);
    const moment start = read_moment();
    double total = 0;
    for (int64_t i = 0; i < samples; i++) {
        double seconds;
        if (!tl_loaded_case_time(state, calls, cold, hold, &seconds, err)) return false;
        json_object_array_add(times, json_object_new_double(seconds));
        total += seconds;
    }
    if (tl_device_is_host(device)) report_queued(&start, total, reply);
    json_object_object_add(reply, "metrics", read_clocks(device));
    return true;
}

static void unload(void *state) { tl_loaded_case_free(state); }

const tl_executor tl_executor_plain = {takes, load, copy, run, unload};
