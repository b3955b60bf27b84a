#include "runners/worker/survey.h"
#include "runners/host/reason.h"
#include "runners/worker/worker.h"
#include <string.h>

static const double START_SECONDS = 60;

static json_object *describe(const tl_suite_backend *backend, const tl_worker *worker) {
    json_object *device = json_object_new_object(), *properties = json_object_new_object();
    const json_object *told = tl_worker_device(worker);
    const char *id = tl_json_string(told, "id");
    char selector[256];
    const bool is_numbered = backend->kind == TL_SUITE_BUILT_IN || backend->kind == TL_SUITE_TORCH;
    if (is_numbered && id[0] && tl_json_length(tl_json_member(worker->hello, "devices")) > 1)
        snprintf(selector, sizeof selector, "%s:%s", backend->module ? backend->module : "torch",
                 id);
    else
        snprintf(selector, sizeof selector, "%s", backend->name);
    tl_json_set_text(device, "backend", selector);
    tl_json_set_text(device, "name", tl_json_string(told, "name"));
    tl_json_set_bool(device, "is_gpu", tl_json_bool(told, "is_gpu"));
    tl_json_set_bool(device, "emulated", tl_json_bool(told, "emulated"));
    tl_json_set_int(device, "memory", tl_json_int(told, "memory"));
    tl_json_merge_flat(properties, tl_json_member(worker->hello, "properties"));
    json_object_object_add(device, "properties", properties);
    return device;
}

/* Adds the devices that `first` lists beside its own. A failure leaves its cause in `err`. */
static void add_others(const tl_suite_backend *backend, const tl_worker *first,
                       json_object *devices, tl_error *err) {
    const json_object *ids = tl_json_member(first->hello, "devices");
    for (size_t i = 0; i < tl_json_length(ids); i++) {
        tl_suite_backend other = *backend;
        other.device = json_object_get_string(json_object_array_get_idx(ids, i));
        other.device_index = (int)i;
        if (!other.device ||
            strcmp(other.device, tl_json_string(tl_worker_device(first), "id")) == 0)
            continue;
        tl_worker *worker = tl_worker_start(&other, START_SECONDS, err);
        if (worker)
            json_object_array_add(devices, describe(&other, worker));
        else
            tl_error_prefix(err, "device %s", other.device);
        tl_worker_stop(worker);
    }
}

json_object *tl_survey_backend(const tl_suite_backend *backend) {
    json_object *entry = json_object_new_object(), *devices = json_object_new_array();
    tl_error err = {0};
    tl_worker *worker = tl_worker_start(backend, START_SECONDS, &err);
    if (worker) {
        json_object_array_add(devices, describe(backend, worker));
        if (!strchr(backend->name, ':')) add_others(backend, worker, devices, &err);
    }
    char reason[TL_REASON];
    tl_json_set_text(entry, "name", backend->name);
    tl_json_set_bool(entry, "available", worker);
    tl_json_set_text(entry, "reason", err.code ? tl_reason(&err, reason) : NULL);
    json_object_object_add(entry, "devices", devices);
    tl_worker_stop(worker);
    return entry;
}
