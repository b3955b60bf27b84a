/* Starting and stopping workers. */
#include "runners/worker/worker.h"
#include "runners/host/words.h"
#include "runners/process/paths.h"
#include "runners/worker/tuning_cache.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static const double LEAST_START_SECONDS = 15, LEAST_TORCH_START_SECONDS = 120, EXIT_SECONDS = 3;

/* What NVIDIA's driver and its runtime say of a GPU that admits one process, and has one. */
static const char OCCUPIED[] = "busy or unavailable";

static LIST_HEAD(, tl_worker) all_workers;

static const char *torch_python(const tl_suite_backend *backend) {
    const char *chosen = backend->python ? backend->python : getenv("TRUELINE_PYTHON");
    return chosen && chosen[0] ? chosen : "python3";
}

static bool start_process(tl_worker *worker, const tl_suite_backend *backend, int channel,
                          tl_error *err) {
    char script[PATH_MAX];
    const char *const engine[] = {tl_path_self(), "worker",
                                  backend->library ? backend->library : backend->module, NULL};
    const bool is_kernel = backend->kind == TL_SUITE_KERNEL;
    tl_path_shared(is_kernel ? "torch/kernel_worker.py" : "torch/worker.py", script);
    const char *const torch[] = {torch_python(backend), script, NULL};
    const char *const ours[] = {"TRUELINE_CHANNEL_FD=3", "TRUELINE_ARENA_FD=4", NULL};
    const char *const tuning[] = {tl_cache_for_workers(), NULL};
    const bool is_worker = backend->kind == TL_SUITE_WORKER;
    const char *const *argv = engine;
    if (is_worker) argv = backend->worker;
    if (backend->kind == TL_SUITE_TORCH || is_kernel) argv = torch;
    /* Both sides of a gate share the reference on purpose. */
    const bool is_shared = is_kernel && tl_same_text(backend->kernel, TL_REFERENCE_KERNEL);
    const char *const *const parts[] = {worker->wrapper, argv};
    const char **whole = tl_join_words(parts, TL_COUNT(parts));
    if (!whole) return tl_fail_memory(err);
    const tl_process_spec spec = {
        .argv = whole,
        .folder = is_worker || is_kernel || backend->library ? backend->folder : NULL,
        .env = {tuning, backend->env, ours},
        .vary_layout = true,
        .shared = {channel, worker->arena_fd},
        .shared_count = 2,
        .watch = is_shared ? NULL : backend->watch};
    const bool started = tl_process_start(&spec, &worker->process, err);
    free(whole);
    return started;
}

static bool connect_and_start(tl_worker *worker, const tl_suite_backend *backend, tl_error *err) {
    int ends[2];
    worker->arena_fd = memfd_create("trueline-arena", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* If a worker could shrink the arena, our next look at it would be a bus error. */
    if (worker->arena_fd < 0 || fcntl(worker->arena_fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tl_fail(err, TL_E_IO, "raise the limit on open files",
                       "cannot connect to a worker: %s", strerror(errno));
    worker->channel = ends[0];
    const bool started = start_process(worker, backend, ends[1], err);
    close(ends[1]);
    return started;
}

static json_object *make_hello(const tl_suite_backend *backend) {
    json_object *hello = tl_worker_request("hello");
    tl_json_set_int(hello, "protocol", TL_PROTOCOL);
    char index[16];
    snprintf(index, sizeof index, "%d", backend->device_index);
    tl_json_set_text(hello, "device", backend->module ? index : backend->device);
    json_object *options = json_tokener_parse(backend->options ? backend->options : "{}");
    if (options && backend->compile) tl_json_set_bool(options, "compile", true);
    if (options && backend->kernel) tl_json_set_text(options, "kernel", backend->kernel);
    json_object_object_add(hello, "options", options);
    return hello;
}

static bool greet(tl_worker *worker, const tl_suite_backend *backend, double timeout,
                  tl_error *err) {
    worker->hello = tl_worker_ask(worker, make_hello(backend), timeout, err);
    if (!worker->hello) {
        if (err->code == TL_E_UNSUPPORTED) err->code = TL_E_ABSENT;
        return false;
    }
    const int64_t protocol = tl_json_int(worker->hello, "protocol");
    if (protocol < 1 || protocol > TL_PROTOCOL)
        return tl_fail(err, TL_E_VERSION, "answer hello with \"protocol\": 1, or upgrade Trueline",
                       "the worker speaks protocol %lld; this release speaks %d",
                       (long long)protocol, TL_PROTOCOL);
    tl_process_pause(&worker->process);
    return true;
}

tl_worker *tl_worker_start(const tl_suite_backend *backend, double timeout, tl_error *err) {
    const double least =
        backend->kind == TL_SUITE_TORCH ? LEAST_TORCH_START_SECONDS : LEAST_START_SECONDS;
    return tl_worker_start_wrapped(backend, NULL, fmax(timeout, least), err);
}

static tl_worker *start_once(const tl_suite_backend *backend, const char *const *wrapper,
                             double timeout, tl_error *err) {
    tl_worker *worker = malloc(sizeof *worker);
    if (!worker) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *worker = (tl_worker){.process.output = -1,
                          .backend = backend,
                          .wrapper = wrapper,
                          .channel = -1,
                          .arena_fd = -1};
    LIST_INSERT_HEAD(&all_workers, worker, others);
    if (connect_and_start(worker, backend, err) && greet(worker, backend, timeout, err))
        return worker;
    tl_worker_stop(worker);
    return NULL;
}

/* A worker ends when its channel closes. */
static void end_process(tl_worker *worker) {
    if (worker->channel >= 0) close(worker->channel);
    worker->channel = -1;
    tl_process_end(&worker->process, EXIT_SECONDS);
}

static void vacate_gpus(void) {
    for (tl_worker *each = LIST_FIRST(&all_workers); each; each = LIST_NEXT(each, others))
        if (!each->has_case && tl_json_bool(tl_worker_device(each), "is_gpu")) end_process(each);
}

tl_worker *tl_worker_start_wrapped(const tl_suite_backend *backend, const char *const *wrapper,
                                   double timeout, tl_error *err) {
    static bool gpus_are_exclusive;
    if (!gpus_are_exclusive) {
        tl_worker *worker = start_once(backend, wrapper, timeout, err);
        if (worker || !strstr(err->cause, OCCUPIED)) return worker;
        gpus_are_exclusive = true;
    }
    vacate_gpus();
    return start_once(backend, wrapper, timeout, err);
}

bool tl_worker_has_own_clock(const tl_worker *worker) {
    const json_object *device = tl_worker_device(worker);
    const char *limits_from = tl_json_string(device, "limits_from");
    return tl_json_bool(device, "is_gpu") || (limits_from[0] && strcmp(limits_from, "cpu") != 0);
}

static bool is_in_search_path(const char *name) {
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        char path[PATH_MAX];
        const int length = (int)strcspn(at, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, at, name);
        if (access(path, X_OK) == 0) return true;
        at += length;
    }
    return false;
}

bool tl_backend_file_is_missing(const tl_suite_backend *backend, const tl_error *why) {
    /* One for a GPU may well lack its vendor's libraries. */
    const bool lacks_library =
        !backend->when_gpu && strstr(why->cause, "cannot open shared object");
    if (backend->kind == TL_SUITE_PLUGIN)
        return lacks_library || access(backend->module, F_OK) != 0;
    if (backend->kind != TL_SUITE_WORKER) return false;
    const char *program = backend->worker[0];
    return strchr(program, '/') ? access(program, F_OK) != 0 : !is_in_search_path(program);
}

void tl_worker_stop(tl_worker *worker) {
    if (!worker) return;
    end_process(worker);
    LIST_REMOVE(worker, others);
    if (worker->arena_fd >= 0) close(worker->arena_fd);
    json_object_put(worker->hello);
    json_object_put(worker->refusal);
    free(worker->line);
    free(worker);
}
