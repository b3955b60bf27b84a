/* One request and its reply, with a worker that may die, hang or talk nonsense at any point. */
#include "engine/base/clock.h"
#include "runners/process/interrupt.h"
#include "runners/worker/worker.h"
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MAX_REPLY = 16 << 20,
    FIRST_CAPACITY = 4096,
    SHOWN_BYTES = 120,
    CHECK_ALIVE_MS = 100,
    EXIT_SECONDS = 2
};

typedef struct exchange {
    tl_worker *worker;
    const char *name;
    double timeout, deadline;
} exchange;

json_object *tl_worker_request(const char *name) {
    json_object *request = json_object_new_object();
    tl_json_set_text(request, "request", name);
    return request;
}

static void add_last_output(tl_worker *worker, tl_error *err) {
    char output[600];
    tl_process_take_output(&worker->process, output, sizeof output);
    if (output[0])
        tl_error_set(err, err->code, err->remedy, "%s; it printed: %s", err->cause, output);
}

static bool fail_as_gone(const exchange *x, tl_error *err) {
    char end[128] = "closed its channel";
    if (tl_process_end(&x->worker->process, EXIT_SECONDS))
        tl_process_describe_end(&x->worker->process, end, sizeof end);
    return tl_fail(err, TL_E_DEVICE, "", "the worker %s during '%s'", end, x->name);
}

static bool is_in_time(const exchange *x, tl_error *err) {
    return tl_now() <= x->deadline ||
           tl_fail(err, TL_E_DEVICE, "if it is only slow, raise the case's timeout",
                   "timeout: the worker did not answer '%s' within %g s", x->name, x->timeout);
}

static bool wait_for_channel(const exchange *x, short event, tl_error *err) {
    tl_process *process = &x->worker->process;
    for (;;) {
        struct pollfd fds[] = {{x->worker->channel, event, 0}, {process->output, POLLIN, 0}};
        if (poll(fds, TL_COUNT(fds), CHECK_ALIVE_MS) < 0 && errno != EINTR)
            return tl_fail(err, TL_E_DEVICE, "", "cannot wait for the worker's answer to '%s': %s",
                           x->name, strerror(errno));
        if (fds[1].revents) tl_process_drain(process);
        if (tl_interrupted()) return tl_fail(err, TL_E_DEVICE, "", "interrupted");
        if (fds[0].revents) return true;
        /* A child of its own may hold the channel open. */
        if (tl_process_has_exited(process)) return fail_as_gone(x, err);
        if (!is_in_time(x, err)) return false;
    }
}

static bool send_all(const exchange *x, const char *bytes, size_t count, tl_error *err) {
    while (count > 0) {
        const ssize_t sent = send(x->worker->channel, bytes, count, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) {
            bytes += sent;
            count -= (size_t)sent;
        } else if (errno != EAGAIN && errno != EINTR) {
            return fail_as_gone(x, err);
        } else if (!wait_for_channel(x, POLLOUT, err)) {
            return false;
        }
    }
    return true;
}

static bool send_line(const exchange *x, const char *text, tl_error *err) {
    char *line;
    const int length = asprintf(&line, "%s\n", text);
    if (length < 0) return tl_fail_memory(err);
    const bool sent = send_all(x, line, (size_t)length, err);
    free(line);
    return sent;
}

static bool fail_as_nonsense(const exchange *x, const char *what, tl_error *err) {
    return tl_fail(err, TL_E_DEVICE, "see docs/reference/workers.md",
                   "the worker broke the protocol: its reply to '%s' %s: %.*s", x->name, what,
                   (int)strnlen(x->worker->line, SHOWN_BYTES), x->worker->line);
}

static bool receive_line(const exchange *x, tl_error *err) {
    tl_worker *worker = x->worker;
    for (size_t length = 0;;) {
        if (length + 1 >= worker->line_capacity) {
            if (length >= MAX_REPLY) return fail_as_nonsense(x, "has no end", err);
            const size_t capacity = 2 * length + FIRST_CAPACITY;
            char *grown = realloc(worker->line, capacity);
            if (!grown) return tl_fail_memory(err);
            worker->line = grown;
            worker->line_capacity = capacity;
        }
        if (!wait_for_channel(x, POLLIN, err)) return false;
        char *next = worker->line + length;
        const ssize_t got = recv(worker->channel, next, worker->line_capacity - length - 1, 0);
        if (got <= 0) return fail_as_gone(x, err);
        next[got] = '\0';
        length += (size_t)got;
        char *newline = memchr(next, '\n', (size_t)got);
        if (newline) {
            *newline = '\0';
            return newline == next + got - 1 || fail_as_nonsense(x, "has several lines", err);
        }
        /* What is already there is read first, in case it was we who were held up. */
        const bool has_more = length + 1 == worker->line_capacity;
        if (!has_more && !is_in_time(x, err)) return false;
    }
}

static bool check_status(const exchange *x, const json_object *reply, tl_error *err) {
    const char *status = tl_json_string(reply, "status"), *reason = tl_json_string(reply, "reason");
    const bool skipped = strcmp(status, "skipped") == 0;
    const tl_code failure = tl_json_bool(reply, "bad_input") ? TL_E_INPUT : TL_E_DEVICE;
    if (skipped || strcmp(status, "failed") == 0)
        return tl_fail(err, skipped ? TL_E_UNSUPPORTED : failure, "", "%s",
                       reason[0] ? reason : "the worker gave no reason");
    return strcmp(status, "ok") == 0 ||
           fail_as_nonsense(x, reply ? "has no valid status" : "is not JSON", err);
}

json_object *tl_worker_ask(tl_worker *worker, json_object *request, double timeout, tl_error *err) {
    const exchange x = {worker, tl_json_string(request, "request"), timeout, tl_now() + timeout};
    json_object *reply = NULL;
    bool ok = send_line(&x, tl_json_line(request), err) && receive_line(&x, err);
    if (ok) {
        reply = json_tokener_parse(worker->line);
        ok = check_status(&x, reply, err);
    }
    json_object_put(request);
    if (ok) return reply;
    json_object_put(worker->refusal);
    worker->refusal = reply;
    if (err->code != TL_E_UNSUPPORTED) {
        tl_process_end(&worker->process, 0);
        add_last_output(worker, err);
    }
    return NULL;
}
