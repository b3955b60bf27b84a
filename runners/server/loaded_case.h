/* A loaded case inside the engine's worker: its tensors on the device, and a plan for each step. */
#ifndef TL_SERVER_LOADED_CASE_H
#define TL_SERVER_LOADED_CASE_H

#include "runners/case/wire.h"
#include <trueline/device.h>

typedef struct tl_loaded_case tl_loaded_case;

tl_loaded_case *tl_loaded_case_load(tl_device *device, int arena_fd, const json_object *request,
                                    tl_error *err);
void tl_loaded_case_free(tl_loaded_case *loaded); /* Takes NULL. */

const char *tl_loaded_case_kernel(const tl_loaded_case *loaded);
json_object *tl_loaded_case_metrics(const tl_loaded_case *loaded); /* Of loading it. */
bool tl_loaded_case_upload(tl_loaded_case *loaded, tl_error *err);
bool tl_loaded_case_download(tl_loaded_case *loaded, tl_error *err);

/* One sample: the total time of `calls` calls. */
bool tl_loaded_case_time(tl_loaded_case *loaded, int64_t calls, bool cold, double *seconds,
                         tl_error *err);

#endif
