#include "runners/measure/meter.h"
#include "engine/base/clock.h"
#include "runners/host/reason.h"
#include <math.h>

static const double ANSWER_SECONDS = 60;

/* Returns NULL unless the reply has energy or power. */
static json_object *ask(tl_worker *worker, tl_error *err) {
    json_object *reply = tl_worker_ask(worker, tl_worker_request("sensors"), ANSWER_SECONDS, err);
    if (!reply || tl_json_real(reply, "joules") >= 0 || tl_json_real(reply, "watts") >= 0)
        return reply;
    json_object_put(reply);
    tl_error_set(err, TL_E_UNSUPPORTED, "", "the device's driver gives neither energy nor power");
    return NULL;
}

static bool try_worker(tl_meter *meter, tl_worker *worker, tl_error *err) {
    tl_process_resume(&worker->process);
    meter->asked = worker;
    meter->reading = ask(worker, err);
    return meter->reading;
}

static bool find_source(tl_meter *meter, tl_worker *worker, tl_limits *limits, tl_error *err) {
    if (try_worker(meter, worker, err)) return true;
    meter->asked = NULL;
    if (!tl_json_bool(tl_worker_device(worker), "is_gpu"))
        return tl_rapl_open("", &meter->rapl, err);
    tl_worker *other = tl_limits_worker(limits, worker, err);
    meter->is_borrowed = other;
    return other && try_worker(meter, other, err);
}

void tl_meter_open(tl_meter *meter, tl_worker *worker, tl_limits *limits) {
    *meter = (tl_meter){0};
    tl_error why;
    if (!find_source(meter, worker, limits, &why)) meter->why_not = why;
    meter->moment = tl_now();
}

void tl_meter_close(tl_meter *meter) {
    if (meter->is_borrowed) tl_process_pause(&meter->asked->process);
    json_object_put(meter->reading);
    tl_rapl_close(&meter->rapl);
}

static double read_worker(tl_meter *meter) {
    json_object *reading = ask(meter->asked, &meter->why_not);
    if (!reading) return NAN;
    const double now = tl_now();
    const double counted = tl_json_real(reading, "joules") - tl_json_real(meter->reading, "joules");
    const double gauged = tl_json_real(reading, "watts") * (now - meter->moment);
    json_object_put(meter->reading);
    meter->reading = reading;
    meter->moment = now;
    return meter->joules + (counted >= 0 ? counted : gauged);
}

double tl_meter_read(tl_meter *meter) {
    if (meter->why_not.code) return NAN;
    meter->joules = meter->asked ? read_worker(meter) : tl_rapl_read(&meter->rapl);
    if (isnan(meter->joules) && !meter->why_not.code)
        tl_error_set(&meter->why_not, TL_E_DEVICE, "", "a counter went back or could not be read");
    return meter->joules;
}

void tl_meter_describe(const tl_meter *meter, json_object *metrics) {
    char reason[TL_REASON];
    if (meter->why_not.code) {
        tl_json_set_text(metrics, TL_METRIC_NO_ENERGY, tl_reason(&meter->why_not, reason));
        return;
    }
    const double limit =
        meter->asked ? tl_json_real(meter->reading, "limit_watts") : meter->rapl.limit_watts;
    tl_json_set_text(metrics, TL_METRIC_ENERGY_FROM, meter->asked ? "device" : "RAPL");
    tl_json_put_real(&metrics, TL_METRIC_POWER_LIMIT_WATTS, limit);
    tl_json_put_copy(&metrics, "sustained_core_mhz", meter->reading, "core_mhz");
    tl_json_put_copy(&metrics, "sustained_throttled", meter->reading, "throttled");
}
