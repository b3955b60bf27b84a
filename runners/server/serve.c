/* The worker for built-in back ends and plug-ins: it answers the protocol with the engine. */
#include "runners/server/serve.h"
#include "runners/process/account.h"
#include "runners/ranks/group.h"
#include "runners/server/loaded_case.h"
#include "runners/server/staged.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct server {
    const char *module;
    int arena_fd;
    tl_device *device;
    tl_loaded_case *loaded;
    tl_staged *staged;    /* In place of the program. */
    tl_rank_group *group; /* Likewise. */
    json_object *options; /* In place of the device, if the module is a library of ranks. */
} server;

static json_object *describe_device(const tl_device_info *info, const char *id) {
    json_object *device = json_object_new_object();
    tl_json_set_text(device, "id", id);
    tl_json_set_text(device, "name", info->name);
    tl_json_set_bool(device, "is_gpu", info->is_gpu);
    tl_json_set_bool(device, "emulated", info->emulated);
    tl_json_set_int(device, "memory", info->memory);
    tl_json_set_text(device, "limits_from", info->limits_from);
    return device;
}

static bool hello(server *s, const json_object *request, json_object *reply, tl_error *err) {
    if (tl_rank_group_is_library(s->module))
        return tl_rank_group_greet(s->module,
                                   s->options = json_object_get(tl_json_object(request, "options")),
                                   reply, err);
    const char *id = tl_json_string(request, "device");
    const tl_backend *backend;
    int count;
    if (!tl_backend_load(s->module, &backend, err) ||
        !tl_backend_device_count(backend, &count, err) ||
        !tl_device_open(backend, (int)strtol(id, NULL, 10), &s->device, err))
        return false;
    json_object *devices = json_object_new_array();
    for (int i = 0; i < count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        json_object_array_add(devices, json_object_new_string(text));
    }
    const tl_device_info *info = tl_device_describe(s->device);
    tl_json_set_int(reply, "protocol", TL_PROTOCOL);
    json_object_object_add(reply, "device", describe_device(info, id));
    json_object_object_add(reply, "devices", devices);
    json_object_object_add(reply, "properties", tl_wire_attrs(info->properties));
    return true;
}

static void unload(server *s) {
    tl_loaded_case_free(s->loaded);
    tl_staged_free(s->staged);
    tl_rank_group_free(s->group);
    s->group = NULL;
    s->loaded = NULL;
    s->staged = NULL;
}

static bool load(server *s, const json_object *request, json_object *reply, tl_error *err) {
    unload(s);
    const tl_rank_group_source source = {s->module, s->arena_fd, s->device, s->options};
    if (!s->device || tl_rank_group_is_asked(request))
        return (s->group = tl_rank_group_load(&source, request, reply, err));
    if (tl_staged_is_asked(request))
        return (s->staged = tl_staged_load(s->device, s->arena_fd, request, reply, err));
    s->loaded = tl_loaded_case_load(s->device, s->arena_fd, request, err);
    if (!s->loaded) return false;
    tl_json_set_text(reply, "kernel", tl_loaded_case_kernel(s->loaded));
    json_object_object_add(reply, "metrics", tl_loaded_case_metrics(s->loaded));
    return true;
}

static json_object *read_clocks(tl_device *device) {
    tl_clocks clocks;
    tl_device_read_clocks(device, &clocks);
    json_object *metrics = json_object_new_object();
    if (clocks.core_mhz > 0) tl_json_set_real(metrics, "core_mhz", clocks.core_mhz);
    if (clocks.memory_mhz > 0) tl_json_set_real(metrics, "memory_mhz", clocks.memory_mhz);
    if (clocks.throttled[0]) tl_json_set_text(metrics, "throttled", clocks.throttled);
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

static bool run(server *s, const json_object *request, json_object *reply, tl_error *err) {
    const int64_t calls = tl_json_int(request, "calls"), samples = tl_json_int(request, "samples");
    const bool cold = tl_json_bool(request, "cold");
    json_object *times = json_object_new_array();
    json_object_object_add(reply, "seconds", times);
    const moment start = read_moment();
    double total = 0;
    for (int64_t i = 0; i < samples; i++) {
        double seconds;
        if (!tl_loaded_case_time(s->loaded, calls, cold, &seconds, err)) return false;
        json_object_array_add(times, json_object_new_double(seconds));
        total += seconds;
    }
    if (tl_device_is_host(s->device)) report_queued(&start, total, reply);
    json_object_object_add(reply, "metrics", read_clocks(s->device));
    return true;
}

static bool answer(server *s, const json_object *request, json_object *reply, tl_error *err) {
    const char *name = tl_json_string(request, "request");
    if (!s->device && strcmp(name, "hello") == 0) return hello(s, request, reply, err);
    if ((s->device || s->options) && strcmp(name, "load") == 0) return load(s, request, reply, err);
    if (s->loaded && strcmp(name, "upload") == 0) return tl_loaded_case_upload(s->loaded, err);
    if (s->loaded && strcmp(name, "run") == 0) return run(s, request, reply, err);
    if (s->loaded && strcmp(name, "download") == 0) return tl_loaded_case_download(s->loaded, err);
    if (strcmp(name, "unload") == 0) {
        unload(s);
        return true;
    }
    if (s->group) return tl_rank_group_answer(s->group, request, reply, err);
    if (s->staged) return tl_staged_answer(s->staged, request, reply, err);
    return tl_fail(err, TL_E_UNSUPPORTED, "", "unexpected request '%s'", name);
}

static void serve_line(server *s, const char *line, int channel) {
    json_object *request = json_tokener_parse(line), *reply = json_object_new_object();
    tl_error err = {.cause = "the back end failed without giving a cause"};
    if (answer(s, request, reply, &err)) {
        tl_json_set_text(reply, "status", "ok");
    } else {
        char reason[sizeof err.cause + sizeof err.remedy + 2];
        snprintf(reason, sizeof reason, "%s%s%s", err.cause, err.remedy[0] ? "; " : "", err.remedy);
        const bool skipped = err.code == TL_E_UNSUPPORTED || err.code == TL_E_ABSENT;
        tl_json_set_text(reply, "status", skipped ? "skipped" : "failed");
        tl_json_set_text(reply, "reason", reason);
        if (err.code == TL_E_INPUT) tl_json_set_bool(reply, "bad_input", true);
    }
    fflush(stdout); /* So that a kernel's output is shown with its own case. */
    dprintf(channel, "%s\n", tl_json_line(reply));
    json_object_put(request);
    json_object_put(reply);
}

static int inherited_descriptor(const char *variable) {
    const char *text = getenv(variable);
    const int fd = text ? (int)strtol(text, NULL, 10) : -1;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 ? fd : -1;
}

int tl_worker_serve(const char *module) {
    server s = {.module = module, .arena_fd = inherited_descriptor("TRUELINE_ARENA_FD")};
    const int channel = inherited_descriptor("TRUELINE_CHANNEL_FD");
    FILE *requests = s.arena_fd >= 0 && channel >= 0 ? fdopen(channel, "r") : NULL;
    if (!requests) {
        fputs("trueline: 'worker' is for the harness to start; see docs/reference/workers.md\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, requests) > 0) serve_line(&s, line, channel);
    free(line);
    unload(&s);
    tl_device_close(s.device);
    json_object_put(s.options);
    fclose(requests);
    return 0;
}
