/* A loaded case inside the engine's worker: its tensors on the device, and a plan for each step. */
#ifndef TL_SERVER_LOADED_CASE_H
#define TL_SERVER_LOADED_CASE_H

#include "runners/case/executor.h"

typedef struct tl_loaded_case tl_loaded_case;

/* Plans the case of a `load` request on the server's device. The caller frees `*loaded` even on
 * failure, when it may be NULL. */
bool tl_loaded_case_load(const tl_server *server, const json_object *request,
                         tl_loaded_case **loaded, tl_error *err);
void tl_loaded_case_free(tl_loaded_case *loaded);

tl_device *tl_loaded_case_device(const tl_loaded_case *loaded);
const char *tl_loaded_case_kernel(const tl_loaded_case *loaded);

/* Returns what was learned by loading the case, in a new object that the caller owns. */
json_object *tl_loaded_case_metrics(const tl_loaded_case *loaded);

/* Copies the tensors from the arena to the device, or back. Inputs come back too, so that the
 * harness sees whether they were changed. */
bool tl_loaded_case_copy(tl_loaded_case *loaded, tl_direction direction, tl_error *err);

/* Takes one sample, which is the total time of `calls` calls. */
bool tl_loaded_case_time(tl_loaded_case *loaded, int64_t calls, bool cold, bool hold,
                         double *seconds, tl_error *err);

/* Tells whether `hold` may be given, which leaves the launches out of the time. */
bool tl_loaded_case_can_hold(const tl_loaded_case *loaded);

#endif
