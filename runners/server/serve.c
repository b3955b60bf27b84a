/* The worker for built-in back ends and plug-ins: it answers the protocol with the engine. */
#include "runners/server/serve.h"
#include "results/base/status.h"
#include "runners/host/reason.h"
#include "runners/ranks/group.h"
#include "runners/server/plain.h"
#include "runners/server/staged.h"
#include "runners/server/waiting.h"
#include <assert.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/* The first that takes a case runs it. */
static const tl_executor *const executors[] = {&tl_executor_ranks, &tl_executor_staged,
                                               &tl_executor_waiting, &tl_executor_plain};

typedef struct session {
    tl_server server;
    const tl_executor *executor; /* That of the loaded case, or NULL. */
    void *state;
} session;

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

static bool hello(tl_server *s, const json_object *request, json_object *reply, tl_error *err) {
    if (tl_is_rank_library(s->module)) {
        s->options = json_object_get(tl_json_object(request, "options"));
        return tl_rank_library_greet(s->module, s->options, reply, err);
    }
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

static void unload(session *s) {
    if (s->executor) s->executor->unload(s->state);
    s->executor = NULL;
    s->state = NULL;
}

static bool load(session *s, const json_object *request, json_object *reply, tl_error *err) {
    unload(s);
    for (size_t i = 0; !s->executor && i < TL_COUNT(executors); i++)
        if (executors[i]->takes(&s->server, request)) s->executor = executors[i];
    assert(s->executor);
    if (s->executor->load(&s->server, request, reply, &s->state, err)) return true;
    unload(s);
    return false;
}

static void read_sensors(tl_device *device, json_object *reply) {
    tl_clocks sensors = {.size = sizeof sensors};
    tl_device_read_sensors(device, &sensors);
    if (sensors.joules > 0) tl_json_set_real(reply, "joules", sensors.joules);
    if (sensors.watts > 0) tl_json_set_real(reply, "watts", sensors.watts);
    if (sensors.limit_watts > 0) tl_json_set_real(reply, "limit_watts", sensors.limit_watts);
    if (sensors.core_mhz > 0) tl_json_set_real(reply, "core_mhz", sensors.core_mhz);
    if (sensors.throttled[0]) tl_json_set_text(reply, "throttled", sensors.throttled);
}

static bool answer(session *s, const json_object *request, json_object *reply, tl_error *err) {
    const char *name = tl_json_string(request, "request");
    const bool is_greeted = s->server.device || s->server.options;
    if (!is_greeted && strcmp(name, "hello") == 0) return hello(&s->server, request, reply, err);
    if (is_greeted && strcmp(name, "load") == 0) return load(s, request, reply, err);
    if (strcmp(name, "unload") == 0) {
        unload(s);
        malloc_trim(0); /* What this case freed must not count in the next one's peak. */
        return true;
    }
    if (s->server.device && strcmp(name, "sensors") == 0) {
        read_sensors(s->server.device, reply);
        return true;
    }
    const tl_executor *loaded = s->executor;
    if (loaded && strcmp(name, "upload") == 0) return loaded->copy(s->state, TL_UPLOAD, reply, err);
    if (loaded && strcmp(name, "download") == 0)
        return loaded->copy(s->state, TL_DOWNLOAD, reply, err);
    if (loaded && strcmp(name, "run") == 0) return loaded->run(s->state, request, reply, err);
    return tl_fail(err, TL_E_UNSUPPORTED, "", "unexpected request '%s'", name);
}

static void serve_line(session *s, const char *line, int channel) {
    json_object *request = json_tokener_parse(line), *reply = json_object_new_object();
    tl_error err = {.cause = "the back end failed without giving a cause"};
    if (answer(s, request, reply, &err)) {
        tl_json_set_text(reply, "status", "ok");
    } else {
        char reason[TL_REASON];
        const bool skipped = err.code == TL_E_UNSUPPORTED || err.code == TL_E_ABSENT;
        tl_json_set_text(reply, "status", skipped ? "skipped" : "failed");
        tl_json_set_text(reply, "reason", tl_reason(&err, reason));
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
    session s = {
        .server = {.module = module, .arena_fd = inherited_descriptor("TRUELINE_ARENA_FD")}};
    const int channel = inherited_descriptor("TRUELINE_CHANNEL_FD");
    FILE *requests = s.server.arena_fd >= 0 && channel >= 0 ? fdopen(channel, "r") : NULL;
    if (!requests) {
        fputs("trueline: 'worker' is for the harness to start; see docs/reference/workers.md\n",
              stderr);
        return TL_EXIT_USAGE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, requests) > 0) serve_line(&s, line, channel);
    free(line);
    unload(&s);
    tl_device_close(s.server.device);
    json_object_put(s.server.options);
    fclose(requests);
    return TL_EXIT_GOOD;
}
