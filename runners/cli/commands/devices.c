/* `devices`. Each is opened in a worker, so that a broken driver spoils only its own line. */
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/measure/outcome.h"
#include <string.h>
#include <trueline/device.h>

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

static json_object *survey(const tl_suite_backend *backend) {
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

static void print_device(const json_object *device) {
    char memory[32] = "";
    if (tl_json_int(device, "memory") > 0)
        snprintf(memory, sizeof memory, ", %.3g GiB",
                 (double)tl_json_int(device, "memory") / 0x1p30);
    tl_print_line("%-14s %s%s%s", tl_json_string(device, "backend"), tl_json_string(device, "name"),
                  memory, tl_json_bool(device, "emulated") ? " (emulated)" : "");
    json_object_iter property;
    json_object_object_foreachC(tl_json_member(device, "properties"), property) {
        tl_print_line("%16s %s: %.100s", "", property.key,
                      property.val ? json_object_get_string(property.val) : "");
    }
}

static void print_entry(const json_object *entry) {
    const json_object *devices = tl_json_member(entry, "devices");
    for (size_t i = 0; i < tl_json_length(devices); i++)
        print_device(json_object_array_get_idx(devices, i));
    if (tl_json_string(entry, "reason")[0])
        tl_print_line("%-14s not available: %s", tl_json_string(entry, "name"),
                      tl_json_string(entry, "reason"));
    fflush(stdout);
}

/* Those named with --backend; else the suite's; else the built-in ones and torch. */
static const char *name_at(const tl_options *options, const tl_suite *suite, size_t index) {
    if (options->backends.count) return options->backends.at[index];
    if (options->suite) return index < suite->backend_count ? suite->backends[index].name : NULL;
    if (tl_backend_name_at(index)) return tl_backend_name_at(index);
    return tl_backend_name_at(index - 1) ? "torch" : NULL;
}

static int survey_all(const tl_options *options, tl_suite *suite, json_object *entries) {
    int status = TL_EXIT_GOOD;
    const char *name;
    for (size_t i = 0; (name = name_at(options, suite, i)); i++) {
        tl_error err;
        const tl_suite_backend *backend = tl_suite_backend_named(suite, name, &err);
        if (!backend) return tl_complain(&err);
        json_object *entry = survey(backend);
        json_object_array_add(entries, entry);
        if (!options->json) print_entry(entry);
        if (options->backends.count && !tl_json_bool(entry, "available"))
            status = TL_EXIT_UNMEASURED;
    }
    return status;
}

static int devices(const tl_options *options) {
    json_object *answer = json_object_new_object(), *entries = json_object_new_array();
    json_object_object_add(answer, "backends", entries);
    tl_suites suites;
    tl_error err;
    int status = tl_options_load_backends(options, &suites, &err)
                     ? survey_all(options, suites.at[0], entries)
                     : tl_complain(&err);
    if (options->json && status != TL_EXIT_USAGE && !tl_json_write(answer, stdout, &err))
        status = tl_complain(&err);
    tl_suites_clear(&suites);
    json_object_put(answer);
    return status;
}

const tl_command tl_command_devices = {
    .name = "devices",
    .usage = "",
    .summary = "lists each back end with its devices, or why it has none",
    .details = "The first column is what --backend takes.\n\n"
               "Examples:\n"
               "  trueline devices\n"
               "  trueline devices --backend cuda --json\n",
    .run = devices};
