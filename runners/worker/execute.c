#include "runners/worker/execute.h"
#include "runners/worker/shared_case.h"
#include <string.h>

static const double START_SECONDS = 60;

bool tl_case_execute_on(tl_worker *worker, const tl_case *c, int threads, double timeout,
                        char kernel[256], tl_error *err) {
    tl_shared_case shared;
    double seconds, elapsed;
    const bool ok = tl_shared_case_load(&shared, worker, c, threads, timeout, err) &&
                    tl_shared_case_run(&shared, 1, 1, false, &seconds, &elapsed, err) &&
                    tl_shared_case_download(&shared, err) && tl_shared_case_is_intact(&shared, err);
    if (ok) tl_shared_case_copy_outputs(&shared);
    memcpy(kernel, shared.kernel, sizeof shared.kernel);
    tl_shared_case_unload(&shared, &(tl_error){0});
    return ok;
}

bool tl_case_execute(const tl_case *c, const tl_suite_backend *backend, int threads, double timeout,
                     char kernel[256], tl_error *err) {
    tl_worker *worker = tl_worker_start(backend, START_SECONDS, err);
    if (!worker) return tl_fail_within(err, "%s", backend->name);
    const bool ok = tl_case_execute_on(worker, c, threads, timeout, kernel, err);
    tl_worker_stop(worker);
    return ok || tl_fail_within(err, "%s", backend->name);
}
