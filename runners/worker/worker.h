/* The harness's end of one worker process. */
#ifndef TL_WORKER_WORKER_H
#define TL_WORKER_WORKER_H

#include "runners/case/wire.h"
#include "runners/process/process.h"
#include "runners/suite/suite.h"
#include <sys/queue.h>

typedef struct tl_worker {
    tl_process process;
    const tl_suite_backend *backend;
    const char *const *wrapper;
    int channel;
    int arena_fd;
    json_object *hello;   /* Its reply. */
    json_object *refusal; /* The reply to the last request that did not succeed, or NULL. */
    char *line;           /* The reply being read. */
    size_t line_capacity;
    bool has_case;
    LIST_ENTRY(tl_worker) others;
} tl_worker;

/* Starts and greets a worker, which is then paused. The caller stops it. On failure this returns
 * NULL, with TL_E_ABSENT if the back end is not there. `timeout` is the case's; starting is given
 * longer if that is short.
 *
 * Where a GPU admits one process, this ends the workers on GPUs that have no case. Whoever keeps a
 * worker therefore asks whether it is alive before each case. */
tl_worker *tl_worker_start(const tl_suite_backend *backend, double timeout, tl_error *err);

/* Does the same within another program, whose words go before the worker's. That is given no longer
 * than `timeout` to start. */
tl_worker *tl_worker_start_wrapped(const tl_suite_backend *backend, const char *const *wrapper,
                                   double timeout, tl_error *err);

void tl_worker_stop(tl_worker *worker); /* It takes NULL. */

/* Tells whether a suite's own plug-in or worker was absent for want of its file. That is a fault of
 * the build, unlike a back end that starts and finds no device. */
bool tl_backend_file_is_missing(const tl_suite_backend *backend, const tl_error *why);

static inline bool tl_worker_is_alive(const tl_worker *worker) { return worker->process.pid != 0; }

static inline json_object *tl_worker_device(const tl_worker *worker) {
    return tl_json_object(worker->hello, "device");
}

/* Tells whether its times are a device's, which leave out launches and waiting. */
bool tl_worker_has_own_clock(const tl_worker *worker);

/* Returns a new request, to be filled and given to tl_worker_ask. */
json_object *tl_worker_request(const char *name);

/* Sends `request`, which it takes over, and returns a reply whose status is "ok". The caller
 * owns the reply. Otherwise this returns NULL: the error is TL_E_UNSUPPORTED if the worker skipped
 * the request, and after any other the worker has ended. */
json_object *tl_worker_ask(tl_worker *worker, json_object *request, double timeout, tl_error *err);

#endif
