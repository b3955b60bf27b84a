/* One untimed call of a case, in a worker of its own. */
#ifndef TL_WORKER_EXECUTE_H
#define TL_WORKER_EXECUTE_H

#include "runners/case/case.h"
#include "runners/worker/worker.h"

/* Fills the case's outputs, and `kernel` with the name of what ran. */
bool tl_case_execute(const tl_case *c, const tl_suite_backend *backend, int threads, double timeout,
                     char kernel[256], tl_error *err);

/* The same on a worker that the caller has started. It is left paused. */
bool tl_case_execute_on(tl_worker *worker, const tl_case *c, int threads, double timeout,
                        char kernel[256], tl_error *err);

#endif
